"""FCQ-learning with initialised agents (thesis 6.2.1, algorithm 9).

Where a robot's values drop below what it learned alone, its returns are sampled by the cell of each
other robot. Friedman's test finds the cells that go with worse returns, and those are augmented.
"""

import math
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from giveway.engine.journal import Evidence, Key, add_entry, is_listed
from giveway.engine.loop import Kernels
from giveway.engine.records import Words
from giveway.engine.spec import Spec
from giveway.engine.state import State
from giveway.jit import kernel
from giveway.methods.base import Test
from giveway.methods.pretraining import PretrainingSettings
from giveway.methods.q_learning import FIRST_CONFIDENCE, QLearning, drop_unused_entry
from giveway.methods.settings import ListSettings
from giveway.methods.statistics import friedman, returns
from giveway.methods.statistics.friedman import END, Critical, critical_values
from giveway.methods.statistics.kolmogorov import critical_count
from giveway.methods.statistics.returns import CHANGED, Returns, empty_returns, grown_returns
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
            if memory.is_sampled[index, robot.origin]:
                _start_samples(state, memory.returns, index)
            returns.add_penalty(state, memory.returns, index)
    if clock.is_closing:
        returns.close_episode(state, memory.returns)
        if (clock.episode + 1) % memory.test_every == 0:
            while memory.returns.waiting[CHANGED] != END:
                _test(state, memory.returns, memory.critical, returns.pop(memory.returns, CHANGED))
    clock.wants_host |= needs_room(memory.store) or needs_room(memory.returns.store)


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
def _start_samples(state: State, samples: Returns, index: int) -> None:
    cell = state.robots[index].origin
    for other in range(len(state.robots)):
        if other != index and state.robots[other].is_present:
            returns.visit(samples, Key(index, cell, other, state.robots[other].origin))


@kernel
def _test(state: State, samples: Returns, critical: Critical, family: int) -> None:
    """Run Friedman's test on a family of queues, and augment the states that rank low."""
    ranking, windows, size = samples.ranking, samples.store.windows, samples.store.samples.shape[1]
    statistic, freedom, best, threshold = friedman.friedman(ranking, critical, family, size)
    number = ranking.siblings[family] if threshold > -math.inf else END
    while number != END:
        if ranking.scores[number] < threshold:
            queue = samples.queues[number]
            key = Key(queue.robot, queue.cell, queue.other, queue.other_cell)
            if not is_listed(state, key):
                unit = state.rules[0].scale / size
                mean, expected = windows[number].total * unit, windows[best].total * unit
                evidence = Evidence(FRIEDMAN, statistic, freedom, mean, expected)
                row = local_row(ptr16(state.learners[key.robot]), key.cell)
                add_entry(state, key, FIRST_CONFIDENCE, row, evidence)
        number = ranking.siblings[number]


class Fcq(QLearning[FcqNiSettings]):
    settings_class: type[FcqNiSettings] = FcqSettings
    kernels = Kernels(augmented.step, analyse=analyse)
    tests = (Test("Friedman", friedman.p_value), Test("confidence ran out"))
    learner = augmented.CODE
    options = augmented.LEARNS_LOCALLY | augmented.BOOTSTRAPS_FROM_ENTRIES
    is_pretrained = True
    renamed_memory: ClassVar = {"tolls": "penalties", "tolls_before": "penalties_before"}

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        settings, cells = self.settings, len(spec.world.positions)
        self.memory = Memory(
            empty_windows(settings.window, spec.robots),
            np.stack([self.initial_tables(robot).rows for robot in range(spec.robots)]),
            critical_count(getattr(settings, "ks_significance", 1), settings.window),
            np.full((spec.robots, cells), not self.is_pretrained),
            empty_returns(settings.window, spec.robots),
            critical_values(settings.significance, cells),
            settings.test_every,
        )

    def attend(self, state: State) -> None:
        super().attend(state)
        if needs_room(self.memory.returns.store):
            self.memory = self.memory._replace(returns=grown_returns(self.memory.returns))


METHOD = Fcq
