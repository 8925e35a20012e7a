"""Calibrating a fleet's robots at a terminal."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from giveway.errors import InputError, RunError
from giveway.fleet.driving.calibration import RUN_MM, Assistant, Calibration, calibrate
from giveway.fleet.driving.drive_client import DriveClient
from giveway.fleet.emergency_stop import stop_robots
from giveway.fleet.fleet_file import read_fleet
from giveway.fleet.opening import open_fleet
from giveway.worlds.names import robot_name
from giveway_core.driving import BY_HOST


class TerminalAssistant(Assistant):
    """Asks a person at the terminal."""

    def prepare(self, instruction: str) -> None:
        _answer(f"{instruction} Press Enter.")

    def rolled_forwards(self, side: str) -> bool:
        while True:
            answer = _answer(f"Did the {side} wheel roll forwards? (yes or no)").lower()
            if answer in ("y", "yes", "n", "no"):
                return answer.startswith("y")

    def distance_mm(self) -> float:
        return _number("How far is the axle from the mark, in mm?", RUN_MM / 2, 2 * RUN_MM)

    def overshoot_degrees(self) -> float:
        question = "How many degrees more than two turns was that? (negative if fewer)"
        return _number(question, -180, 180)

    def sensors_ahead_mm(self, usual: float) -> float:
        question = f"How far are the line sensors ahead of the axle, in mm? (about {usual:g})"
        return _number(question, 20, 600)


def calibrate_fleet(
    path: Path, names: Sequence[str] = (), assistant: Assistant | None = None
) -> Iterator[tuple[str, Calibration]]:
    """Calibrate the robots with these letters one after another, or all that have a chassis."""
    fleet = read_fleet(path)
    if not fleet.motors:
        raise InputError(
            f"{path} says motors = false, and calibration drives.", "Remove that line."
        )
    boards = {robot_name(at): board for at, board in enumerate(fleet.robots) if board.chassis}
    if not boards:
        raise InputError(f"{path} gives no robot a chassis.", 'Add one, such as chassis = "xrp".')
    if unknown := {name.upper() for name in names} - boards.keys():
        raise InputError(
            f"{path} has no robot {min(unknown)} with a chassis.",
            f"Choose from {', '.join(boards)}.",
        )
    for name in dict.fromkeys(map(str.upper, names or boards)):
        board = boards[name]
        assert board.chassis
        print(f"Robot {name} ({board}), of kind {board.chassis.kind}", file=sys.stderr)
        with open_fleet([board]) as alone:
            member = alone.members[0]
            try:
                member.client.open(member.identify())
                drive_client = DriveClient(member.client, board.chassis)
                found = calibrate(drive_client, assistant or TerminalAssistant())
            except RunError as error:
                raise RunError(
                    f"Robot {name} keeps its old calibration: {error.cause}", error.remedy
                ) from None
            except KeyboardInterrupt:
                stop_robots([board], BY_HOST)
                raise
        yield name, found


def _answer(question: str) -> str:
    print(question, end=" ", file=sys.stderr, flush=True)
    try:
        return input().strip()
    except EOFError:
        raise RunError("a question was not answered.", "Run this in a terminal.") from None


def _number(question: str, least: float, most: float) -> float:
    while True:
        try:
            number = float(_answer(question))
            if least <= number <= most:
                return number
        except ValueError:
            pass
        print(f"Give a number from {least:g} to {most:g}.", file=sys.stderr)
