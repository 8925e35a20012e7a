"""What a robot has to do, and the changes that a world schedules between episodes."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from giveway.worlds.floor import Position


@dataclass(frozen=True)
class Task:
    """One robot's start, and its goal or route. No start means a random free cell each episode.

    A route is a loop of stations that is visited for ever. Its first station is the goal.
    Each move of this robot fails with probability `slip`, which no learner or planner reads.
    """

    start: Position | None
    goal: Position | None
    route: tuple[Position, ...] = ()
    slip: float = field(default=0.0, kw_only=True)


@dataclass(frozen=True)
class Change:
    """A change that takes effect at the start of an episode, counted from 0.

    Cells close or reopen, and `robot` gets a new `goal`, joins (`present`) or leaves.
    """

    episode: int
    close: tuple[Position, ...] = ()
    open: tuple[Position, ...] = ()
    robot: int | None = None
    goal: Position | None = None
    present: bool | None = None


def initially_present(robots: int, changes: Sequence[Change]) -> tuple[bool, ...]:
    """For each robot, whether it is on the floor at first. It is, unless it begins by joining."""
    joins = {c.robot: c.present for c in reversed(changes) if c.present is not None}
    return tuple(not joins.get(robot) for robot in range(robots))
