"""Turns a temporal plan graph into wait conditions, which need no clock or memory.

A condition says: in this cell, do not make this move while that robot is on that cell. Together the
conditions keep the order of passing under any delays, so that nothing collides or deadlocks. A
robot has no memory, so a condition is usable only if it never matches when its move is due.

A move is named by the visit that it ends. A revisit is another visit by the same robot to the same
cell. An ambiguity is a situation that no condition can tell from one that needs another move.
"""

from typing import NamedTuple

import numpy as np

from giveway.jit import compiled, kernel
from giveway.planning.graph import NONE, Ints
from giveway.planning.temporal_plan_graph import TemporalPlanGraph, is_last


class Conditions(NamedTuple):
    found: Ints  # condition: the move, and the other robot's visit
    size: Ints
    ambiguities: Ints  # visit: how many situations in it are ambiguous
    cleared: Ints  # move, robot: how far that robot has come when the move is due


def find_conditions(graph: TemporalPlanGraph, room: int) -> tuple[Ints, Ints]:
    """Return the conditions, with repeats, and the ambiguities. Any beyond `room` count as one."""
    ambiguities = np.zeros(len(graph.cell), np.int32)
    conditions = Conditions(
        np.empty((room, 2), np.int32), np.zeros(1, np.int32), ambiguities, graph.reached.copy()
    )
    compiled(_find)(graph, conditions, np.empty((4 * len(graph.first), 3), np.int32))
    return conditions.found[: conditions.size[0]], ambiguities


@kernel
def _find(graph: TemporalPlanGraph, conditions: Conditions, waits: Ints) -> None:
    # The first pass fills in `cleared`, by which the second tells which conditions are usable.
    for second_pass in range(2):
        for visit in range(len(graph.cell)):
            count = 0 if is_last(graph, visit) else _list_waits(graph, conditions, visit, waits)
            if not second_pass:
                continue
            for row in range(_list_wrong_turns(graph, conditions, visit, waits, count)):
                for observed in range(waits[row, 1], waits[row, 2]):
                    _add_condition(graph, conditions, waits[row, 0], visit, observed)


@kernel
def _list_waits(graph: TemporalPlanGraph, conditions: Conditions, move: int, waits: Ints) -> int:
    """List (move, from, to): the ranges of other paths during which the move must wait.

    A robot may follow another into a cell only if that one is sure to go, so it also waits for
    whatever holds that one, and so on to the head of the queue. What is implied is left out.
    """
    robots, count = len(graph.first) - 1, 0
    for other in range(robots):
        conditions.cleared[move, other] = graph.reached[move, other]
    entering = move + 1
    while entering != NONE:
        ahead = graph.before[entering]
        for needed in (ahead, graph.awaited[entering], graph.admitted[entering]):
            if needed != NONE and conditions.cleared[move, graph.robot[needed]] < needed:
                waits[count, 0] = move
                waits[count, 1] = conditions.cleared[move, graph.robot[needed]]
                waits[count, 2] = needed
                count += 1
                for other in range(robots):
                    known = max(conditions.cleared[move, other], graph.reached[needed, other])
                    conditions.cleared[move, other] = known
        gone = ahead == NONE or conditions.cleared[move, graph.robot[ahead]] > ahead
        entering = NONE if gone or is_last(graph, ahead) else ahead + 1
    return count


@kernel
def _list_wrong_turns(
    graph: TemporalPlanGraph, conditions: Conditions, visit: int, waits: Ints, count: int
) -> int:
    """Add the moves of this visit's revisits, each with a range that spans the whole visit."""
    listed = count
    revisit = int(graph.revisit[visit])
    while revisit != visit:
        wrong = not (is_last(graph, revisit) or _same_move(graph, revisit, visit))
        for row in range(listed, count):
            wrong = wrong and not _same_move(graph, revisit, waits[row, 0])
        if wrong:
            start, end = _distinguishing_range(graph, conditions, revisit, visit)
            conditions.ambiguities[visit] += start == end
            waits[count, 0], waits[count, 1], waits[count, 2] = revisit, start, end
            count += 1
        revisit = graph.revisit[revisit]
    return count


@kernel
def _distinguishing_range(
    graph: TemporalPlanGraph, conditions: Conditions, move: int, visit: int
) -> tuple[int, int]:
    """Find one robot's possible range during a visit, such that few conditions cover it."""
    start, end = _usable_range(graph, conditions, move, visit, visit)
    if start < end:
        return start, end
    # No robot tells the visit from its revisits at all times, but several may do so in turn.
    best, fewest = (0, 0), len(graph.cell)
    for other in range(len(graph.first) - 1):
        start, end = _possible_range(graph, other, visit, visit)
        needed = 0
        for observed in range(start, end):
            if needed >= fewest:
                break
            first, last = _usable_range(graph, conditions, move, visit, observed)
            needed += last - first if first < last else fewest
        if needed < fewest:
            best, fewest = (start, end), needed
    return best


@kernel
def _add_condition(
    graph: TemporalPlanGraph, conditions: Conditions, move: int, visit: int, observed: int
) -> None:
    start, end = _usable_range(graph, conditions, move, visit, observed)
    if start == end or conditions.size[0] + end - start > len(conditions.found):
        conditions.ambiguities[visit] += 1
        return
    for seen in range(start, end):
        conditions.found[conditions.size[0], 0], conditions.found[conditions.size[0], 1] = (
            move,
            seen,
        )
        conditions.size[0] += 1


@kernel
def _usable_range(
    graph: TemporalPlanGraph, conditions: Conditions, move: int, visit: int, observed: int
) -> tuple[int, int]:
    """Find the shortest range of usable conditions that matches whenever two visits coincide.

    That is the observed visit itself, unless it has a misleading revisit. It may be empty.
    """
    if _usable(graph, conditions, move, observed):
        return observed, observed + 1
    best, shortest = (0, 0), len(graph.cell)
    for other in range(len(graph.first) - 1):
        start, end = _possible_range(graph, other, visit, observed)
        seen = start
        while seen < end < start + shortest and _usable(graph, conditions, move, seen):
            seen += 1
        if seen == end:
            best, shortest = (start, end), end - start
    return best


@kernel
def _possible_range(
    graph: TemporalPlanGraph, robot: int, one: int, another: int
) -> tuple[int, int]:
    """Return the range of its path on which a robot can be while two visits both last."""
    start = int(max(graph.reached[one, robot], graph.reached[another, robot]))
    end = start + 1
    while (
        end < graph.first[robot + 1]
        and graph.reached[end, graph.robot[one]] <= one
        and graph.reached[end, graph.robot[another]] <= another
    ):
        end += 1
    return start, end


@kernel
def _usable(graph: TemporalPlanGraph, conditions: Conditions, move: int, observed: int) -> bool:
    """Whether the other robot is never in that cell when this move, or an equal one, is due."""
    robot, other = graph.robot[move], graph.robot[observed]
    due, seen = move, observed
    while robot != other:
        possible = conditions.cleared[due, other] <= seen and graph.reached[seen, robot] <= due
        if possible and _same_move(graph, due, move):
            break
        seen = graph.revisit[seen]
        if seen == observed:
            due = graph.revisit[due]
            if due == move:
                return True
    return False


@kernel
def _same_move(graph: TemporalPlanGraph, one: int, revisit: int) -> bool:
    if is_last(graph, one) or is_last(graph, revisit):
        return False
    return bool(graph.cell[one + 1] == graph.cell[revisit + 1])
