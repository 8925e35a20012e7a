"""The least mean time to capture on `pursuit`, by value iteration over both predators' cells.

It is for predators that never collide or pounce alone, though a random cell may be a better one.
"""

import numpy as np
from numpy.typing import NDArray

from giveway.engine.pursuit import PREY_RESTS
from giveway.engine.setup import move_table
from giveway.engine.state import BLOCKED, WAIT
from giveway.worlds.pursuit import PURSUIT

_TOLERANCE = 1e-6


def capture_times() -> NDArray[np.float64]:
    """Return the expected ticks under the best policy, by both cells and both first actions."""
    moves, is_near = move_table(PURSUIT), PURSUIT.prey_distances == 1
    first, second = moves[:, None, :, None], moves[None, :, None, :]
    pounces = (first == BLOCKED) | (second == BLOCKED)
    captures = pounces & (first != second) & np.outer(is_near, is_near)[..., None, None]
    shifted = moves[:, None, :WAIT], moves[None, :, :WAIT]
    is_free = (shifted[0] != BLOCKED) & (shifted[1] != BLOCKED)

    best = np.zeros((len(moves), len(moves)))
    while True:
        fled = np.mean(best[shifted], axis=2, where=is_free)
        onward = (PREY_RESTS * best + (1 - PREY_RESTS) * fled)[first, second]
        times: NDArray[np.float64] = 1 + np.select(
            [captures, pounces | (first == second)], [0, np.inf], onward
        )
        best, before = times.min(axis=(2, 3)), best
        if abs(best - before).max() < _TOLERANCE:
            return times


def optimum() -> float:
    """Return the least mean ticks to capture, from a random start."""
    best = capture_times().min(axis=(2, 3))
    return float(best.mean(where=~np.eye(len(best), dtype=bool)))
