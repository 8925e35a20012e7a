"""`giveway stop`: halt every robot, and hold every run that has boards or serves jobs."""

import json
from pathlib import Path
from typing import Annotated

import typer

from giveway.cli import options
from giveway.errors import InputError, RunError

_DEFAULT_FLEET = Path("fleet.toml")


def stop(
    fleet: Annotated[
        Path | None,
        typer.Argument(
            metavar="[FLEET.toml]",
            help="Its robots stop, whoever runs them. By default ./fleet.toml.",
        ),
    ] = None,
    clear: Annotated[
        bool, typer.Option("--clear", help="Lift the stop. Runs stay paused.")
    ] = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="Lift the stop, and let held runs go on.")
    ] = False,
    as_json: options.JsonOption = False,
) -> None:
    """Halt a fleet's robots, and your own runs on this machine, until the stop is cleared.

    Example: giveway stop lab.toml
    """
    from giveway.fleet.fleet_file import read_fleet
    from giveway.runs import stopping

    is_lifted = clear or resume
    fleet = fleet or (_DEFAULT_FLEET if _DEFAULT_FLEET.exists() else None)
    try:
        boards = read_fleet(fleet).robots if fleet else []
    except InputError:
        if not is_lifted:
            stopping.stop()  # A mistyped name is no reason to let them drive on.
        raise
    result = stopping.clear(boards, resume) if is_lifted else stopping.stop(boards)
    if as_json:
        print(
            json.dumps({"robots": [each._asdict() for each in result.robots], "runs": result.runs})
        )
    else:
        for robot in filter(lambda robot: robot.has_answered, result.robots):
            print(f"{robot.board}: {f'stopped by {robot.cause}' if robot.cause else 'cleared'}")
        for title in result.runs:
            print(f"{title}: {'running' if resume else 'paused' if clear else 'stopped'}")
    if result.failures:
        raise RunError("\n".join(map(str, result.failures)))
    if not boards and not result.runs:
        wanted = "is stopped" if is_lifted else "has boards or serves jobs"
        raise RunError(f"No run of yours on this machine {wanted}.", "Name the robots' fleet file.")
