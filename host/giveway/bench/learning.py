"""What learning gains where a floor hides something, and what it costs in conflicts and ticks."""

from copy import deepcopy
from dataclasses import replace
from functools import partial
from math import ceil, inf, log10
from statistics import fmean, median
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveway.bench import DEFAULTS, Options
from giveway.bench.hidden import table
from giveway.engine.simulation import Simulation
from giveway.engine.spec import Spec
from giveway.methods.registry import create_method
from giveway.runs.bounds import optimum
from giveway.sweeps import run_jobs, sweep
from giveway.worlds import BUILT_IN, generate, load_world

EVALUATION_EPISODES = 10
_EVALUATIONS_A_DECADE = 16  # Between 100 and 1,000 episodes, say, evenly on a logarithmic scale.
_METHODS: dict[str, dict[str, Any]] = {
    "independent": {"method": "independent"},
    "cq": {"method": "cq"},
    "pcq --plan off": {"method": "pcq", "plan": False},
    "pcq": {"method": "pcq"},
}


class Size(NamedTuple):
    worlds: tuple[str, ...]
    episodes: int
    seeds: int
    crowd_floors: int
    crowd_robots: int


FULL = Size(tuple(BUILT_IN), episodes=1000, seeds=10, crowd_floors=20, crowd_robots=32)
QUICK = Size(("tunnel-to-goal",), episodes=200, seeds=2, crowd_floors=2, crowd_robots=8)


class Outcome(NamedTuple):
    """The result of one seed."""

    conflicts: NDArray[np.int64]  # In each episode of learning.
    ticks_to_give_way: float  # Of learning, after which every evaluation was clean. Or infinite.
    steps_over_optimum: float  # In the last evaluation.


def measure(options: Options = DEFAULTS) -> dict[str, Any]:
    size = QUICK if options.is_quick else FULL
    episodes = options.episodes or size.episodes
    methods = {options.method: {"method": options.method}} if options.method else _METHODS
    cases = {
        (world, label): Spec(load_world(world), arrival="leave", episodes=episodes, **fields)
        for world in size.worlds
        for label, fields in methods.items()
    }
    specs = [replace(spec, seed=seed) for spec in cases.values() for seed in range(size.seeds)]
    outcomes = iter(run_jobs([partial(learn, spec) for spec in specs], like=specs))
    runs = [
        {"world": world, "method": label} | _summary([next(outcomes) for _ in range(size.seeds)])
        for world, label in cases
    ]
    crowd = _crowd(size) if "pcq" in methods else None
    hidden = table.measure(options.is_quick) if "pcq" in methods else None
    return {
        "hidden": hidden,
        "episodes": episodes,
        "seeds": size.seeds,
        "runs": runs,
        "crowd": crowd,
    }


def describe(figures: dict[str, Any]) -> str:
    def line(world: str, method: str, counts: list[str], ticks: str, steps: str) -> str:
        return f"{world:17}{method:15}{''.join(f'{n:>10}' for n in counts)}{ticks:>11}{steps:>7}"

    lengths = [f"in {int(length):,}" for length in figures["runs"][0]["conflicts"]]
    lines = [table.describe(figures["hidden"]), ""] if figures["hidden"] else []
    lines += [
        f"Learning in the twin: {figures['episodes']:,} episodes, {figures['seeds']} seeds, "
        "physical rules, --arrival leave",
        f"{'':32}{'Conflicts':>{10 * len(lengths)}}",
        line("World", "Method", lengths, "Ticks", "Steps"),
    ]
    for run in figures["runs"]:
        counts = [f"{count:,.1f}" for count in run["conflicts"].values()]
        ticks = "never" if run["ticks_to_give_way"] is None else f"{run['ticks_to_give_way']:,}"
        steps = f"{run['steps_over_optimum']:.2f}"
        lines.append(line(run["world"], run["method"], counts, ticks, steps))
    lines += [
        "Conflicts: the mean total in the first so many episodes.",
        "Ticks: the median ticks of learning until the robots give way for good, so that",
        "every later evaluation finishes without a conflict.",
        "Steps: the median steps in the last evaluation, over the exact optimum.",
    ]
    if figures["crowd"]:
        lines.append(
            "\n{robots} robots on {floors} generated floors of rooms, in pcq's first episode: "
            "{conflicts} conflicts,\n{unfinished} unfinished, and steps {mean_excess:.1%} above "
            "the lower bound (at worst {worst_excess:.1%}).".format(**figures["crowd"])
        )
    return "\n".join(lines)


def learn(spec: Spec) -> Outcome:
    """Run one seed, and evaluate a copy of it at intervals."""
    simulation = Simulation(create_method(replace(spec, evaluate=EVALUATION_EPISODES)))
    conflicts, ticks, clean_since = [], 0, inf
    for episode in _evaluation_points(spec.episodes):
        played = _play_until(simulation, episode)
        conflicts.append(played["conflicts"])
        ticks += int(played["makespan"].sum())
        evaluation = _evaluate(simulation)
        is_clean = evaluation["is_finished"].all() and not evaluation["conflicts"].any()
        clean_since = min(clean_since, ticks) if is_clean else inf
    steps = float(evaluation["steps"].mean())
    return Outcome(np.concatenate(conflicts), clean_since, steps / (optimum(simulation) or inf))


def _evaluation_points(episodes: int) -> list[int]:
    """Return the episodes after which to evaluate. A longer run has all of a shorter one's."""
    count = ceil(_EVALUATIONS_A_DECADE * log10(episodes))
    return sorted({0, episodes, *(round(10 ** (n / _EVALUATIONS_A_DECADE)) for n in range(count))})


def _evaluate(simulation: Simulation) -> NDArray[Any]:
    """Play a few episodes on a copy, with learning and exploration off."""
    copy = deepcopy(simulation, {id(simulation.spec): simulation.spec})
    copy.state.rules[0].learning_episodes = copy.episode
    copy.state.clock[0].is_frozen = True  # The first episode has been opened already.
    return _play_until(copy, copy.episode + EVALUATION_EPISODES)


def _play_until(simulation: Simulation, episode: int) -> NDArray[Any]:
    parts = [simulation.collect().episodes]
    while simulation.episode < episode:
        simulation.advance(2**20, cut=episode)
        parts.append(simulation.collect().episodes)
    return np.concatenate(parts)


def _summary(outcomes: list[Outcome]) -> dict[str, Any]:
    """Count conflicts at 100 episodes, 1,000 and so on, since a method may never stop exploring."""
    totals = np.mean([outcome.conflicts.cumsum() for outcome in outcomes], axis=0)
    lengths = [10**power for power in range(2, ceil(log10(len(totals))))] + [len(totals)]
    ticks = median(outcome.ticks_to_give_way for outcome in outcomes)
    return {
        "conflicts": {str(length): float(totals[length - 1]) for length in lengths},
        "ticks_to_give_way": None if ticks == inf else round(ticks),
        "steps_over_optimum": median(outcome.steps_over_optimum for outcome in outcomes),
    }


def _crowd(size: Size) -> dict[str, Any]:
    """Compare pcq's first episode with the lower bound, which is each robot's path alone."""
    floors = [generate.rooms(robots=size.crowd_robots, seed=n) for n in range(size.crowd_floors)]
    summaries: list[dict[str, Any]] = sweep([Spec(floor, "pcq", episodes=1) for floor in floors])
    excess = [summary["steps"] / summary["lower_bound"] - 1 for summary in summaries]
    return {
        "robots": size.crowd_robots,
        "floors": size.crowd_floors,
        "conflicts": sum(summary["total_conflicts"] for summary in summaries),
        "unfinished": sum(summary["unfinished"] > 0 for summary in summaries),
        "mean_excess": fmean(excess),
        "worst_excess": max(excess),
    }
