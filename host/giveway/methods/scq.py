"""Sparse Cooperative Q-learning (Kok and Vlassis 2004), in coordinated states that are given.

A state's rules are pushed when two robots first reach it, so unvisited states take no room.
"""

from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from giveway.engine.journal import Evidence, Key, is_listed
from giveway.engine.loop import Kernels
from giveway.engine.spec import Spec
from giveway.engine.state import State
from giveway.jit import kernel
from giveway.methods.base import Test
from giveway.methods.coordination.contexts import Contexts, is_context, listed, within
from giveway.methods.coordination.coordinator import (
    Coordinator,
    add_rule,
    is_new_tick,
    new_coordinator,
    release_request,
    write_requests,
)
from giveway.methods.value_rules import MAX_DISTANCE, RuleSettings, ValueRules
from giveway_core.learners import cooperative


class ScqSettings(RuleSettings):
    distance: int = Field(2, ge=1, le=MAX_DISTANCE, description="Robots this near coordinate")
    states: str = Field("", description="A file of cell pairs, in place of the distance")


class Memory(NamedTuple):
    coordinator: Coordinator
    contexts: Contexts


@kernel
def sense(state: State, memory: Memory, index: int) -> None:
    if is_new_tick(memory.coordinator, index):
        if not state.clock[0].is_frozen:
            _add_missing_rules(state, memory)
        write_requests(state, memory.coordinator)
    release_request(state, memory.coordinator, index)


@kernel
def _add_missing_rules(state: State, memory: Memory) -> None:
    for index in range(len(state.robots)):
        for other in range(index + 1, len(state.robots)):
            robot, partner = state.robots[index], state.robots[other]
            key = Key(index, robot.cell, other, partner.cell)
            is_coordinated = (
                robot.is_deciding
                and partner.is_deciding
                and is_context(memory.contexts, key.cell, key.other_cell)
            )
            if is_coordinated and not is_listed(state, key):
                add_rule(state, memory.coordinator, key, Evidence(0, 0.0, 0, 0.0, 0.0))


class Scq(ValueRules[ScqSettings]):
    settings_class = ScqSettings
    kernels = Kernels(cooperative.step, sense)
    tests = (Test("coordinated state"),)

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        settings = self.settings
        if settings.states:
            contexts = listed(spec.world, Path(settings.states).expanduser())
        else:
            contexts = within(spec.world, settings.distance)
        self.memory = Memory(new_coordinator(spec, settings.width), contexts)


METHOD = Scq
