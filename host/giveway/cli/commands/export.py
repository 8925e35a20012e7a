"""`giveway export`: a run's data as tidy CSV."""

import io
import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from giveway import reports
from giveway.cli.options import JsonOption
from giveway.errors import InputError
from giveway.files.text import printable


def export(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run file.", show_default=False)],
    table: Annotated[
        str, typer.Option(metavar="NAME", help=", ".join(reports.TABLES))
    ] = "episodes",
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default, standard output.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Write one of a run's tables as CSV, safe to open in a spreadsheet.

    Example: giveway export first.run --table edits --out edits.csv
    """
    from giveway import read_run
    from giveway.reports.output import open_output

    if as_json and not out:
        raise InputError("--json needs standard output for itself.", "Add --out FILE.")
    rows = reports.table(read_run(run), table)
    if not out:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(newline="")
        reports.write_csv(rows, sys.stdout)
        return
    with open_output(out, force, run) as file:
        reports.write_csv(rows, file)
    facts = {"out": str(out), "table": table, "rows": len(rows), "columns": rows.dtype.names}
    print(json.dumps(facts) if as_json else f"Wrote {len(rows):,} rows to {printable(str(out))}.")
