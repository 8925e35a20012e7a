"""The best joint action of a graph, one connected group at a time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveway.engine.records import Ints
from giveway.jit import kernel
from giveway.methods.coordination.elimination import Elimination, eliminate, elimination_space
from giveway.methods.coordination.graph import Graph
from giveway.methods.coordination.max_plus import MaxPlus, max_plus, max_plus_space


class Solver(NamedTuple):
    elimination: Elimination
    max_plus: MaxPlus
    queue: Ints
    is_reached: NDArray[np.bool_]


def solver_for(graph: Graph, width: int) -> Solver:
    """Return a solver that eliminates variables up to this width, and uses max-plus beyond."""
    robots, actions = graph.own.shape
    return Solver(
        elimination_space(robots, actions, width),
        max_plus_space(graph),
        np.zeros(robots, np.int32),
        np.zeros(robots, np.bool_),
    )


@kernel
def solve(graph: Graph, solver: Solver) -> int:
    """Set the action of every robot that has a partner. Return how many groups were too wide."""
    solver.is_reached[:] = False
    too_wide = 0
    for robot in range(len(graph.degrees)):
        if graph.degrees[robot] and not solver.is_reached[robot]:
            group = solver.queue[: _gather(graph, solver, robot)]
            if not eliminate(graph, solver.elimination, group):
                max_plus(graph, solver.max_plus, group)
                too_wide += 1
    return too_wide


@kernel
def _gather(graph: Graph, solver: Solver, first: int) -> int:
    """Queue a robot's group in breadth-first order, and return its size."""
    solver.queue[0], solver.is_reached[first] = first, True
    head, size = 0, 1
    while head < size:
        robot = solver.queue[head]
        head += 1
        for partner in graph.partners[robot, : graph.degrees[robot]]:
            if not solver.is_reached[partner]:
                solver.queue[size], solver.is_reached[partner] = partner, True
                size += 1
    return size
