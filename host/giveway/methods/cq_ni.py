"""CQ-learning from random initial policies (thesis 5.2.3, algorithm 8).

A move's first rewards are taken as what it earns alone. Where its latest rewards are significantly
lower, and the last is one of the low ones, the state is augmented with every other robot's cell.
"""

from typing import NamedTuple

from pydantic import Field

from giveway.engine.journal import ZERO_ROW, Evidence, Key, add_entry, is_listed
from giveway.engine.loop import Kernels
from giveway.engine.spec import Spec
from giveway.engine.state import State
from giveway.jit import kernel
from giveway.methods.base import Test
from giveway.methods.cq import WindowSettings
from giveway.methods.q_learning import FIRST_CONFIDENCE, drop_unused_entry
from giveway.methods.statistics import student
from giveway.methods.statistics.student import critical_t, one_sample_t, two_sample_t
from giveway.methods.statistics.windows import (
    Windows,
    add_sample,
    empty_windows,
    find,
    local_key,
    needs_room,
    set_baseline,
)
from giveway.methods.transfer.method import TransferMethod
from giveway.methods.transfer.seeding import HazardMap, seed_entries
from giveway_core.learners import augmented

TWO_SAMPLE_T, UNUSED, TRANSFERRED = range(3)


class CqNiSettings(WindowSettings):
    window: int = Field(60, ge=2, le=1000, description="Rewards in each window")


class Memory(NamedTuple):
    store: Windows
    two_sample_critical: float
    one_sample_critical: float
    hazard_map: HazardMap


@kernel
def analyse(state: State, memory: Memory) -> None:
    store = memory.store
    for index in range(len(state.robots)):
        robot = state.robots[index]
        if robot.has_acted:
            drop_unused_entry(state, index, UNUSED)
            number = find(store, local_key(index, robot.origin, robot.action))
            if add_sample(store, number, robot.signal):
                if store.windows[number].has_baseline:
                    _test(state, memory, index, number)
                else:
                    set_baseline(store, number)
    seed_entries(state, memory.hazard_map, TRANSFERRED)
    state.clock[0].wants_host |= needs_room(store)


@kernel
def _test(state: State, memory: Memory, index: int, number: int) -> None:
    robot, window = state.robots[index], memory.store.windows[number]
    count, total, squares = window.count, window.total, window.squares
    t = two_sample_t(count, total, squares, window.baseline_total, window.baseline_squares)
    if t >= memory.two_sample_critical:
        return
    if one_sample_t(count, total, squares, robot.signal) < memory.one_sample_critical:
        return  # This reward was better than the recent ones, so nobody was in the way.
    evidence = Evidence(
        TWO_SAMPLE_T, t, 2 * count - 2, total / count, window.baseline_total / count
    )
    for other in range(len(state.robots)):
        pair = Key(index, robot.origin, other, state.robots[other].origin)
        if other != index and state.robots[other].is_present and not is_listed(state, pair):
            add_entry(state, pair, FIRST_CONFIDENCE, ZERO_ROW, evidence)


class CqNi(TransferMethod[CqNiSettings]):
    settings_class = CqNiSettings
    kernels = Kernels(augmented.step, analyse=analyse)
    tests = (Test("two-sample t", student.p_value), Test("confidence ran out"), Test("transferred"))
    learner = augmented.CODE
    options = augmented.LEARNS_LOCALLY

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        window, significance = self.settings.window, self.settings.significance
        self.memory = Memory(
            empty_windows(window, spec.robots),
            critical_t(significance, 2 * window - 2),
            critical_t(significance, window - 1),
            self.hazard_map,
        )


METHOD = CqNi
