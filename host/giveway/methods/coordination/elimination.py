"""Variable elimination (Guestrin, Koller and Parr 2002): exact, but exponential in the width."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveway.engine.records import Ints, Record, Records
from giveway.engine.state import NOBODY
from giveway.jit import kernel
from giveway.methods.coordination.graph import Floats, Graph


class Node(Record):
    is_eliminated: bool
    links: int  # To robots that are left. Once eliminated, this is the size of its scope.
    first_child: int  # Its children are the robots whose tables it takes in.
    next_sibling: int


class Elimination(NamedTuple):
    nodes: Records[Node]
    order: Ints
    is_linked: NDArray[np.bool_]
    scopes: Ints  # For each robot: its remaining neighbours when it was eliminated.
    tables: Floats  # For each joint action of its scope: the most that it can add,
    responses: Ints  # and the action that does so.
    payoffs: Floats  # By action, for the robot that is being eliminated.


def elimination_space(robots: int, actions: int, width: int) -> Elimination:
    """Allocate for graphs in which no best response depends on more than `width` robots."""
    return Elimination(
        nodes=Node.zeros(robots),
        order=np.zeros(robots, np.int32),
        is_linked=np.zeros((robots, robots), np.bool_),
        scopes=np.zeros((robots, width), np.int32),
        tables=np.zeros((robots, actions**width)),
        responses=np.zeros((robots, actions**width), np.int32),
        payoffs=np.zeros(actions),
    )


@kernel
def eliminate(graph: Graph, space: Elimination, group: Ints) -> bool:
    """Set the best actions of a connected group of robots, unless it is too wide."""
    _reset(graph, space, group)
    for turn in range(len(group)):
        robot = _least_linked(space, group)
        if space.nodes[robot].links > space.scopes.shape[1]:
            return False
        space.order[turn] = robot
        _unlink(space, group, robot)
    for turn in range(len(group)):
        space.nodes[space.order[turn]].is_eliminated = False
    for turn in range(len(group)):
        _tabulate(graph, space, space.order[turn])
        _attach_to_parent(space, turn, len(group))
    for turn in range(len(group) - 1, -1, -1):
        robot = space.order[turn]
        graph.actions[robot] = space.responses[robot, _table_index(graph, space, robot)]
    return True


@kernel
def _reset(graph: Graph, space: Elimination, group: Ints) -> None:
    for robot in group:
        node = space.nodes[robot]
        node.is_eliminated, node.links, node.first_child = False, graph.degrees[robot], NOBODY
        for other in group:
            space.is_linked[robot, other] = False
        for slot in range(graph.degrees[robot]):
            space.is_linked[robot, graph.partners[robot, slot]] = True


@kernel
def _least_linked(space: Elimination, group: Ints) -> int:
    least, fewest = NOBODY, len(group)
    for robot in group:
        if not space.nodes[robot].is_eliminated and space.nodes[robot].links < fewest:
            least, fewest = robot, space.nodes[robot].links
    return least


@kernel
def _unlink(space: Elimination, group: Ints, robot: int) -> None:
    """Remove a robot from the graph, and link its neighbours to each other."""
    space.nodes[robot].is_eliminated = True
    size = 0
    for other in group:
        if space.is_linked[robot, other] and not space.nodes[other].is_eliminated:
            space.nodes[other].links -= 1
            for earlier in space.scopes[robot, :size]:
                if not space.is_linked[earlier, other]:
                    space.is_linked[earlier, other] = space.is_linked[other, earlier] = True
                    space.nodes[earlier].links += 1
                    space.nodes[other].links += 1
            space.scopes[robot, size] = other
            size += 1


@kernel
def _tabulate(graph: Graph, space: Elimination, robot: int) -> None:
    """Find a robot's best response to every joint action of its scope."""
    actions, scope = graph.own.shape[1], space.scopes[robot, : space.nodes[robot].links]
    size = 1
    for other in scope:
        graph.actions[other] = 0
        size *= actions
    for index in range(size):
        _sum_payoffs(graph, space, robot)
        best, response = -np.inf, 0
        for action in range(actions):
            if space.payoffs[action] > best:
                best, response = space.payoffs[action], action
        space.tables[robot, index], space.responses[robot, index] = best, response
        for other in scope[::-1]:  # The next joint action, in `_table_index`'s order.
            graph.actions[other] += 1
            if graph.actions[other] < actions:
                break
            graph.actions[other] = 0
    space.nodes[robot].is_eliminated = True


@kernel
def _sum_payoffs(graph: Graph, space: Elimination, robot: int) -> None:
    """Sum, for each of a robot's actions, the remaining payoffs that depend on it."""
    payoffs = space.payoffs
    for action in range(len(payoffs)):
        payoffs[action] = graph.own[robot, action]
    for slot in range(graph.degrees[robot]):
        partner = graph.partners[robot, slot]
        if not space.nodes[partner].is_eliminated:
            theirs = graph.actions[partner]
            for action in range(len(payoffs)):
                payoffs[action] += graph.shared[robot, slot, action, theirs]
    child = space.nodes[robot].first_child
    while child != NOBODY:
        for action in range(len(payoffs)):
            graph.actions[robot] = action
            payoffs[action] += space.tables[child, _table_index(graph, space, child)]
        child = space.nodes[child].next_sibling


@kernel
def _attach_to_parent(space: Elimination, turn: int, turns: int) -> None:
    """Give a new table to the robot of its scope that is eliminated first."""
    robot = space.order[turn]
    for parent in space.order[turn + 1 : turns]:
        if space.is_linked[robot, parent]:
            space.nodes[robot].next_sibling = space.nodes[parent].first_child
            space.nodes[parent].first_child = robot
            return


@kernel
def _table_index(graph: Graph, space: Elimination, robot: int) -> int:
    """Return the index, in a robot's table, of its scope's present joint action."""
    index = 0
    for at in range(space.nodes[robot].links):
        index = index * graph.own.shape[1] + graph.actions[space.scopes[robot, at]]
    return index
