"""Utile Coordination (Kok, 't Hoen, Bakker and Vlassis 2005): value rules where they would pay.

The test is our reconstruction. For each state of two robots, the analyst sums up the returns of
each joint action. From time to time it gives rules to the states whose best joint action did
significantly better than the rest.

A return is the reward plus the next state's value, less what the robots expected of their own
actions. Otherwise exploring, which costs something everywhere, would make every state look utile.
"""

from typing import NamedTuple

import numpy as np
from pydantic import Field

from giveway.engine.journal import Evidence, Key, is_listed
from giveway.engine.loop import Kernels
from giveway.engine.records import Records
from giveway.engine.spec import Spec
from giveway.engine.state import Edit, State
from giveway.engine.tables import Tables
from giveway.jit import kernel
from giveway.methods.base import Test
from giveway.methods.coordination.contexts import Contexts, is_context, within
from giveway.methods.coordination.coordinator import (
    Coordinator,
    is_new_tick,
    new_coordinator,
    release_request,
    write_requests,
)
from giveway.methods.coordination.utility import add_return, utile_states
from giveway.methods.edits import build_edits, join_edits
from giveway.methods.statistics import student
from giveway.methods.statistics.windows import Windows, empty_windows, needs_room
from giveway.methods.value_rules import MAX_DISTANCE, RuleSettings, ValueRules
from giveway_core.arithmetic import saturated
from giveway_core.layout import OTHER_CELL, ROW, TAG, ZERO
from giveway_core.learners import cooperative
from giveway_core.learners.cooperative import FIXED_LOCAL_VALUE, td_error
from giveway_core.messages import PUT
from giveway_core.viper import ptr16

FIRST_REVIEW = 10  # An episode. The time between reviews then doubles, up to `period`.


class UtileSettings(RuleSettings):
    distance: int = Field(4, ge=1, le=MAX_DISTANCE, description="Robots this near are sampled")
    period: int = Field(10_000, ge=1, le=10**7, description="The most episodes between reviews")
    samples: int = Field(5, ge=2, le=10**6, description="The fewest returns that are tested")
    significance: float = Field(0.001, gt=0, lt=0.5, description="Of the one-sided t-test")
    gain: float = Field(1, ge=0, description="The least gain, in points, that is worth rules")


class Memory(NamedTuple):
    coordinator: Coordinator
    contexts: Contexts
    store: Windows
    next_review: int  # An episode.


@kernel
def sense(state: State, memory: Memory, index: int) -> None:
    if is_new_tick(memory.coordinator, index):
        write_requests(state, memory.coordinator)
        if not state.clock[0].is_frozen:
            _take_returns(state, memory)
    release_request(state, memory.coordinator, index)


@kernel
def analyse(state: State, memory: Memory) -> None:
    clock = state.clock[0]
    clock.wants_host |= needs_room(memory.store) or clock.episode >= memory.next_review


@kernel
def _take_returns(state: State, memory: Memory) -> None:
    """Sample the last move's returns. It needs this tick's requests, for the best next action."""
    for index in range(len(state.robots)):
        for other in range(index + 1, len(state.robots)):
            robot, partner = state.robots[index], state.robots[other]
            key = Key(index, robot.origin, other, partner.origin)
            is_candidate = (
                robot.awaits_reward
                and partner.awaits_reward
                and is_context(memory.contexts, key.cell, key.other_cell)
            )
            if is_candidate and not is_listed(state, key):
                sample = 0
                for each in index, other:
                    learner, request = ptr16(state.learners[each]), ptr16(state.requests[each])
                    sample += td_error(learner, request, memory.coordinator.lengths[each]) - ZERO
                joint_action = robot.action * state.moves.shape[1] + partner.action
                add_return(memory.store, key, joint_action, sample)


class Utile(ValueRules[UtileSettings]):
    settings_class = UtileSettings
    kernels = Kernels(cooperative.step, sense, analyse=analyse)
    tests = (Test("Welch's t", student.p_value),)

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        settings = self.settings
        self.memory = Memory(
            new_coordinator(spec, settings.width),
            within(spec.world, settings.distance),
            empty_windows(0, spec.robots**2),
            min(FIRST_REVIEW, settings.period),
        )

    def attend(self, state: State) -> Records[Edit] | None:
        episode = int(state.clock[0].episode)
        if episode < self.memory.next_review:
            return super().attend(state)
        edits = self._review(state)
        # Discard the returns, since the values that they came from have changed.
        self.memory = self.memory._replace(
            store=empty_windows(0, self.spec.robots**2),
            next_review=episode + min(episode, self.settings.period),
        )
        return edits

    def _review(self, state: State) -> Records[Edit]:
        """Add rules for the utile states, the most valuable first, while both robots have room."""
        settings, clock = self.settings, state.clock[0]
        least_gain = settings.gain * self.scale
        found = utile_states(self.memory.store, settings.samples, settings.significance, least_gain)
        tables = [Tables(words, self.scale) for words in state.learners]
        room = [len(robot.slots) - robot.entry_count for robot in tables]
        halves: list[tuple[Key, Evidence]] = []
        for key, evidence in found:
            if room[key.robot] and room[key.other]:
                room[key.robot] -= 1
                room[key.other] -= 1
                halves += [(key, evidence), (Key(*key[2:], *key[:2]), evidence)]
            else:
                self.memory.coordinator.counters[0].rules_without_room += 1
        keys = np.array([key for key, _ in halves], int).reshape(-1, len(Key._fields))
        entries = np.zeros((len(halves), tables[0].slots.shape[1]), np.uint16)
        robots, cells, entries[:, TAG], entries[:, OTHER_CELL] = keys.T
        entries[:, ROW:] = np.reshape([_initial_half(tables, key) for key, _ in halves], (-1, 1))
        figures = {name: [getattr(each, name) for _, each in halves] for name in Evidence._fields}
        return join_edits([build_edits(PUT, robots, cells, entries, **figures)], clock)


def _initial_half(tables: list[Tables], key: Key) -> int:
    """Return a new rule's first value for each robot, which leaves the state's value as it was.

    A higher one would draw the robots to that state.
    """
    fixed_local_value = int(tables[key.robot].words[FIXED_LOCAL_VALUE])
    if not fixed_local_value:
        return ZERO
    own, others = tables[key.robot].rows[key.cell], tables[key.other].rows[key.other_cell]
    return saturated(ZERO + (int(own.max()) + int(others.max())) // 2 - fixed_local_value)


METHOD = Utile
