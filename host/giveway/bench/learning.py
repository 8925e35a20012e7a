"""What learning costs on the floor: conflicts, and minutes until the robots give way."""

from copy import deepcopy
from dataclasses import replace
from math import inf
from statistics import fmean, geometric_mean, median
from typing import Any

import numpy as np
from numpy.typing import NDArray

from giveway.engine.simulation import Simulation
from giveway.engine.spec import Spec
from giveway.methods.registry import create_method
from giveway.runs.bounds import optimum
from giveway.worlds import BUILT_IN, load_world

EPISODES = 1000
SEEDS = 10
TRIAL_EPISODES = 10
TICKS_A_MINUTE = 60  # A small robot makes about one move a second.
_TRIALS_AFTER = np.unique(np.geomspace(1, EPISODES, 48).round().astype(int)).tolist()
_ENTRANTS = ("independent", "cq", "pcq --plan off", "pcq")


def measure(method: str | None = None) -> dict[str, Any]:
    runs = []
    for world in map(load_world, BUILT_IN):
        for entrant in [method] if method else _ENTRANTS:
            name, _, option = entrant.partition(" ")
            spec = Spec(world, name, arrival="leave", episodes=EPISODES, plan=not option)
            courses = [_course(replace(spec, seed=seed)) for seed in range(SEEDS)]
            conflicts, minutes, excess = zip(*courses, strict=True)
            runs.append(
                {"world": world.name, "method": entrant, "conflicts": fmean(conflicts)}
                | {"floor_minutes": None if median(minutes) == inf else median(minutes)}
                | {"steps_over_optimum": median(excess)}
            )
    return {"episodes": EPISODES, "seeds": SEEDS, "runs": runs, "fewer_than_cq": _ratios(runs)}


def describe(figures: dict[str, Any]) -> str:
    lines = [
        f"Learning in the twin: {figures['episodes']:,} episodes, {figures['seeds']} seeds, "
        "physical rules, --arrival leave",
        f"{'World':18}{'Method':16}{'Conflicts':>10}{'Floor minutes':>15}{'Steps / optimum':>17}",
    ]
    for run in figures["runs"]:
        minutes = "never" if run["floor_minutes"] is None else f"{run['floor_minutes']:,.1f}"
        lines.append(
            f"{run['world']:18}{run['method']:16}{run['conflicts']:10,.1f}{minutes:>15}"
            f"{run['steps_over_optimum']:17.2f}"
        )
    lines += [
        f"{method}: {ratio:,.0f} times fewer conflicts than cq (geometric mean; none counts as one)"
        for method, ratio in figures["fewer_than_cq"].items()
    ]
    return "\n".join(lines)


def _course(spec: Spec) -> tuple[int, float, float]:
    """All conflicts; the minutes after which every trial was clean; the last one's steps."""
    simulation = Simulation(create_method(replace(spec, evaluate=TRIAL_EPISODES)))
    conflicts, ticks, clean_since = 0, 0, inf
    for episode in 0, *_TRIALS_AFTER:
        played = _played(simulation, episode)
        conflicts += int(played["conflicts"].sum())
        ticks += int(played["makespan"].sum())
        trial = _trial(simulation)
        is_clean = trial["is_finished"].all() and not trial["conflicts"].any()
        clean_since = min(clean_since, ticks) if is_clean else inf
    steps = float(trial["steps"].mean())
    return conflicts, clean_since / TICKS_A_MINUTE, steps / (optimum(simulation) or inf)


def _trial(simulation: Simulation) -> NDArray[Any]:
    """A few episodes with learning and exploration off, on a copy."""
    copy = deepcopy(simulation, {id(simulation.spec): simulation.spec})
    copy.state.rules[0].learning_episodes = copy.episode
    copy.state.clock[0].is_frozen = True  # The first episode has been opened already.
    return _played(copy, copy.episode + TRIAL_EPISODES)


def _played(simulation: Simulation, until: int) -> NDArray[Any]:
    parts = [simulation.collect().episodes]
    while simulation.episode < until:
        simulation.advance(2**20, cut=until)
        parts.append(simulation.collect().episodes)
    return np.concatenate(parts)


def _ratios(runs: list[dict[str, Any]]) -> dict[str, float]:
    conflicts: dict[str, list[float]] = {}
    for run in runs:
        conflicts.setdefault(run["method"], []).append(max(1.0, run["conflicts"]))
    means = {method: geometric_mean(counts) for method, counts in conflicts.items()}
    return {m: means["cq"] / mean for m, mean in means.items() if "cq" in means and "pcq" in m}
