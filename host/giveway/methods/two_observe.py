"""2Observe (thesis 4.5, algorithm 6).

The host simulates the robots' sensors and radio. It gives each the distance to the nearest robot in
sight, and feedback on its automaton's choice. If two coordinate and would collide, it picks one at
random to give way.
"""

from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from giveway.engine import streams
from giveway.engine.loop import Kernels
from giveway.engine.observations import open_request, tell
from giveway.engine.records import Ints, Record, Records
from giveway.engine.spec import Spec, Trained
from giveway.engine.state import BLOCKED, NOBODY, State
from giveway.engine.streams import below
from giveway.engine.tables import Tables
from giveway.errors import InputError, option
from giveway.jit import kernel
from giveway.methods.automata import AutomatonSettings, configure_automaton
from giveway.methods.base import start_error
from giveway.methods.line_of_sight import lines_of_sight
from giveway.methods.q_learning import QLearning
from giveway.methods.settings import QSettings
from giveway.methods.transfer.warm_start import for_new_fleet, has_same_task
from giveway_core import automaton
from giveway_core.automaton import INPUTS, WEIGHT_SCALE
from giveway_core.layout import ACTIONS, LEARNER, ZERO
from giveway_core.learners import augmented, two_observe
from giveway_core.learners.two_observe import CENTRE, COORDINATES, RIGHT, WRONG

DANGER_DISTANCE = 2  # Within two moves, two robots can collide in one tick.


class TwoObserveSettings(AutomatonSettings, QSettings):
    alpha: float = Field(0.05, gt=0, le=1, description="The learning rate")
    sensor_range: int = Field(6, ge=DANGER_DISTANCE, le=15, description="How far a robot sees")
    transfer: Literal["auto", "gla", "none"] = Field(
        "auto", description="What --from brings. auto: a robot's own tables, or else an automaton"
    )


class RobotState(Record):
    distance: int  # To the nearest robot in sight, or 0.
    coordinates: bool  # Its automaton's choice in this tick.
    feedback: int  # On that choice, to be sent in the next tick.
    has_given_way: bool


class Memory(NamedTuple):
    robot_states: Records[RobotState]
    positions: Ints
    in_sight: NDArray[np.bool_]  # By cell, and by dy and dx plus the sensors' range.


@kernel
def sense(state: State, memory: Memory, index: int) -> None:
    own = memory.robot_states[index]
    own.distance = 0
    for other in range(len(state.robots)):
        distance = _distance_in_sight(state, memory, index, other)
        if distance and (own.distance == 0 or distance < own.distance):
            own.distance = distance
    if own.feedback or own.distance:
        tell(state, index, own.feedback)
        tell(state, index, own.distance)
    state.robots[index].has_looked = own.distance > 0
    own.feedback = 0


@kernel
def relay(state: State, memory: Memory) -> bool:
    """Ask one robot, of two that coordinate and would collide, to give way."""
    if state.clock[0].phase == 1:
        _score_choices(state, memory)
    for index in range(len(state.robots)):
        if memory.robot_states[index].coordinates:
            rival = _rival(state, memory, index, state.robots[index].action)
            if rival != NOBODY:
                first, second = (index, rival) if below(state.stream, 2) else (rival, index)
                if _ask_to_give_way(state, memory, first):
                    return True
                if _ask_to_give_way(state, memory, second):
                    return True
    return False


@kernel
def _distance_in_sight(state: State, memory: Memory, index: int, other: int) -> int:
    """Return the Manhattan distance to another robot if it is in sight, or else 0."""
    cell, other_cell = state.robots[index].cell, state.robots[other].cell
    reach = memory.in_sight.shape[1] // 2
    dx = memory.positions[other_cell, 0] - memory.positions[cell, 0]
    dy = memory.positions[other_cell, 1] - memory.positions[cell, 1]
    distance = int(abs(dx) + abs(dy))
    is_near = state.robots[other].is_on_floor and distance <= reach
    return distance if is_near and memory.in_sight[cell, reach + dy, reach + dx] else 0


@kernel
def _score_choices(state: State, memory: Memory) -> None:
    """Note each automaton's choice. It is right to coordinate only within DANGER_DISTANCE."""
    for index in range(len(state.robots)):
        robot, own = state.robots[index], memory.robot_states[index]
        own.coordinates = own.has_given_way = False
        if robot.awaits_reward and own.distance:
            own.coordinates = state.replies[index, COORDINATES] == 1
            is_right = own.coordinates == (own.distance <= DANGER_DISTANCE)
            own.feedback = RIGHT if is_right else WRONG


@kernel
def _successor(state: State, index: int, action: int) -> int:
    cell = state.robots[index].cell
    destination = int(state.moves[cell, action])
    return cell if destination == BLOCKED else destination


@kernel
def _rival(state: State, memory: Memory, index: int, action: int) -> int:
    """Return a coordinating robot whose intended move this action would hit, or NOBODY."""
    successor = _successor(state, index, action)
    for other in range(len(state.robots)):
        if other != index and memory.robot_states[other].coordinates:
            other_successor = _successor(state, other, state.robots[other].action)
            swaps = (
                successor == state.robots[other].cell
                and other_successor == state.robots[index].cell
            )
            if successor == other_successor or (swaps and not state.rules[0].may_exchange):
                return other
    return NOBODY


@kernel
def _ask_to_give_way(state: State, memory: Memory, index: int) -> bool:
    """Ask a robot to give way, unless it was asked in this tick or has no safe action."""
    if memory.robot_states[index].has_given_way:
        return False
    actions = int(state.learners[index, ACTIONS])
    colliding = 0
    for action in range(actions):
        colliding |= int(_rival(state, memory, index, action) != NOBODY) << action
    if colliding == (1 << actions) - 1:
        return False
    memory.robot_states[index].has_given_way = True
    open_request(state, index)
    tell(state, index, colliding)
    return True


def threshold(tables: Tables) -> float | None:
    """Return the distance within which the automaton prefers to coordinate, if it has one."""
    bound = int(tables.words[automaton.BOUND])
    ignore, coordinate = np.clip(tables.weights.astype(int) - ZERO, -bound, bound).reshape(
        2, INPUTS
    )
    slope, bias, _ = coordinate - ignore
    return float(CENTRE - bias / slope) if slope < 0 else None


class TwoObserve(QLearning[TwoObserveSettings]):
    settings_class = TwoObserveSettings
    kernels = Kernels(two_observe.step, sense, relay)
    learner = two_observe.CODE
    options = augmented.LEARNS_LOCALLY
    renamed_memory: ClassVar = {"talks": "robot_states"}

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        if self.settings.transfer == "gla" and spec.start is None:
            raise InputError(
                "transfer=gla needs a run to take it from.", f"Give one with {option('start')}."
            )
        self.memory = Memory(
            RobotState.zeros(spec.robots),
            np.array(spec.world.positions, np.int32),
            lines_of_sight(spec.world, self.settings.sensor_range),
        )

    def initial_tables(self, robot: int) -> Tables:
        tables = super().initial_tables(robot)
        configure_automaton(tables, self.settings)
        spread = WEIGHT_SCALE // 10
        draws = streams.generator(self.spec.seed, streams.HOST, robot)
        tables.weights[:] = ZERO + draws.integers(-spread, spread, 2 * INPUTS, endpoint=True)
        return tables

    def inherited_tables(self, robot: int, start: Trained) -> Tables:
        """Keep a robot's tables if its task is the same, or else copy an automaton.

        An automaton sees only a distance, so it suits any robot on any floor (thesis 7.2).
        """
        if self.settings.transfer == "auto" and has_same_task(self.spec, robot, start):
            return super().inherited_tables(robot, for_new_fleet(self.spec, start))
        tables, source = self.initial_tables(robot), start.tables[robot % len(start.tables)]
        if self.settings.transfer != "none":
            if source.words[LEARNER] != self.learner:
                raise start_error(
                    start,
                    f"{start.spec.method} leaves no automaton that 2observe could use.",
                    "Make a source with: giveway run training-grid --method 2observe --out FILE",
                )
            tables.weights[:] = source.weights
        return tables

    def findings(self, tables: list[Tables]) -> dict[str, Any]:
        return {"gla_thresholds": [threshold(robot) for robot in tables]}


METHOD = TwoObserve
