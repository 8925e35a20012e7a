"""Student's t-tests (thesis appendix B.1) from running sums, one-sided: is the mean too low?

Rewards are often deterministic, so a window may have no variance. A lower mean is then certain,
and t is minus infinity; an equal mean is no evidence, and t is 0.
"""

import math

from giveway.jit import kernel


def critical_t(significance: float, freedom: int) -> float:
    """Return the t below which the hypothesis is rejected."""
    from scipy.special import stdtrit

    return float(stdtrit(freedom, significance))


def p_value(statistic: float, freedom: int) -> float:
    from scipy.special import stdtr

    return float(stdtr(freedom, statistic))


@kernel
def one_sample_t(count: int, total: int, squares: int, expected: float) -> float:
    """Return t for a sample against an expected mean. It has count - 1 degrees of freedom."""
    return _ratio(total - count * expected, count * squares - total * total, count)


@kernel
def two_sample_t(count: int, total: int, squares: int, old_total: int, old_squares: int) -> float:
    """Return t for two samples of one size. It has 2 * count - 2 degrees of freedom."""
    spread = count * (squares + old_squares) - total * total - old_total * old_total
    return _ratio(total - old_total, spread, count)


@kernel
def _ratio(excess: float, spread: int, count: int) -> float:
    if excess == 0:
        return 0.0
    if spread == 0:
        return math.copysign(math.inf, excess)
    return excess * math.sqrt((count - 1) / spread)
