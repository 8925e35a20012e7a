"""LaCAM* (Okumura, 2023): a complete search for crowds in which prioritised planning fails.

It is a depth-first search over joint states. Each return to a state fixes more of the robots' moves
beforehand, so in the end every joint move is tried, and running out proves that there is no plan.

The first solution tends to be long. The search then goes on among the states that could lead to a
cheaper one, and gives a known state a new parent whenever it finds a cheaper way there. A joint
move costs one for each robot that does not rest on its goal.
"""

from collections import deque
from dataclasses import dataclass, field
from heapq import heappop, heappush
from random import Random

from giveway.planning.graph import NONE, ints
from giveway.planning.paths import TimedPath, paths_through
from giveway.planning.pibt import Cells, Pibt
from giveway.planning.problem import Instance, NoPlan

# Going back to the start now and then gets the search out of dead ends.
RESTART_CHANCE = 0.002


@dataclass(eq=False)
class Node:
    """A joint state, with the cheapest known way to it."""

    cells: Cells
    arrived: int  # how many of the robots in the required order
    priority: list[float]
    to_go: int  # a lower bound on the cost from here
    cost: int = 0
    parent: "Node | None" = None
    successors: "dict[Node, int]" = field(default_factory=dict)  # with the cost of each move
    untried: deque[Cells] = field(default_factory=lambda: deque([()]))


def lacam(
    instance: Instance, seed: int, tries: int, further_tries: int = 0
) -> list[TimedPath] | None:
    """Find paths for all, or None if `tries` joint moves find none. Raises `NoPlan`.

    After the first solution, `further_tries` are spent on improving it.
    """
    random = Random(seed)
    pibt = Pibt(instance, random)
    priority = (instance.shortest / len(instance.neighbours)).tolist()
    root = Node(tuple(instance.starts.tolist()), 0, priority, int(instance.shortest.sum()))
    stack, known = [root], {(root.cells, 0): root}
    best: Node | None = None
    while stack and tries:
        node = stack[-1]
        if node.to_go == 0 and (best is None or node.cost < best.cost):
            best, tries = node, tries if best else further_tries
        elif not node.untried or (best and node.cost + node.to_go >= best.cost):
            stack.pop()
        else:
            tries -= 1
            if new := _successor(instance, pibt, node):
                seen = known.setdefault((new.cells, new.arrived), new)
                node.successors[seen] = new.cost - node.cost
                if new.cost < seen.cost:
                    cheaper = _rewire(node)
                    stack += cheaper if best else ()
                stack.append(root if seen is not new and random.random() < RESTART_CHANCE else seen)
    if not (best or stack):
        raise NoPlan("No sequence of moves brings the robots to their goals.", proved=True)
    return _paths_to(best) if best else None


def _successor(instance: Instance, pibt: Pibt, node: Node) -> Node | None:
    goals, stays, due = pibt.goals, instance.stays.tolist(), instance.order[node.arrived :].tolist()
    present = tuple(
        NONE if cell == goal and not stay else cell
        for cell, goal, stay in zip(node.cells, goals, stays, strict=True)
    )
    pibt.begin(present, early=due[1:])
    robots = sorted(pibt.standing.values(), key=node.priority.__getitem__, reverse=True)
    fixed = node.untried.popleft()
    if not all(map(pibt.claim, robots, fixed)):
        return None
    if len(fixed) < len(robots):
        node.untried.extend((*fixed, target) for target in pibt.options(robots[len(fixed)]))
    cells = pibt.complete(robots)
    if cells is None:
        return None
    priority = [
        so_far % 1 if cell == goal or robot in due[1:] else so_far + 1
        for robot, (so_far, cell, goal) in enumerate(zip(node.priority, cells, goals, strict=True))
    ]
    arrives = bool(due) and cells[due[0]] == goals[due[0]]
    to_go = sum(pibt.distance[robot][cells[robot]] for robot in robots)
    cost = sum(not present[robot] == cells[robot] == goals[robot] for robot in robots)
    return Node(cells, node.arrived + arrives, priority, to_go, node.cost + cost, node)


def _rewire(origin: Node) -> list[Node]:
    """Spread a saving through the known moves, by Dijkstra's search. Return the nodes that gain."""
    queue, cheaper = [(origin.cost, 0, origin)], []
    while queue:
        cost, _, node = heappop(queue)
        if cost == node.cost:
            for successor, move_cost in node.successors.items():
                if cost + move_cost < successor.cost:
                    successor.cost, successor.parent = cost + move_cost, node
                    cheaper.append(successor)
                    heappush(queue, (successor.cost, len(cheaper), successor))
    return cheaper


def _paths_to(end: Node) -> list[TimedPath]:
    configurations = [end.cells]
    while end.parent:
        end = end.parent
        configurations.append(end.cells)
    return paths_through(ints(configurations[::-1]))
