"""The slips that a world hides from the learners: those of its zones and of single robots."""

import numpy as np
from numpy.typing import NDArray

from giveway.engine.records import Records
from giveway.engine.state import NEVER, State, Zone
from giveway.jit import kernel
from giveway.worlds import World


def zones_of(world: World) -> tuple[Records[Zone], NDArray[np.bool_]]:
    """Return the world's zones as records, and which cells each of them covers."""
    zones = Zone.zeros(len(world.zones))
    covered = np.zeros((len(world.zones), len(world.positions)), np.bool_)
    for zone, cells, given in zip(zones, covered, world.zones, strict=True):
        zone.slip, zone.shared_slip = given.slip, given.shared_slip
        zone.first_episode, zone.end_episode = given.episodes or (0, NEVER)
        cells[[world.cell(position) for position in given.cells]] = True
    return zones, covered


def true_times(world: World, episode: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return how many times as long a move out of each cell takes: alone, and in a shared zone."""
    alone, sharing = np.ones((2, len(world.positions)))
    for zone, cells in zip(world.zones, zones_of(world)[1], strict=True):
        if zone.exists_in(episode):
            alone[cells] /= 1 - zone.slip
            sharing[cells] /= 1 - zone.shared_slip
    return alone, alone * sharing


@kernel
def success_chance(state: State, index: int, cell: int) -> float:
    """Return the chance that a robot's move out of this cell succeeds.

    A body's move does not fail, but takes the usual time divided by this.
    """
    chance, episode = 1 - state.robots[index].slip, state.clock[0].episode
    for number in range(len(state.zones)):
        zone = state.zones[number]
        if state.zone_cells[number, cell] and zone.first_episode <= episode < zone.end_episode:
            chance *= 1 - zone.slip
            if zone.shared_slip > 0 and _is_shared(state, number, index):
                chance *= 1 - zone.shared_slip
    return chance


@kernel
def _is_shared(state: State, zone: int, index: int) -> bool:
    """Whether a robot other than this one is in the zone."""
    for other in range(len(state.robots)):
        robot = state.robots[other]
        cell = state.bodies[other].cell if state.clock[0].has_bodies else robot.cell
        if other != index and robot.is_on_floor and state.zone_cells[zone, cell]:
            return True
    return False
