"""What the executor needs of robots that drive: boards, the kinematic model or a replay."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol, Self

from giveway.worlds import Position

# What a body reports.
MOVED = 0  # It has made its next move, and is wholly inside that cell.
STANDS = 1  # It has made every granted move, and stopped.
FAILED = 2  # It has stopped short of its next cell, or was handled as it stood.
OBSTRUCTED = 3  # The same, because something is in that cell.
RECOVERED = 4  # After a failure, it is back in the last cell that it reached.
LOST = 5  # It takes no more orders, and may be in any cell that it was granted.


class Times(NamedTuple):
    """The time that a chassis promises for a straight cell, and what the others add to it."""

    cell_ms: int
    stop_ms: int  # Half is lost in braking, and half in starting again.
    turn_ms: int  # A turn needs a stop too.
    about_turn_ms: int

    def turning_ms(self, heading: int, new_heading: int) -> int:
        return (0, self.turn_ms, self.about_turn_ms, self.turn_ms)[(new_heading - heading) % 4]


class Layout(NamedTuple):
    """The robots' chassis, and the floor with its bays. Bays are numbered after the cells."""

    chassis: list[str]
    times: list[Times]
    cell_mm: int
    positions: list[Position]
    neighbours: list[list[int]]
    lanes: list[list[int]]  # Each is an exit, and then its bays, outwards.

    @classmethod
    def from_json(cls, fields: Sequence[Any]) -> Self:
        chassis, times, cell_mm, positions, *others = fields
        times, positions = [Times(*own) for own in times], [(x, y) for x, y in positions]
        return cls(chassis, times, cell_mm, positions, *others)


class Report(NamedTuple):
    """One event of one body."""

    robot: int
    event: int
    ms: int = 0  # Of a move: how long it took, without turning, starting and braking.


class Progress(NamedTuple):
    """What has happened since the last wait."""

    elapsed_ms: int
    reports: list[Report]


class BodyPose(NamedTuple):
    """Where a body is thought to be, in cells, and where it may go."""

    robot: int
    x: float
    y: float
    heading: int
    granted: tuple[Position, ...]


class Bodies(Protocol):
    """Robots that drive the moves that they are granted, and report their progress."""

    def place(self, poses: Mapping[int, tuple[int, int]]) -> None:
        """Have these robots put on a cell with a heading, or taken off for NOBODY. All stand."""

    def grant(self, headings: Mapping[int, Sequence[int]]) -> None:
        """Add these moves to the robots' permissions."""

    def recover(self, robots: Sequence[int]) -> None:
        """Bring back failed robots while all stand. The next wait says of each how that went."""

    def wait(self, longest_ms: int, deadline: float | None) -> Progress | None:
        """Let time pass until there is a report, but no more than so long since the last wait.

        Given a `deadline` by `time.monotonic`, it may return None instead, to end the slice.
        """

    def unreported_ms(self) -> int:
        """Return the time that has passed since the last wait. Any thread may ask."""
