"""Large-neighbourhood search (LNS): repeatedly replan a few robots that delay each other."""

import math

from giveway.jit import kernel
from giveway.planning.problem import MOVES, NONE, Instance, Ints
from giveway.planning.reservation_table import (
    CELL,
    ENTER,
    FIRST,
    FOREVER,
    LAST,
    LATER,
    LEAVE,
    ROBOT,
    ReservationTable,
    reserve,
    steps,
    switch_blocks,
)
from giveway.planning.sipp import Workspace, draw, find_path

LARGEST_NEIGHBOURHOOD = 8
MARGIN = 2  # ticks


@kernel
def plan_in_order(
    instance: Instance, table: ReservationTable, work: Workspace, group: Ints, slack: int
) -> int:
    """Plan robots in turn, with `slack` ticks of delay in all. Return how many found a path."""
    for place in range(len(group)):
        robot = group[place]
        shortest = instance.distance[robot, instance.starts[robot]]
        if not find_path(instance, table, work, robot, min(shortest + slack, FOREVER - 1)):
            return place
        reserve(table, robot, instance.stays[robot])
        slack -= steps(table, robot) - shortest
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

    A change may cost about `temperature` steps. At 0, it must save one.
    """
    for _ in range(rounds):
        members[0] = _delayed_robot(instance, table, work) if focus == NONE else focus
        if members[0] == NONE:
            return
        group = members[: _choose_neighbourhood(instance, table, work, members)]
        chance = (draw(work, 1 << 20) + 1) / (1 << 20)
        slack = int(-temperature * math.log(chance)) if temperature else -1
        for place in range(len(group)):
            slack += _delay(instance, table, group[place])
            switch_blocks(table, group[place])
        if plan_in_order(instance, table, work, group, slack) < len(group):
            for place in range(len(group)):
                switch_blocks(table, group[place])
            for place in range(len(group)):
                reserve(table, group[place], instance.stays[group[place]])


@kernel
def _delay(instance: Instance, table: ReservationTable, robot: int) -> int:
    return int(steps(table, robot) - instance.distance[robot, instance.starts[robot]])


@kernel
def _delayed_robot(instance: Instance, table: ReservationTable, work: Workspace) -> int:
    chosen, seen = NONE, 0
    for robot in range(len(instance.starts)):
        if _delay(instance, table, robot):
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
    """Draw a robot outside the group that this one would meet on a shortest path to its goal.

    It sets out from its start, or from somewhere along its present path.
    """
    reservations, first = table.reservations, table.blocks[robot, FIRST]
    origin = first + draw(work, 2) * draw(work, table.blocks[robot, LAST] - first + 1)
    cell, tick = int(reservations[origin, CELL]), int(reservations[origin, ENTER])
    window = MARGIN + draw(work, _delay(instance, table, robot) + 1)
    chosen, seen = NONE, 0
    while cell != NONE:
        until = (
            FOREVER if cell == instance.goals[robot] and instance.stays[robot] else tick + window
        )
        reservation = reservations[cell, LATER]
        while reservation != cell and reservations[reservation, ENTER] <= until:
            other = reservations[reservation, ROBOT]
            if reservations[reservation, LEAVE] > tick - MARGIN and not _among(group, other):
                seen += 1
                chosen = chosen if draw(work, seen) else other
            reservation = reservations[reservation, LATER]
        cell, tick = _nearer_cell(instance, work, robot, cell), tick + 1
    return chosen


@kernel
def _among(group: Ints, robot: int) -> bool:
    place = 0
    while place < len(group) and group[place] != robot:
        place += 1
    return place < len(group)


@kernel
def _nearer_cell(instance: Instance, work: Workspace, robot: int, cell: int) -> int:
    turn = draw(work, MOVES)
    for move in range(MOVES):
        beside = instance.neighbours[cell, (move + turn) % MOVES]
        if beside != NONE and instance.distance[robot, beside] < instance.distance[robot, cell]:
            return int(beside)
    return NONE
