"""Learning of Coordination (Melo and Veloso 2009; thesis 3.3.1.2).

The host simulates active perception: a robot that asks, and pays, is shown the nearest robot in
range. The table of joint states is the list, which gains each pair of cells when it is first seen.
"""

from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from giveway.engine.journal import ZERO_ROW, Evidence, Key, add_entry, is_listed
from giveway.engine.loop import Kernels
from giveway.engine.observations import open_request, tell
from giveway.engine.records import Ints
from giveway.engine.spec import Spec
from giveway.engine.state import NOBODY, State
from giveway.engine.tables import Tables
from giveway.jit import kernel
from giveway.methods.base import Test
from giveway.methods.q_learning import FIRST_CONFIDENCE, QLearning
from giveway.methods.settings import ListSettings, fixed_point
from giveway_core.layout import INDEX, SHAPE_WORDS
from giveway_core.learners import augmented, loc
from giveway_core.messages import REWARD


class LocSettings(ListSettings):
    look_cost: float = Field(0.1, ge=0, le=10, description="The penalty for COORDINATE")
    sensor_range: int = Field(2, ge=1, le=10_000, description="How far it sees, in moves")


class Memory(NamedTuple):
    has_asked: NDArray[np.bool_]  # For each robot: its last action was COORDINATE.
    positions: Ints
    sensor_range: int
    look_cost: int


@kernel
def sense(state: State, memory: Memory, index: int) -> None:
    """Charge a robot for its last look."""
    if memory.has_asked[index]:
        state.requests[index, REWARD] -= memory.look_cost
        memory.has_asked[index] = False


@kernel
def relay(state: State, memory: Memory) -> bool:
    """Show the nearest robot to each robot that chose COORDINATE, in a second phase."""
    is_answering = False
    for index in range(len(state.robots)):
        robot = state.robots[index]
        if (
            state.clock[0].phase == 1
            and robot.awaits_reward
            and robot.reply_words == loc.PERCEPTION_REPLY_WORDS
        ):
            memory.has_asked[index] = robot.has_looked = True
            other = _nearest(state, memory, index)
            if other != NOBODY:
                _show(state, Key(index, robot.cell, other, state.robots[other].cell))
                is_answering = True
    return is_answering


@kernel
def _nearest(state: State, memory: Memory, index: int) -> int:
    """Return the nearest robot in range by Manhattan distance, or NOBODY."""
    positions, cell = memory.positions, state.robots[index].cell
    nearest, least = NOBODY, memory.sensor_range + 1
    for other in range(len(state.robots)):
        other_cell = state.robots[other].cell
        distance = abs(positions[other_cell, 0] - positions[cell, 0])
        distance += abs(positions[other_cell, 1] - positions[cell, 1])
        if other != index and state.robots[other].is_on_floor and distance < least:
            nearest, least = other, distance
    return nearest


@kernel
def _show(state: State, key: Key) -> None:
    if not state.clock[0].is_frozen and not is_listed(state, key):
        add_entry(state, key, FIRST_CONFIDENCE, ZERO_ROW, Evidence(0, 0.0, 0, 0.0, 0.0))
    open_request(state, key.robot)
    tell(state, key.robot, key.other)
    tell(state, key.robot, key.other_cell)


def coordinating_cells(tables: Tables) -> list[int]:
    """Return the cells in which COORDINATE is worth more than any move."""
    rows = tables.rows
    return np.flatnonzero(rows[:, -1] > rows[:, :-1].max(axis=1)).tolist()


class Loc(QLearning[LocSettings]):
    settings_class = LocSettings
    kernels = Kernels(loc.step, sense, relay)
    tests = (Test("first perceived"),)
    learner = loc.CODE
    options = augmented.LEARNS_LOCALLY

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.memory = Memory(
            np.zeros(spec.robots, np.bool_),
            np.array(spec.world.positions, np.int32),
            self.settings.sensor_range,
            fixed_point("look_cost", self.settings.look_cost, self.scale),
        )

    def initial_tables(self, robot: int) -> Tables:
        plain, actions = super().initial_tables(robot), self.spec.actions + 1
        tables = Tables.blank(loc.CODE, plain.cells, actions, actions, len(plain.slots), self.scale)
        tables.words[SHAPE_WORDS:INDEX] = plain.words[SHAPE_WORDS:INDEX]
        return tables

    def findings(self, tables: list[Tables]) -> dict[str, Any]:
        return {"coordinating_cells": fmean(len(coordinating_cells(robot)) for robot in tables)}


METHOD = Loc
