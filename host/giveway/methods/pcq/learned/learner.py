"""Giving robots that learn on the floor their local rows, and dropping outdated entries."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from giveway.engine.records import columns
from giveway.engine.spec import Spec
from giveway.engine.state import NOBODY, State
from giveway.engine.tables import Tables
from giveway.methods.pcq.belief_map import BeliefMap, wall_from_json
from giveway.methods.pcq.learned.memory import new_learning_memory
from giveway.methods.pcq.monitor import Monitor
from giveway.methods.pcq.reasons import SHORTEST_PATHS
from giveway.methods.pcq.table_edits import Edits, rows_of, table_edits
from giveway.worlds.floor import Wall

_KEPT_ARRAYS = ("yields", "losses", "patterns")  # A run that starts from this one needs them.


class FloorLearner:
    """The part of learning on the floor that runs in Python. Its kernels use `memory`."""

    def __init__(self, spec: Spec, belief: BeliefMap, uses_automata: bool) -> None:
        self.memory = new_learning_memory(spec, uses_automata)
        self._actions = spec.actions
        self._belief = belief
        # What the robots' rows and entries were made for.
        self._goals: list[int] | None = None
        self._walls: set[Wall] = set()
        self._closed: frozenset[int] = frozenset()

    @property
    def has_filled_tables(self) -> bool:
        return self._goals is not None

    def invalidate_tables(self) -> None:
        """Have the next call of `edits` start the tables afresh."""
        self._goals = None

    def require_order(self, order: Sequence[int]) -> None:
        """Make each of these robots give way to those before it, and arrive after them."""
        memory = self.memory
        places = np.full(len(memory.yields), np.nan)
        places[list(order)] = range(len(order))
        after = places[:, None] > places
        if (after != memory.arrives_after).any():
            memory.arrives_after[:] = after
            memory.yields[:] = after | (memory.yields & ~after.T)
            self.invalidate_tables()

    def edits(self, state: State, monitor: Monitor) -> Edits:
        """If a goal or the map has changed, return new rows, and drop every entry."""
        belief, clock = self._belief, state.clock[0]
        memory, progress = self.memory, self.memory.progress[0]
        goals = columns(monitor.robots)["goal"].tolist()
        working = [robot for robot in state.robots if robot.is_present and not robot.is_retired]
        if any(belief.distance(robot.cell, robot.goal) < 0 for robot in working):
            belief.forget_walls(clock.episode)
        walls = set(belief.found_walls)
        is_new_map = (walls, belief.closed) != (self._walls, self._closed)
        if goals == self._goals and not is_new_map and not progress.needs_restart:
            return []
        if progress.needs_restart:
            progress.needs_restart = False
            self._put_roles_in_order()
        group = memory.group[0]
        if is_new_map or self._goals is None or group.stored > len(memory.delays) // 2:
            memory.delays[:] = 0
            group.stored, group.is_converged = 0, False
        self._goals, self._walls, self._closed = goals, walls, belief.closed
        progress.history_start, progress.is_settled = clock.tick, False
        progress.changes += 1
        memory.losses[:] = 0
        present = np.flatnonzero(np.array(goals) != NOBODY)
        values = [belief.rows(goals[robot], self._actions) for robot in present]
        rows = rows_of(present, Tables(state.learners[0], 1).stored(values))
        return table_edits(state.learners, rows, None, SHORTEST_PATHS)

    def state_dict(self) -> dict[str, Any]:
        arrays = {name: getattr(self.memory, name).tolist() for name in _KEPT_ARRAYS}
        members = self.memory.members[: self.memory.group[0].count].tolist()
        return {
            "goals": self._goals,
            "walls": sorted(self._walls),
            "closed": sorted(self._closed),
            "arrays": arrays,
            "group": members,
        }

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        self._goals = saved["goals"]
        self._walls = set(map(wall_from_json, saved["walls"]))
        self._closed = frozenset(saved.get("closed", ()))
        for name, values in saved["arrays"].items():
            getattr(self.memory, name)[:] = values
        members = saved["group"]
        self.memory.members[: len(members)], self.memory.group[0].count = members, len(members)
        columns(self.memory.robots)["is_member"][members] = True

    def _put_roles_in_order(self) -> None:
        """Rank the robots by how many others they give way to."""
        memory, after = self.memory, self.memory.arrives_after
        ranks = np.argsort(np.argsort(memory.yields.sum(axis=1), kind="stable"))
        memory.yields[:] = after | ((ranks[:, None] > ranks) & ~after.T)
