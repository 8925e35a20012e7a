"""`giveway report`: a run as one HTML file."""

import json
from pathlib import Path
from typing import Annotated

import typer

from giveway.cli.options import JsonOption
from giveway.files.text import printable


def report(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run file.", show_default=False)],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default, the run's name with .html.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Write a report to hand in: one HTML file, which needs no network.

    Example: giveway report first.run --out first.html
    """
    from giveway import read_run, reports
    from giveway.reports.output import open_output

    stored = read_run(run)
    out = out or run.with_suffix(".html")
    with open_output(out, force, run) as file:
        file.write(reports.html(stored))
    facts = {"out": str(out), "command": reports.command(stored)}
    print(json.dumps(facts) if as_json else f"Wrote {printable(str(out))}.")
