"""`giveway run`: learn, or evaluate, and sum it up."""

import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from giveway.cli import options
from giveway.cli.progress import progress_bar
from giveway.cli.world_options import (
    WORLD_HELP,
    CellSizeOption,
    RobotsOption,
    ScenOption,
    SeedOption,
)
from giveway.engine import DEFAULT_METHOD
from giveway.errors import InputError
from giveway.methods import METHODS

if TYPE_CHECKING:
    from giveway import Result

_PLACE = "Where it runs"
_FREE_ON_RESUMING = {
    "resume",
    "as_json",
    "on",
    "faults",
    "link",
    "chassis",
    "camera",
    "monitor",
    "pace",
}


def run(
    context: typer.Context,
    source: Annotated[
        str | None, typer.Argument(metavar="WORLD", help=WORLD_HELP, show_default=False)
    ] = None,
    method: Annotated[str, typer.Option(metavar="NAME", help=", ".join(METHODS))] = DEFAULT_METHOD,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="alpha=0.1,...", help="The method's settings."),
    ] = None,
    plan: Annotated[
        str, typer.Option(metavar="on|off", help="Whether the host plans ahead for pcq and pcq-ni.")
    ] = "on",
    episodes: options.EpisodesOption = 1000,
    evaluate: options.EvaluateOption = 0,
    seed: SeedOption = 0,
    start: Annotated[
        Path | None,
        typer.Option(
            "--from", metavar="RUN", help="Start from a run's tables, or a fleet file's saved ones."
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
            help="Mistreat frames: loss, corrupt, duplicate, reorder, delay, burst, noise.",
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
            help="Emulated boards drive a simulated xrp, alvik, pololu-3pi or pins.",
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
    pace: Annotated[
        float | None,
        typer.Option(metavar="TICKS", help="At most so many a second.", rich_help_panel=_PLACE),
    ] = None,
    rules: options.RulesOption = "physical",
    arrival: options.ArrivalOption = None,
    order: options.OrderOption = None,
    slip: options.SlipOption = 0.0,
    stall: options.StallOption = 0,
    max_ticks: options.MaxTicksOption = None,
    scen: ScenOption = None,
    robots: RobotsOption = None,
    cell_size: CellSizeOption = None,
) -> None:
    """Let robots learn in a world: in the twin, on emulated boards or on a fleet.

    Example: giveway run bottleneck --plan off --episodes 100 --out first.run
    """
    import giveway
    from giveway.console.launch import open_console
    from giveway.runs.resuming import finished_result

    injected = giveway.Faults.parse(options.assignments("--faults", faults)) if faults else None
    place: dict[str, Any] = {"faults": injected, "link": link, "chassis": chassis, "pace": pace}
    place["camera"] = camera
    if resume:
        _refuse_changes(context)
        if result := finished_result(resume):
            _print(result, as_json)
            return
        opening = giveway.resumed(resume, on, attachable=True, **place)
    elif source:
        choices: dict[str, Any] = {"rules": rules, "arrival": arrival}  # Spec checks them.
        spec = giveway.Spec(
            giveway.load_world(source, scen=scen, robots=robots, seed=seed, cell_size=cell_size),
            method,
            order=options.robot_order(order),
            slip=slip,
            episodes=episodes,
            evaluate=evaluate,
            seed=seed,
            max_ticks=max_ticks,
            settings=options.assignments("--set", settings),
            plan=options.switch("--plan", plan),
            stall=stall,
            **choices,
        )
        if start and start.suffix.lower() == ".toml":
            spec = replace(spec, start=giveway.read_robots(start, spec))
        elif start:
            spec = replace(spec, start=giveway.read_run(start))
        opening = giveway.started(spec, on or "twin", out=out, attachable=True, **place)
    else:
        raise InputError("Name a world, as in: giveway run bottleneck. Or give --resume RUN.")

    with progress_bar("Episodes") as show, opening as running:
        console = open_console(running) if monitor else None
        spec = running.simulation.spec
        total = spec.episodes + spec.evaluate
        result = running.finish(lambda run: show(run.simulation.episode, total))
    _print(result, as_json)
    if console:
        console.wait()


def _refuse_changes(context: typer.Context) -> None:
    for parameter in context.command.params:
        source = context.get_parameter_source(str(parameter.name))
        if source and source.name != "DEFAULT" and parameter.name not in _FREE_ON_RESUMING:
            name = parameter.opts[0] if parameter.name != "source" else "WORLD"
            raise InputError(
                f"{name}: a resumed run keeps its own. Leave it out, or start a new run with "
                "--from RUN."
            )


def _print(result: "Result", as_json: bool) -> None:
    from giveway.runs.describe import describe

    print(json.dumps(result.summary) if as_json else describe(result))
