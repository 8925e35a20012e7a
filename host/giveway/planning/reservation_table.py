"""The reservation table: for each cell, a circular list of its reservations, sorted by time.

Reservation number c heads the list of cell c, and reserves nothing. A safe interval has the number
of the reservation before it. Each robot has two blocks of numbers: for its path and a trial path.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from giveway.jit import compiled, kernel
from giveway.planning.paths import TimedPath
from giveway.planning.problem import NONE, Instance, Ints, ints

FOREVER = 1 << 17
# Columns of `reservations`. A reservation lasts from ENTER up to, but not including, LEAVE.
CELL, ROBOT, ENTER, LEAVE, EARLIER, LATER = range(6)
# Columns of `blocks`.
FIRST, LAST, SPARE_FIRST, SPARE_LAST, RESERVED = range(5)


class ReservationTable(NamedTuple):
    reservations: Ints
    blocks: Ints
    longest: int  # the most visits that a path may have

    def paths(self) -> list[TimedPath]:
        spans = (self.reservations[first : last + 1] for first, last, *_ in self.blocks.tolist())
        return [TimedPath(span[:, CELL].copy(), span[:, ENTER].copy()) for span in spans]


def reservation_table(instance: Instance, paths: Mapping[int, TimedPath]) -> ReservationTable:
    """Return a table in which these robots' paths are reserved."""
    cells, robots = len(instance.neighbours), len(instance.starts)
    longest = max([3 * int(instance.shortest.max()) + 64, *(len(r.cells) for r in paths.values())])
    reservations = np.empty((cells + 2 * robots * longest, 6), np.int32)
    blocks = np.zeros((robots, 5), np.int32)
    blocks[:, FIRST] = cells + 2 * longest * np.arange(robots)
    blocks[:, SPARE_FIRST] = blocks[:, FIRST] + longest
    for robot, path in paths.items():
        first = blocks[robot, FIRST]
        blocks[robot, LAST] = first + len(path.cells) - 1
        reservations[first : first + len(path.cells), CELL] = path.cells
        reservations[first : first + len(path.cells), ENTER] = path.ticks
    table = ReservationTable(reservations, blocks, longest)
    compiled(_fill)(instance, table, ints(list(paths)))
    return table


@kernel
def _fill(instance: Instance, table: ReservationTable, robots: Ints) -> None:
    reservations = table.reservations
    for cell in range(len(instance.neighbours)):
        reservations[cell, CELL] = reservations[cell, EARLIER] = reservations[cell, LATER] = cell
        reservations[cell, ROBOT], reservations[cell, ENTER], reservations[cell, LEAVE] = (
            NONE,
            FOREVER,
            0,
        )
    for place in range(len(robots)):
        reserve(table, robots[place], instance.stays[robots[place]])


@kernel
def reserve(table: ReservationTable, robot: int, stays: int) -> None:
    """Enter a path whose CELL and ENTER columns are written."""
    reservations, last = table.reservations, table.blocks[robot, LAST]
    for new in range(table.blocks[robot, FIRST], last + 1):
        if new < last:
            reservations[new, LEAVE] = reservations[new + 1, ENTER]
        else:
            reservations[new, LEAVE] = FOREVER if stays else reservations[new, ENTER] + 1
        later = reservations[reservations[new, CELL], LATER]
        while reservations[later, ENTER] < reservations[new, ENTER]:
            later = reservations[later, LATER]
        earlier = reservations[later, EARLIER]
        reservations[new, ROBOT], reservations[new, EARLIER], reservations[new, LATER] = (
            robot,
            earlier,
            later,
        )
        reservations[earlier, LATER] = reservations[later, EARLIER] = new
    table.blocks[robot, RESERVED] = True


@kernel
def cancel(table: ReservationTable, robot: int) -> None:
    reservations = table.reservations
    if table.blocks[robot, RESERVED]:
        for old in range(table.blocks[robot, FIRST], table.blocks[robot, LAST] + 1):
            earlier, later = reservations[old, EARLIER], reservations[old, LATER]
            reservations[earlier, LATER], reservations[later, EARLIER] = later, earlier
    table.blocks[robot, RESERVED] = False


@kernel
def switch_blocks(table: ReservationTable, robot: int) -> None:
    """Take a robot's path off the table, and exchange it with its spare one."""
    cancel(table, robot)
    blocks = table.blocks
    blocks[robot, FIRST], blocks[robot, SPARE_FIRST] = (
        blocks[robot, SPARE_FIRST],
        blocks[robot, FIRST],
    )
    blocks[robot, LAST], blocks[robot, SPARE_LAST] = blocks[robot, SPARE_LAST], blocks[robot, LAST]


@kernel
def steps(table: ReservationTable, robot: int) -> int:
    return int(table.reservations[table.blocks[robot, LAST], ENTER])


@kernel
def first_arrival(table: ReservationTable, robot: int) -> int:
    reservation = table.blocks[robot, FIRST]
    while (
        table.reservations[reservation, CELL] != table.reservations[table.blocks[robot, LAST], CELL]
    ):
        reservation += 1
    return int(table.reservations[reservation, ENTER])


@kernel
def closes_cycle(table: ReservationTable, source: int, interval: int, tick: int) -> bool:
    """Whether entering an interval from `source` at this tick closes a cycle of moving robots."""
    reservations = table.reservations
    while (
        reservations[interval, LEAVE] == tick
        and interval != table.blocks[reservations[interval, ROBOT], LAST]
    ):
        if reservations[interval + 1, CELL] == source:
            return True
        interval = reservations[interval + 1, EARLIER]
    return False
