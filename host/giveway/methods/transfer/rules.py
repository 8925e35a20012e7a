"""RIPPER's rules for the offsets at which another robot is dangerous (thesis 7.3)."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveway.errors import needing_extra
from giveway.methods.transfer.samples import REACH, Counts, Flags, all_situations, balanced

with needing_extra("transfer", "transfer=rules"):
    import pandas
    import wittgenstein

SAMPLES = 2000

# This RIPPER tests features only for equality, so each threshold is a feature of its own.
_THRESHOLDS = {
    f"{axis} <= {at}": (axis, at) for axis in ("dx", "dy") for at in range(-REACH, REACH)
}


class Rules(NamedTuple):
    texts: list[str]  # An offset is dangerous if any of them holds.
    is_dangerous: Flags  # By dy + REACH and dx + REACH.


def learn_rules(counts: Counts, seed: int = 0) -> Rules:
    samples = balanced(counts.states, counts.augmented, SAMPLES, seed)
    frame = _features(samples.situations).assign(dangerous=samples.is_dangerous)
    ripper = wittgenstein.RIPPER(random_state=seed)
    ripper.fit(frame, class_feat="dangerous", pos_class=True)
    predictions = np.array(ripper.predict(_features(all_situations(counts.states))), bool)
    return Rules(list(map(_text, ripper.ruleset_.rules)), predictions.reshape(counts.states.shape))


def _features(situations: NDArray[np.intp]) -> Any:
    offsets = dict(zip(("dy", "dx"), situations.T - REACH, strict=True))
    return pandas.DataFrame({name: offsets[axis] <= at for name, (axis, at) in _THRESHOLDS.items()})


def _text(rule: Any) -> str:
    bounds = {"dx": [-REACH, REACH], "dy": [-REACH, REACH]}
    for condition in rule.conds:
        axis, at = _THRESHOLDS[condition.feature]
        low, high = bounds[axis]
        bounds[axis] = [low, min(high, at)] if condition.val else [max(low, at + 1), high]
    return " and ".join(
        f"{axis} = {low}" if low == high else f"{low} <= {axis} <= {high}"
        for axis, (low, high) in bounds.items()
    )
