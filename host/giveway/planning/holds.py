"""Finds the sightings of other robots that must hold a move back.

A hold says: in this cell, do not make this move while that robot is on that cell. Together the
holds keep the order of passing under any delays, so that nothing collides and nothing deadlocks.
A robot has no memory, so a hold is usable only if it never matches when its move is due.

A move is named by the visit that it ends. Two visits to one cell are called twins.
"""

from typing import NamedTuple

import numpy as np

from giveway.jit import compiled, kernel
from giveway.planning.dependency_graph import Visits, is_last
from giveway.planning.problem import NONE, Ints


class Holds(NamedTuple):
    found: Ints  # hold: the move, and the other robot's visit
    size: Ints
    faults: Ints  # visit: how many situations in it no hold can tell from others
    cleared: Ints  # move, robot: how far that robot has come when the move is due


def find_holds(visits: Visits, room: int) -> tuple[Ints, Ints]:
    """The holds, with repeats, and the faults. A hold beyond `room` counts as a fault."""
    faults = np.zeros(len(visits.cell), np.int32)
    holds = Holds(
        np.empty((room, 2), np.int32), np.zeros(1, np.int32), faults, visits.reached.copy()
    )
    compiled(_find)(visits, holds, np.empty((4 * len(visits.first), 3), np.int32))
    return holds.found[: holds.size[0]], faults


@kernel
def _find(visits: Visits, holds: Holds, waits: Ints) -> None:
    # The first pass fills in `cleared`, by which the second tells which holds are usable.
    for second_pass in range(2):
        for visit in range(len(visits.cell)):
            count = 0 if is_last(visits, visit) else _list_waits(visits, holds, visit, waits)
            if not second_pass:
                continue
            for row in range(_list_wrong_turns(visits, holds, visit, waits, count)):
                for sighting in range(waits[row, 1], waits[row, 2]):
                    _hold(visits, holds, waits[row, 0], visit, sighting)


@kernel
def _list_waits(visits: Visits, holds: Holds, move: int, waits: Ints) -> int:
    """List (move, from, to): the stretches of other routes during which the move must wait.

    A robot may follow another into a cell only if that one is sure to go, so it also waits for
    whatever holds that one, and so on to the head of the queue. What is implied is left out.
    """
    robots, count = len(visits.first) - 1, 0
    for other in range(robots):
        holds.cleared[move, other] = visits.reached[move, other]
    entering = move + 1
    while entering != NONE:
        ahead = visits.before[entering]
        for needed in (ahead, visits.awaited[entering]):
            if needed != NONE and holds.cleared[move, visits.robot[needed]] < needed:
                waits[count, 0] = move
                waits[count, 1] = holds.cleared[move, visits.robot[needed]]
                waits[count, 2] = needed
                count += 1
                for other in range(robots):
                    known = max(holds.cleared[move, other], visits.reached[needed, other])
                    holds.cleared[move, other] = known
        gone = ahead == NONE or holds.cleared[move, visits.robot[ahead]] > ahead
        entering = NONE if gone or is_last(visits, ahead) else ahead + 1
    return count


@kernel
def _list_wrong_turns(visits: Visits, holds: Holds, visit: int, waits: Ints, count: int) -> int:
    """Add the moves of this visit's twins, each with a stretch that spans the whole visit."""
    listed = count
    twin = int(visits.twin[visit])
    while twin != visit:
        wrong = not (is_last(visits, twin) or _same_move(visits, twin, visit))
        for row in range(listed, count):
            wrong = wrong and not _same_move(visits, twin, waits[row, 0])
        if wrong:
            start, end = _telling_stretch(visits, holds, twin, visit)
            holds.faults[visit] += start == end
            waits[count, 0], waits[count, 1], waits[count, 2] = twin, start, end
            count += 1
        twin = visits.twin[twin]
    return count


@kernel
def _telling_stretch(visits: Visits, holds: Holds, move: int, visit: int) -> tuple[int, int]:
    """The whereabouts of one robot during a visit, such that few holds cover them all."""
    start, end = _witness(visits, holds, move, visit, visit)
    if start < end:
        return start, end
    # No robot tells the visit from its twins at all times, but several may do so in turn.
    best, fewest = (0, 0), len(visits.cell)
    for other in range(len(visits.first) - 1):
        start, end = _whereabouts(visits, other, visit, visit)
        needed = 0
        for sighting in range(start, end):
            if needed >= fewest:
                break
            first, last = _witness(visits, holds, move, visit, sighting)
            needed += last - first if first < last else fewest
        if needed < fewest:
            best, fewest = (start, end), needed
    return best


@kernel
def _hold(visits: Visits, holds: Holds, move: int, visit: int, sighting: int) -> None:
    start, end = _witness(visits, holds, move, visit, sighting)
    if start == end or holds.size[0] + end - start > len(holds.found):
        holds.faults[visit] += 1
        return
    for seen in range(start, end):
        holds.found[holds.size[0], 0], holds.found[holds.size[0], 1] = move, seen
        holds.size[0] += 1


@kernel
def _witness(visits: Visits, holds: Holds, move: int, visit: int, sighting: int) -> tuple[int, int]:
    """The shortest stretch of usable holds that matches whenever these two visits coincide.

    That is the sighting itself unless it has a misleading twin. It is empty if there is none.
    """
    if _usable(visits, holds, move, sighting):
        return sighting, sighting + 1
    best, shortest = (0, 0), len(visits.cell)
    for other in range(len(visits.first) - 1):
        start, end = _whereabouts(visits, other, visit, sighting)
        seen = start
        while seen < end < start + shortest and _usable(visits, holds, move, seen):
            seen += 1
        if seen == end:
            best, shortest = (start, end), end - start
    return best


@kernel
def _whereabouts(visits: Visits, robot: int, one: int, another: int) -> tuple[int, int]:
    """The stretch of its route on which a robot can be while two visits both last."""
    start = int(max(visits.reached[one, robot], visits.reached[another, robot]))
    end = start + 1
    while (
        end < visits.first[robot + 1]
        and visits.reached[end, visits.robot[one]] <= one
        and visits.reached[end, visits.robot[another]] <= another
    ):
        end += 1
    return start, end


@kernel
def _usable(visits: Visits, holds: Holds, move: int, sighting: int) -> bool:
    """Whether the other robot is never in that cell when this move, or its like, is due."""
    robot, other = visits.robot[move], visits.robot[sighting]
    due, seen = move, sighting
    while robot != other:
        possible = holds.cleared[due, other] <= seen and visits.reached[seen, robot] <= due
        if possible and _same_move(visits, due, move):
            break
        seen = visits.twin[seen]
        if seen == sighting:
            due = visits.twin[due]
            if due == move:
                return True
    return False


@kernel
def _same_move(visits: Visits, one: int, twin: int) -> bool:
    if is_last(visits, one) or is_last(visits, twin):
        return False
    return bool(visits.cell[one + 1] == visits.cell[twin + 1])
