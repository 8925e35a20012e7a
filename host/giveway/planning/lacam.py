"""LaCAM (Okumura, 2023): a complete search for crowds in which prioritised planning fails.

It is a depth-first search over joint states. Each return to a state fixes more of the robots' moves
beforehand, so in the end every joint move is tried, and running out proves that there is no plan.
"""

from collections import deque
from dataclasses import dataclass, field
from random import Random

from giveway.planning.paths import TimedPath, paths_through
from giveway.planning.pibt import Cells, Pibt
from giveway.planning.problem import NONE, Instance, NoPlan, ints

# Going back to the start now and then gets the search out of dead ends.
RESTART_CHANCE = 0.002


@dataclass
class Node:
    cells: Cells
    arrived: int  # how many of the robots in the required order
    priority: list[float]
    parent: "Node | None" = None
    untried: deque[Cells] = field(default_factory=lambda: deque([()]))


def lacam(instance: Instance, seed: int, tries: int) -> list[TimedPath] | None:
    """Find paths for all, or None if `tries` joint moves find none."""
    random = Random(seed)
    pibt, goals = Pibt(instance, random), instance.goals.tolist()
    root = Node(
        tuple(instance.starts.tolist()), 0, (instance.shortest / len(instance.neighbours)).tolist()
    )
    stack, known = [root], {(root.cells, 0): root}
    for _ in range(tries):
        while stack and not stack[-1].untried:
            stack.pop()
        if not stack:
            raise NoPlan("No sequence of moves brings the robots to their goals.", proved=True)
        node = stack[-1]
        if all(cell in (goal, NONE) for cell, goal in zip(node.cells, goals, strict=True)):
            return _paths_to(node)
        if new := _successor(instance, pibt, node):
            seen = known.setdefault((new.cells, new.arrived), new)
            stack.append(root if seen is not new and random.random() < RESTART_CHANCE else seen)
    return None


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
    return Node(cells, node.arrived + arrives, priority, node)


def _paths_to(end: Node) -> list[TimedPath]:
    configurations = [end.cells]
    while end.parent:
        end = end.parent
        configurations.append(end.cells)
    return paths_through(ints(configurations[::-1]))
