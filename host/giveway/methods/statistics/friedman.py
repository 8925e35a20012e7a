"""Friedman's test (thesis appendix B.3), corrected for ties, and the comparison that follows it.

A group is a row of samples. The samples of one column are ranked against each other. With two
groups this is the sign test in its normal approximation. Columns that are all ties are no
evidence.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveway.engine.records import Ints
from giveway.jit import kernel

_WIDEST_TALLY = 2**14


class Ranking(NamedTuple):
    """Room for a test's work. The first three have an element for each group."""

    members: NDArray[np.uint32]  # Its row of the samples.
    scores: Ints  # The sum of its ranks, each counted from the middle rank and doubled.
    column: Ints
    tally: Ints  # By value. All 0 between columns.


class Critical(NamedTuple):
    """The test's critical values, by the number of groups."""

    statistic: NDArray[np.float64]
    gap: NDArray[np.float64]  # In standard errors, with Bonferroni's correction for all pairs.


class FriedmanResult(NamedTuple):
    statistic: float
    freedom: int
    best: int  # The group with the highest ranks, as an index into `members`.
    threshold: float  # Groups that score less are significantly worse, if the test rejects.


def empty_ranking(most_groups: int) -> Ranking:
    scores, column = np.zeros(most_groups, np.int32), np.zeros(most_groups, np.int32)
    members = np.zeros(most_groups, np.uint32)
    return Ranking(members, scores, column, np.zeros(_WIDEST_TALLY, np.int32))


def critical_values(significance: float, most_groups: int) -> Critical:
    from scipy.special import chdtri, ndtri

    groups = np.maximum(np.arange(most_groups + 1), 2)
    return Critical(chdtri(groups - 1, significance), -ndtri(significance / (groups**2 - groups)))


def p_value(statistic: float, freedom: int) -> float:
    from scipy.special import chdtrc

    return float(chdtrc(freedom, statistic))


@kernel
def friedman(ranking: Ranking, samples: Ints, count: int, critical: Critical) -> FriedmanResult:
    """Test whether the first `count` members differ, and find the score that marks a worse one."""
    for group in range(count):
        ranking.scores[group] = 0
    untied = 0
    for column in range(samples.shape[1]):
        untied += _rank_column(ranking, samples, count, column)
    best, spread = 0, 0.0
    for group in range(count):
        spread += float(ranking.scores[group]) ** 2
        if ranking.scores[group] > ranking.scores[best]:
            best = group
    if untied == 0:
        return FriedmanResult(0.0, count - 1, best, -math.inf)
    variance = untied / (3 * (count - 1))
    threshold = -math.inf
    if spread / variance > critical.statistic[count]:
        threshold = ranking.scores[best] - critical.gap[count] * math.sqrt(2 * variance)
    return FriedmanResult(spread / variance, count - 1, best, threshold)


@kernel
def _rank_column(ranking: Ranking, samples: Ints, count: int, column: int) -> int:
    """Add a column's ranks to the scores. Return count^3, less t^3 for each set of t ties."""
    low = high = samples[ranking.members[0], column]
    for group in range(count):
        sample = ranking.column[group] = samples[ranking.members[group], column]
        low, high = min(low, sample), max(high, sample)
    span = int(high - low) + 1
    if span == 1:
        return 0
    if span <= min(count * count // 4, len(ranking.tally)):
        return count**3 - _rank_by_tally(ranking, count, int(low), span)
    return count**3 - _rank_by_pairs(ranking, count)


@kernel
def _rank_by_pairs(ranking: Ranking, count: int) -> int:
    cubes = 0
    for group in range(count):
        below = above = 0
        for other in range(count):
            below += int(ranking.column[other] < ranking.column[group])
            above += int(ranking.column[other] > ranking.column[group])
        ranking.scores[group] += below - above
        cubes += (count - below - above) ** 2
    return cubes


@kernel
def _rank_by_tally(ranking: Ranking, count: int, low: int, span: int) -> int:
    tally, cubes, below = ranking.tally, 0, 0
    for group in range(count):
        tally[ranking.column[group] - low] += 1
    for value in range(span):
        ties = int(tally[value])
        tally[value] = 2 * below + ties - count
        below += ties
        cubes += ties * ties * ties
    for group in range(count):
        ranking.scores[group] += tally[ranking.column[group] - low]
    for value in range(span):
        tally[value] = 0
    return cubes
