"""The Kolmogorov-Smirnov test (thesis appendix B.2) against one value: are the samples lower?

The reference distribution is a single step, so the one-sided statistic is the share of samples
below it. Critical values are those for a continuous reference, which are conservative here.
"""

import numpy as np


def critical_count(significance: float, samples: int) -> int:
    """Return how many samples must lie below the reference to reject the hypothesis."""
    from scipy.special import smirnov

    p_values = smirnov(samples, np.arange(samples + 1) / samples)
    return int(np.count_nonzero(p_values >= significance))
