"""Large-neighbourhood search (LNS): repeatedly replan a few robots that delay each other."""

import math

from giveway.jit import kernel
from giveway.planning.graph import MOVES, NONE, Ints
from giveway.planning.problem import Instance, quickest, resource_of
from giveway.planning.reservation_table import (
    ARRIVE,
    CELL,
    ENTER,
    FIRST,
    FOREVER,
    HEADING,
    LAST,
    LATER,
    LEAVE,
    ROBOT,
    ReservationTable,
    reserve,
    switch_blocks,
)
from giveway.planning.sipp import Workspace, draw, find_path
from giveway.planning.timing import NEXT_GOAL, STRAIGHT, move_time

LARGEST_NEIGHBOURHOOD = 8
MARGIN = 2  # steps
SAVINGS_PER_STEP = 10  # A change must save at least this fraction of a step.


@kernel
def plan_in_order(
    instance: Instance, table: ReservationTable, work: Workspace, group: Ints, slack: int
) -> int:
    """Plan robots in turn, with a delay of `slack` in all. Return how many found a path."""
    for place in range(len(group)):
        robot = group[place]
        allowed = slack * _slowness(instance, robot) // instance.durations.step
        latest = min(quickest(instance, robot) + allowed, FOREVER // 2)
        if not find_path(instance, table, work, robot, latest):
            return place
        reserve(instance, table, robot)
        slack -= _loss(instance, table, robot)
    return len(group)


@kernel
def improve(
    instance: Instance,
    table: ReservationTable,
    work: Workspace,
    members: Ints,
    rounds: int,
    temperature: float,
    focus: int,
) -> None:
    """Replan `rounds` groups, each around `focus` or else a delayed robot.

    A change may cost about `temperature` steps. At 0, it must save time.
    """
    for _ in range(rounds):
        members[0] = _delayed_robot(instance, table, work) if focus == NONE else focus
        if members[0] == NONE:
            return
        group = members[: _choose_neighbourhood(instance, table, work, members)]
        chance = (draw(work, 1 << 20) + 1) / (1 << 20)
        slack = int(-temperature * math.log(chance) * instance.durations.step)
        slack -= 0 if temperature else _least_saving(instance)
        for place in range(len(group)):
            slack += _loss(instance, table, group[place])
            switch_blocks(table, group[place])
        if plan_in_order(instance, table, work, group, slack) < len(group):
            for place in range(len(group)):
                switch_blocks(table, group[place])
            for place in range(len(group)):
                reserve(instance, table, group[place])


@kernel
def _delay(instance: Instance, table: ReservationTable, robot: int) -> int:
    last, to_go = table.blocks[robot, LAST], instance.time_to_go
    heading = table.reservations[last, HEADING] & (to_go.shape[2] - 1)
    finish = table.reservations[last, ARRIVE] + to_go[robot, instance.goals[robot], heading]
    return int(finish - quickest(instance, robot))


@kernel
def _loss(instance: Instance, table: ReservationTable, robot: int) -> int:
    """Return a robot's delay, weighted by the deliveries that it could make in that time."""
    return _delay(instance, table, robot) * instance.durations.step // _slowness(instance, robot)


@kernel
def _slowness(instance: Instance, robot: int) -> int:
    """Return a robot's time for a cell if it has a route, and else the typical one."""
    own = instance.durations.robots[robot]
    return int(max(own[STRAIGHT], 1) if own[NEXT_GOAL] != NONE else instance.durations.step)


@kernel
def _least_saving(instance: Instance) -> int:
    return max(instance.durations.step // SAVINGS_PER_STEP, 1)


@kernel
def _delayed_robot(instance: Instance, table: ReservationTable, work: Workspace) -> int:
    chosen, seen = NONE, 0
    for robot in range(len(instance.starts)):
        if _delay(instance, table, robot) >= _least_saving(instance):
            seen += 1
            chosen = chosen if draw(work, seen) else robot
    return chosen


@kernel
def _choose_neighbourhood(
    instance: Instance, table: ReservationTable, work: Workspace, members: Ints
) -> int:
    """Add robots that block the first member, or block those, and shuffle. Return the size."""
    wanted, size = 1 + draw(work, len(members)), 1
    for _ in range(2 * wanted):
        if size == wanted:
            break
        other = _blocking_robot(instance, table, work, members[draw(work, size)], members[:size])
        if other != NONE:
            members[size] = other
            size += 1
    leading = draw(work, 2)
    for place in range(leading, size):
        pick = place + draw(work, size - place)
        members[place], members[pick] = members[pick], members[place]
    return size


@kernel
def _blocking_robot(
    instance: Instance, table: ReservationTable, work: Workspace, robot: int, group: Ints
) -> int:
    """Draw a robot outside the group that this one would meet on a quickest path to its goal.

    It sets out from its start, or from somewhere along its present path.
    """
    reservations, first = table.reservations, table.blocks[robot, FIRST]
    origin = first + draw(work, 2) * draw(work, table.blocks[robot, LAST] - first + 1)
    cell, time = int(reservations[origin, CELL]), int(reservations[origin, ARRIVE])
    heading, margin = int(reservations[origin, HEADING]), MARGIN * instance.durations.step
    window = margin + draw(work, _delay(instance, table, robot) + 1)
    chosen, seen = NONE, 0
    while True:
        is_home = cell == instance.goals[robot] and instance.stays[robot]
        until, head = FOREVER if is_home else time + window, resource_of(instance, cell)
        reservation = reservations[head, LATER]
        while reservation != head and reservations[reservation, ENTER] <= until:
            other = reservations[reservation, ROBOT]
            if reservations[reservation, LEAVE] > time - margin and not _among(group, other):
                seen += 1
                chosen = chosen if draw(work, seen) else other
            reservation = reservations[reservation, LATER]
        move = _quickest_move(instance, work, robot, cell, heading)
        if move == NONE:
            return chosen
        time += move_time(instance.durations, robot, cell, (move - heading) % MOVES)
        cell, heading = instance.neighbours[cell, move], move


@kernel
def _among(group: Ints, robot: int) -> bool:
    place = 0
    while place < len(group) and group[place] != robot:
        place += 1
    return place < len(group)


@kernel
def _quickest_move(instance: Instance, work: Workspace, robot: int, cell: int, heading: int) -> int:
    """Draw a move that begins a quickest path to the goal. On the goal there is none."""
    to_go, first = instance.time_to_go, draw(work, MOVES)
    mask = to_go.shape[2] - 1
    for option in range(first, first + MOVES):
        move = option % MOVES
        beside = instance.neighbours[cell, move]
        if beside != NONE and to_go[robot, beside, move & mask] != NONE:
            time = move_time(instance.durations, robot, cell, (move - heading) % MOVES)
            if time + to_go[robot, beside, move & mask] == to_go[robot, cell, heading & mask]:
                return move
    return NONE
