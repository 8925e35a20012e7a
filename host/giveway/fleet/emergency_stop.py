"""The emergency stop, from any process. It reaches robots with or without a chassis."""

from collections.abc import Sequence
from typing import NamedTuple

from giveway.errors import RunError
from giveway.fleet.broadcast import broadcast_request
from giveway.fleet.fleet_file import Board
from giveway_core import driving

CAUSES = {
    driving.BY_COMMAND: "giveway stop",
    driving.BY_CONSOLE: "the console",
    driving.BY_HOST: "the end of a run, in mid-move",
    driving.BY_EXCEPTION: "an exception on the robot",
    driving.BY_HANG: "a hang on the robot, in mid-move",
}


class Latched(NamedTuple):
    """The state of one robot's emergency stop."""

    board: str
    has_answered: bool
    cause: str | None  # The first since it was last cleared.


def stop_robots(boards: Sequence[Board], cause: int = driving.BY_CONSOLE) -> list[Latched]:
    return _call(boards, driving.STOP, cause)


def clear_robots(boards: Sequence[Board]) -> list[Latched]:
    return _call(boards, driving.CLEAR)


def cause_name(cause: int) -> str:
    return CAUSES.get(cause, f"cause {cause}")


def cause_code(name: str | None) -> int:
    return driving.BY_COMMAND if name == CAUSES[driving.BY_COMMAND] else driving.BY_CONSOLE


def _call(boards: Sequence[Board], kind: int, *body: int) -> list[Latched]:
    return [
        Latched(str(board), bool(reply), cause_name(reply[-1]) if reply and reply[-1] else None)
        for board, reply in zip(boards, broadcast_request(boards, kind, body), strict=True)
    ]


def unconfirmed(robots: Sequence[Latched]) -> RunError | None:
    """Return an error that names the robots that did not answer, if there are any."""
    silent = [f"{robot.board} did not answer." for robot in robots if not robot.has_answered]
    remedy = f"Look at {'them' if len(silent) > 1 else 'it'}, and switch off a robot that moves."
    return RunError(" ".join(silent), remedy) if silent else None
