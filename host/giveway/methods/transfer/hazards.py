"""From an earlier run to what each action is thought to cost, given another robot's offset."""

from typing import Any, Literal, NamedTuple

import numpy as np

from giveway.engine.grid import COLLISION_REWARD
from giveway.engine.spec import Spec, Trained
from giveway.errors import InputError
from giveway.methods.transfer.samples import Census, Floats, symmetrised, take_census
from giveway_core.layout import LEARNER
from giveway_core.learners import augmented


class Hazards(NamedTuple):
    costs: Floats  # In points, by dy + REACH, dx + REACH and action. All 0 at a safe offset.
    findings: dict[str, Any]  # For the run's summary.


def learn_hazards(
    spec: Spec, start: Trained, kind: Literal["rules", "network"], hidden_units: int
) -> Hazards:
    census = _usable_census(spec, start)
    if kind == "network":
        from giveway.methods.transfer.network import learn_network

        network = learn_network(census, hidden_units)
        costs = COLLISION_REWARD * (network.danger > 0.5).mean(axis=-1)
        return Hazards(costs, {"transfer": kind, "transfer_accuracy": network.accuracy})
    from giveway.methods.transfer.rules import learn_rules

    rules = learn_rules(census)
    costs = census.costs / np.maximum(census.costed, 1) * rules.is_dangerous[..., None]
    return Hazards(costs, {"transfer": kind, "transfer_rules": rules.texts})


def _usable_census(spec: Spec, start: Trained) -> Census:
    remedy = f"Make a source with: giveway run training-grid --method cq --rules {spec.rules}"
    if start.tables[0].words[LEARNER] != augmented.CODE or start.spec.actions != spec.actions:
        raise InputError(
            f"--from {start.name}: {spec.method} under {spec.rules} rules cannot use what "
            f"{start.spec.method} learned under {start.spec.rules} rules. {remedy} --out FILE"
        )
    census = take_census(start, range(start.spec.robots))
    if not census.clashes.any() or (census.augmented >= census.states).all():
        raise InputError(
            f"--from {start.name}: its robots have not learned to tell dangerous states from "
            f"safe ones, so there is nothing to take to another task. {remedy} --out FILE"
        )
    return symmetrised(census)
