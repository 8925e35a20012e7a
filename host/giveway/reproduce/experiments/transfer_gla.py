"""A third robot joins two trained ones, and is given one of their automata (thesis 7.2.2)."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from giveway.engine.records import columns
from giveway.engine.spec import Spec
from giveway.methods.registry import method_class
from giveway.reproduce.model import Claim, Experiment, Findings, Progress, Row
from giveway.reproduce.transfer import Series, draw_conflicts, draw_steps, over_worlds
from giveway.runs.running import run, started
from giveway.sweeps import interval
from giveway.worlds import Task, load_world

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WORLDS = "tunnel-to-goal", "two-robot", "isr"
TRAINING, EPISODES, SPAN = 5000, 1000, 100
TRANSFERRED, UNTRAINED = "transferred GLA", "untrained GLA"
MAX_CONFLICT_RATE = 0.01  # Conflicts per episode that a plot could not tell from none.
MAX_SLOWDOWN = 1.15


class Trial(NamedTuple):
    steps_before: float
    # By kind of newcomer and episode: the trained robots' steps, the newcomer's, and conflicts.
    episodes: dict[str, Series]


def _trial(name: str, seed: int) -> Trial:
    world = load_world(name)
    pair = run(Spec(world, "2observe", "thesis", episodes=TRAINING, seed=seed))
    goal = world.tasks[np.random.default_rng(seed).integers(2)].goal
    joined = replace(world, tasks=(*world.tasks, Task(None, goal)))
    spec = Spec(joined, "2observe", "thesis", episodes=EPISODES, seed=seed)
    untrained = method_class(spec.method)(spec).initial_tables(2)
    starts = {
        TRANSFERRED: pair,
        UNTRAINED: replace(pair, spec=spec, tables=[*pair.tables, untrained]),
    }
    episodes = {kind: _episodes(replace(spec, start=start)) for kind, start in starts.items()}
    return Trial(pair.summary["steps"], episodes)


def _episodes(spec: Spec) -> Series:
    """Run episode by episode to get each robot's steps, as a run's log has only their mean."""
    lines = []
    with started(spec) as running:
        state = running.simulation.state
        robots = columns(state.robots)
        for episode in range(spec.episodes):
            state.clock[0].pause_episode = episode + 1
            [logged] = running.advance().episodes
            steps = np.where(robots["is_done"], robots["arrival_tick"], logged["makespan"])
            lines.append((steps[:2].mean(), steps[2], logged["conflicts"]))
    return np.array(lines)


def _series(trials: list[Trial], kind: str) -> Series:
    """Return one kind of newcomer's results by measure, seed and episode."""
    return np.moveaxis(np.array([trial.episodes[kind] for trial in trials]), 2, 0)


def _run(seeds: int, progress: Progress) -> Findings:
    trials = over_worlds(_trial, WORLDS, ["2observe"], seeds, progress)
    rows, rates, slowing = [], {}, {}
    for world in WORLDS:
        before = interval(trial.steps_before for trial in trials[world])
        rows.append(Row(world, "before it joins", "trained robots' steps", None, before))
        for kind in TRANSFERRED, UNTRAINED:
            trained, newcomer, conflicts = _series(trials[world], kind)
            measures = {
                "trained robots' steps": trained[:, -SPAN:].mean(axis=1),
                "newcomer's steps": newcomer[:, -SPAN:].mean(axis=1),
                "conflicts, first 100": conflicts[:, :SPAN].sum(axis=1),
            }
            rows += [Row(world, kind, name, None, interval(v)) for name, v in measures.items()]
        trained, _, conflicts = _series(trials[world], TRANSFERRED)
        rates[world], slowing[world] = conflicts.mean(), trained.mean() / before.mean
    claims = [
        Claim(
            "With the transferred automaton, conflicts stay near zero "
            f"(under {MAX_CONFLICT_RATE} an episode).",
            max(rates.values()) < MAX_CONFLICT_RATE,
            ", ".join(f"{world} {rate:.4f}" for world, rate in rates.items()),
        ),
        Claim(
            f"The trained robots are barely slowed (by under {MAX_SLOWDOWN - 1:.0%}).",
            max(slowing.values()) < MAX_SLOWDOWN,
            ", ".join(f"{world} {ratio - 1:+.0%}" for world, ratio in slowing.items()),
        ),
    ]
    note = (
        f"Two robots learn with 2observe under thesis rules for {TRAINING:,} episodes. A third "
        f"then joins for {EPISODES:,}, with the goal of one of them, random starts and an empty "
        f"Q-table. Steps cover the last {SPAN}. The thesis has no untrained control."
    )
    return Findings(rows, claims, {"curves": partial(_draw, trials)}, [note])


def _draw(trials: dict[str, list[Trial]], figure: "Figure") -> None:
    figure.set_size_inches(9, 8)
    for (left, right), world in zip(figure.subplots(len(WORLDS), 2), WORLDS, strict=True):
        trained, newcomer, conflicts = _series(trials[world], TRANSFERRED)
        draw_steps(left, {"trained robots": trained, "newcomer": newcomer}, world)
        control = _series(trials[world], UNTRAINED)[2]
        draw_conflicts(right, {TRANSFERRED: conflicts, UNTRAINED: control}, world)


EXPERIMENT = Experiment(
    "gla-transfer",
    "A robot joins a trained fleet",
    "De Hauwere (2011), section 7.2",
    seeds=10,
    run=_run,
)
