"""The temporal plan graph: the paths, and the order in which robots pass through each cell."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from giveway.jit import compiled, kernel
from giveway.planning.paths import TimedPath
from giveway.planning.problem import NONE, Instance, Ints, ints


class TemporalPlanGraph(NamedTuple):
    """Its nodes are the robots' visits to cells, numbered along one path after another."""

    first: Ints  # robot: its first visit, with one more number at the end
    robot: Ints
    cell: Ints
    before: Ints  # the preceding visit to the same cell, by anyone
    awaited: Ints  # the arrival that the required order puts before this one
    revisit: Ints  # a circular list of the same robot's visits to the same cell
    tick: Ints  # when the visit begins if nobody is delayed or waits needlessly
    reached: Ints  # visit, robot: how far that robot must have come by then, whatever the delays

    def paths(self) -> list[TimedPath]:
        return [TimedPath(self.cell[a:b], self.tick[a:b]) for a, b in pairwise(self.first.tolist())]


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
        if robot not in instance.order or instance.goals[robot] not in graph.cell[away:back]:
            detours[robot] = slice(away - graph.first[robot], back + 1 - graph.first[robot])
    return detours


def _without(path: TimedPath, part: slice | None) -> TimedPath:
    return TimedPath(np.delete(path.cells, part), np.delete(path.ticks, part)) if part else path


def _link(instance: Instance, paths: Sequence[TimedPath]) -> TemporalPlanGraph:
    lengths = [len(path.cells) for path in paths]
    first, robot = ints(np.cumsum([0, *lengths])), np.repeat(ints(range(len(paths))), lengths)
    cell = np.concatenate([path.cells for path in paths])
    by_cell = np.lexsort((np.concatenate([path.ticks for path in paths]), cell))
    before, awaited, revisit, tick = np.full((4, len(cell)), NONE, np.int32)
    before[by_cell[1:]] = np.where(np.diff(cell[by_cell]) == 0, by_cell[:-1], NONE)
    on_goal = [np.flatnonzero(paths[due].cells == instance.goals[due]) for due in instance.order]
    arrivals = [
        first[due] + at[0] for due, at in zip(instance.order, on_goal, strict=True) if len(at)
    ]
    awaited[arrivals[1:]] = arrivals[:-1]
    reached = np.empty((len(cell), len(paths)), np.int32)
    graph = TemporalPlanGraph(first, robot, cell, before, awaited, revisit, tick, reached)
    compiled(_schedule)(graph, first[:-1].copy())
    return graph


@kernel
def is_last(graph: TemporalPlanGraph, visit: int) -> bool:
    return bool(visit + 1 == graph.first[graph.robot[visit] + 1])


@kernel
def _schedule(graph: TemporalPlanGraph, upcoming: Ints) -> None:
    """Take each robot as far as the others allow, in turn, until all are through."""
    moved = True
    while moved:
        moved = False
        for robot in range(len(upcoming)):
            while upcoming[robot] < graph.first[robot + 1] and _enter(graph, upcoming[robot]):
                _link_revisits(graph, upcoming[robot])
                upcoming[robot] += 1
                moved = True


@kernel
def _enter(graph: TemporalPlanGraph, visit: int) -> bool:
    """Work out `tick` and `reached`, if those of everything that must come first are known."""
    robot, before = graph.robot[visit], graph.before[visit]
    graph.tick[visit] = 0
    for other in range(len(graph.first) - 1):
        graph.reached[visit, other] = visit if other == robot else graph.first[other]
    if visit == graph.first[robot]:
        return True
    # A cell is free as its last visitor moves on, or a tick after it has left the floor there.
    follows = before != NONE and not is_last(graph, before)
    causes = ((visit - 1, 1), (before + follows, 1 - follows), (graph.awaited[visit] + 0, 1))
    for cause, lag in causes:
        if cause == NONE:
            continue
        if graph.tick[cause] == NONE:
            graph.tick[visit] = NONE
            return False
        graph.tick[visit] = max(graph.tick[visit], graph.tick[cause] + lag)
        for other in range(len(graph.first) - 1):
            graph.reached[visit, other] = max(
                graph.reached[visit, other], graph.reached[cause, other]
            )
    return True


@kernel
def _link_revisits(graph: TemporalPlanGraph, visit: int) -> None:
    earlier = graph.before[visit]
    while earlier != NONE and graph.robot[earlier] != graph.robot[visit]:
        earlier = graph.before[earlier]
    graph.revisit[visit] = visit
    if earlier != NONE:
        graph.revisit[visit], graph.revisit[earlier] = graph.revisit[earlier], visit
