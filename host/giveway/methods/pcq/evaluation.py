"""Evaluating stored tables as they are, in a run that has no learning episodes."""

import numpy as np

from giveway.engine.spec import Spec
from giveway.engine.state import State
from giveway.methods.pcq.learned.learner import FloorLearner
from giveway.methods.pcq.planned.replanner import Replanner
from giveway.methods.pcq.reasons import RESTORED
from giveway.methods.pcq.table_edits import Edits, entries_of, rows_of, table_edits


class StoredEvaluation:
    """It says when the host must leave the tables alone. In any other run it never does.

    Routes, stages, new walls and stuck robots still need the host's edits. They are undone when the
    run ends.
    """

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._start = None if spec.episodes else spec.start
        self.is_active = self._start is not None

    def keeps_plan(self, state: State, replanner: Replanner) -> bool:
        """Return whether the stored plan is for the task that has just been planned afresh."""
        clock = state.clock[0]
        if not self._start or clock.episode or clock.tick or replanner.is_staged:
            return False
        knowledge = self._start.knowledge
        was_staged = knowledge.get("planned", {}).get("is_staged")
        is_for_starts = self._spec.repeats_starts and bool(knowledge.get("is_start_ready", True))
        return self._has_one_task() and is_for_starts and not was_staged

    def keeps_tables(self, learner: FloorLearner) -> bool:
        """Return whether there is no plan, and learning on the floor would wipe the tables."""
        return self.is_active and self._has_one_task() and not learner.has_filled_tables

    def final_edits(self, state: State) -> Edits:
        """At the end of the last episode, return the edits that restore the stored tables."""
        if not self._start or state.clock[0].episode + 1 < self._spec.evaluate:
            return []
        stored = self._start.tables
        rows = rows_of(np.arange(len(stored)), np.stack([tables.rows for tables in stored]))
        entries = entries_of(np.stack([tables.words for tables in stored]))
        return table_edits(state.learners, rows, entries, RESTORED)

    def _has_one_task(self) -> bool:
        return not self._spec.is_continuous and not self._spec.world.changes
