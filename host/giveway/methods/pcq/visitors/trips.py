"""The robots' trips on the map as the host believes it, and each visitor's losses for them."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from giveway.engine.state import BLOCKED, NOBODY, WAIT
from giveway.methods.pcq.belief_map import BeliefMap
from giveway.methods.pcq.least_times import least_times
from giveway.methods.pcq.visitors.losses import MAX_LOSS, OFF_MAP, Losses, Trip, solve
from giveway.methods.pcq.visitors.model import Chain
from giveway_core.layout import NOWHERE

_Value = TypeVar("_Value")


class Task(NamedTuple):
    """All that tells one robot's trip from another's."""

    goal: int  # Or NOBODY.
    factor: float  # How many times as long as promised its moves take.
    remains: bool  # It is still on the floor when it has arrived.


class Trips:
    """Caches trips and losses, for as long as the belief map and the chains stay as they are."""

    def __init__(self, belief: BeliefMap, robots: int, actions: int) -> None:
        self._belief, self._actions = belief, actions
        self._basis: object = None
        self._chains: list[Chain] = []
        self._room = 2 * robots + 16
        self._trips: dict[Task, Trip] = {}
        self._losses: list[dict[Task, Losses]] = []

    def update(self, chains: list[Chain], stuck_cells: list[int], has_bodies: bool) -> None:
        """Forget what no longer holds."""
        belief = self._belief
        basis = belief.floor, belief.cell_factors.tobytes(), stuck_cells, has_bodies
        if basis != self._basis:
            self._basis, self._chains = basis, []
            self._stuck, self._has_bodies = belief.vertices[stuck_cells], has_bodies
            self._trips.clear()
        kept = {
            id(chain): losses for chain, losses in zip(self._chains, self._losses, strict=False)
        }
        self._chains, self._losses = chains, [kept.get(id(chain), {}) for chain in chains]

    def trip(self, task: Task) -> Trip:
        return self._cached(self._trips, task, lambda: self._trip(task))

    def losses(self, task: Task, visitor: int) -> Losses:
        return self._cached(self._losses[visitor], task, lambda: self._solve(task, visitor))

    def _cached(self, known: dict[Task, _Value], task: Task, make: Callable[[], _Value]) -> _Value:
        """Look up or make a value, and drop the one that has gone unused the longest."""
        known[task] = known.pop(task) if task in known else make()
        if len(known) > self._room:
            del known[next(iter(known))]
        return known[task]

    def _solve(self, task: Task, visitor: int) -> Losses:
        """A robot that remains on the floor must also be able to keep clear from its goal."""
        after_goal = None
        if task.remains and task.goal != NOBODY:
            after_goal = self.losses(task._replace(goal=NOBODY), visitor).by_state[task.goal]
        return solve(self.trip(task), self._chains[visitor], after_goal)

    def _trip(self, task: Task) -> Trip:
        """With bodies a slow move takes longer. Without them it fails more often."""
        belief, vertices = self._belief, self._belief.vertices
        neighbours = belief.floor.neighbours
        neighbours = np.where(np.isin(neighbours, self._stuck), BLOCKED, neighbours)
        factors = np.maximum(belief.cell_factors * task.factor, 1)
        to_go = np.zeros(len(neighbours))
        if task.goal != NOBODY:
            to_go = least_times(neighbours, factors, int(vertices[task.goal]))
        is_cut_off = np.isinf(to_go)
        to_go[is_cut_off] = to_go[~is_cut_off].max() + MAX_LOSS

        ahead = np.column_stack([neighbours[vertices], vertices])[:, : self._actions]
        if self._actions == WAIT:  # Then a robot waits by driving into a wall.
            ahead = np.where(ahead == BLOCKED, vertices[:, None], ahead)
        is_blocked = ahead == BLOCKED
        slowness = np.where(ahead == vertices[:, None], 1, factors[vertices, None])
        times = slowness if self._has_bodies else np.ones_like(slowness)
        chances = times / slowness
        has_arrived = (to_go[vertices, None] == 0) & (to_go[ahead] == 0)
        times = np.where(has_arrived | is_cut_off[vertices, None], 0.0, times)
        gains = np.where(times > 0, to_go[vertices, None] - to_go[ahead], 0.0)
        delays = np.where(is_blocked, MAX_LOSS, np.clip(times - chances * gains, 0, MAX_LOSS))
        cells = np.where(belief.cells[ahead] == NOWHERE, OFF_MAP, belief.cells[ahead])
        cells = np.where(is_blocked, BLOCKED, cells).astype(np.int32)
        order = np.argsort(to_go[vertices], stable=True).astype(np.int32)
        return Trip(int(task.goal), cells, times, gains, chances, delays, order)
