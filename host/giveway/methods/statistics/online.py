"""Significance levels for tests that are repeated for as long as a run lasts."""

import math


def level(significance: float, look: int, discoveries: int) -> float:
    """Return the level for a look at the data, counted from 1.

    With no discovery, the levels of all looks add up to `significance`. Each discovery adds as
    much again, as in Javanmard and Montanari's LOND, which bounds the share of false ones.
    """
    share = 1 / math.log2(look + 1) - 1 / math.log2(look + 2)
    return significance * share * (1 + discoveries)
