"""The temporal plan graph: the paths, and the order in which robots pass through each cell."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from giveway.jit import compiled, kernel
from giveway.planning.graph import MOVES, NONE, Ints, move_between
from giveway.planning.paths import TimedPath, Visits, joined, split
from giveway.planning.problem import Instance, lead_into
from giveway.planning.timing import FIRST_HEADING, READY, dwell_time, in_ticks, move_time


class TemporalPlanGraph(NamedTuple):
    """Its nodes are the robots' visits to cells, numbered along one path after another."""

    first: Ints  # robot: its first visit, with one more number at the end
    robot: Ints
    cell: Ints
    before: Ints  # the preceding visit to the same cell, by anyone
    awaited: Ints  # the arrival that the required order puts before this one
    admitted: Ints  # on entering a group: the visit with which the robot before has left it
    revisit: Ints  # a circular list of the same robot's visits to the same cell
    tick: Ints  # when the visit begins if nobody is delayed or waits needlessly
    time: Ints  # the same in the instance's units of time
    reached: Ints  # visit, robot: how far that robot must have come by then, whatever the delays

    def paths(self) -> list[TimedPath]:
        return split(self.first, self.cell, self.tick)

    def timed_paths(self) -> list[TimedPath]:
        return split(self.first, self.cell, self.time)


def temporal_plan_graph(instance: Instance, paths: Sequence[TimedPath]) -> TemporalPlanGraph:
    """Build the graph of a plan, without detours from a cell that nobody else needed meanwhile."""
    graph = _link(instance, paths)
    while detours := _needless_detours(instance, graph):
        graph = _link(instance, [_without(path, detours.get(r)) for r, path in enumerate(paths)])
        paths = graph.paths()
    return graph


def _needless_detours(instance: Instance, graph: TemporalPlanGraph) -> dict[int, slice]:
    """Find the longest needless detour of each robot that has one, as a slice of its path."""
    returns = np.flatnonzero((graph.before != NONE) & (graph.robot[graph.before] == graph.robot))
    detours = {}
    for back in returns[np.argsort(returns - graph.before[returns], stable=True)]:
        robot, away = int(graph.robot[back]), graph.before[back] + 1
        # Touching the goal early may be what keeps the required order.
        is_due = robot in instance.order and instance.goals[robot] in graph.cell[away:back]
        if not (is_due or _lets_another_through(instance, graph, away - 1, back)):
            detours[robot] = slice(away - graph.first[robot], back + 1 - graph.first[robot])
    return detours


def _lets_another_through(
    instance: Instance, graph: TemporalPlanGraph, visit: int, back: int
) -> bool:
    """Whether a robot leaves an exclusive group for another to use it, between these visits."""
    group = instance.groups[graph.cell[visit]]
    if group == NONE:
        return False
    is_meanwhile = (graph.tick[visit] < graph.tick) & (graph.tick < graph.tick[back])
    users = graph.robot[is_meanwhile & (instance.groups[graph.cell] == group)]
    return bool((users != graph.robot[visit]).any())


def _without(path: TimedPath, part: slice | None) -> TimedPath:
    return TimedPath(np.delete(path.cells, part), np.delete(path.ticks, part)) if part else path


def _link(instance: Instance, paths: Sequence[TimedPath]) -> TemporalPlanGraph:
    first, robot, cell, ticks = visits = joined(paths)
    by_cell = np.argsort(cell.astype(np.int64) << 32 | ticks, kind="stable")
    before, awaited, admitted, revisit, tick, time = np.full((6, len(cell)), NONE, np.int32)
    before[by_cell[1:]] = np.where(np.diff(cell[by_cell]) == 0, by_cell[:-1], NONE)
    on_goal = [np.flatnonzero(paths[due].cells == instance.goals[due]) for due in instance.order]
    arrivals = [
        first[due] + at[0] for due, at in zip(instance.order, on_goal, strict=True) if len(at)
    ]
    awaited[arrivals[1:]] = arrivals[:-1]
    for entry, cause in _group_order(instance, visits).items():
        admitted[entry] = cause
    reached = np.empty((len(cell), len(paths)), np.int32)
    graph = TemporalPlanGraph(
        first, robot, cell, before, awaited, admitted, revisit, tick, time, reached
    )
    if instance.durations.is_timed:
        ticking = instance._replace(durations=in_ticks(len(paths), len(instance.neighbours)))
        compiled(_schedule)(ticking, graph._replace(time=tick), first[:-1].copy())
    else:
        graph = graph._replace(time=tick)
    compiled(_schedule)(instance, graph, first[:-1].copy())
    return graph


def intruders(instance: Instance, paths: Sequence[TimedPath]) -> set[int]:
    """Return the robots that enter an exclusive group while another is in it."""
    if not instance.has_groups:
        return set()
    visits = joined(paths)
    order = _group_order(instance, visits)
    return {int(visits.path[entry]) for entry, cause in order.items() if cause == NONE}


def _group_order(instance: Instance, visits: Visits) -> dict[int, int]:
    """Map each visit that enters a used group to that with which the group became free.

    That is NONE if the paths do not keep the group exclusive there.
    """
    if not instance.has_groups:
        return {}
    groups, ticks = instance.groups[visits.cells], visits.ticks.astype(np.float64)
    ticks[visits.first[:-1]] = -np.inf
    is_new = (np.diff(groups, prepend=NONE) != 0) | (np.diff(visits.path, prepend=NONE) != 0)
    entries = np.flatnonzero(is_new & (groups != NONE))
    ends = np.flatnonzero(np.roll(is_new, -1) & (groups != NONE))
    order: dict[int, int] = {}
    freed: dict[int, tuple[float, int]] = {}  # By group: when, and with which visit.
    for _, entry, end in sorted(zip(ticks[entries], entries.tolist(), ends.tolist(), strict=True)):
        group, robot = int(groups[entry]), visits.path[entry]
        if group in freed:
            order[entry] = freed[group][1] if freed[group][0] < ticks[entry] else NONE
        is_over = end + 1 == visits.first[robot + 1]
        cause = end if is_over else end + 1
        left = np.inf if is_over and instance.stays[robot] else ticks[cause], cause
        freed[group] = max(freed.get(group, left), left)
    return order


@kernel
def is_last(graph: TemporalPlanGraph, visit: int) -> bool:
    return bool(visit + 1 == graph.first[graph.robot[visit] + 1])


@kernel
def _schedule(instance: Instance, graph: TemporalPlanGraph, upcoming: Ints) -> None:
    """Take each robot as far as the others allow, in turn, until all are through."""
    moved = True
    while moved:
        moved = False
        for robot in range(len(upcoming)):
            end = graph.first[robot + 1]
            while upcoming[robot] < end and _enter(instance, graph, upcoming[robot]):
                _link_revisits(graph, upcoming[robot])
                upcoming[robot] += 1
                moved = True


@kernel
def _enter(instance: Instance, graph: TemporalPlanGraph, visit: int) -> bool:
    """Work out `time` and `reached`, if those of everything that must come first are known."""
    robot, durations = graph.robot[visit], instance.durations
    if visit == graph.first[robot]:
        graph.time[visit] = durations.robots[robot, READY]
        for other in range(len(graph.first) - 1):
            graph.reached[visit, other] = graph.first[other]
        return True
    source, heading = graph.cell[visit - 1], durations.robots[robot, FIRST_HEADING]
    if visit - 1 > graph.first[robot]:
        heading = move_between(instance.neighbours, graph.cell[visit - 2], source)
    move = move_between(instance.neighbours, source, graph.cell[visit])
    lead = lead_into(instance, robot, source, heading, move)
    # A cell is free as its last visitor moves on, or once that one has dwelt on its goal.
    before, admitted = graph.before[visit] + 0, graph.admitted[visit] + 0
    follows = before != NONE and not is_last(graph, before)
    has_ended = instance.groups[graph.cell[admitted]] == instance.groups[graph.cell[visit]]
    causes = (
        (visit - 1, move_time(durations, robot, source, (move - heading) % MOVES)),
        (before + follows, lead + (0 if follows else _dwell(instance, graph, before))),
        (admitted, lead + (_dwell(instance, graph, admitted) if has_ended else 0)),
        (graph.awaited[visit] + 0, 1),
    )
    time = 0
    for cause, lag in causes:
        if cause != NONE:
            if graph.time[cause] == NONE:
                return False
            time = max(time, graph.time[cause] + lag)
    graph.time[visit] = time
    for other in range(len(graph.first) - 1):
        graph.reached[visit, other] = 0
    for cause, _ in causes:
        for other in range(0 if cause == NONE else len(graph.first) - 1):
            known = max(graph.reached[visit, other], graph.reached[cause, other])
            graph.reached[visit, other] = known
    graph.reached[visit, robot] = visit
    return True


@kernel
def _dwell(instance: Instance, graph: TemporalPlanGraph, visit: int) -> int:
    return dwell_time(instance.durations, graph.robot[visit], graph.cell[visit])


@kernel
def _link_revisits(graph: TemporalPlanGraph, visit: int) -> None:
    earlier = graph.before[visit]
    while earlier != NONE and graph.robot[earlier] != graph.robot[visit]:
        earlier = graph.before[earlier]
    graph.revisit[visit] = visit
    if earlier != NONE:
        graph.revisit[visit], graph.revisit[earlier] = graph.revisit[earlier], visit
