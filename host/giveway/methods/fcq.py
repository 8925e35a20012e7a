"""FCQ-learning with initialised agents (thesis 6.2.1, algorithm 9).

Where a robot's values drop below what it learned alone, its returns are sampled by the cell of each
other robot. Friedman's test finds the cells that go with worse returns, and those are augmented.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from giveway.engine.journal import Evidence, Key, add_entry, is_listed
from giveway.engine.loop import Kernels
from giveway.engine.records import Ints, Words
from giveway.engine.spec import Spec
from giveway.engine.state import State
from giveway.jit import kernel
from giveway.methods.base import Test
from giveway.methods.pretraining import PretrainingSettings
from giveway.methods.q_learning import FIRST_CONFIDENCE, QLearning, drop_unused_entry
from giveway.methods.settings import ListSettings
from giveway.methods.statistics import friedman, returns
from giveway.methods.statistics.friedman import Critical, Ranking, critical_values, empty_ranking
from giveway.methods.statistics.kolmogorov import critical_count
from giveway.methods.statistics.queues import CHANGED, END, owner_parts, pop_changed_family
from giveway.methods.statistics.returns import (
    Returns,
    are_returns_full,
    empty_returns,
    grown_returns,
)
from giveway.methods.statistics.returns_format_1 import is_format_1, upgraded_returns
from giveway.methods.statistics.windows import (
    Windows,
    add_sample,
    empty_windows,
    find,
    local_key,
    needs_room,
)
from giveway_core.layout import local_row
from giveway_core.learners import augmented
from giveway_core.viper import ptr16

FRIEDMAN, UNUSED = range(2)


class FcqNiSettings(ListSettings):
    window: int = Field(10, ge=2, le=1000, description="Samples in each queue")
    significance: float = Field(0.01, gt=0, lt=0.5, description="Of Friedman's test")
    test_every: int = Field(10, ge=1, le=10**6, description="Episodes between Friedman's tests")


class FcqSettings(PretrainingSettings, FcqNiSettings):
    ks_significance: float = Field(1e-4, gt=0, lt=0.5, description="Of the test on the values")


class Memory(NamedTuple):
    store: Windows  # For each move: 1 for every recent value that lay below its value alone.
    values_alone: Words
    critical_count: int
    is_sampled: NDArray[np.bool_]  # By robot and cell.
    returns: Returns
    ranking: Ranking
    critical: Critical
    test_every: int


@kernel
def analyse(state: State, memory: Memory) -> None:
    clock = state.clock[0]
    for index in range(len(state.robots)):
        robot = state.robots[index]
        if robot.has_acted:
            drop_unused_entry(state, index, UNUSED)
            if not memory.is_sampled[index, robot.origin]:
                memory.is_sampled[index, robot.origin] = _has_value_dropped(state, memory, index)
    returns.sample_tick(state, memory.returns, memory.is_sampled)
    if clock.is_closing:
        returns.close_episode(state, memory.returns)
        if (clock.episode + 1) % memory.test_every == 0:
            while memory.returns.queues.counts[CHANGED] != END:
                count = pop_changed_family(memory.returns.queues, memory.ranking.members)
                if count > 1:
                    _test(state, memory, count)
    clock.wants_host |= needs_room(memory.store) or are_returns_full(memory.returns)


@kernel
def _has_value_dropped(state: State, memory: Memory, index: int) -> bool:
    """Run the Kolmogorov-Smirnov test on the value of the move that a robot has just made."""
    robot, learner = state.robots[index], ptr16(state.learners[index])
    value = learner[local_row(learner, robot.origin) + robot.action]
    is_below = value < memory.values_alone[index, robot.origin, robot.action]
    number = find(memory.store, local_key(index, robot.origin, robot.action))
    is_full = add_sample(memory.store, number, int(is_below))
    return is_full and memory.store.windows[number].total >= memory.critical_count


@kernel
def _test(state: State, memory: Memory, count: int) -> None:
    """Run Friedman's test on a family of queues, and augment the states that rank low."""
    queues, ranking = memory.returns.queues, memory.ranking
    verdict = friedman.friedman(ranking, queues.values, count, memory.critical)
    for group in range(count):
        if ranking.scores[group] < verdict.threshold:
            number = ranking.members[group]
            robot, cell, other = owner_parts(queues.rows[number])
            key = Key(robot, cell, other, int(np.int64(queues.rows[number].other_cell)))
            if not is_listed(state, key):
                mean = _mean_value(state, queues.values, number)
                expected = _mean_value(state, queues.values, ranking.members[verdict.best])
                evidence = Evidence(FRIEDMAN, verdict.statistic, verdict.freedom, mean, expected)
                row = local_row(ptr16(state.learners[robot]), cell)
                add_entry(state, key, FIRST_CONFIDENCE, row, evidence)


@kernel
def _mean_value(state: State, values: Ints, number: int) -> float:
    """Return the mean of a row of returns, in value units."""
    total = 0
    for column in range(values.shape[1]):
        total += int(values[number, column])
    return float(total * (state.rules[0].scale / values.shape[1]))


class Fcq(QLearning[FcqNiSettings]):
    settings_class: type[FcqNiSettings] = FcqSettings
    kernels = Kernels(augmented.step, analyse=analyse)
    tests = (Test("Friedman", friedman.p_value), Test("confidence ran out"))
    learner = augmented.CODE
    options = augmented.LEARNS_LOCALLY | augmented.BOOTSTRAPS_FROM_ENTRIES
    is_pretrained = True

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        settings, cells = self.settings, len(spec.world.positions)
        self.memory = Memory(
            empty_windows(settings.window, spec.robots),
            np.stack([self.initial_tables(robot).rows for robot in range(spec.robots)]),
            critical_count(getattr(settings, "ks_significance", 1), settings.window),
            np.full((spec.robots, cells), not self.is_pretrained),
            empty_returns(settings.window, spec.robots),
            empty_ranking(cells),
            critical_values(settings.significance, cells),
            settings.test_every,
        )

    def attend(self, state: State) -> None:
        super().attend(state)
        if are_returns_full(self.memory.returns):
            self.memory = self.memory._replace(returns=grown_returns(self.memory.returns))

    def migrate_memory(self, arrays: dict[str, Any]) -> None:
        if is_format_1(arrays):
            upgraded = upgraded_returns(arrays)
            parts = {
                "returns": upgraded._asdict(),
                "returns.queues": upgraded.queues._asdict(),
                "ranking": self.memory.ranking._asdict(),
            }
            arrays |= {f"{name}.{key}": parts[name][key] for name in parts for key in parts[name]}


METHOD = Fcq
