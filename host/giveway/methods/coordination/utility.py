"""Finding the states in which one joint action earns more than acting independently does."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveway.engine.journal import Evidence, Key
from giveway.engine.records import columns
from giveway.jit import kernel
from giveway.methods.coordination.graph import Floats
from giveway.methods.statistics.windows import Windows, find

_ACTION_BITS = 5


class _Sums(NamedTuple):
    """The running sums of many sets of returns."""

    size: Floats
    total: Floats
    squares: Floats

    @property
    def mean(self) -> Floats:
        return self.total / self.size

    @property
    def variance_of_mean(self) -> Floats:
        return np.maximum(self.squares - self.total * self.mean, 0) / (self.size**2 - self.size)

    def at(self, places: NDArray[Any]) -> "_Sums":
        return _Sums(*(column[places] for column in self))


@kernel
def add_return(store: Windows, key: Key, joint_action: int, sample: int) -> None:
    """Add a return to the sums of its state and joint action. The sample itself is not kept."""
    state = ((key.robot << 16 | key.cell) << 8 | key.other) << 16 | key.other_cell
    sums = store.windows[find(store, state << _ACTION_BITS | joint_action)]
    sums.count += 1
    sums.total += sample
    sums.squares += sample * sample


def utile_states(
    store: Windows, samples: int, significance: float, gain: float
) -> list[tuple[Key, Evidence]]:
    """Return the states that are worth coordinating in, those that lose most in all first.

    Their best joint action beats their other returns by Welch's one-sided t-test, and their mean by
    `gain`.
    """
    from scipy.special import stdtr

    states, best, rest = _best_and_rest(columns(store.windows)[1 : store.used[0]], samples)
    t, freedom = _welch(rest, best)
    losses = (best.mean - rest.mean) * rest.size
    is_utile = (stdtr(freedom, t) < significance) & (losses >= gain * (best.size + rest.size))
    found = np.flatnonzero(is_utile)[np.argsort(-losses[is_utile], kind="stable")]
    figures = states, t, np.rint(freedom).astype(int), rest.mean, best.mean
    rows = zip(*(column[found].tolist() for column in figures), strict=True)
    return [(_key(state), Evidence(0, *evidence)) for state, *evidence in rows]


def _best_and_rest(windows: NDArray[Any], samples: int) -> tuple[NDArray[Any], _Sums, _Sums]:
    """Return the states with enough samples, the sums of their best actions, and the others'."""
    states, owners = np.unique(windows["key"] >> _ACTION_BITS, return_inverse=True)
    sums = _Sums(*(windows[name].astype(float) for name in ("count", "total", "squares")))
    others = _Sums(*(np.bincount(owners, column)[owners] - column for column in sums))
    tried = np.flatnonzero((sums.size >= samples) & (others.size >= samples))
    ranked = tried[np.lexsort((-sums.mean[tried], owners[tried]))]
    best = ranked[np.unique(owners[ranked], return_index=True)[1]]
    return states[owners[best]], sums.at(best), others.at(best)


def _welch(first: _Sums, second: _Sums) -> tuple[Floats, Floats]:
    """Return Welch's t and its degrees of freedom. Rare conflicts make the variances unequal."""
    excess, a, b = first.mean - second.mean, first.variance_of_mean, second.variance_of_mean
    with np.errstate(divide="ignore", invalid="ignore"):  # Without variance, a gap is certain.
        t = np.where(excess == 0, 0, excess / np.sqrt(a + b))
        freedom = (a + b) ** 2 / (a**2 / (first.size - 1) + b**2 / (second.size - 1))
    return t, np.nan_to_num(freedom, nan=1)


def _key(state: int) -> Key:
    return Key(state >> 40, state >> 24 & 0xFFFF, state >> 16 & 0xFF, state & 0xFFFF)
