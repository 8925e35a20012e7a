"""How soon robots avoid a zone that appears, and use it again once it has vanished."""

import random
from dataclasses import replace
from itertools import count, product
from typing import NamedTuple

import numpy as np

from giveway.bench.hidden.oracle import least_time_alone
from giveway.engine.simulation import Simulation
from giveway.engine.spec import Spec
from giveway.methods.registry import create_method
from giveway.worlds import World, Zone, generate

APPEARS, EPISODES_AFTER = 20, 60
_SETTLED = 5  # Episodes in a row that show a lasting change.


class Delays(NamedTuple):
    """Episodes from each change of the zone until the robots' paths have changed for a while."""

    to_avoid: int
    to_return: int


def changing_floor(seed: int) -> World:
    """Generate two robots and a passing zone of 2 or 3 cells a side that is worth a detour."""
    draw = random.Random(seed)
    for _ in count():
        world = generate.scattered(16, 16, blocked=0.2, seed=draw.getrandbits(32))
        left, top = draw.choice(world.positions)
        box = product(range(left, left + draw.randint(2, 3)), range(top, top + draw.randint(2, 3)))
        cells = tuple(filter(world.is_free, box))
        if not any(task.start in cells or task.goal in cells for task in world.tasks):
            zone = Zone(cells, slip=0.8, episodes=(APPEARS, APPEARS + draw.randint(20, 60)))
            slow, shut = (replace(world, zones=(replace(zone, slip=slip),)) for slip in (0.6, 0.99))
            times = [least_time_alone(each, APPEARS) for each in (world, slow, shut)]
            if times[0] < times[1] == times[2]:
                return replace(world, zones=(zone,))
    raise AssertionError("the search is endless")


def delays(world: World) -> Delays:
    (zone,) = world.zones
    assert zone.episodes, "the zone comes and goes"
    vanishes, cells = zone.episodes[1], list(map(world.cell, zone.cells))
    simulation = Simulation(create_method(Spec(world, episodes=vanishes + EPISODES_AFTER)))
    is_used = np.zeros(vanishes + EPISODES_AFTER, np.bool_)
    while not simulation.is_finished:
        simulation.advance(2**20, trace=True)
        moves = simulation.collect().moves
        is_used[moves["episode"][np.isin(moves["origin"], cells)]] = True
    return Delays(_first_run(~is_used[APPEARS:vanishes]), _first_run(is_used[vanishes:]))


def _first_run(flags: np.typing.NDArray[np.bool_]) -> int:
    """Return where enough flags in a row begin, or their length if they never do."""
    runs = np.flatnonzero(np.convolve(flags, np.ones(_SETTLED, int), "valid") == _SETTLED)
    return int(runs[0]) if len(runs) else len(flags)
