"""One robot's quickest route through the gaps in a timetable: safe-interval A*.

Among equally quick routes it prefers those that meet few other routes, since each meeting costs
someone a look, and those that wait rather than wander.
"""

from typing import NamedTuple

import numpy as np

from giveway.jit import kernel
from giveway.planning.problem import MOVES, NONE, Ints, Longs, Task
from giveway.planning.reservation_table import (
    BOOKED,
    CELL,
    EARLIER,
    ENTER,
    FIRST,
    FOREVER,
    LAST,
    LATER,
    LEAVE,
    ROBOT,
    Timetable,
    closes_cycle,
    first_arrival,
)

# Columns of `labels`, which has a row for each gap.
SEARCH, ARRIVAL, FUSS, PARENT, EXPANDED = range(5)
# Places in `counters`.
SEARCHES, QUEUED, RANDOM = range(3)
GAP_BITS = 25
FUSS_OF_TURNING_AWAY = 2


class Scratch(NamedTuple):
    labels: Ints
    heap: Longs
    counters: Longs


def scratch_for(table: Timetable, seed: int) -> Scratch:
    gaps = len(table.bookings)
    return Scratch(
        np.zeros((gaps, 5), np.int32), np.empty(4 * gaps, np.int64), np.array([0, 0, seed])
    )


@kernel
def draw(scratch: Scratch, choices: int) -> int:
    """A random number below `choices`, from a 64-bit congruential generator."""
    state = scratch.counters[RANDOM] * 6364136223846793005 + 1442695040888963407
    scratch.counters[RANDOM] = state
    return int((((state >> 33) & 0x7FFFFFFF) * choices) >> 31)


@kernel
def find_route(task: Task, table: Timetable, scratch: Scratch, robot: int, latest: int) -> bool:
    """Write into the robot's block a route that ends by tick `latest`, if there is one."""
    bookings, labels, goal = table.bookings, scratch.labels, task.goals[robot]
    opens, closes = _arrival_window(task, table, robot)
    final_gap = bookings[goal, EARLIER]
    soonest = max(opens, bookings[final_gap, LEAVE] if task.stays[robot] else 0)
    scratch.counters[SEARCHES] += 1
    scratch.counters[QUEUED] = 0
    _label(scratch, task.starts[robot], 0, 0, NONE)
    _push(scratch, task.starts[robot])
    while scratch.counters[QUEUED] and soonest <= latest:
        gap = _pop(scratch) & ((1 << GAP_BITS) - 1)
        if labels[gap, EXPANDED]:
            continue
        labels[gap, EXPANDED] = True
        if bookings[gap, CELL] == goal and (gap == final_gap or not task.stays[robot]):
            return _write_route(table, scratch, robot, gap) and first_arrival(table, robot) < closes
        for move in range(MOVES):
            cell = task.neighbours[bookings[gap, CELL], move]
            if cell != NONE:
                ready = max(labels[gap, ARRIVAL] + 1, opens if cell == goal else 0)
                _step(task, table, scratch, robot, gap, cell, ready, soonest, latest)
    return False


@kernel
def _arrival_window(task: Task, table: Timetable, robot: int) -> tuple[int, int]:
    """From when, and before when, the required order lets a robot first reach its goal."""
    opens, closes, passed = 0, FOREVER, False
    for place in range(len(task.order)):
        other = task.order[place]
        if other == robot:
            passed = True
        elif table.blocks[other, BOOKED]:
            arrival = first_arrival(table, other)
            if passed:
                closes = min(closes, arrival)
            else:
                opens = arrival + 1
    return (opens, closes) if passed else (0, FOREVER)


@kernel
def _step(
    task: Task,
    table: Timetable,
    scratch: Scratch,
    robot: int,
    origin: int,
    cell: int,
    ready: int,
    soonest: int,
    latest: int,
) -> None:
    """Queue every gap of a neighbouring cell that can be entered from the gap `origin`."""
    bookings, source = table.bookings, table.bookings[origin, CELL]
    to_go, ousted = task.distance[robot, cell], bookings[bookings[origin, LATER], ENTER]
    turning = FUSS_OF_TURNING_AWAY if to_go > task.distance[robot, source] else 0
    gap = cell
    while True:
        tick, later = max(ready, bookings[gap, LEAVE]), bookings[gap, LATER]
        if tick > ousted or tick + to_go > latest:
            return
        if tick < bookings[later, ENTER] and not (
            tick == ousted and closes_cycle(table, source, gap, tick)
        ):
            fuss = scratch.labels[origin, FUSS] + turning
            fuss += _meets(table, origin, gap) + _meets(table, bookings[origin, LATER], later)
            if _label(scratch, gap, tick, fuss, origin):
                rank = (max(tick + to_go, soonest) << 8 | min(fuss, 255)) << 10 | min(to_go, 1023)
                _push(scratch, (rank << 2 | draw(scratch, 4)) << GAP_BITS | gap)
        if later == cell:
            return
        gap = later


@kernel
def _meets(table: Timetable, so_far: int, booking: int) -> bool:
    robot = table.bookings[booking, ROBOT]
    return bool(robot != NONE and robot != table.bookings[so_far, ROBOT])


@kernel
def _label(scratch: Scratch, gap: int, tick: int, fuss: int, parent: int) -> bool:
    """Record a way into a gap, if it is the best so far."""
    labels, search = scratch.labels, scratch.counters[SEARCHES]
    known = labels[gap, ARRIVAL]
    if labels[gap, SEARCH] == search and (
        known < tick or (known == tick and labels[gap, FUSS] <= fuss)
    ):
        return False
    labels[gap, SEARCH], labels[gap, ARRIVAL], labels[gap, FUSS] = search, tick, fuss
    labels[gap, PARENT], labels[gap, EXPANDED] = parent, False
    return True


@kernel
def _write_route(table: Timetable, scratch: Scratch, robot: int, end: int) -> bool:
    length, gap = 0, end
    while gap != NONE:
        length, gap = length + 1, scratch.labels[gap, PARENT]
    if length > table.longest:
        return False
    first = table.blocks[robot, FIRST]
    table.blocks[robot, LAST], gap = first + length - 1, end
    for booking in range(first + length - 1, first - 1, -1):
        table.bookings[booking, CELL] = table.bookings[gap, CELL]
        table.bookings[booking, ENTER] = scratch.labels[gap, ARRIVAL]
        gap = scratch.labels[gap, PARENT]
    return True


@kernel
def _push(scratch: Scratch, key: int) -> None:
    heap, place = scratch.heap, scratch.counters[QUEUED]
    if place == len(heap):
        return  # The search may then miss a route, but cannot give a wrong one.
    scratch.counters[QUEUED] += 1
    while place and heap[(place - 1) >> 1] > key:
        heap[place] = heap[(place - 1) >> 1]
        place = (place - 1) >> 1
    heap[place] = key


@kernel
def _pop(scratch: Scratch) -> int:
    scratch.counters[QUEUED] -= 1
    heap, size = scratch.heap, scratch.counters[QUEUED]
    least, key, place, child = heap[0], heap[size], 0, 1
    while child < size:
        child += child + 1 < size and heap[child + 1] < heap[child]
        if heap[child] >= key:
            break
        heap[place] = heap[child]
        place, child = child, 2 * child + 1
    heap[place] = key
    return int(least)
