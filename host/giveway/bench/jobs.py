"""How soon a served fleet acknowledges a job, and how soon an idle robot is told to act on it."""

import itertools
import os
import random
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from giveway.bench import DEFAULTS, Options
from giveway.errors import InputError, option
from giveway.jobs.models import OPEN_STATES
from giveway.runs.live.client import Client
from giveway.runs.running import Run
from giveway.runs.serving import SIMULATED_PACE, served
from giveway.worlds import World, generate

JOBS_PER_TICK = 0.7  # On average. A job takes about 30 ticks.
WARM_UP_JOBS = 8  # They load the planner's compiled code, and are not counted.


class Size(NamedTuple):
    robots: int
    jobs: int
    paces: dict[str, float]  # By place.


FULL = Size(robots=32, jobs=300, paces={"twin": SIMULATED_PACE, "emulated": 20.0})
QUICK = Size(robots=3, jobs=10, paces={"twin": 200.0})


class Posting(NamedTuple):
    pick: int
    began: float
    acknowledged: float
    busy_robots: int


def measure(options: Options = DEFAULTS) -> dict[str, Any]:
    if options.method not in (None, "pcq"):
        raise InputError(f"{option('method', options.method)}: only pcq takes jobs.")
    size = QUICK if options.is_quick else FULL
    world = generate.warehouse(robots=size.robots)
    world = replace(world, tasks=tuple(replace(task, goal=None) for task in world.tasks))
    runs = [_measure_place(world, on, pace, size.jobs) for on, pace in size.paces.items()]
    return {"robots": size.robots, "cores": os.cpu_count(), "runs": runs}


def describe(figures: dict[str, Any]) -> str:
    lines = [
        "Jobs over HTTP, for {robots} robots on {cores} cores. "
        "Milliseconds: median, 99th percentile, most".format(**figures),
        f"{'On':10}{'Ticks/s':>8}{'Jobs':>6}{'Busy':>6}{'Acknowledged':>21}{'First order':>21}",
    ]
    for run in figures["runs"]:
        times = [*run["acknowledged_ms"].values(), *run["first_order_ms"].values()]
        line = "{on:10}{pace:8g}{jobs:6}{busy_robots:6.0f}".format(**run)
        lines.append(line + "".join(f"{each:7.1f}" for each in times))
    return "\n".join(lines)


def _measure_place(world: World, on: str, pace: float, jobs: int) -> dict[str, Any]:
    with (
        TemporaryDirectory(prefix="giveway-") as folder,
        served(world, on, out=Path(folder, "jobs.run"), resume=None, pace=pace) as run,
        run.start_server(preload=True).client() as client,
        ThreadPoolExecutor(1) as pool,
    ):
        posting = pool.submit(_post, client, world, pace, WARM_UP_JOBS + jobs)
        posting.add_done_callback(lambda _: run.control.wake())
        orders: dict[int, list[float]] = {}
        try:
            while not posting.done():
                _advance(run, orders)
        finally:
            run.manager.close()  # If the run has failed, this ends the posting.
        postings = posting.result()[WARM_UP_JOBS:]
    delays = [
        next((at - each.began for at in orders.get(each.pick, ()) if at > each.began), None)
        for each in postings
    ]
    return {
        "on": on,
        "pace": pace,
        "jobs": len(postings),
        "busy_robots": float(np.mean([each.busy_robots for each in postings])),
        "acknowledged_ms": _percentiles([each.acknowledged - each.began for each in postings]),
        # A robot that was passing the cell just then has needed no order.
        "first_order_ms": _percentiles([delay for delay in delays if delay is not None]),
    }


def _advance(run: Run, orders: dict[int, list[float]]) -> None:
    """Make one tick, and note its end for each goal towards which a robot has acted."""
    moves = run.advance(1).moves
    now = time.perf_counter()
    for goal in moves["goal"][moves["has_acted"]].tolist():
        orders.setdefault(goal, []).append(now)


def _post(client: Client, world: World, pace: float, count: int) -> list[Posting]:
    """Post jobs at random times while a robot is idle, each with cells of its own. Await them."""
    generator, postings = random.Random(0), list[Posting]()
    cells = itertools.cycle(generator.sample(world.positions, len(world.positions)))
    while len(postings) < count:
        busy = len(client.jobs(*OPEN_STATES))
        time.sleep(generator.expovariate(JOBS_PER_TICK * pace))
        if busy < len(world.tasks):
            cell, began = next(cells), time.perf_counter()
            job = client.add_job(next(cells), pick=cell)
            postings.append(Posting(world.cell(cell), began, time.perf_counter(), busy))
            if len(postings) == WARM_UP_JOBS:
                client.wait(job.id)
    for job in client.jobs(*OPEN_STATES):
        client.wait(job.id)
    return postings


def _percentiles(seconds: list[float]) -> dict[str, float]:
    times = np.percentile(1000 * np.array(seconds), [50, 99, 100]).round(1).tolist()
    return dict(zip(("median", "p99", "most"), times, strict=True))
