"""`giveway compare`: methods by settings by seeds, with confidence intervals."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from giveway.cli import options
from giveway.cli.progress import progress_bar
from giveway.cli.spec_options import SpecOptions, with_spec_options
from giveway.cli.world_options import WORLD_HELP
from giveway.engine import DEFAULT_METHOD
from giveway.errors import InputError, RunError
from giveway.methods import METHODS

_PLACE = "Where it runs"
_OUTPUT = "Output"
_PICTURES = ".png", ".svg", ".pdf"
_USUAL_METHODS = "independent", "cq", DEFAULT_METHOD


@with_spec_options
def compare(
    shared: SpecOptions,
    sources: Annotated[
        list[str], typer.Argument(metavar="WORLD...", help=WORLD_HELP, show_default=False)
    ],
    methods: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A,B",
            help=f"Of {', '.join(METHODS)}; or your own, as FILE.py or a module. "
            f"By default {', '.join(_USUAL_METHODS)}, or that of --from.",
        ),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="alpha=0.1,0.3,...",
            help="Settings, each with one value or several. Every combination is run.",
        ),
    ] = None,
    plan: Annotated[
        str | None,
        typer.Option(
            metavar="on|off|on,off",
            help="Whether pcq plans ahead. Beside a paper's method it also runs without.",
        ),
    ] = None,
    seeds: Annotated[int, typer.Option(metavar="N", min=1, help="How many seeds.")] = 10,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="The first of them.")] = 0,
    start: Annotated[
        Path | None,
        typer.Option("--from", metavar="RUN", help="Start each from a run's tables and settings."),
    ] = None,
    chassis: Annotated[
        str | None,
        typer.Option(
            metavar="NAME,...", help="Time the moves of an xrp, alvik, pololu-3pi or pins."
        ),
    ] = None,
    csv: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write a line for each run.", rich_help_panel=_OUTPUT),
    ] = None,
    curves: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Draw learning curves: .png, .svg or .pdf.",
            rich_help_panel=_OUTPUT,
        ),
    ] = None,
    as_json: options.JsonOption = False,
    workers: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            max=1024,
            help="Processes. By default one for each core.",
            rich_help_panel=_PLACE,
        ),
    ] = None,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Use a Dask cluster.", rich_help_panel=_PLACE),
    ] = None,
) -> None:
    """Compare methods and settings over many seeds. If interrupted, it continues when run again.

    Example: giveway compare isr cit --methods cq,pcq --curves curves.png
    """
    import giveway
    from giveway import sweeps
    from giveway.sweeps import output
    from giveway.sweeps.contender_grid import check_size

    _check_files(csv, curves)
    earlier = giveway.read_run(start) if start else None
    usual = [earlier.spec.method] if earlier else _USUAL_METHODS
    usual = [DEFAULT_METHOD] if shared.jobs and not earlier else usual
    plans = [earlier.spec.plan if earlier else True] if plan is None else _plans(plan)
    contenders = sweeps.contenders(
        usual if methods is None else _items(methods), _grid(settings or []), plans
    )
    runs = len(set(sources)) * len(contenders) * seeds
    check_size(runs)
    # Each contender inherits the settings that suit its method, so the trials have none.
    trials = {
        source: [shared.spec(source, seed + n, start=earlier, settings={}) for n in range(seeds)]
        for source in sources
    }
    try:
        with progress_bar("Runs", runs) as show:
            standings = sweeps.compare(
                trials,
                contenders,
                chassis=chassis,
                progress=show,
                workers=workers,
                scheduler=scheduler,
            )
    except KeyboardInterrupt:
        print("Interrupted. The same command continues from the finished runs.", file=sys.stderr)
        raise
    table = output.as_table(standings, trials[sources[0]][0])
    print(json.dumps(output.as_json(standings)) if as_json else table)
    if csv:
        _write(csv, output.as_csv(standings).encode("utf-8-sig", "replace"))  # Excel needs the BOM.
    if curves:
        from giveway.sweeps.curves import as_picture

        _write(curves, as_picture(standings, curves.suffix[1:].lower()))


def _items(texts: list[str]) -> list[str]:
    return list(filter(None, map(str.strip, ",".join(texts).split(","))))


def _grid(texts: list[str]) -> dict[str, list[str]]:
    """Read the values of each setting: `a=1,2,b=3` gives two values for a, and one for b."""
    grid: dict[str, list[str]] = {}
    for text in texts:
        name = None
        for item in _items([text]):
            if "=" in item or name is None:
                [(name, item)] = options.assignments("--set", [item]).items()
            grid.setdefault(name, []).append(item)
    return grid


def _plans(text: str) -> list[bool]:
    return [options.switch("--plan", choice.strip()) for choice in text.split(",")]


def _check_files(csv: Path | None, curves: Path | None) -> None:
    from giveway.runs.recorder import check_new

    for path in filter(None, (csv, curves)):
        check_new(path)
    if curves and curves.suffix.lower() not in _PICTURES:
        raise InputError(
            f"--curves {curves}: no such format.",
            f"End the name with one of {', '.join(_PICTURES)}.",
        )
    if csv and curves and csv.resolve() == curves.resolve():
        raise InputError(f"--csv and --curves both name {csv}.", "Give each its own file.")


def _write(path: Path, content: bytes) -> None:
    try:
        with path.open("xb") as file:
            file.write(content)
    except OSError as error:
        raise RunError(
            f"{path}: {error.strerror}.", "The runs are kept: repeat the command with another name."
        ) from None
