"""Deliveries an hour with the twin's model of a chassis, in warehouses with a slow zone."""

import random
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import Any

from giveway.bench.hidden.steps import FIRST_SEED, simulation
from giveway.engine.spec import Spec
from giveway.runs.placement import Placement
from giveway.runs.running import Run
from giveway.sweeps import run_jobs
from giveway.worlds import Task, World, Zone, generate

CHASSIS = "xrp"
MINUTES = 20  # Of learning. As many follow, in which the robots go on learning.
CONTENDERS = ("no learning", "pcq", "oracle")

_STATIONS = 6


def slow_warehouse(seed: int) -> World:
    """Generate 6 robots that shuttle between two bays, and a slow stretch of a middle aisle."""
    world, draw = generate.warehouse(18, 10, robots=6, seed=seed), random.Random(seed)
    bays = [[at for at in world.positions if at[0] == x] for x in (0, world.width - 1)]
    routes = [tuple(draw.choice(bays[(r + n) % 2]) for n in range(_STATIONS)) for r in range(6)]
    tasks = (Task(t.start, route[0], route) for t, route in zip(world.tasks, routes, strict=True))
    left, aisle = draw.randint(4, 9), draw.choice((3, 6))
    zone = Zone(tuple((x, aisle) for x in range(left, left + draw.randint(3, 5))), slip=0.85)
    return replace(world, tasks=tuple(tasks), zones=(zone,))


def rows(floors: int, minutes: float = MINUTES) -> list[dict[str, Any]]:
    worlds = [slow_warehouse(FIRST_SEED + floor) for floor in range(floors)]
    name = {"floors": "6 XRPs, a slow aisle", "measure": "deliveries an hour", "cq": None}
    return [name | compare(worlds, minutes)]


def compare(worlds: list[World], minutes: float) -> dict[str, Any]:
    """Return each contender's mean rate after so many minutes, and its rate during them."""
    jobs = [partial(rates, each, world, minutes) for each in CONTENDERS for world in worlds]
    results = iter(run_jobs(jobs, like=[Spec(worlds[0])]))
    halves = {each: list(zip(*(next(results) for _ in worlds), strict=True)) for each in CONTENDERS}
    during = {contender: fmean(first) for contender, (first, _) in halves.items()}
    return {contender: fmean(second) for contender, (_, second) in halves.items()} | {
        "while_learning": during
    }


def rates(contender: str, world: World, minutes: float) -> tuple[float, float]:
    """Return the deliveries an hour in so many minutes, and in as many that follow."""
    spec = Spec(world, minutes=2 * minutes)
    run = Run(simulation(contender, spec), Placement(chassis=CHASSIS))
    executor = run.simulation.executor
    assert executor, "the run has a chassis"
    used = executor.time_use
    while used.floor_seconds < 60 * minutes:
        run.advance(16)
    deliveries, seconds = used.deliveries, used.floor_seconds
    run.finish()
    later = (used.deliveries - deliveries) / (used.floor_seconds - seconds)
    return 3600 * deliveries / seconds, 3600 * later
