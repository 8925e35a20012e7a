"""Friedman's test (thesis appendix B.3), corrected for ties, and the comparison that follows it.

A group is a row of samples. Within a family of groups, the samples of one column are ranked against
each other, and the rank sums are kept up to date as samples change. With two groups this is the
sign test in its normal approximation. Columns that are all ties are no evidence.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveway.engine.records import Ints
from giveway.jit import kernel

END = 0  # Of a linked list. No row has this number.
NO_SAMPLE = -(2**31)


class Ranking(NamedTuple):
    """Rank sums, by row of the samples. A spare row heads each family's list of groups."""

    siblings: NDArray[np.uint32]  # Unsigned, which spares each step a test for negative indices.
    scores: Ints  # The sum of a group's ranks, each counted from the middle rank and doubled.
    ties: NDArray[np.int64]  # Of a family: the sum of t^3 - t over its sets of t tied samples.


class Critical(NamedTuple):
    """The test's critical values, by the number of groups."""

    statistic: NDArray[np.float64]
    gap: NDArray[np.float64]  # In standard errors, with Bonferroni's correction for all pairs.


class FriedmanResult(NamedTuple):
    statistic: float
    freedom: int
    best: int  # The group with the highest ranks.
    threshold: float  # Groups that score less are significantly worse, if the test rejects.


def empty_ranking(rows: int) -> Ranking:
    return Ranking(np.zeros(rows, np.uint32), np.zeros(rows, np.int32), np.zeros(rows, np.int64))


def critical_values(significance: float, most_groups: int) -> Critical:
    from scipy.special import chdtri, ndtri

    groups = np.maximum(np.arange(most_groups + 1), 2)
    return Critical(chdtri(groups - 1, significance), -ndtri(significance / (groups**2 - groups)))


def p_value(statistic: float, freedom: int) -> float:
    from scipy.special import chdtrc

    return float(chdtrc(freedom, statistic))


@kernel
def join(ranking: Ranking, samples: Ints, family: int, group: int) -> None:
    """Add a group with a full row of samples to a family."""
    for column in range(samples.shape[1]):
        rank(ranking, samples, family, group, column, NO_SAMPLE)
    ranking.siblings[group] = ranking.siblings[family]
    ranking.siblings[family] = group


@kernel
def rank(ranking: Ranking, samples: Ints, family: int, group: int, column: int, old: int) -> None:
    """Rank a group's sample in place of the `old` one."""
    new, replaces = samples[group, column], int(old != NO_SAMPLE)
    gain = new_ties = old_ties = 0
    other = ranking.siblings[family]
    while other != END:
        if other != group:
            sample = samples[other, column]
            lead = int(new > sample) - int(new < sample)
            lead -= replaces * (int(old > sample) - int(old < sample))
            ranking.scores[other] -= lead
            gain += lead
            new_ties += new == sample
            old_ties += old == sample
        other = ranking.siblings[other]
    ranking.scores[group] += gain
    ranking.ties[family] += 3 * (new_ties * (new_ties + 1) - old_ties * (old_ties + 1))


@kernel
def friedman(ranking: Ranking, critical: Critical, family: int, columns: int) -> FriedmanResult:
    """Test whether a family's groups differ, and find the score below which one is worse."""
    count, spread = 0, 0.0
    group = best = ranking.siblings[family]
    while group != END:
        count += 1
        spread += float(ranking.scores[group]) ** 2
        if ranking.scores[group] > ranking.scores[best]:
            best = group
        group = ranking.siblings[group]
    untied = columns * (count**3 - count) - int(ranking.ties[family])
    if untied == 0:
        return FriedmanResult(0.0, count - 1, best, -math.inf)
    variance = untied / (3 * (count - 1))
    threshold = -math.inf
    if spread / variance > critical.statistic[count]:
        threshold = ranking.scores[best] - critical.gap[count] * math.sqrt(2 * variance)
    return FriedmanResult(spread / variance, count - 1, best, threshold)
