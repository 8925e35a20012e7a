"""`giveway run`: learn, or evaluate, and print the summary."""

import json
import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from giveway.cli import options
from giveway.cli.messages import print_error
from giveway.cli.progress import progress_bar
from giveway.cli.spec_options import SpecOptions, with_spec_options
from giveway.cli.world_options import WORLD_HELP, SeedOption
from giveway.engine import DEFAULT_METHOD, PLANNING_METHODS
from giveway.errors import InputError, RunError
from giveway.methods import METHODS

if TYPE_CHECKING:
    from giveway import Result, Spec
    from giveway.runs.running import Run

_PLACE = "Where it runs"
_FREE_ON_RESUMING = {
    "resume",
    "method",
    "as_json",
    "on",
    "faults",
    "link",
    "chassis",
    "camera",
    "monitor",
    "host",
    "port",
    "pace",
}


@with_spec_options
def run(
    context: typer.Context,
    shared: SpecOptions,
    source: Annotated[
        str | None, typer.Argument(metavar="WORLD", help=WORLD_HELP, show_default=False)
    ] = None,
    method: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help=f"{', '.join(METHODS)}; or your own, as FILE.py or a module. "
            f"By default {DEFAULT_METHOD}, or that of --from.",
        ),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="alpha=0.1,...", help="The method's settings."),
    ] = None,
    plan: Annotated[
        str | None,
        typer.Option(
            metavar="on|off",
            help="Whether the host plans ahead for pcq and pcq-ni. By default on, or as in --from.",
        ),
    ] = None,
    seed: SeedOption = 0,
    start: Annotated[
        Path | None,
        typer.Option(
            "--from",
            metavar="RUN",
            help="Start from a run's tables, method and settings, or a fleet file's saved tables.",
        ),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="RUN", help="Record to a new file.")] = None,
    resume: Annotated[
        Path | None,
        typer.Option(metavar="RUN", help="Continue an interrupted run to its planned end."),
    ] = None,
    as_json: options.JsonOption = False,
    on: Annotated[
        str | None,
        typer.Option(
            metavar="PLACE",
            help="twin (the default), emulated, cortex-m0, or a fleet's .toml file.",
            rich_help_panel=_PLACE,
        ),
    ] = None,
    faults: Annotated[
        list[str] | None,
        typer.Option(
            metavar="loss=P,...",
            help="Faults of frames: loss, corrupt, duplicate, reorder, delay, burst, noise.",
            rich_help_panel=_PLACE,
        ),
    ] = None,
    link: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Reach emulated boards by serial, radio, udp or espnow.",
            rich_help_panel=_PLACE,
        ),
    ] = None,
    chassis: Annotated[
        str | None,
        typer.Option(
            metavar="NAME,...",
            help="Drive a simulated xrp, alvik, pololu-3pi or pins: in the twin, or emulated.",
            rich_help_panel=_PLACE,
        ),
    ] = None,
    camera: Annotated[
        str | None,
        typer.Option(
            metavar="SOURCE",
            help="Check a lab's robots from above: a camera's number, or a video file.",
            rich_help_panel=_PLACE,
        ),
    ] = None,
    monitor: Annotated[
        bool, typer.Option("--monitor", help="Open the console.", rich_help_panel=_PLACE)
    ] = False,
    host: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS",
            help="Where the console listens. 0.0.0.0 shows a QR code for a tablet.",
            rich_help_panel=_PLACE,
        ),
    ] = None,
    port: Annotated[
        int,
        typer.Option(
            metavar="N",
            min=0,
            max=65535,
            help="The console's port. By default, any free one.",
            rich_help_panel=_PLACE,
        ),
    ] = 0,
    pace: Annotated[
        float | None,
        typer.Option(metavar="TICKS", help="At most so many a second.", rich_help_panel=_PLACE),
    ] = None,
) -> None:
    """Let robots learn in a world: in the twin, on emulated boards or on a fleet.

    Example: giveway run bottleneck --plan off --episodes 100 --out first.run
    """
    import giveway
    from giveway.console.launch import open_console
    from giveway.links.announcements import LOOPBACK
    from giveway.runs.live.listening import check_address
    from giveway.runs.resuming import finished_result

    if not monitor and (host is not None or port):
        raise InputError("--host and --port say where the console listens.", "Add --monitor.")
    host = LOOPBACK if host is None else host
    if monitor:
        check_address(host, port)
    injected = giveway.Faults.parse(options.assignments("--faults", faults)) if faults else None
    place: dict[str, Any] = {"faults": injected, "link": link, "chassis": chassis, "pace": pace}
    place["camera"] = camera
    if resume:
        _refuse_changes(context)
        if result := finished_result(resume):
            _print(result, as_json)
            _require_all_served(result)
            return
        if giveway.read_run(resume).spec.serves:
            raise InputError(
                f"{resume} is the run of a served fleet.", f"Use giveway serve --resume {resume}."
            )
        opening = giveway.resumed(resume, on, method=method, attachable=True, **place)
    else:
        is_fleet = start and start.suffix.lower() == ".toml"
        spec = shared.spec(
            source,
            seed,
            method=method,
            plan=None if plan is None else options.switch("--plan", plan),
            start=giveway.read_run(start) if start and not is_fleet else None,
        )
        spec = replace(spec, settings={**spec.settings, **options.assignments("--set", settings)})
        if start and is_fleet:
            spec = replace(spec, start=giveway.read_robots(start, spec))
        opening = giveway.started(spec, on or "twin", out=out, attachable=True, **place)

    console = None
    try:
        with opening as running, progress_bar(_unit(running.simulation.spec)) as show:
            if monitor:
                console = open_console(running, host, port)
            result = running.finish(lambda run: show(*_progress(run)))
    except RunError as error:
        if not console:
            raise
        print_error(error)
        console.wait()
        raise typer.Exit(error.exit_code) from None
    _print(result, as_json)
    if console:
        console.wait()
    _require_all_served(result)


def _unit(spec: "Spec") -> str:
    return "Jobs" if spec.jobs else "Seconds" if spec.minutes else "Episodes"


def _progress(run: "Run") -> tuple[int, int]:
    """Return how much of a run is done, and how much there is, in its unit."""
    simulation, spec = run.simulation, run.simulation.spec
    if spec.jobs:
        counts = run.manager.counts()
        return counts["done"] + counts["failed"] + counts["cancelled"], len(spec.jobs)
    if spec.minutes:
        seconds = math.ceil(60 * spec.minutes)
        return min(int(simulation.state.clock[0].floor_ms) // 1000, seconds), seconds
    return simulation.episode, spec.episodes + spec.evaluate


def _refuse_changes(context: typer.Context) -> None:
    for parameter in context.command.params:
        source = context.get_parameter_source(str(parameter.name))
        if source and source.name != "DEFAULT" and parameter.name not in _FREE_ON_RESUMING:
            name = parameter.opts[0] if parameter.name != "source" else "WORLD"
            raise InputError(
                f"{name}: a resumed run keeps its own.",
                "Leave it out, or start a new run with --from RUN.",
            )


def _print(result: "Result", as_json: bool) -> None:
    from giveway.runs.describe import describe

    print(json.dumps(result.summary) if as_json else describe(result), flush=True)


def _require_all_served(result: "Result") -> None:
    """Fail if pcq left a robot unserved. For the papers' methods that is only a result."""
    from giveway.runs.describe import robot_names

    unserved = result.summary.get("unserved")
    if unserved and result.spec.method in PLANNING_METHODS:
        what = "did not arrive"
        if any(result.spec.world.tasks[robot].route for robot in unserved):
            what = "did not get through"
        raise RunError(
            f"Robot{'s' * (len(unserved) > 1)} {robot_names(unserved)} {what}.",
            "Check that there is room to pass and that --max-ticks is long enough. "
            "To see what happened, record the run with --out and open it with giveway monitor.",
        )
