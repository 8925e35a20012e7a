"""Deciding whether the robots' tables are safe to run with no host, and so with no guard.

It explores every way in which `giveway_robot.standalone.Policy` could drive from the starts.
"""

from collections import defaultdict
from functools import cache
from itertools import product

import numpy as np

from giveway.engine.simulation import Simulation
from giveway.engine.state import BLOCKED, NOBODY
from giveway.engine.tables import Tables
from giveway.worlds.names import cell_name, robot_name
from giveway.worlds.pursuit import Pursuit
from giveway_core.entries import next_match
from giveway_core.layout import LEARNER, ROBOT_MASK, ROW, TAG, first_entry, local_row
from giveway_core.learners import augmented
from giveway_core.messages import CELL, FLAGS, FROZEN, MESSAGE_WORDS, SEEN
from giveway_core.saving import STANDALONE_LEARNERS
from giveway_core.viper import ptr16

MAX_MOVES = 200_000  # Of single robots, that the search tries before it gives up.

Cells = tuple[int, ...]  # One for each robot.


def host_needed_because(simulation: Simulation) -> str | None:
    """Say why the robots could not run their present tables alone, or None if they could."""
    spec, method, state = simulation.spec, simulation.method, simulation.state
    if method.is_twin_only or state.learners[0, LEARNER] not in STANDALONE_LEARNERS:
        return f"{spec.method} needs the host in every tick"
    if spec.is_continuous:
        return "on routes the host gives each robot its next station"
    if isinstance(spec.world, Pursuit) or any(
        robot.start == NOBODY for robot in state.robots if robot.is_present
    ):
        return "the robots start at random, and tables are only checked from fixed starts"
    return method.host_needed_because(state) or _UnguardedSearch(simulation).fault()


class _UnguardedSearch:
    """A search over the joint states that frozen robots can reach, however they break ties."""

    def __init__(self, simulation: Simulation) -> None:
        state = simulation.state
        self._spec, self._step = simulation.spec, simulation.method.kernels.step
        self._moves = state.moves.tolist()
        self._tables = [Tables(words.copy(), 1) for words in state.learners]
        self._starts = tuple(int(robot.start) for robot in state.robots)
        self._goals = {
            i: int(robot.goal) for i, robot in enumerate(state.robots) if robot.is_present
        }
        self._leavers = {index for index in self._goals if not state.robots[index].stays}
        self._watched = cache(self._find_watched)
        self._targets = cache(self._find_targets)

    def fault(self) -> str | None:
        """Describe the first collision or dead end found, or return None if there is none."""
        predecessors: dict[Cells, list[Cells]] = defaultdict(list, {self._starts: []})
        frontier, moves = [self._starts], 0
        while frontier:
            cells = frontier.pop()
            choices = [self._choices(robot, cells) for robot in range(len(cells))]
            for targets in product(*choices):
                if collision := self._collision(cells, targets):
                    return f"with no guard, {collision}"
                if (moves := moves + len(cells)) > MAX_MOVES:
                    return "the robots could drive in too many ways to check them all"
                if targets not in predecessors:
                    frontier.append(targets)
                predecessors[targets].append(cells)
        can_finish = [cells for cells in predecessors if self._has_all_arrived(cells)]
        for cells in can_finish:
            can_finish += predecessors.pop(cells, ())
        return "the robots might never all reach their goals" if predecessors else None

    def _has_all_arrived(self, cells: Cells) -> bool:
        return all(goal in (NOBODY, cells[robot]) for robot, goal in self._goals.items())

    def _is_on_floor(self, robot: int, cell: int) -> bool:
        return robot in self._goals and not (robot in self._leavers and cell == self._goals[robot])

    def _choices(self, robot: int, cells: Cells) -> set[int]:
        cell = cells[robot]
        is_parked = cell == self._goals.get(robot) and not self._spec.may_wait
        if is_parked or not self._is_on_floor(robot, cell):
            return {cell}
        seen = (word for other in self._watched(robot, cell) for word in (other, cells[other]))
        return self._targets(robot, cell, tuple(seen))

    def _find_watched(self, robot: int, cell: int) -> list[int]:
        tables = self._tables[robot]
        tags = tables.slots[tables.index[cell] : tables.index[cell + 1], TAG]
        return sorted(self._goals.keys() & (tags & ROBOT_MASK).tolist())

    def _find_targets(self, robot: int, cell: int, seen: tuple[int, ...]) -> set[int]:
        """Return the cells that a robot may drive to, when it sees these robots on these cells."""
        request, reply = np.zeros((2, MESSAGE_WORDS), np.uint16)
        words = SEEN + len(seen)
        request[FLAGS], request[CELL], request[SEEN:words] = FROZEN, cell, seen
        learner = ptr16(self._tables[robot].words)
        if learner[LEARNER] != augmented.CODE:
            self._step(learner, ptr16(request), words, ptr16(reply))
            return {self._moves[cell][reply[0]]}
        # This learner breaks ties at random, so any of its best actions may be taken.
        entries = first_entry(learner, cell), first_entry(learner, cell + 1)
        match = next_match(learner, ptr16(request), words, *entries)
        row = match + ROW if match else local_row(learner, cell)
        values = [learner[row + action] for action in range(self._spec.actions)]
        return {self._moves[cell][a] for a, value in enumerate(values) if value == max(values)}

    def _collision(self, cells: Cells, targets: Cells) -> str | None:
        """Describe what the guard of the physical rules would veto, or a move into a wall."""
        positions = self._spec.world.positions
        robots = [robot for robot, cell in enumerate(cells) if self._is_on_floor(robot, cell)]
        claims: dict[int, int] = {}
        for robot in robots:
            name, target = robot_name(robot), targets[robot]
            if target == BLOCKED:
                return f"{name} could drive into a wall from {cell_name(positions[cells[robot]])}"
            if (rival := claims.setdefault(target, robot)) != robot:
                place = cell_name(positions[target])
                return f"{robot_name(rival)} and {name} could collide on {place}"
        ahead = {cells[robot]: targets[robot] for robot in robots if targets[robot] != cells[robot]}
        while ahead:
            first, cell = ahead.popitem()
            while cell in ahead:
                cell = ahead.pop(cell)
            if cell == first:
                name, place = robot_name(claims[first]), cell_name(positions[first])
                return f"{name} could exchange cells with another robot at {place}"
        return None
