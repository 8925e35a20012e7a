"""When the next tick is due, and which robots decide in it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from giveway.engine import visitors
from giveway.engine.execution.dependency_graph import DependencyGraph
from giveway.engine.records import columns
from giveway.engine.state import NEVER, NOBODY, WAIT, State
from giveway.worlds.units import TICK_MS
from giveway_core.layout import ENTRY_WORDS, OTHER_CELL, ROBOT_MASK, TAG, first_entry
from giveway_core.viper import ptr16

QUEUE_MOVES = 3  # A robot with so many is busy.
SHORT_QUEUE_MOVES = 1  # A robot with no more brings on a tick, in which all with room decide.
SLOW_FACTOR = 1.5  # One that takes so much longer than the fastest has a shorter queue.
RETRY_MS = 250  # After a move that was vetoed or slipped.
LONGEST_WAIT_MS = 3000  # A robot that waits is asked again this often, whatever the others do.


@dataclass
class Schedule:
    """A robot that did not move is not asked again until that could change its choice."""

    ask_ms: list[int]  # The floor time from which each robot brings on a tick.
    watched: list[list[int]]  # The robots whose moves end its wait. It waits for the first.
    left_at: list[int]  # For each cell: the step of this episode in which it was last left.
    last_tick_ms: int = -NEVER
    has_moved: bool = True  # In the last tick, or something else has changed since.

    @classmethod
    def blank(cls, state: State) -> Self:
        robots = len(state.robots)
        return cls([0] * robots, [[] for _ in range(robots)], [0] * len(state.moves))

    def wake(self, robots: Iterable[int]) -> None:
        self.has_moved = True
        for robot in robots:
            self.ask_ms[robot], self.watched[robot] = 0, []

    def note_tick(self, state: State, moved: list[int], floor_ms: int) -> None:
        """Take in which robots have just moved, and find what the others wait for."""
        self.last_tick_ms, self.has_moved = floor_ms, bool(moved)
        self._count_steps(state, moved)
        for robot, has_acted in enumerate(columns(state.robots)["has_acted"].tolist()):
            if has_acted and robot not in moved:
                self.watched[robot], wait_ms = _cause_of_wait(state, robot)
                self.ask_ms[robot] = floor_ms + wait_ms
            if robot in moved or any(other in moved for other in self.watched[robot]):
                self.ask_ms[robot], self.watched[robot] = 0, []

    def next_tick(
        self, state: State, graph: DependencyGraph, floor_ms: int, tolerates_delay: bool
    ) -> tuple[int, list[int]]:
        """Return the floor time of the next tick unless a body reports first, and who decides."""
        robots = columns(state.robots)
        is_free = (robots["is_deciding"] | robots["awaits_reward"]) & ~robots["is_loading"]
        free: list[int] = is_free.nonzero()[0].tolist()
        lengths = list(map(len, graph.queues))
        if len(state.visitors):  # They take a step in each tick.
            is_due = max(lengths) <= 1
            return self.last_tick_ms + visitors.STEP_MS if is_due else NEVER, free
        rest_ms = NEVER if any(lengths) else self.last_tick_ms + TICK_MS
        if not tolerates_delay:
            if not free or any(lengths[robot] >= QUEUE_MOVES for robot in free):
                return rest_ms, free
            return floor_ms if self.has_moved else self.last_tick_ms + RETRY_MS, free
        if rest_ms <= floor_ms:  # A method sees a deadlock in the ticks in which all decide.
            return floor_ms, free
        short = [self.ask_ms[robot] for robot in free if lengths[robot] <= SHORT_QUEUE_MOVES]
        # A slow robot's full queue would reserve cells long before it needs them.
        cell_ms = columns(state.bodies)["cell_ms"].tolist()
        slow_ms = SLOW_FACTOR * min(cell_ms)
        has_room = [r for r in free if lengths[r] < QUEUE_MOVES - (cell_ms[r] > slow_ms)]
        asked = [robot for robot in has_room if self.ask_ms[robot] <= floor_ms]
        return min([rest_ms, *short]), asked

    def _count_steps(self, state: State, moved: list[int]) -> None:
        """Leave the tick out of the steps of robots that were busy in it.

        A robot never enters a cell in an earlier step than the one before it has left, so the steps
        are those of a run in which all could have moved at once.
        """
        robots = columns(state.robots)
        skipped, arrivals = robots["skipped_ticks"], robots["arrival_tick"]
        skipped += robots["is_busy"] & ~robots["has_acted"]
        if state.rules[0].is_continuous:
            return
        followers = {int(robots["cell"][robot]): robot for robot in moved}
        origins = set(robots["origin"][moved].tolist())
        for robot in [robot for cell, robot in followers.items() if cell not in origins]:
            while robot != NOBODY:
                cell, origin = robots[["cell", "origin"]][robot].item()
                waited = max(0, self.left_at[cell] - int(arrivals[robot]))
                skipped[robot] -= waited
                arrivals[robot] += waited
                self.left_at[origin], robot = int(arrivals[robot]), followers.get(origin, NOBODY)


def _cause_of_wait(state: State, index: int) -> tuple[list[int], int]:
    """Return the robots for which one that has not moved waits, and for how long at most."""
    robots = columns(state.robots)
    robot, cells = robots[index], robots["cell"].tolist()
    if robot["action"] != WAIT:
        other = int(robot["rival"] if robot["is_vetoed"] else state.occupants[robot["target"]])
        if other <= NOBODY or other == index:
            return [], RETRY_MS
        return [other], RETRY_MS if robot["is_vetoed"] else LONGEST_WAIT_MS
    learner, cell = ptr16(state.learners[index]), cells[index]
    named: dict[int, bool] = {}  # Whether each stands where one of the entries has it.
    first, end = first_entry(learner, cell), first_entry(learner, cell + 1)
    for entry in range(first, end, learner[ENTRY_WORDS]):
        if (other := learner[entry + TAG] & ROBOT_MASK) < len(cells):
            named[other] = named.get(other, False) or cells[other] == learner[entry + OTHER_CELL]
    if robot["goal"] in (cell, NOBODY) and not named:
        return [], NEVER // 2
    return [other for other in named if named[other]] or list(named), LONGEST_WAIT_MS
