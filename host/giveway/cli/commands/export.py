"""`giveway export`: a run's data as tidy CSV, or its paths."""

import io
import json
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, TextIO

import typer

from giveway import reports
from giveway.cli.options import JsonOption
from giveway.errors import InputError
from giveway.files.text import counted, printable


def export(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run file.", show_default=False)],
    table: Annotated[
        str | None,
        typer.Option(metavar="NAME", help=f"{', '.join(reports.TABLES)}. By default, the first."),
    ] = None,
    paths: Annotated[
        str | None,
        typer.Option(
            metavar="FORMAT", help="In place of a table, an episode's paths: visualizer or cbs."
        ),
    ] = None,
    episode: Annotated[
        int | None,
        typer.Option(metavar="N", help="With --paths: which one, from 0. By default, the last."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default, standard output.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Write one of a run's tables as CSV, or an episode's paths for other tools.

    Example: giveway export first.run --table edits --out edits.csv
    """
    from giveway import read_run
    from giveway.reports.output import open_output
    from giveway.reports.paths import episode_paths

    if as_json and not out:
        raise InputError("--json needs standard output for itself.", "Add --out FILE.")
    if paths is None and episode is not None:
        raise InputError("--episode chooses which paths to write.", "Add --paths FORMAT.")
    if paths is not None and table is not None:
        raise InputError("--table and --paths cannot be written together.", "Give one of them.")

    stored, table = read_run(run), table or "episodes"
    with open_output(out, force, run) if out else nullcontext(_standard_output()) as file:
        facts: dict[str, object]
        if paths is not None:
            file.write(episode_paths(stored, paths, episode))
            facts, written = {"paths": paths}, "the paths"
        else:
            rows = reports.table(stored, table)
            reports.write_csv(rows, file)
            facts = {"table": table, "rows": len(rows), "columns": rows.dtype.names}
            written = counted(len(rows), "row")
            if table == "edits" and stored.edits_removed:
                lack = f"This long run's file leaves out {counted(stored.edits_removed, 'edit')}."
                print(lack, file=sys.stderr)
    if out:
        message = f"Wrote {written} to {printable(str(out))}."
        print(json.dumps({"out": str(out), **facts}) if as_json else message)


def _standard_output() -> TextIO:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(newline="")  # The CSV writer ends its own lines.
    return sys.stdout
