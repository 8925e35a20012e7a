"""Running and drawing chapter 7's experiments."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from numpy.typing import NDArray

from giveway.engine.spec import Spec
from giveway.reproduce.model import Progress
from giveway.sweeps import run_jobs
from giveway.worlds import load_world

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Value = TypeVar("Value")
Series = NDArray[np.float64]  # By seed and episode.

SMOOTHED_EPISODES = 20
_TICKS = 5, 10, 20, 50, 100, 200, 500, 1000


def over_worlds(
    trial: Callable[[str, int], Value],
    worlds: Sequence[str],
    methods: Sequence[str],
    seeds: int,
    progress: Progress,
) -> dict[str, list[Value]]:
    """Run `trial` for each world and seed, in parallel. `methods` are compiled beforehand."""
    jobs = [partial(trial, world, seed) for world in worlds for seed in range(seeds)]
    like = [Spec(load_world(worlds[0]), method) for method in methods]
    values = run_jobs(jobs, like=like, progress=lambda done: progress(done, len(jobs)))
    return {world: values[at * seeds : (at + 1) * seeds] for at, world in enumerate(worlds)}


def draw_steps(axes: "Axes", curves: Mapping[str, Series], world: str) -> None:
    _draw(axes, curves, world, "steps")
    axes.set_yscale("log")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.tick_params(which="minor", labelleft=False)
    axes.set_yticks([tick for tick in _TICKS if tick <= axes.get_ylim()[1]])


def draw_conflicts(axes: "Axes", curves: Mapping[str, Series], world: str) -> None:
    totals = {label: series.cumsum(axis=1) for label, series in curves.items()}
    _draw(axes, totals, world, "conflicts so far")


def _draw(axes: "Axes", curves: Mapping[str, Series], world: str, measure: str) -> None:
    for label, series in curves.items():
        means = series.mean(axis=0).reshape(-1, SMOOTHED_EPISODES).mean(axis=1)
        axes.plot(SMOOTHED_EPISODES * (0.5 + np.arange(len(means))), means, label=label)
    axes.set(title=world, xlabel="episode", ylabel=measure)
    axes.legend()
