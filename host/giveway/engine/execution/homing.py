"""Moves that no tick decides: those back to the starts, and those into the bays."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from giveway.engine.bodies import Layout
from giveway.engine.execution.dependency_graph import DependencyGraph
from giveway.engine.records import columns
from giveway.engine.state import BLOCKED, NOBODY, WAIT, State


def wanted_cells(layout: Layout, state: State, cells: Sequence[int]) -> list[int]:
    """Return each robot's cell. Those that left the floor fill their exit's bays, in order."""
    robots = columns(state.robots)
    wanted: list[int] = np.where(robots["is_present"], robots["cell"], NOBODY).tolist()
    gone = np.flatnonzero(~robots["is_on_floor"]).tolist()
    for exit_cell, *bays in layout.lanes:
        depth = {cell: place for place, cell in enumerate([exit_cell, *bays])}
        queue = sorted((-depth.get(cells[robot], -1), robot) for robot in gone)
        leavers = [robot for _, robot in queue if wanted[robot] == exit_cell]
        for robot, bay in zip(leavers, reversed(bays), strict=False):
            wanted[robot] = bay
    return wanted


def add_moves_to_bays(layout: Layout, state: State, graph: DependencyGraph) -> None:
    """Send the robots that have left the floor on to their bays, the furthest first."""
    cells = [graph.last_cell(robot) for robot in range(len(graph.cells))]
    wanted = wanted_cells(layout, state, cells)
    for lane in layout.lanes:
        for bay in reversed(lane[1:]):
            if bay in wanted and cells[robot := wanted.index(bay)] in lane:
                for origin, cell in pairwise(lane[lane.index(cells[robot]) : lane.index(bay) + 1]):
                    graph.add(robot, cell, layout.neighbours[origin].index(cell))


def add_moves_home(layout: Layout, state: State, graph: DependencyGraph) -> bool:
    """Send bodies that stand to where the state has them. Return whether a way was found."""
    from giveway.planning import NoPlan, Problem, find_paths  # Slow to import.

    wanted = wanted_cells(layout, state, graph.cells)
    robots = np.flatnonzero(~columns(state.robots)["is_retired"]).tolist()
    passages = np.array(layout.neighbours, np.int32)
    floor = passages[: len(state.moves)]
    floor[(floor < len(floor)) & (state.moves[:, :WAIT] == BLOCKED)] = BLOCKED
    retired = [cell for robot, cell in enumerate(graph.cells) if robot not in robots]
    passages[np.isin(passages, retired)] = BLOCKED
    starts, goals = ([cells[robot] for robot in robots] for cells in (graph.cells, wanted))
    if len(set(goals)) < len(goals):
        return False
    try:
        paths = find_paths(Problem(passages, starts, goals, [True] * len(robots)))
    except NoPlan:
        return False
    for _, robot, origin, cell in sorted(
        (int(tick), robot, origin, cell)
        for robot, path in zip(robots, paths, strict=True)
        for tick, (origin, cell) in zip(path.ticks[1:], pairwise(path.cells.tolist()), strict=True)
    ):
        graph.add(robot, cell, layout.neighbours[origin].index(cell))
    return True
