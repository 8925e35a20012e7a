"""Safe-interval path planning (SIPP): one robot's quickest path, given a reservation table.

A state is a safe interval, a cell and, if turning takes time, a heading.

Among equally quick paths it prefers those that meet few other paths, since each meeting costs
someone a look, and those that wait rather than make a detour. `PENALTY` counts both. A search
for throughput avoids only oncoming robots, which leaves more room for the paths of later goals.
"""

from typing import NamedTuple

import numpy as np

from giveway.jit import kernel
from giveway.planning.graph import MOVES, NONE, Ints, Longs
from giveway.planning.heap import pop, push
from giveway.planning.problem import Instance, lead_into, quickest, resource_of
from giveway.planning.reservation_table import (
    ARRIVE,
    CELL,
    EARLIER,
    ENTER,
    FIRST,
    FOREVER,
    HEADING,
    LAST,
    LATER,
    LEAVE,
    RESERVED,
    ROBOT,
    ReservationTable,
    closes_cycle,
    derive_columns,
    first_arrival,
)
from giveway.planning.timing import FIRST_HEADING, READY, dwell_time, move_time

# Columns of `labels`. The first state that is found in an interval has that interval's row, and
# others follow by NEXT. A pose is four times the cell, plus the heading.
SEARCH, ARRIVAL, PENALTY, PARENT, EXPANDED, INTERVAL, POSE, NEXT = range(8)
# Places in `counters`.
SEARCHES, LABELS, RANDOM = range(3)
LABEL_BITS, LONGEST_RANKED_DELAY = 25, (1 << 18) - 1
DETOUR_PENALTY = ONCOMING_PENALTY = 2


class Workspace(NamedTuple):
    """The arrays that successive searches reuse."""

    labels: Ints
    heap: Longs  # If either is full the search may miss a path, but cannot give a wrong one.
    counters: Longs
    is_for_throughput: bool


class Query(NamedTuple):
    """What one search looks for."""

    robot: int
    quickest: int  # its arrival if it were alone
    opens: int  # when it may first enter its goal
    earliest: int  # a lower bound on its final arrival
    latest: int


def workspace_for(
    instance: Instance, table: ReservationTable, seed: int, is_for_throughput: bool
) -> Workspace:
    intervals = len(table.reservations)
    poses = instance.time_to_go.shape[2] * (MOVES if instance.has_groups else 1)
    labels = np.empty((min(poses * intervals, 1 << LABEL_BITS), 8), np.int32)
    labels[:intervals, SEARCH] = 0
    heap = np.empty(4 * len(labels), np.int64)
    return Workspace(labels, heap, np.array([0, 0, seed]), is_for_throughput)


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
    """Write into the robot's block a path that ends by `latest`, if there is one."""
    reservations, labels, goal = table.reservations, work.labels, instance.goals[robot]
    stays, start = instance.stays[robot], instance.starts[robot]
    opens, closes = _arrival_window(instance, table, robot)
    final_interval = reservations[resource_of(instance, goal), EARLIER]
    is_awaited = stays and reservations[final_interval, ROBOT] != NONE
    earliest = max(opens, reservations[final_interval, LEAVE] if is_awaited else 0)
    query = Query(int(robot), quickest(instance, robot), opens, earliest, latest)
    work.counters[SEARCHES] += 1
    work.counters[LABELS], work.heap[0] = len(reservations), 0
    times = instance.durations.robots
    pose = start * MOVES + times[robot, FIRST_HEADING]
    push(work.heap, _label(work, resource_of(instance, start), pose, times[robot, READY], 0, NONE))
    while work.heap[0] and earliest <= latest:
        label = pop(work.heap) & ((1 << LABEL_BITS) - 1)
        if labels[label, EXPANDED]:
            continue
        labels[label, EXPANDED] = True
        if labels[label, POSE] >> 2 == goal and (
            labels[label, INTERVAL] == final_interval or not stays
        ):
            is_written = _write_path(instance, table, work, robot, label)
            return is_written and first_arrival(table, robot) < closes
        for move in range(MOVES):
            _step(instance, table, work, query, label, move)
    return False


@kernel
def _arrival_window(instance: Instance, table: ReservationTable, robot: int) -> tuple[int, int]:
    """Return the range of times in which the required order lets a robot first reach its goal."""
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
    query: Query,
    label: int,
    move: int,
) -> None:
    """Queue every interval that one move from a labelled state can enter."""
    reservations, labels, robot = table.reservations, work.labels, query.robot
    source, heading = labels[label, POSE] >> 2, labels[label, POSE] & 3
    cell, new_heading = instance.neighbours[source, move], move & (instance.time_to_go.shape[2] - 1)
    if cell == NONE:
        return
    to_go = instance.time_to_go[robot, cell, new_heading]
    turns = (move - heading) & 3
    ready = labels[label, ARRIVAL] + move_time(instance.durations, robot, source, turns)
    if to_go == NONE or ready + to_go > query.latest:
        return
    dwell = 1
    if cell == instance.goals[robot]:
        ready = max(ready, query.opens)
        dwell = 1 if instance.stays[robot] else dwell_time(instance.durations, robot, cell)
    origin, head = labels[label, INTERVAL], resource_of(instance, cell)
    follower, is_within_group = reservations[origin, LATER], head == resource_of(instance, source)
    must_leave, steps = reservations[follower, ENTER], instance.distance[robot, cell]
    lead = lead_into(instance, robot, source, heading, move)
    interval = origin if is_within_group else head
    while True:
        time = ready if is_within_group else max(ready, reservations[interval, LEAVE] + lead)
        if time > must_leave or time + to_go > query.latest:
            return
        later = reservations[interval, LATER]
        if time + dwell <= reservations[later, ENTER] and not (
            time == must_leave and closes_cycle(table, source, interval, time)
        ):
            penalty = labels[label, PENALTY]
            penalty += DETOUR_PENALTY * (steps > instance.distance[robot, source])
            if work.is_for_throughput:
                oncoming = _is_oncoming(table, interval, move) + _is_oncoming(table, later, move)
                penalty += ONCOMING_PENALTY * oncoming
            else:
                penalty += _meets(table, origin, interval) + _meets(table, follower, later)
            new = _label(work, interval, cell * MOVES + new_heading, time, penalty, label)
            if new != NONE:
                delay = min(
                    max(time + to_go, query.earliest) - query.quickest, LONGEST_RANKED_DELAY
                )
                rank = (delay << 8 | min(penalty, 255)) << 10 | min(steps, 1023)
                push(work.heap, (rank << 2 | draw(work, 4)) << LABEL_BITS | new)
        if later == head or is_within_group:
            return
        interval = later


@kernel
def _meets(table: ReservationTable, so_far: int, reservation: int) -> bool:
    robot = table.reservations[reservation, ROBOT]
    return bool(robot != NONE and robot != table.reservations[so_far, ROBOT])


@kernel
def _is_oncoming(table: ReservationTable, reservation: int, move: int) -> bool:
    robot, heading = (
        table.reservations[reservation, ROBOT],
        table.reservations[reservation, HEADING],
    )
    return bool(robot != NONE and heading == move ^ 2)


@kernel
def _label(work: Workspace, interval: int, pose: int, time: int, penalty: int, parent: int) -> int:
    """Record a way to a state and return its label, or NONE if the best so far is no worse."""
    labels, label = work.labels, int(interval)
    if labels[label, SEARCH] != work.counters[SEARCHES]:
        labels[label, SEARCH], labels[label, NEXT] = work.counters[SEARCHES], NONE
    else:
        while labels[label, POSE] != pose and labels[label, NEXT] != NONE:
            label = labels[label, NEXT]
        if labels[label, POSE] == pose:
            known = labels[label, ARRIVAL]
            if known < time or (known == time and labels[label, PENALTY] <= penalty):
                return NONE
        elif work.counters[LABELS] == len(labels):
            return NONE
        else:
            labels[label, NEXT] = work.counters[LABELS]
            label = work.counters[LABELS]
            labels[label, NEXT] = NONE
            work.counters[LABELS] += 1
    labels[label, INTERVAL], labels[label, POSE], labels[label, ARRIVAL] = interval, pose, time
    labels[label, PENALTY], labels[label, PARENT], labels[label, EXPANDED] = penalty, parent, False
    return label


@kernel
def _write_path(
    instance: Instance, table: ReservationTable, work: Workspace, robot: int, end: int
) -> bool:
    length, label = 0, end
    while label != NONE:
        length, label = length + 1, work.labels[label, PARENT]
    if length > table.longest:
        return False
    first = table.blocks[robot, FIRST]
    table.blocks[robot, LAST], label = first + length - 1, end
    for reservation in range(first + length - 1, first - 1, -1):
        table.reservations[reservation, CELL] = work.labels[label, POSE] >> 2
        table.reservations[reservation, ARRIVE] = work.labels[label, ARRIVAL]
        label = work.labels[label, PARENT]
    derive_columns(instance, table, robot)
    return True
