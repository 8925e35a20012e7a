"""Steps to fixed goals, on generated floors with slow patches or a zone that is slow if shared."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import Any

from giveway.bench.hidden.oracle import NO_LEARNING, Oracle, least_time_alone
from giveway.engine.simulation import Simulation
from giveway.engine.spec import Spec
from giveway.methods.registry import create_method
from giveway.runs.running import Run
from giveway.sweeps import run_jobs
from giveway.worlds import World, generate

FIRST_SEED = 1000  # The method was developed on floors with lower seeds.
EPISODES = 30
EVALUATION_EPISODES = 100
CONTENDERS = ("no learning", "cq", "pcq", "oracle")


def patchy_floor(seed: int) -> World:
    return generate.with_slow_patches(generate.scattered(16, 16, robots=6, seed=seed), seed=seed)


FLOORS: dict[str, Callable[[int], World]] = {
    "6 robots, slow patches": patchy_floor,
    "2 robots, slow if shared": lambda seed: generate.crossing(seed=seed),
}


def rows(floors: int) -> list[dict[str, Any]]:
    return [
        {"floors": name, "measure": "steps"}
        | compare([draw(FIRST_SEED + floor) for floor in range(floors)])
        for name, draw in FLOORS.items()
    ]


def compare(worlds: list[World]) -> dict[str, float]:
    """Return each contender's mean steps in evaluation, and how `pcq` did on its worst floor."""
    specs = [Spec(world, episodes=EPISODES, evaluate=EVALUATION_EPISODES) for world in worlds]
    jobs = [partial(steps, contender, spec) for contender in CONTENDERS for spec in specs]
    results = iter(run_jobs(jobs, like=[specs[0], replace(specs[0], method="cq")]))
    by_floor = {contender: [next(results) for _ in specs] for contender in CONTENDERS}
    pairs = zip(by_floor["pcq"], by_floor["oracle"], strict=True)
    return {contender: fmean(each) for contender, each in by_floor.items()} | {
        "alone": fmean(map(least_time_alone, worlds)),
        "worst_excess": max(own / oracle - 1 for own, oracle in pairs),
    }


def steps(contender: str, spec: Spec) -> float:
    return float(Run(simulation(contender, spec)).finish().summary["steps"])


def simulation(contender: str, spec: Spec) -> Simulation:
    if contender == "oracle":
        return Simulation(Oracle(spec))
    if contender == "no learning":
        return Simulation(create_method(replace(spec, settings=NO_LEARNING)))
    return Simulation(create_method(replace(spec, method=contender)))
