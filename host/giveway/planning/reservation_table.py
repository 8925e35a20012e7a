"""Who holds which cell when: each cell's bookings, in a ring that is sorted by time.

Booking number c heads the ring of cell c, and holds nothing. The free gap after a booking is known
by that booking's number. Each robot has two blocks of numbers, for its route and for a trial one.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from giveway.jit import compiled, kernel
from giveway.planning.paths import Route
from giveway.planning.problem import NONE, Ints, Task, ints

FOREVER = 1 << 17
# Columns of `bookings`. A booking lasts from ENTER up to, but not including, LEAVE.
CELL, ROBOT, ENTER, LEAVE, EARLIER, LATER = range(6)
# Columns of `blocks`.
FIRST, LAST, SPARE_FIRST, SPARE_LAST, BOOKED = range(5)


class Timetable(NamedTuple):
    bookings: Ints
    blocks: Ints
    longest: int  # the most visits that a route may have

    def routes(self) -> list[Route]:
        spans = (self.bookings[first : last + 1] for first, last, *_ in self.blocks.tolist())
        return [Route(span[:, CELL].copy(), span[:, ENTER].copy()) for span in spans]


def timetable_of(task: Task, routes: Mapping[int, Route]) -> Timetable:
    cells, robots = len(task.neighbours), len(task.starts)
    longest = max([3 * int(task.alone.max()) + 64, *(len(r.cells) for r in routes.values())])
    bookings = np.empty((cells + 2 * robots * longest, 6), np.int32)
    blocks = np.zeros((robots, 5), np.int32)
    blocks[:, FIRST] = cells + 2 * longest * np.arange(robots)
    blocks[:, SPARE_FIRST] = blocks[:, FIRST] + longest
    for robot, route in routes.items():
        first = blocks[robot, FIRST]
        blocks[robot, LAST] = first + len(route.cells) - 1
        bookings[first : first + len(route.cells), CELL] = route.cells
        bookings[first : first + len(route.cells), ENTER] = route.ticks
    table = Timetable(bookings, blocks, longest)
    compiled(_fill)(task, table, ints(list(routes)))
    return table


@kernel
def _fill(task: Task, table: Timetable, robots: Ints) -> None:
    bookings = table.bookings
    for cell in range(len(task.neighbours)):
        bookings[cell, CELL] = bookings[cell, EARLIER] = bookings[cell, LATER] = cell
        bookings[cell, ROBOT], bookings[cell, ENTER], bookings[cell, LEAVE] = NONE, FOREVER, 0
    for place in range(len(robots)):
        book(table, robots[place], task.stays[robots[place]])


@kernel
def book(table: Timetable, robot: int, stays: int) -> None:
    """Enter a route whose CELL and ENTER columns are written."""
    bookings, last = table.bookings, table.blocks[robot, LAST]
    for new in range(table.blocks[robot, FIRST], last + 1):
        if new < last:
            bookings[new, LEAVE] = bookings[new + 1, ENTER]
        else:
            bookings[new, LEAVE] = FOREVER if stays else bookings[new, ENTER] + 1
        later = bookings[bookings[new, CELL], LATER]
        while bookings[later, ENTER] < bookings[new, ENTER]:
            later = bookings[later, LATER]
        earlier = bookings[later, EARLIER]
        bookings[new, ROBOT], bookings[new, EARLIER], bookings[new, LATER] = robot, earlier, later
        bookings[earlier, LATER] = bookings[later, EARLIER] = new
    table.blocks[robot, BOOKED] = True


@kernel
def cancel(table: Timetable, robot: int) -> None:
    bookings = table.bookings
    if table.blocks[robot, BOOKED]:
        for old in range(table.blocks[robot, FIRST], table.blocks[robot, LAST] + 1):
            earlier, later = bookings[old, EARLIER], bookings[old, LATER]
            bookings[earlier, LATER], bookings[later, EARLIER] = later, earlier
    table.blocks[robot, BOOKED] = False


@kernel
def switch_blocks(table: Timetable, robot: int) -> None:
    """Take a robot's route off the table, and exchange it with its spare one."""
    cancel(table, robot)
    blocks = table.blocks
    blocks[robot, FIRST], blocks[robot, SPARE_FIRST] = (
        blocks[robot, SPARE_FIRST],
        blocks[robot, FIRST],
    )
    blocks[robot, LAST], blocks[robot, SPARE_LAST] = blocks[robot, SPARE_LAST], blocks[robot, LAST]


@kernel
def steps(table: Timetable, robot: int) -> int:
    return int(table.bookings[table.blocks[robot, LAST], ENTER])


@kernel
def first_arrival(table: Timetable, robot: int) -> int:
    booking = table.blocks[robot, FIRST]
    while table.bookings[booking, CELL] != table.bookings[table.blocks[robot, LAST], CELL]:
        booking += 1
    return int(table.bookings[booking, ENTER])


@kernel
def closes_cycle(table: Timetable, source: int, gap: int, tick: int) -> bool:
    """Whether entering a gap from `source` at this tick would close a ring of moving robots."""
    bookings = table.bookings
    while bookings[gap, LEAVE] == tick and gap != table.blocks[bookings[gap, ROBOT], LAST]:
        if bookings[gap + 1, CELL] == source:
            return True
        gap = bookings[gap + 1, EARLIER]
    return False
