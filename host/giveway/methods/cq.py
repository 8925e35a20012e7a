"""CQ-learning with initialised agents (thesis 5.2.1, algorithm 7).

Each robot knows what its moves earn when it is alone. Where they earn significantly less, the
analyst samples them again by the cell of each other robot, and augments the states
in which they are still lower.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from giveway.engine.grid import solo_reward
from giveway.engine.journal import ZERO_ROW, Evidence, Key, add_entry, is_listed
from giveway.engine.loop import Kernels
from giveway.engine.spec import Spec
from giveway.engine.state import BLOCKED, WAIT, Robot, State
from giveway.jit import kernel, unsigned
from giveway.methods.base import Test
from giveway.methods.pretraining import PretrainingSettings
from giveway.methods.q_learning import FIRST_CONFIDENCE
from giveway.methods.statistics import student
from giveway.methods.statistics.student import critical_t, one_sample_t
from giveway.methods.statistics.windows import (
    Windows,
    add_sample,
    empty_windows,
    find,
    is_constant,
    local_key,
    needs_room,
    pair_key,
    prefetch_bucket,
    prefetch_window,
)
from giveway.methods.transfer.method import TransferMethod, TransferSettings
from giveway.methods.transfer.seeding import HazardMap, seed_entries
from giveway_core.learners import augmented

ONE_SAMPLE_T, TRANSFERRED = range(2)
_MOST_SETTLED_MOVES = 2**18


class WindowSettings(TransferSettings):
    window: int = Field(20, ge=2, le=1000, description="Rewards in each window")
    significance: float = Field(0.01, gt=0, lt=0.5, description="Of the one-sided t-tests")


class CqSettings(PretrainingSettings, WindowSettings):
    pass


class Memory(NamedTuple):
    store: Windows
    critical: float  # A lower t is significant.
    hazard_map: HazardMap
    # A cache of the moves whose windows hold one reward throughout, and test as not low. That
    # reward once more changes nothing, and most rewards are of this kind.
    settled: NDArray[np.int64]


@kernel
def analyse(state: State, memory: Memory) -> None:
    for index in range(len(state.robots)):
        robot = state.robots[index]
        if robot.has_acted:
            move = (index * len(state.moves) + robot.origin) * (WAIT + 1) + robot.action
            outcome = (move << 17 | robot.goal + 2) << 18 | robot.signal & 0x3FFFF
            slot = unsigned(move & len(memory.settled) - 1)
            if memory.settled[slot] != outcome:
                memory.settled[slot] = outcome * _sample(state, memory, index)
    seed_entries(state, memory.hazard_map, TRANSFERRED)


@kernel
def _sample(state: State, memory: Memory, index: int) -> bool:
    """Sample and test a robot's last reward. Return whether its move has settled."""
    robot = state.robots[index]
    key = local_key(index, robot.origin, robot.action)
    number, expected = find(memory.store, key), _expected_reward(state, robot)
    is_low = _sampled_t(memory.store, number, robot, expected) < memory.critical
    if is_low:
        _test_each_robot(state, memory, index, key, expected)
    state.clock[0].wants_host |= needs_room(memory.store)
    return not is_low and is_constant(memory.store, number)


@kernel
def _expected_reward(state: State, robot: Robot) -> float:
    """Return the mean reward of the robot's last move on an empty floor, in value units."""
    rules = state.rules[0]
    destination = state.moves[robot.origin, robot.action]
    reward = float(solo_reward(destination, robot.origin, robot.goal))
    if destination != BLOCKED:
        reward += rules.slip * (solo_reward(robot.origin, robot.origin, robot.goal) - reward)
    return reward * rules.scale


@kernel
def _sampled_t(store: Windows, number: int, robot: Robot, expected: float) -> float:
    """Add the robot's last reward to a window, and test the window if it is full."""
    if not add_sample(store, number, robot.signal):
        return 0.0
    window = store.windows[number]
    return one_sample_t(window.count, window.total, window.squares, expected)


@kernel
def _test_each_robot(state: State, memory: Memory, index: int, key: int, expected: float) -> None:
    """Sample the last reward by each other robot's cell, and augment where it tests low."""
    robot = state.robots[index]
    for other in range(len(state.robots)):
        prefetch_bucket(memory.store, pair_key(key, other, state.robots[other].origin))
    for other in range(len(state.robots)):
        prefetch_window(memory.store, pair_key(key, other, state.robots[other].origin))
    for other in range(len(state.robots)):
        if other != index and state.robots[other].is_present:
            pair = Key(index, robot.origin, other, state.robots[other].origin)
            number = find(memory.store, pair_key(key, other, pair.other_cell))
            t = _sampled_t(memory.store, number, robot, expected)
            if t < memory.critical and not is_listed(state, pair):
                window = memory.store.windows[number]
                evidence = Evidence(
                    ONE_SAMPLE_T, t, window.count - 1, window.total / window.count, expected
                )
                add_entry(state, pair, FIRST_CONFIDENCE, ZERO_ROW, evidence)


class Cq(TransferMethod[CqSettings]):
    settings_class = CqSettings
    kernels = Kernels(augmented.step, analyse=analyse)
    tests = (Test("one-sample t", student.p_value), Test("transferred"))
    learner = augmented.CODE
    is_pretrained = True

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        window = self.settings.window
        critical = critical_t(self.settings.significance, window - 1)
        moves = min(spec.robots * len(spec.world.positions) * (WAIT + 1), _MOST_SETTLED_MOVES)
        settled = np.zeros(1 << (moves - 1).bit_length(), np.int64)
        store = empty_windows(window, spec.robots**2)
        self.memory = Memory(store, critical, self.hazard_map, settled)

    def migrate_memory(self, arrays: dict[str, Any]) -> None:
        super().migrate_memory(arrays)
        arrays.setdefault("settled", self.memory.settled)


METHOD = Cq
