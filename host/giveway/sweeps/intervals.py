"""Student's confidence interval for the mean of independent runs."""

import math
from collections.abc import Iterable
from statistics import fmean, stdev
from typing import NamedTuple

from giveway.methods.statistics.student import critical_t

CONFIDENCE = 0.95


class Interval(NamedTuple):
    """`mean` give or take `margin`. One sample says nothing of the spread, so it has no margin."""

    mean: float
    margin: float | None
    samples: int

    @property
    def low(self) -> float:
        return -math.inf if self.margin is None else self.mean - self.margin

    @property
    def high(self) -> float:
        return math.inf if self.margin is None else self.mean + self.margin

    def __format__(self, style: str) -> str:
        """`f"{steps:.1f}"` gives `10.6 ± 0.2`."""
        mean = format(self.mean, style or ".2f")
        return mean if self.margin is None else f"{mean} ± {self.margin:{style or '.2f'}}"

    def __str__(self) -> str:
        return format(self)


def interval(samples: Iterable[float], confidence: float = CONFIDENCE) -> Interval:
    """Return the samples' mean with its confidence interval."""
    values = [float(sample) for sample in samples]
    count = len(values)
    margin = stdev(values) * margin_factor(count, confidence) if count > 1 else None
    return Interval(fmean(values), margin, count)


def margin_factor(count: int, confidence: float = CONFIDENCE) -> float:
    """Return the margin of a mean of so many samples, in their standard deviations."""
    return critical_t((1 + confidence) / 2, count - 1) / math.sqrt(count)
