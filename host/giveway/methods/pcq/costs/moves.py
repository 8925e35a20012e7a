"""The logged moves of the whole fleet, as columns for the tests."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveway.engine.records import Words
from giveway.methods.pcq.costs.sampling import LATE, Samples
from giveway.methods.statistics import log_rank
from giveway.methods.statistics.log_rank import Numbers
from giveway_core.layout import NOWHERE
from giveway_core.move_times import PROMISED

Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]

THRESHOLDS = (LATE, 1.6, 2.25, 3.25)  # Of time, in multiples of the promise. They define stages.
_LEAST_DEVIATION = 0.25  # Of a robot's stages.


class Moves(NamedTuple):
    """Moves in the order in which they began."""

    rows: Numbers  # Of the log, counted from the start of the run.
    robots: Numbers
    cells: Numbers
    times: Floats  # In multiples of the promise.
    stages: Numbers  # How many thresholds each time exceeds.

    def where(self, is_chosen: Flags) -> "Moves":
        return Moves._make(column[is_chosen] for column in self)

    def p_value(self, is_tested: Flags, is_control: Flags | bool = True) -> float:
        """Test whether some moves take longer than the same robots' other moves."""
        used = is_tested | is_control
        return log_rank.p_value(self.robots[used], self.stages[used], is_tested[used])

    def z_scores(self, strata: Numbers) -> Floats:
        """Return how far each move's stage is above its stratum's mean, in standard deviations."""
        counts = np.maximum(np.bincount(strata), 1)
        excess = self.stages - (np.bincount(strata, self.stages) / counts)[strata]
        deviations = np.sqrt(np.bincount(strata, excess**2) / counts)
        return np.asarray(excess / np.maximum(deviations, _LEAST_DEVIATION)[strata])


class Usual(NamedTuple):
    """What usual moves are like, for each robot."""

    stages: Numbers  # The median.
    late_shares: Floats  # Of the moves that go beyond it.

    @classmethod
    def of(cls, stages: Numbers, robots: Numbers, count: int) -> "Usual":
        width = len(THRESHOLDS) + 1
        moves = np.bincount(robots * width + stages, minlength=count * width)
        within = moves.reshape(count, width).cumsum(axis=1)
        medians = np.argmax(2 * within >= within[:, -1:], axis=1)
        late = within[:, -1] - within[np.arange(count), medians]
        return cls(medians, (late + 0.5) / (within[:, -1] + 1))

    def is_late(self, moves: Moves) -> Flags:
        return np.asarray(moves.stages > self.stages[moves.robots])


def logged_moves(samples: Samples) -> Moves:
    end, size = int(samples.schedule[0].rows), len(samples.times)
    rows = np.arange(max(0, end - size), end)
    places, robots = np.nonzero(samples.times[rows % size])
    rows = rows[places]
    times = samples.times[rows % size, robots] / PROMISED
    cells = samples.cells[rows % size, robots].astype(np.intp)
    return Moves(rows, robots, cells, times, np.searchsorted(THRESHOLDS, times))


def others_cells(samples: Samples, moves: Moves) -> Words:
    """Return, by move and robot, where the others were as it began. Its own robot is NOWHERE."""
    cells = samples.cells[moves.rows % len(samples.cells)]
    cells[np.arange(len(cells)), moves.robots] = NOWHERE
    return cells
