"""Some solution, however long, for a knotted crowd: the LaCAM search.

It is a depth-first search over joint states. Each return to a state fixes more of the robots' moves
beforehand, so in the end every joint move is tried, and running out proves that there is no plan.
"""

from collections import deque
from dataclasses import dataclass, field
from random import Random

from giveway.planning.paths import Route, routes_through
from giveway.planning.pibt import Cells, Pusher
from giveway.planning.problem import NONE, NoPlan, Task, ints

# Going back to the start now and then gets the search out of hopeless corners.
RESTART_CHANCE = 0.002


@dataclass
class State:
    cells: Cells
    arrived: int  # how many of the robots in the required order
    urgency: list[float]
    parent: "State | None" = None
    untried: deque[Cells] = field(default_factory=lambda: deque([()]))


def untangle(task: Task, seed: int, tries: int) -> list[Route] | None:
    """Routes for all, or None if `tries` joint moves find none."""
    random = Random(seed)
    pusher, goals = Pusher(task, random), task.goals.tolist()
    root = State(tuple(task.starts.tolist()), 0, (task.alone / len(task.neighbours)).tolist())
    stack, known = [root], {(root.cells, 0): root}
    for _ in range(tries):
        while stack and not stack[-1].untried:
            stack.pop()
        if not stack:
            raise NoPlan("No sequence of moves brings the robots to their goals.", proved=True)
        state = stack[-1]
        if all(cell in (goal, NONE) for cell, goal in zip(state.cells, goals, strict=True)):
            return _routes_to(state)
        if new := _successor(task, pusher, state):
            seen = known.setdefault((new.cells, new.arrived), new)
            stack.append(root if seen is not new and random.random() < RESTART_CHANCE else seen)
    return None


def _successor(task: Task, pusher: Pusher, state: State) -> State | None:
    goals, stays, due = pusher.goals, task.stays.tolist(), task.order[state.arrived :].tolist()
    present = tuple(
        NONE if cell == goal and not stay else cell
        for cell, goal, stay in zip(state.cells, goals, stays, strict=True)
    )
    pusher.begin(present, early=due[1:])
    robots = sorted(pusher.standing.values(), key=state.urgency.__getitem__, reverse=True)
    fixed = state.untried.popleft()
    if not all(map(pusher.claim, robots, fixed)):
        return None
    if len(fixed) < len(robots):
        state.untried.extend((*fixed, target) for target in pusher.options(robots[len(fixed)]))
    cells = pusher.complete(robots)
    if cells is None:
        return None
    urgency = [
        so_far % 1 if cell == goal or robot in due[1:] else so_far + 1
        for robot, (so_far, cell, goal) in enumerate(zip(state.urgency, cells, goals, strict=True))
    ]
    arrives = bool(due) and cells[due[0]] == goals[due[0]]
    return State(cells, state.arrived + arrives, urgency, state)


def _routes_to(end: State) -> list[Route]:
    configurations = [end.cells]
    while end.parent:
        end = end.parent
        configurations.append(end.cells)
    return routes_through(ints(configurations[::-1]))
