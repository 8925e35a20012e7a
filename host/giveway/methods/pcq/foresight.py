"""Asking the planner, on the map as known: thoroughly where a plan will last, briefly where not."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from giveway.engine.records import Ints
from giveway.engine.state import NOBODY, WAIT, State
from giveway.jit import working_time
from giveway.methods.pcq.chart import Chart
from giveway.planning import Policy, Problem, plan
from giveway.planning.paths import Route
from giveway_core.layout import NOWHERE

BRIEF_ROUNDS = 20  # For each robot.


class Orders(NamedTuple):
    """One robot's part of a plan, in the world's cells."""

    row_cells: Ints
    rows: Ints
    keys: Ints
    corrections: Ints
    stage_end: int


_NO_ROWS = np.zeros((0, WAIT + 1), np.int32)
NO_ORDERS = Orders(_NO_ROWS[:, 0], _NO_ROWS, _NO_ROWS[:, :3], _NO_ROWS, NOBODY)
_NO_POLICY = Policy((), (), (), (), None)


class Foresight:
    def __init__(self, seed: int, capacity: int, rounds: int | None) -> None:
        self.seed = seed
        self.seconds = 0.0
        self._capacity = capacity
        self._rounds = rounds
        self._latest: tuple[list[int], Policy] | None = None
        self._lasting: tuple[object, Policy] | None = None

    def orders(
        self, state: State, chart: Chart, order: tuple[int, ...] | None, will_last: bool
    ) -> dict[int, Orders]:
        """For each robot on the floor, from where it stands. Raises `NoPlan`."""
        everyone = np.asarray(state.robots)
        present = np.flatnonzero(everyone["is_present"]).tolist()
        robots = everyone[present]
        waiting = [robot for robot in order or () if not everyone["goal_worth"][robot]]
        problem = Problem(
            chart.floor.neighbours,
            chart.sites[robots["cell"]].tolist(),
            chart.sites[robots["goal"]].tolist(),
            robots["stays"].tolist(),
            tuple(map(present.index, waiting)) or None,
        )
        began = working_time()
        try:
            policy = self._policy(problem, present, chart, state.clock[0].tick, will_last)
        finally:
            self.seconds += working_time() - began
        self._latest = present, policy
        return {
            robot: _orders(policy, place, np.array(present), chart)
            for place, robot in enumerate(present)
        }

    def state_dict(self) -> dict[str, Any]:
        """Of the latest plan, only the routes bear on the next. A lasting one can be made again."""
        present, policy = self._latest or ([], _NO_POLICY)
        routes = [[route.cells.tolist(), route.ticks.tolist()] for route in policy.routes]
        return {
            "seconds": self.seconds,
            "present": present,
            "routes": routes,
            "stays": policy.stays,
        }

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        routes = tuple(Route(*np.array(route, np.int32)) for route in state_dict["routes"])
        policy = replace(_NO_POLICY, routes=routes, stays=tuple(state_dict["stays"]))
        self.seconds, self._latest = state_dict["seconds"], (state_dict["present"], policy)

    def _policy(
        self, problem: Problem, present: list[int], chart: Chart, tick: int, will_last: bool
    ) -> Policy:
        if will_last:
            task = (present, problem.starts, problem.goals, problem.stays, problem.order)
            question = (task, set(chart.found))
            if not self._lasting or self._lasting[0] != question:
                policy = plan(problem, self.seed, self._rounds, capacity=self._capacity)
                self._lasting = question, policy
            return self._lasting[1]
        if tick and self._latest and self._latest[0] == present:
            return plan(problem, self.seed, previous=self._latest[1], capacity=self._capacity)
        return plan(problem, self.seed, BRIEF_ROUNDS * len(present), capacity=self._capacity)


def _orders(policy: Policy, place: int, names: Ints, chart: Chart) -> Orders:
    """No robot can ever be on a site that is not a cell, so what concerns those is left out."""
    (sites, rows), (keys, corrections) = policy.rows[place], policy.entries[place]
    cells = chart.cells[sites]
    keys = np.column_stack([chart.cells[keys[:, 0]], names[keys[:, 1]], chart.cells[keys[:, 2]]])
    is_real = (keys[:, 0] != NOWHERE) & (keys[:, 2] != NOWHERE)
    stage_end = int(chart.cells[policy.stage_end[place]]) if policy.stage_end else NOBODY
    on_floor = cells != NOWHERE
    return Orders(cells[on_floor], rows[on_floor], keys[is_real], corrections[is_real], stage_end)
