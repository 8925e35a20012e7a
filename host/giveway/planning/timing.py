"""How long the robots' moves take, and the least time from each cell and heading to a goal."""

from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from giveway.errors import InputError
from giveway.jit import compiled, kernel
from giveway.planning.graph import MOVES, NONE, Ints, Longs, cached_rows, ints, reverse
from giveway.planning.heap import pop, push
from giveway.worlds.units import TICK_MS

# A unit of time is made longer where a move would take more than LONGEST_MOVE of them.
SHORTEST_UNIT_MS, LONGEST_MOVE, LONGEST_WAIT = 10, 1 << 12, 1 << 20
FACTOR_BITS, LARGEST_FACTOR = 8, 1000
# Columns of `Durations.robots`. The first four are by the quarter turns before a move, clockwise.
STRAIGHT, RIGHT, ABOUT, LEFT, STOP, LOAD, READY, FIRST_HEADING, NEXT_GOAL = range(9)


@dataclass(frozen=True, kw_only=True)
class Timing:
    """What the robots' moves take. The defaults describe ticks, of a second each.

    Each field but the last two is one number for all robots, or one for each.
    """

    cell_ms: ArrayLike = TICK_MS
    """For a straight cell, at cruising speed."""
    stop_ms: ArrayLike = 0
    """What braking and starting again add, for a wait or a turn."""
    turn_ms: ArrayLike = 0
    """What a quarter turn adds to the stop."""
    about_turn_ms: ArrayLike = 0
    headings: ArrayLike = NONE
    """At the start: 0 to 3 for north, east, south and west, or -1 if it is not known."""
    ready_ms: ArrayLike = 0
    """When the robot can set out from its start."""
    load_ms: ArrayLike = 0
    """How long a robot that does not stay on its goal stands there."""
    next_goals: ArrayLike = NONE
    """Where it goes after that, or -1. It should arrive with a heading that suits the way on."""
    cell_factors: ArrayLike = 1.0
    """For each cell: a move out of it takes so many times as long."""
    has_bodies: bool = False
    """A body sets out for a cell only when the one before it has reached its next cell. Without
    bodies, a robot may follow another within one tick."""


class Durations(NamedTuple):
    """A timing in whole units of time. Without a timing, the unit is a tick."""

    robots: Ints
    factors: Ints  # for each cell, with FACTOR_BITS after the point
    overlap: int  # by how much a move into a cell may overlap another robot's move out of it
    step: int  # the time of a typical move
    unit_ms: int
    is_timed: bool


def in_ticks(robots: int, cells: int) -> Durations:
    table = np.zeros((robots, NEXT_GOAL + 1), np.int32)
    table[:, :MOVES], table[:, NEXT_GOAL] = 1, NONE
    return Durations(table, np.full(cells, 1 << FACTOR_BITS, np.int32), 1, 1, TICK_MS, False)


def durations_of(timing: Timing, robots: int, cells: int) -> Durations:
    """Check a timing, and convert it."""
    names = "cell_ms", "turn_ms", "about_turn_ms", "stop_ms", "load_ms", "ready_ms"
    cell, turn, about, stop, load, ready = (_field(timing, name, robots, 0, 1e9) for name in names)
    factors = _field(timing, "cell_factors", cells, 0, LARGEST_FACTOR)
    moves = np.column_stack([cell, cell + turn, cell + about, cell + turn])
    slowest = moves.max() * max(factors.max(), 1) + stop.max()
    unit = max(SHORTEST_UNIT_MS, ceil(slowest / LONGEST_MOVE))
    # A robot that is ready stands still, and so has yet to gather speed.
    times = np.column_stack([moves, stop, load, np.maximum(ready, stop)]) / unit
    headings = _field(timing, "headings", robots, NONE, MOVES - 1)
    next_goals = _field(timing, "next_goals", robots, NONE, cells - 1)
    return Durations(
        ints(np.column_stack([np.minimum(times.round(), LONGEST_WAIT), headings, next_goals])),
        ints((factors * (1 << FACTOR_BITS)).round()),
        0 if timing.has_bodies else round(TICK_MS / unit),
        max(round(cell.mean() / unit), 1),
        unit,
        True,
    )


def _field(timing: Timing, name: str, size: int, least: float, most: float) -> NDArray[np.float64]:
    values = np.asarray(getattr(timing, name), np.float64)
    if values.shape not in ((), (size,)) or not least <= values.min() <= values.max() <= most:
        raise InputError(
            f"The timing's `{name}` is malformed.",
            f"Give one number or {size}, from {least} to {most:,.0f}.",
        )
    return np.full(size, values)


@kernel
def move_time(durations: Durations, robot: int, cell: int, turns: int) -> int:
    """Return the time from reaching a cell to reaching the next, with no wait."""
    stop = durations.robots[robot, STOP] if turns else 0
    return int(_driving_time(durations, robot, cell, turns) + stop)


@kernel
def lead_time(durations: Durations, robot: int, cell: int, turns: int, may_overlap: bool) -> int:
    """Return how long the next cell must have been free when a move out of this one ends."""
    overlap = durations.overlap if may_overlap else 0
    driving = max(_driving_time(durations, robot, cell, turns) - overlap, 0)
    return int(driving + durations.robots[robot, STOP])


@kernel
def leaving_time(durations: Durations, robot: int, cell: int) -> int:
    """Return the time allowed for a robot to get out of a cell, by a move not yet planned."""
    return move_time(durations, robot, cell, RIGHT)


@kernel
def dwell_time(durations: Durations, robot: int, goal: int) -> int:
    """Return how long a robot that does not stay on its goal holds it."""
    return int(durations.robots[robot, LOAD] + leaving_time(durations, robot, goal))


@kernel
def _driving_time(durations: Durations, robot: int, cell: int, turns: int) -> int:
    return max(int(durations.robots[robot, turns] * durations.factors[cell]) >> FACTOR_BITS, 1)


def times_to(neighbours: Ints, durations: Durations, goals: Ints) -> Ints:
    """Return each robot's least time to its goal, or NONE, by cell and heading.

    If turning costs nothing, the table has only one heading. Otherwise a heading on the goal costs
    what it adds to the way to the next goal.
    """
    times = durations.robots[:, : STOP + 1]
    is_turning_free = not times[:, STOP].any() and (times[:, :MOVES] == times[:, :1]).all()
    on_goal = np.zeros((len(goals), 1 if is_turning_free else MOVES), np.int32)
    next_goals = durations.robots[:, NEXT_GOAL]
    if not is_turning_free and (next_goals != NONE).any():
        onward = _times_to(
            neighbours, durations, np.where(next_goals == NONE, goals, next_goals), on_goal
        )
        onward = onward[np.arange(len(goals)), goals]
        on_goal = onward - onward.min(axis=1, keepdims=True)
    return _times_to(neighbours, durations, goals, on_goal)


def _times_to(neighbours: Ints, durations: Durations, goals: Ints, on_goal: Ints) -> Ints:
    shape = len(neighbours), on_goal.shape[1]

    def search(missing: list[tuple[int, ...]]) -> Ints:
        to_go = np.full((len(missing), *shape), NONE, np.int32)
        entrances, heap = reverse(neighbours), np.empty(MOVES * to_go[0].size + 2, np.int64)
        for robot, table in zip(map(keys.index, missing), to_go, strict=True):
            table[goals[robot]] = on_goal[robot]
            compiled(_dijkstra)(entrances, durations, robot, int(goals[robot]), table, heap)
        return to_go

    columns = goals, on_goal, durations.robots[:, : STOP + 1]
    keys = list(map(tuple, np.column_stack(columns).tolist()))
    return cached_rows([neighbours, durations.factors], keys, search).reshape(-1, *shape)


@kernel
def _dijkstra(
    entrances: Ints, durations: Durations, robot: int, goal: int, to_go: Ints, heap: Longs
) -> None:
    headings, heap[0] = to_go.shape[1], 0
    for heading in range(headings):
        push(heap, to_go[goal, heading] << 32 | goal * MOVES + heading)
    while heap[0]:
        time, pose = divmod(pop(heap), 1 << 32)
        cell, arriving = divmod(pose, MOVES)
        if time > to_go[cell, arriving]:
            continue
        for move in range(arriving, MOVES, headings):
            source = entrances[cell, (move + 2) % MOVES]
            for heading in range(0 if source in (NONE, goal) else headings):
                total = time + move_time(durations, robot, source, (move - heading) % MOVES)
                if to_go[source, heading] == NONE or total < to_go[source, heading]:
                    to_go[source, heading] = total
                    push(heap, total << 32 | source * MOVES + heading)
