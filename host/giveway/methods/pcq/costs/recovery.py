"""Page's CUSUM test of whether something that was found slow has become usual again."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from giveway.methods.pcq.costs.findings import Finding
from giveway.methods.pcq.costs.moves import Floats, Moves, Usual
from giveway.methods.pcq.costs.review import Review

FALSE_RECOVERY_RATE = 0.01
# The share of moves that a slow thing makes late: a first guess, its weight, and the bounds.
_GUESS, _GUESS_WEIGHT = 0.6, 2
_LEAST_SHARE, _MOST_SHARE = 0.2, 0.8


class Recovery(NamedTuple):
    moves: Moves  # Those since the change.
    p_value: float


def weigh(review: Review, findings: Collection[Finding], moves: Moves, usual: Usual) -> Floats:
    """Return each move's log likelihood ratio of usual to slow.

    If the new moves speak for slow on the whole, the findings are confirmed.
    """
    is_late, usual_shares = usual.is_late(moves), usual.late_shares[moves.robots]
    is_new = moves.rows >= max(finding.confirmed_row for finding in findings)
    excess = (is_late - usual_shares)[~is_new].sum() + _GUESS * _GUESS_WEIGHT
    share = excess / ((1 - usual_shares)[~is_new].sum() + _GUESS_WEIGHT)
    share = min(max(share, _LEAST_SHARE), _MOST_SHARE)
    slow_shares = usual_shares + share * (1 - usual_shares)
    ratios = np.where(is_late, np.log(usual_shares / slow_shares), -math.log(1 - share))
    if ratios[is_new].sum() < 0:
        for finding in findings:
            finding.confirmed_round, finding.confirmed_row = review.round, review.row
    return ratios


def recovery(moves: Moves, ratios: Floats) -> Recovery | None:
    """Return the latest moves, if they are significant evidence of a change to usual."""
    if not len(ratios):
        return None
    sums = np.cumsum(ratios[::-1])[::-1]
    first = int(np.argmax(sums))
    p_value = len(ratios) * math.exp(-max(float(sums[first]), 0))  # Any move may be the first.
    if p_value > FALSE_RECOVERY_RATE:
        return None
    return Recovery(moves.where(np.arange(len(ratios)) >= first), p_value)
