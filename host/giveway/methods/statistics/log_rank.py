"""The exact, stratified log-rank test, one-sided: do the tested moves take longer than the rest?

It assumes nothing about the distribution of times, so one long mishap counts as one late move.
"""

import math
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.integer[Any]]

SMALLEST_P_VALUE = 1e-300


def p_value(strata: Numbers, stages: Numbers, is_tested: NDArray[np.bool_]) -> float:
    """Return the chance of so many tested moves going on to later stages, if all moves are alike.

    A move's stage counts the thresholds that its time exceeded. Only moves of one stratum are
    compared. Of those that reach a stage, the tested ones that pass it are hypergeometric.
    """
    if not is_tested.any():
        return 1.0
    width = int(stages.max()) + 1
    counts = np.bincount(
        (2 * strata + is_tested) * width + stages, minlength=2 * width * (int(strata.max()) + 1)
    ).reshape(-1, 2, width)
    reached = counts[counts[:, 1].any(axis=1), :, ::-1].cumsum(axis=2)[:, :, ::-1]
    everyone, tested = reached.sum(axis=1), reached[:, 1]
    tables = np.stack([everyone[:, :-1], everyone[:, 1:], tested[:, :-1], tested[:, 1:]], axis=2)
    distribution, observed = np.ones(1), 0
    for moves, passed, drawn, hits in tables.reshape(-1, 4).tolist():
        fewest, most = max(0, drawn + passed - moves), min(drawn, passed)
        if fewest < most:
            chances = _hypergeometric(moves, passed, drawn, np.arange(fewest, most + 1))
            distribution, observed = np.convolve(distribution, chances), observed + hits - fewest
    return min(1.0, max(float(distribution[observed:].sum()), SMALLEST_P_VALUE))


def p_value_of_evidence(evidence: float, _freedom: int) -> float:
    """Convert back a p-value that was recorded as minus its logarithm."""
    return math.exp(-evidence)


def _hypergeometric(total: int, marked: int, drawn: int, hits: Numbers) -> NDArray[np.float64]:
    factorials = _log_factorials(total.bit_length())

    def log_choose(count: int, chosen: Any) -> Any:
        return factorials[count] - factorials[chosen] - factorials[count - chosen]

    ways = log_choose(marked, hits) + log_choose(total - marked, drawn - hits)
    return np.asarray(np.exp(ways - log_choose(total, drawn)))


@cache
def _log_factorials(bits: int) -> NDArray[np.float64]:
    return np.concatenate([[0.0], np.log(np.arange(1, 2**bits)).cumsum()])
