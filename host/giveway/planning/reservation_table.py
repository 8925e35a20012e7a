"""The reservation table: for each cell, a circular list of its reservations, sorted by time.

Reservation number c heads the list of cell c, and reserves nothing. The cells of an exclusive group
share the list of the lowest. A safe interval has the number of the reservation before it. Each
robot has two blocks of numbers: for its path and a trial path.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from giveway.jit import compiled, kernel
from giveway.planning.graph import NONE, Ints, ints, move_between
from giveway.planning.paths import TimedPath, joined, split
from giveway.planning.problem import Instance, lead_into, resource_of
from giveway.planning.timing import FIRST_HEADING, READY, dwell_time, leaving_time

FOREVER = 1 << 30
# Columns of `reservations`. A reservation lasts from ENTER up to, but not including, LEAVE. The
# robot reaches the cell at ARRIVE, which is later than ENTER by the move's lead time.
CELL, ROBOT, ENTER, LEAVE, EARLIER, LATER, ARRIVE, HEADING = range(8)
# Columns of `blocks`.
FIRST, LAST, SPARE_FIRST, SPARE_LAST, RESERVED = range(5)


class ReservationTable(NamedTuple):
    reservations: Ints
    blocks: Ints
    longest: int  # the most visits that a path may have

    def paths(self) -> list[TimedPath]:
        lengths = self.blocks[:, LAST] - self.blocks[:, FIRST] + 1
        first = ints([0, *lengths.cumsum().tolist()])
        rows = (self.blocks[:, FIRST] - first[:-1]).repeat(lengths) + np.arange(first[-1])
        return split(first, self.reservations[:, CELL][rows], self.reservations[:, ARRIVE][rows])


def reservation_table(instance: Instance, paths: Mapping[int, TimedPath]) -> ReservationTable:
    """Return a table in which these robots' paths are reserved."""
    cells, robots = len(instance.neighbours), len(instance.starts)
    longest = max([3 * int(instance.shortest.max()) + 64, *(len(r.cells) for r in paths.values())])
    if instance.durations.is_timed:  # The quickest path may be much longer than the shortest.
        longest += min(cells, int(instance.quickest.max()) // instance.durations.step)
    reservations = np.empty((cells + 2 * robots * longest, 8), np.int32)
    blocks = np.zeros((robots, 5), np.int32)
    blocks[:, FIRST] = cells + 2 * longest * np.arange(robots)
    blocks[:, SPARE_FIRST] = blocks[:, FIRST] + longest
    given = ints(list(paths))
    if paths:
        visits = joined(paths.values())
        rows = (blocks[given, FIRST] - visits.first[:-1])[visits.path] + np.arange(visits.first[-1])
        reservations[:, CELL][rows], reservations[:, ARRIVE][rows] = visits.cells, visits.ticks
        blocks[given, LAST] = rows[visits.first[1:] - 1]
    table = ReservationTable(reservations, blocks, longest)
    compiled(_fill)(instance, table, given)
    return table


@kernel
def _fill(instance: Instance, table: ReservationTable, robots: Ints) -> None:
    reservations, durations = table.reservations, instance.durations
    for cell in range(len(instance.neighbours)):
        reservations[cell, CELL] = reservations[cell, EARLIER] = reservations[cell, LATER] = cell
        reservations[cell, ROBOT], reservations[cell, ENTER] = NONE, FOREVER
        reservations[cell, LEAVE] = 0
    # A robot that has no path yet needs time to get out of the others' way.
    for robot in range(len(instance.starts)):
        start = instance.starts[robot]
        left = durations.robots[robot, READY] + leaving_time(durations, robot, start)
        reservations[resource_of(instance, start), LEAVE] = left
    for place in range(len(robots)):
        derive_columns(instance, table, robots[place])
        reserve(instance, table, robots[place])


@kernel
def derive_columns(instance: Instance, table: ReservationTable, robot: int) -> None:
    """Work out the rest of a path whose CELL and ARRIVE columns are written."""
    reservations, durations = table.reservations, instance.durations
    first, last = table.blocks[robot, FIRST], table.blocks[robot, LAST]
    reservations[first, ENTER] = 0
    reservations[first, HEADING] = durations.robots[robot, FIRST_HEADING]
    for visit in range(first, last):
        cell, arrival = reservations[visit, CELL], reservations[visit + 1, ARRIVE]
        move = move_between(instance.neighbours, cell, reservations[visit + 1, CELL])
        lead = lead_into(instance, robot, cell, reservations[visit, HEADING], move)
        reservations[visit, LEAVE] = arrival
        reservations[visit + 1, ENTER], reservations[visit + 1, HEADING] = arrival - lead, move
    left = reservations[last, ARRIVE] + dwell_time(durations, robot, reservations[last, CELL])
    reservations[last, LEAVE] = FOREVER if instance.stays[robot] else left


@kernel
def reserve(instance: Instance, table: ReservationTable, robot: int) -> None:
    """Enter a robot's path in the lists."""
    reservations = table.reservations
    for new in range(table.blocks[robot, FIRST], table.blocks[robot, LAST] + 1):
        later = reservations[resource_of(instance, reservations[new, CELL]), LATER]
        while reservations[later, ENTER] <= reservations[new, ENTER]:
            later = reservations[later, LATER]
        earlier = reservations[later, EARLIER]
        reservations[new, ROBOT] = robot
        reservations[new, EARLIER], reservations[new, LATER] = earlier, later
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
def first_arrival(table: ReservationTable, robot: int) -> int:
    reservation = table.blocks[robot, FIRST]
    while (
        table.reservations[reservation, CELL] != table.reservations[table.blocks[robot, LAST], CELL]
    ):
        reservation += 1
    return int(table.reservations[reservation, ARRIVE])


@kernel
def closes_cycle(table: ReservationTable, source: int, interval: int, tick: int) -> bool:
    """Whether entering an interval from `source` at this tick closes a cycle of moving robots."""
    reservations = table.reservations
    while (
        reservations[interval, LEAVE] == tick
        and reservations[interval, ROBOT] != NONE
        and interval != table.blocks[reservations[interval, ROBOT], LAST]
    ):
        if reservations[interval + 1, CELL] == source:
            return True
        interval = reservations[interval + 1, EARLIER]
    return False
