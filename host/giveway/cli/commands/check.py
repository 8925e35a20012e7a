"""`giveway check`: test a method of your own."""

import json
from typing import Annotated

import typer

from giveway.cli import options
from giveway.cli.spec_options import SpecOptions, with_spec_options
from giveway.cli.world_options import WORLD_HELP, SeedOption
from giveway.errors import RunError


@with_spec_options
def check(
    shared: SpecOptions,
    method: Annotated[
        str, typer.Argument(metavar="METHOD", help="FILE.py, a module or a method's name.")
    ],
    source: Annotated[str, typer.Argument(metavar="WORLD", help=WORLD_HELP)] = "tunnel-to-goal",
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="alpha=0.1,...", help="The method's settings."),
    ] = None,
    seed: SeedOption = 0,
    on: Annotated[
        str,
        typer.Option(metavar="PLACE", help="emulated, cortex-m0, or twin to try no boards."),
    ] = "emulated",
    as_json: options.JsonOption = False,
) -> None:
    """Check that a method repeats, resumes, keeps within its arrays and runs on boards.

    Example: giveway check wary.py
    """
    from giveway.files.text import printable
    from giveway.runs.method_check import check_method

    spec = shared.spec(source, seed, method=method, settings=options.assignments("--set", settings))
    verdicts = check_method(spec, on)
    if as_json:
        print(json.dumps({"checks": [verdict._asdict() for verdict in verdicts]}))
    else:
        for name, fault in verdicts:
            print(f"FAILED  {name}\n        {printable(fault)}" if fault else f"passed  {name}")
    if failed := sum(bool(verdict.fault) for verdict in verdicts):
        raise RunError(f"{method} failed {failed} of {len(verdicts)} checks.")
