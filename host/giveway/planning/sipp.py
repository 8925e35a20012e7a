"""Safe-interval path planning (SIPP): one robot's quickest path, given a reservation table.

Among equally quick paths it prefers those that meet few other paths, since each meeting costs
someone a look, and those that wait rather than make a detour. `PENALTY` counts both.
"""

from typing import NamedTuple

import numpy as np

from giveway.jit import kernel
from giveway.planning.problem import MOVES, NONE, Instance, Ints, Longs
from giveway.planning.reservation_table import (
    CELL,
    EARLIER,
    ENTER,
    FIRST,
    FOREVER,
    LAST,
    LATER,
    LEAVE,
    RESERVED,
    ROBOT,
    ReservationTable,
    closes_cycle,
    first_arrival,
)

# Columns of `labels`, which has a row for each interval.
SEARCH, ARRIVAL, PENALTY, PARENT, EXPANDED = range(5)
# Places in `counters`.
SEARCHES, QUEUED, RANDOM = range(3)
INTERVAL_BITS = 25
DETOUR_PENALTY = 2


class Workspace(NamedTuple):
    """The arrays that successive searches reuse."""

    labels: Ints
    heap: Longs
    counters: Longs


def workspace_for(table: ReservationTable, seed: int) -> Workspace:
    intervals = len(table.reservations)
    return Workspace(
        np.zeros((intervals, 5), np.int32),
        np.empty(4 * intervals, np.int64),
        np.array([0, 0, seed]),
    )


@kernel
def draw(work: Workspace, choices: int) -> int:
    """Draw a random number below `choices`, from a 64-bit congruential generator."""
    state = work.counters[RANDOM] * 6364136223846793005 + 1442695040888963407
    work.counters[RANDOM] = state
    return int((((state >> 33) & 0x7FFFFFFF) * choices) >> 31)


@kernel
def find_path(
    instance: Instance, table: ReservationTable, work: Workspace, robot: int, latest: int
) -> bool:
    """Write into the robot's block a path that ends by tick `latest`, if there is one."""
    reservations, labels, goal = table.reservations, work.labels, instance.goals[robot]
    opens, closes = _arrival_window(instance, table, robot)
    final_interval = reservations[goal, EARLIER]
    earliest = max(opens, reservations[final_interval, LEAVE] if instance.stays[robot] else 0)
    work.counters[SEARCHES] += 1
    work.counters[QUEUED] = 0
    _label(work, instance.starts[robot], 0, 0, NONE)
    _push(work, instance.starts[robot])
    while work.counters[QUEUED] and earliest <= latest:
        interval = _pop(work) & ((1 << INTERVAL_BITS) - 1)
        if labels[interval, EXPANDED]:
            continue
        labels[interval, EXPANDED] = True
        if reservations[interval, CELL] == goal and (
            interval == final_interval or not instance.stays[robot]
        ):
            return (
                _write_path(table, work, robot, interval) and first_arrival(table, robot) < closes
            )
        for move in range(MOVES):
            cell = instance.neighbours[reservations[interval, CELL], move]
            if cell != NONE:
                ready = max(labels[interval, ARRIVAL] + 1, opens if cell == goal else 0)
                _step(instance, table, work, robot, interval, cell, ready, earliest, latest)
    return False


@kernel
def _arrival_window(instance: Instance, table: ReservationTable, robot: int) -> tuple[int, int]:
    """Return the range of ticks in which the required order lets a robot first reach its goal."""
    opens, closes, passed = 0, FOREVER, False
    for place in range(len(instance.order)):
        other = instance.order[place]
        if other == robot:
            passed = True
        elif table.blocks[other, RESERVED]:
            arrival = first_arrival(table, other)
            if passed:
                closes = min(closes, arrival)
            else:
                opens = arrival + 1
    return (opens, closes) if passed else (0, FOREVER)


@kernel
def _step(
    instance: Instance,
    table: ReservationTable,
    work: Workspace,
    robot: int,
    origin: int,
    cell: int,
    ready: int,
    earliest: int,
    latest: int,
) -> None:
    """Queue every interval of a neighbouring cell that can be entered from `origin`."""
    reservations, source = table.reservations, table.reservations[origin, CELL]
    to_go, must_leave = (
        instance.distance[robot, cell],
        reservations[reservations[origin, LATER], ENTER],
    )
    turning = DETOUR_PENALTY if to_go > instance.distance[robot, source] else 0
    interval = cell
    while True:
        tick, later = max(ready, reservations[interval, LEAVE]), reservations[interval, LATER]
        if tick > must_leave or tick + to_go > latest:
            return
        if tick < reservations[later, ENTER] and not (
            tick == must_leave and closes_cycle(table, source, interval, tick)
        ):
            penalty = work.labels[origin, PENALTY] + turning
            penalty += _meets(table, origin, interval) + _meets(
                table, reservations[origin, LATER], later
            )
            if _label(work, interval, tick, penalty, origin):
                rank = (max(tick + to_go, earliest) << 8 | min(penalty, 255)) << 10 | min(
                    to_go, 1023
                )
                _push(work, (rank << 2 | draw(work, 4)) << INTERVAL_BITS | interval)
        if later == cell:
            return
        interval = later


@kernel
def _meets(table: ReservationTable, so_far: int, reservation: int) -> bool:
    robot = table.reservations[reservation, ROBOT]
    return bool(robot != NONE and robot != table.reservations[so_far, ROBOT])


@kernel
def _label(work: Workspace, interval: int, tick: int, penalty: int, parent: int) -> bool:
    """Record a way into an interval, if it is the best so far."""
    labels, search = work.labels, work.counters[SEARCHES]
    known = labels[interval, ARRIVAL]
    if labels[interval, SEARCH] == search and (
        known < tick or (known == tick and labels[interval, PENALTY] <= penalty)
    ):
        return False
    labels[interval, SEARCH], labels[interval, ARRIVAL], labels[interval, PENALTY] = (
        search,
        tick,
        penalty,
    )
    labels[interval, PARENT], labels[interval, EXPANDED] = parent, False
    return True


@kernel
def _write_path(table: ReservationTable, work: Workspace, robot: int, end: int) -> bool:
    length, interval = 0, end
    while interval != NONE:
        length, interval = length + 1, work.labels[interval, PARENT]
    if length > table.longest:
        return False
    first = table.blocks[robot, FIRST]
    table.blocks[robot, LAST], interval = first + length - 1, end
    for reservation in range(first + length - 1, first - 1, -1):
        table.reservations[reservation, CELL] = table.reservations[interval, CELL]
        table.reservations[reservation, ENTER] = work.labels[interval, ARRIVAL]
        interval = work.labels[interval, PARENT]
    return True


@kernel
def _push(work: Workspace, key: int) -> None:
    heap, place = work.heap, work.counters[QUEUED]
    if place == len(heap):
        return  # The search may then miss a path, but cannot give a wrong one.
    work.counters[QUEUED] += 1
    while place and heap[(place - 1) >> 1] > key:
        heap[place] = heap[(place - 1) >> 1]
        place = (place - 1) >> 1
    heap[place] = key


@kernel
def _pop(work: Workspace) -> int:
    work.counters[QUEUED] -= 1
    heap, size = work.heap, work.counters[QUEUED]
    least, key, place, child = heap[0], heap[size], 0, 1
    while child < size:
        child += child + 1 < size and heap[child + 1] < heap[child]
        if heap[child] >= key:
            break
        heap[place] = heap[child]
        place, child = child, 2 * child + 1
    heap[place] = key
    return int(least)
