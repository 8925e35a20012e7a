"""`giveway doctor`: find out why a board does not work, and what to do."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from giveway.cli import options
from giveway.errors import InputError, RunError
from giveway.files.atomic import write_atomically


def doctor(
    fleet: Annotated[
        Path | None,
        typer.Argument(metavar="[FLEET.toml]", help="Without it, whatever is plugged in."),
    ] = None,
    report: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also write a new file to attach to a bug report."),
    ] = None,
    as_json: options.JsonOption = False,
) -> None:
    """Check ports, versions, memory, round trips and loss, and give the remedy for each fault.

    Example: giveway doctor fleet.toml
    """
    from giveway.deploy.bug_report import bug_report, finding_lines
    from giveway.deploy.diagnosis import examine
    from giveway.fleet.fleet_file import read_fleet

    if report and report.exists():
        raise InputError(f"--report {report}: this file exists.", "Name another.")
    boards = read_fleet(fleet).robots if fleet else ()
    examination = examine(boards)
    findings = examination.findings
    if as_json:
        print(json.dumps({"findings": [finding._asdict() for finding in findings]}))
    else:
        print(*finding_lines(findings), sep="\n")
    if report:
        try:
            write_atomically(report, bug_report(examination, boards))
        except OSError as error:
            cause = f"--report {report}: cannot be written ({error.strerror})."
            raise InputError(cause, "Name another file.") from None
        print(f"Wrote {report}. Read it before you send it.", file=sys.stderr)
    if faults := sum(finding.level == "fault" for finding in findings):
        raise RunError(f"{faults} of {len(findings)} checks failed.")
