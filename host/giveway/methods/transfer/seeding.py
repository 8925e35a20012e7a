"""Turning transferred hazards into ordinary entries, when a robot first meets each one."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveway.engine.journal import Evidence, Key, add_entry, is_listed
from giveway.engine.records import Ints
from giveway.engine.state import BLOCKED, State
from giveway.jit import kernel
from giveway.methods.line_of_sight import lines_of_sight
from giveway.methods.q_learning import FIRST_CONFIDENCE
from giveway.methods.transfer.samples import REACH, Floats
from giveway.worlds import World
from giveway_core.layout import SCRATCH, ZERO


class HazardMap(NamedTuple):
    costs: Ints  # The hazards in value units, or empty if nothing was transferred.
    positions: Ints
    in_sight: NDArray[np.bool_]


NO_HAZARDS = HazardMap(
    np.zeros((0, 0, 0), np.int32), np.zeros((0, 0), np.int32), np.zeros((0, 0, 0), np.bool_)
)


def hazard_map_for(world: World, costs: Floats, scale: int) -> HazardMap:
    units = np.ascontiguousarray(np.rint(costs * scale), np.int32)
    return HazardMap(units, np.array(world.positions, np.int32), lines_of_sight(world, REACH))


@kernel
def seed_entries(state: State, hazard_map: HazardMap, test: int) -> None:
    """Augment each dangerous state that a robot is about to decide in, unless it has an entry."""
    if len(hazard_map.costs) == 0:
        return
    for index in range(len(state.robots)):
        for other in range(len(state.robots)):
            robot, neighbour = state.robots[index], state.robots[other]
            if other != index and robot.is_deciding and neighbour.is_on_floor:
                _seed(state, hazard_map, Key(index, robot.cell, other, neighbour.cell), test)


@kernel
def _seed(state: State, hazard_map: HazardMap, key: Key, test: int) -> None:
    dx = hazard_map.positions[key.other_cell, 0] - hazard_map.positions[key.cell, 0]
    dy = hazard_map.positions[key.other_cell, 1] - hazard_map.positions[key.cell, 1]
    if abs(dx) + abs(dy) > REACH or not hazard_map.in_sight[key.cell, REACH + dy, REACH + dx]:
        return
    costs = hazard_map.costs[REACH + dy, REACH + dx]
    is_dangerous = False
    for action in range(len(costs)):
        is_dangerous |= costs[action] < 0 and state.moves[key.cell, action] != BLOCKED
    if is_dangerous and not is_listed(state, key):
        row = state.learners[key.robot, SCRATCH : SCRATCH + len(costs)]
        for action in range(len(costs)):
            row[action] = ZERO + costs[action]
        add_entry(state, key, FIRST_CONFIDENCE, SCRATCH, Evidence(test, 0.0, 0, 0.0, 0.0))
        row[:] = 0  # The shadow's scratch row must match the robot's again.
