"""Pooling the times that the robots have learned. The tests say what is slow; these, how slow."""

import math
from collections.abc import Sequence

import numpy as np

from giveway.engine.tables import Tables
from giveway.methods.pcq.costs.findings import Finding, Findings, SlowCell
from giveway.methods.pcq.costs.moves import Floats, Moves
from giveway.methods.pcq.costs.patches import Patches
from giveway.methods.pcq.costs.review import SIGNIFICANCE
from giveway.methods.pcq.costs.sampling import LATE
from giveway.methods.statistics.log_rank import SMALLEST_P_VALUE
from giveway_core.layout import ALPHA, ONE
from giveway_core.move_times import MAX_MOVES, PROMISED, TIME_SHIFT

_MEMORY = 7  # A robot's time for a cell is about as good as the mean of this many moves.
_PATCH_WEIGHT = 2  # In moves: how much a cell's time is drawn towards that of its patch.
_TOLERANCE = 1.15  # A time that has changed by a smaller factor is not worth a new plan.


class RobotTimes:
    """The fleet's tables of move times, each in multiples of its own robot's pace."""

    def __init__(self, tables: Sequence[Tables], findings: Findings, logged: Moves) -> None:
        """`logged` has the moves since each cell last changed."""
        words = np.stack(
            [t.times if len(t.times) else np.zeros(t.cells, np.uint16) for t in tables]
        )
        counts = (words & MAX_MOVES).astype(np.int64)
        recent = np.zeros_like(counts)
        np.add.at(recent, (logged.robots, logged.cells), 1)
        # By robot and cell. A robot that has not been in a cell since it changed has an old time.
        self.moves = np.where(recent.any(axis=0), recent, counts)
        # A time still holds a share of the promise, or of the time before the cell became slow.
        oldest = logged.rows[0] if len(logged.rows) else 0
        changed = [cell for cell in findings.slow_cells if findings.cell_rows.get(cell, 0) > oldest]
        old_counts = np.zeros_like(counts)
        old_counts[:, changed] = np.maximum(counts - recent, 0)[:, changed]
        rates = np.maximum(1 / np.arange(2, MAX_MOVES + 2), tables[0].words[ALPHA] / ONE)
        remains = np.cumprod([1, *(1 - rates)])
        old_shares = np.where(counts > old_counts, remains[counts] / remains[old_counts], 0)
        times = ((words >> TIME_SHIFT) / PROMISED - old_shares) / (1 - old_shares)
        self._weights = np.minimum(self.moves, _MEMORY)
        usual = self._weights.copy()
        usual[:, [*findings.slow_cells, *(c for z in findings.shared_zones for c in z.cells)]] = 0
        self.paces = ((usual * times).sum(axis=1) + 1) / (usual.sum(axis=1) + 1)
        others = np.delete(self.paces, list(findings.slow_robots))
        self.usual_pace = float(np.median(others)) if len(others) else 1.0
        self._times = times / self.paces[:, None]

    def of_cells(self) -> Floats:
        """Return each cell's mean over the robots, or 1 if none has left it."""
        weights = self._weights.sum(axis=0)
        sums = (self._weights * self._times).sum(axis=0)
        return np.where(weights > 0, sums / np.maximum(weights, 1), 1.0)

    def update(self, findings: Findings, patches: Patches) -> None:
        """Give the slow cells and robots their times, and note which cells have been visited."""
        times, weights = self.of_cells(), self._weights.sum(axis=0)
        for patch in patches.of(findings.slow_cells):
            mean = (weights[patch] @ times[patch]) / max(weights[patch].sum(), 1)
            for cell in patch:
                total = weights[cell] * times[cell] + _PATCH_WEIGHT * mean
                _set_time(findings.slow_cells[cell], total / (weights[cell] + _PATCH_WEIGHT))
        findings.visited_cells = np.flatnonzero(weights).tolist() if findings.slow_cells else []
        for robot, finding in findings.slow_robots.items():
            _set_time(finding, self.paces[robot] / self.usual_pace)

    def slow_cells(self, patches: Patches) -> dict[int, SlowCell]:
        """Test the tables alone, for when the host's samples are gone.

        The test is Chernoff's bound, for times that vary no more than a slipping robot's do.
        """
        times, weights = self.of_cells(), self._weights.sum(axis=0)
        is_usual, found = weights > 0, dict[int, SlowCell]()
        if not is_usual.any():
            return found
        is_doubted = is_usual & (times > LATE * np.quantile(times[is_usual], 0.25))
        candidates = patches.of(np.flatnonzero(is_doubted).tolist())
        for patch in sorted(candidates, key=lambda patch: -weights[patch] @ (times[patch] - 1)):
            is_other = is_usual & ~patches.mask(patch)[: len(times)]
            usual = np.average(times[is_other], weights=weights[is_other])
            slowdown = np.average(times[patch], weights=weights[patch]) / usual
            pace = max(float(self.paces.max() * usual), 1.1)
            evidence = weights[patch].sum() * _divergence(slowdown * pace, pace)
            if evidence - patches.log_choices(patch, weights > 0) > -math.log(SIGNIFICANCE):
                is_usual, p_value = is_other, max(math.exp(-evidence), SMALLEST_P_VALUE)
                for cell in patch:
                    found[cell] = SlowCell(
                        p_value=p_value, episode=0, confirmed_round=0, confirmed_row=0
                    )
        return found


def _set_time(finding: Finding, time: float) -> None:
    if not 1 / _TOLERANCE < time / finding.time < _TOLERANCE:
        finding.time = round(max(float(time), 1.0), 2)


def _divergence(mean: float, usual: float) -> float:
    """Return the Kullback-Leibler divergence of two geometric times, or 0 for a quicker one."""
    if mean <= usual:
        return 0.0
    return (mean - 1) * math.log((1 - 1 / mean) / (1 - 1 / usual)) + math.log(usual / mean)
