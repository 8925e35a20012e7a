"""How far an earlier run suits a run of `pcq` that starts from it."""

from copy import deepcopy
from dataclasses import replace

from giveway.engine.spec import Spec, Trained
from giveway_core.layout import LEARNER
from giveway_core.learners import prioritised, visitors


def has_same_map(spec: Spec, start: Trained) -> bool:
    return (spec.world.rows, spec.world.walls) == (start.spec.world.rows, start.spec.world.walls)


def has_same_goals(spec: Spec, start: Trained) -> bool:
    return [task.goal for task in spec.world.tasks] == [t.goal for t in start.spec.world.tasks]


def for_learner(start: Trained, robot: int, code: int) -> Trained:
    """Name this learner in a robot's tables: the floor may have gained or lost its visitors."""
    tables = list(start.tables)
    if robot < len(tables) and tables[robot].words[LEARNER] in (prioritised.CODE, visitors.CODE):
        tables[robot] = deepcopy(tables[robot])
        tables[robot].words[LEARNER] = code
    return replace(start, tables=tables)
