"""The host's half of learning move times: it runs the tests, and tells the planner the result."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from giveway.engine.journal import EDITED_CELL, OPERANDS, OPERATION
from giveway.engine.records import columns
from giveway.engine.spec import Spec, Trained
from giveway.engine.state import State
from giveway.engine.tables import Tables
from giveway.methods.pcq.belief_map import BeliefMap
from giveway.methods.pcq.costs.findings import Findings
from giveway.methods.pcq.costs.moves import logged_moves
from giveway.methods.pcq.costs.patches import Patches
from giveway.methods.pcq.costs.plan_costs import Costs, plan_costs
from giveway.methods.pcq.costs.report import learned_times
from giveway.methods.pcq.costs.review import Review, current_moves
from giveway.methods.pcq.costs.robot_times import RobotTimes
from giveway.methods.pcq.costs.sampling import new_samples
from giveway.methods.pcq.costs.sharing import review_shared_zones, review_slow_patches
from giveway.methods.pcq.costs.slow_cells import review_cells
from giveway.methods.pcq.costs.slow_robots import review_robots
from giveway.methods.pcq.costs.stuck import update_stuck_test
from giveway.methods.pcq.monitor import Monitor
from giveway.methods.pcq.reasons import SHARED_ZONE
from giveway.methods.pcq.table_edits import Edits
from giveway_core.layout import OTHER_CELL
from giveway_core.messages import PUT

REVIEW_INTERVAL = 4  # The most rounds between two reviews, once something has been found.


class CostAnalyst:
    def __init__(self, spec: Spec, belief: BeliefMap, is_learning: bool) -> None:
        self.samples = new_samples(spec, is_learning)
        self.findings = Findings()
        self._spec, self._belief = spec, belief
        self._patches = Patches(spec.world)
        self._may_take_turns = spec.plan and spec.may_wait and spec.robots > 1
        self._is_exploring = False
        self._costs = self._plan_costs(is_exploring=False)

    def review(self, state: State, monitor: Monitor) -> bool:
        """Run the tests if they are due. Return whether the costs to plan with have changed."""
        clock, schedule = state.clock[0], self.samples.schedule[0]
        if not schedule.is_due:
            return False
        schedule.is_due = schedule.has_alarm = False
        review = Review(self.samples, self.findings, self._patches, clock)
        if not clock.is_frozen:
            self._test(review)
        self._robot_times([Tables(words, 1) for words in state.learners]).update(
            self.findings, self._patches
        )
        update_stuck_test(review, monitor)
        has_changed = self._install(is_exploring=not clock.is_frozen)
        interval = review.round if self.findings.is_empty else REVIEW_INTERVAL
        schedule.due_round = review.round + (1 if review.is_unsettled or has_changed else interval)
        return has_changed

    def was_only_reason(self) -> bool:
        """Return whether the host has been called for a review alone, and forget that."""
        schedule = self.samples.schedule[0]
        was_only_reason, schedule.is_only_reason = schedule.is_only_reason, False
        return bool(was_only_reason)

    def explain_entries(self, edits: Edits) -> None:
        """Give the test as the reason for the entries by which robots take turns in a zone."""
        for zone in self.findings.shared_zones:
            is_inside = self._patches.mask(zone.cells)
            is_near = self._patches.mask(self._patches.around(zone.cells))
            for part in edits:
                words = part["words"]
                cells, others = words[:, EDITED_CELL], words[:, OPERANDS + OTHER_CELL]
                is_turn = (words[:, OPERATION] == PUT) & ~is_inside[cells]
                is_turn &= is_near[cells] & is_inside[others]
                part["test"][is_turn] = SHARED_ZONE
                part["statistic"][is_turn] = -math.log(zone.p_value)
                part["mean"][is_turn], part["expected"][is_turn] = zone.time, zone.alone_time

    def summary(self, tables: Sequence[Tables]) -> dict[str, Any]:
        findings = self.findings
        has_news = bool(findings.history) or not findings.is_empty
        return {
            "slow_cells": len(findings.slow_cells),
            "slow_robots": sorted(findings.slow_robots),
            "shared_zones": len(findings.shared_zones),
            "learned_times": self.learned_times(tables) if has_news else None,
        }

    def learned_times(self, tables: Sequence[Tables]) -> dict[str, Any]:
        """Return the times with their evidence, as JSON values."""
        times = self._robot_times(tables)
        world, patches = self._spec.world, self._patches
        return learned_times(world, self.findings, times, patches, self._is_exploring)

    def state_dict(self) -> dict[str, Any]:
        return {"findings": self.findings.model_dump(), "is_exploring": self._is_exploring}

    def load_state_dict(self, saved: Mapping[str, Any]) -> None:
        self.findings = Findings.model_validate(saved["findings"])
        self._install(saved["is_exploring"])

    def start_from(self, start: Trained) -> None:
        """Take an earlier run's findings or, if only the robots' tables are left, test those."""
        tables, patches = start.tables, self._patches
        if "costs" in start.knowledge:
            earlier = Findings.model_validate(start.knowledge["costs"]["findings"])
            self.findings = earlier.for_new_run(self._spec.robots)
        elif len(tables[0].times):
            self.findings = Findings(slow_cells=self._robot_times(tables).slow_cells(patches))
            self._robot_times(tables).update(self.findings, patches)
        self._install(is_exploring=self._spec.episodes > 0)
        self.samples.schedule[0].has_late_move = not self.findings.is_empty

    def _test(self, review: Review) -> None:
        self.findings.round = review.round
        review_shared_zones(review)
        review_robots(review)
        review_cells(review)
        if self._may_take_turns:
            review_slow_patches(review)
        cusums, stopwatches = self.samples.cusums, columns(self.samples.stopwatches)
        cusums[cusums < 0] = 0
        cusums[list(self.findings.slow_cells)] = -math.inf
        if review.is_unsettled:
            usual = review.usual_moves
            stopwatches["moves"] = np.bincount(usual.robots, minlength=review.robots)
            stopwatches["late_moves"] = np.bincount(usual.robots, usual.stages > 0, review.robots)

    def _robot_times(self, tables: Sequence[Tables]) -> RobotTimes:
        findings, robots = self.findings, self._spec.robots
        moves = current_moves(logged_moves(self.samples), findings, self._patches, robots)
        return RobotTimes(tables, findings, moves)

    def _install(self, is_exploring: bool) -> bool:
        """Hand the costs to the planner, and return whether they have changed."""
        before, self._costs = self._costs, self._plan_costs(is_exploring)
        self._is_exploring = is_exploring
        self._belief.set_costs(*self._costs)
        self.samples.schedule[0].has_trials = self._costs.differ_from(self._plan_costs(False))
        return self._costs.differ_from(before)

    def _plan_costs(self, is_exploring: bool) -> Costs:
        return plan_costs(self.findings, self._patches, self._spec.robots, is_exploring)
