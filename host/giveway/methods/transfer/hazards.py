"""Estimating from an earlier run what each action costs, given another robot's offset."""

from typing import Any, Literal, NamedTuple

import numpy as np

from giveway.engine.grid import COLLISION_REWARD
from giveway.engine.spec import Spec, Trained
from giveway.methods.base import start_error
from giveway.methods.transfer.samples import Counts, Floats, count_situations, symmetrised
from giveway_core.layout import LEARNER
from giveway_core.learners import augmented


class Hazards(NamedTuple):
    costs: Floats  # In points, by dy + REACH, dx + REACH and action. All 0 at a safe offset.
    findings: dict[str, Any]  # For the run's summary.


def learn_hazards(
    spec: Spec, start: Trained, kind: Literal["rules", "network"], hidden_units: int
) -> Hazards:
    counts = _usable_counts(spec, start)
    if kind == "network":
        from giveway.methods.transfer.network import learn_network

        network = learn_network(counts, hidden_units)
        costs = COLLISION_REWARD * (network.danger > 0.5).mean(axis=-1)
        return Hazards(costs, {"transfer": kind, "transfer_accuracy": network.accuracy})
    from giveway.methods.transfer.rules import learn_rules

    rules = learn_rules(counts)
    costs = counts.costs / np.maximum(counts.cost_samples, 1) * rules.is_dangerous[..., None]
    return Hazards(costs, {"transfer": kind, "transfer_rules": rules.texts})


def _usable_counts(spec: Spec, start: Trained) -> Counts:
    command = f"giveway run training-grid --method cq --rules {spec.rules} --out FILE"
    remedy = f"Make a source with: {command}"
    if start.tables[0].words[LEARNER] != augmented.CODE or start.spec.actions != spec.actions:
        raise start_error(
            start,
            f"{spec.method} under {spec.rules} rules cannot use what "
            f"{start.spec.method} learned under {start.spec.rules} rules.",
            remedy,
        )
    counts = count_situations(start, range(start.spec.robots))
    if not counts.conflicts.any() or (counts.augmented >= counts.states).all():
        raise start_error(
            start,
            "its robots have not learned to tell dangerous states from "
            "safe ones, so there is nothing to take to another task.",
            remedy,
        )
    return symmetrised(counts)
