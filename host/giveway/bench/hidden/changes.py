"""How soon robots notice that a zone has come or gone, and how often they see one in error."""

import random
from dataclasses import replace
from functools import partial
from itertools import product
from statistics import median
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveway.bench.hidden.oracle import least_time_alone
from giveway.bench.hidden.steps import FIRST_SEED
from giveway.engine.simulation import Simulation
from giveway.engine.spec import Spec
from giveway.methods.registry import create_method
from giveway.runs.running import run
from giveway.sweeps import run_jobs
from giveway.worlds import World, Zone, generate

APPEARS, EPISODES_AFTER = 20, 60
SLIPS, SLIPPING_EPISODES = (0.1, 0.3, 0.6), 1000
_SETTLED = 5  # Episodes in a row that show a lasting change.


class Delays(NamedTuple):
    """Episodes from each change of the zone until the robots' paths have changed for a while."""

    to_avoid: int
    to_return: int


def measure(floors: int) -> dict[str, Any]:
    seeds = range(FIRST_SEED, FIRST_SEED + floors)
    results = run_jobs([partial(delays, changing_floor(seed)) for seed in seeds])
    errors = run_jobs([partial(false_findings, seed, slip) for seed in seeds for slip in SLIPS])
    return {
        "to_avoid": sorted(result.to_avoid for result in results),
        "to_return": sorted(result.to_return for result in results),
        "slipping_runs": len(errors),
        "false_findings": sum(errors),
    }


def describe(figures: dict[str, Any]) -> str:
    avoid, back = figures["to_avoid"], figures["to_return"]
    return (
        f"A zone that appears is avoided after a median of {median(avoid):g} episodes (at most "
        f"{max(avoid)}),\nand used again {median(back):g} after it has vanished (at most "
        f"{max(back)}).\nIn {figures['slipping_runs']} runs of {SLIPPING_EPISODES:,} episodes with "
        f"uniform slip, {figures['false_findings']} cells or robots were ever called slow."
    )


def false_findings(seed: int, slip: float, episodes: int = SLIPPING_EPISODES) -> int:
    """Count the cells and robots that are ever called slow, on a floor that hides nothing."""
    world = generate.scattered(16, 16, robots=6, seed=seed)
    learned = run(Spec(world, slip=slip, episodes=episodes, seed=seed)).summary["learned_times"]
    events = learned["history"] if learned else []
    return sum(len(each["cells"]) or 1 for each in events if each["finding"].startswith("slow"))


def changing_floor(seed: int) -> World:
    """Generate two robots and a passing zone of 2 or 3 cells a side that is worth a detour."""
    draw = random.Random(seed)
    while True:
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


def _first_run(flags: NDArray[np.bool_]) -> int:
    """Return where enough flags in a row begin, or their length if they never do."""
    runs = np.flatnonzero(np.convolve(flags, np.ones(_SETTLED, int), "valid") == _SETTLED)
    return int(runs[0]) if len(runs) else len(flags)
