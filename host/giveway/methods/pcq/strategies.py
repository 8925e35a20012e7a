"""The two ways of filling the robots' tables: with a plan, or with rows to learn from."""

import logging
from typing import Any

import numpy as np
from numpy.typing import NDArray

from giveway.engine.records import columns
from giveway.engine.spec import Spec
from giveway.engine.state import NOBODY, State
from giveway.engine.tables import Tables
from giveway.errors import InputError, RunError
from giveway.methods.pcq.chart import Chart
from giveway.methods.pcq.foresight import NO_ORDERS, Foresight, Orders
from giveway.methods.pcq.memory import PLANNING, SWEEP, Memory
from giveway.methods.pcq.pushes import entry_edits, row_edits
from giveway.planning import NoPlan

_log = logging.getLogger(__name__)

Edits = list[list[NDArray[Any]]]  # For each robot.


class Planning:
    def __init__(self, spec: Spec, chart: Chart, foresight: Foresight) -> None:
        self.foresight = foresight
        self.failures = 0
        self._spec = spec
        self._chart = chart

    def edits(self, state: State, memory: Memory, order: tuple[int, ...] | None) -> Edits | None:
        """Those that install a plan from where the robots stand, or None if there is no plan."""
        clock = state.clock[0]
        is_exploring = any(met >= clock.episode - 1 >= 0 for met in self._chart.found.values())
        will_last = clock.tick == 0 and self._spec.repeats_starts and not is_exploring
        memory.mind[0].is_start_ready = will_last
        orders = self._orders(state, order, will_last)
        if orders is None:
            return None
        edits = []
        for robot, words in enumerate(state.learners):
            tables, part = Tables(words, 1), orders.get(robot, NO_ORDERS)
            memory.pupils[robot].stage_end = part.stage_end
            rows = row_edits(tables, part.row_cells, part.rows, PLANNING)
            edits.append([*entry_edits(tables, part.keys, part.corrections), rows])
        return edits

    def _orders(
        self, state: State, order: tuple[int, ...] | None, will_last: bool
    ) -> dict[int, Orders] | None:
        while True:
            try:
                return self.foresight.orders(state, self._chart, order, will_last)
            except NoPlan as failure:
                if order:  # It was only a guess.
                    order = None
                elif not (failure.proved and self._chart.forget(state.clock[0].episode)):
                    self._do_without(failure, state)
                    return None

    def _do_without(self, failure: NoPlan, state: State) -> None:
        name, clock = self._spec.world.name, state.clock[0]
        if failure.proved and self._spec.repeats_starts:
            kind = RunError if clock.episode or clock.tick else InputError
            raise kind(
                f"{name} has no solution. {failure} Give the robots room to pass, change their "
                "tasks, or try --arrival leave."
            )
        if not self.failures:
            verdict = "has no solution" if failure.proved else "may still have a solution"
            _log.warning(
                f"No plan for episode {clock.episode} of {name}, which {verdict}. {failure} "
                "Where there is no plan, the robots learn on the floor."
            )
        self.failures += 1


class FloorLearning:
    def __init__(self, spec: Spec, chart: Chart) -> None:
        self.goals: list[int] | None = None  # What the rows and learned entries were made for.
        self.walls = set(chart.found)
        self._actions = spec.actions
        self._chart = chart

    def edits(self, state: State, memory: Memory) -> Edits:
        """Rows for the map and the goals as they now are. Entries that they outdate are retired."""
        chart, clock, mind = self._chart, state.clock[0], memory.mind[0]
        goals = columns(memory.pupils)["goal"].tolist()
        if any(chart.distance(r.cell, r.goal) < 0 for r in state.robots if r.is_present):
            chart.forget(clock.episode)
        if (goals, set(chart.found)) == (self.goals, self.walls) and not mind.starts_afresh:
            return []
        if mind.starts_afresh:
            mind.starts_afresh = False
            ranks = np.argsort(np.argsort(memory.yields.sum(axis=1), kind="stable"))
            after = memory.arrives_after
            memory.yields[:] = after | ((ranks[:, None] > ranks) & ~after.T)
        self.goals, self.walls = goals, set(chart.found)
        mind.trace_start, mind.is_settled = clock.tick, False
        mind.lessons += 1
        memory.losses[:] = 0
        edits = []
        for words, goal in zip(state.learners, goals, strict=True):
            tables = Tables(words, 1)
            edits.append(entry_edits(tables, NO_ORDERS.keys, tables.rows[:0]))
            if goal != NOBODY:
                rows = chart.rows(goal, self._actions)
                edits[-1].append(row_edits(tables, np.arange(len(rows)), rows, SWEEP))
        return edits
