"""Large-neighbourhood search: replan a few robots that are in each other's way, again and again."""

import math

from giveway.jit import kernel
from giveway.planning.problem import MOVES, NONE, Ints, Task
from giveway.planning.reservation_table import (
    CELL,
    ENTER,
    FIRST,
    FOREVER,
    LAST,
    LATER,
    LEAVE,
    ROBOT,
    Timetable,
    book,
    steps,
    switch_blocks,
)
from giveway.planning.sipp import Scratch, draw, find_route

LARGEST_GROUP = 8
NEARLY = 2  # ticks


@kernel
def book_in_turn(task: Task, table: Timetable, scratch: Scratch, group: Ints, spare: int) -> int:
    """Route robots one after another, with `spare` ticks of delay in all. Counts the successes."""
    for place in range(len(group)):
        robot = group[place]
        alone = task.distance[robot, task.starts[robot]]
        if not find_route(task, table, scratch, robot, min(alone + spare, FOREVER - 1)):
            return place
        book(table, robot, task.stays[robot])
        spare -= steps(table, robot) - alone
    return len(group)


@kernel
def improve(
    task: Task,
    table: Timetable,
    scratch: Scratch,
    members: Ints,
    rounds: int,
    heat: float,
    focus: int,
) -> None:
    """Replan `rounds` groups, each around `focus` or else a delayed robot.

    A change may cost about `heat` steps. With no heat, it must save one.
    """
    for _ in range(rounds):
        members[0] = _delayed_robot(task, table, scratch) if focus == NONE else focus
        if members[0] == NONE:
            return
        group = members[: _gather(task, table, scratch, members)]
        chance = (draw(scratch, 1 << 20) + 1) / (1 << 20)
        spare = int(-heat * math.log(chance)) if heat else -1
        for place in range(len(group)):
            spare += _delay(task, table, group[place])
            switch_blocks(table, group[place])
        if book_in_turn(task, table, scratch, group, spare) < len(group):
            for place in range(len(group)):
                switch_blocks(table, group[place])
            for place in range(len(group)):
                book(table, group[place], task.stays[group[place]])


@kernel
def _delay(task: Task, table: Timetable, robot: int) -> int:
    return int(steps(table, robot) - task.distance[robot, task.starts[robot]])


@kernel
def _delayed_robot(task: Task, table: Timetable, scratch: Scratch) -> int:
    chosen, seen = NONE, 0
    for robot in range(len(task.starts)):
        if _delay(task, table, robot):
            seen += 1
            chosen = chosen if draw(scratch, seen) else robot
    return chosen


@kernel
def _gather(task: Task, table: Timetable, scratch: Scratch, members: Ints) -> int:
    """Add robots that hinder the first member, or hinder those, and shuffle. Gives the size."""
    wanted, size = 1 + draw(scratch, len(members)), 1
    for _ in range(2 * wanted):
        if size == wanted:
            break
        other = _hindrance(task, table, scratch, members[draw(scratch, size)], members[:size])
        if other != NONE:
            members[size] = other
            size += 1
    leading = draw(scratch, 2)
    for place in range(leading, size):
        pick = place + draw(scratch, size - place)
        members[place], members[pick] = members[pick], members[place]
    return size


@kernel
def _hindrance(task: Task, table: Timetable, scratch: Scratch, robot: int, group: Ints) -> int:
    """A robot outside the group that this one would meet, if it drove straight to its goal.

    It sets out from its start, or from somewhere along its present route.
    """
    bookings, first = table.bookings, table.blocks[robot, FIRST]
    origin = first + draw(scratch, 2) * draw(scratch, table.blocks[robot, LAST] - first + 1)
    cell, tick = int(bookings[origin, CELL]), int(bookings[origin, ENTER])
    patience = NEARLY + draw(scratch, _delay(task, table, robot) + 1)
    chosen, seen = NONE, 0
    while cell != NONE:
        until = FOREVER if cell == task.goals[robot] and task.stays[robot] else tick + patience
        booking = bookings[cell, LATER]
        while booking != cell and bookings[booking, ENTER] <= until:
            other = bookings[booking, ROBOT]
            if bookings[booking, LEAVE] > tick - NEARLY and not _among(group, other):
                seen += 1
                chosen = chosen if draw(scratch, seen) else other
            booking = bookings[booking, LATER]
        cell, tick = _nearer_cell(task, scratch, robot, cell), tick + 1
    return chosen


@kernel
def _among(group: Ints, robot: int) -> bool:
    place = 0
    while place < len(group) and group[place] != robot:
        place += 1
    return place < len(group)


@kernel
def _nearer_cell(task: Task, scratch: Scratch, robot: int, cell: int) -> int:
    turn = draw(scratch, MOVES)
    for move in range(MOVES):
        beside = task.neighbours[cell, (move + turn) % MOVES]
        if beside != NONE and task.distance[robot, beside] < task.distance[robot, cell]:
            return int(beside)
    return NONE
