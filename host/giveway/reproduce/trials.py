"""Methods on grid worlds over many seeds, reduced to what the thesis's tables and figures need."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveway.engine.spec import RECENT_EPISODES, Spec
from giveway.reproduce.model import Progress
from giveway.runs.running import Result
from giveway.runs.summary import episode_means
from giveway.sweeps import Interval, interval, sweep
from giveway_core.layout import CONFIDENCE

BLOCK = 50  # Episodes to a point of a curve.
_CURVES = ("steps", "makespan", "conflicts", "reward", "looks", "entries")

Floats = NDArray[np.float64]


class Trial(NamedTuple):
    figures: dict[str, float]
    curves: dict[str, Floats]
    confidence: Floats  # By robot and cell: the sum over the cell's entries.


@dataclass(frozen=True)
class Trials:
    """The runs of one spec, one for each seed."""

    spec: Spec
    runs: list[Trial]

    def __getitem__(self, figure: str) -> Interval:
        """Return a figure's interval at the end of learning, or in evaluation as "greedy NAME"."""
        return interval(self.each(figure))

    def each(self, figure: str) -> list[float]:
        return [run.figures[figure] for run in self.runs]


Results = dict[str, dict[str, Trials]]  # By case, and then by method.


def run_trials(cases: Mapping[str, list[Spec]], seeds: int, progress: Progress) -> Results:
    specs = [
        replace(spec, seed=seed)
        for case in cases.values()
        for spec in case
        for seed in range(seeds)
    ]
    runs = iter(sweep(specs, _trial, progress=lambda done: progress(done, len(specs))))
    return {
        name: {spec.method: Trials(spec, [next(runs) for _ in range(seeds)]) for spec in case}
        for name, case in cases.items()
    }


def listing(figures: Mapping[str, float | Interval], style: str = ".1f") -> str:
    """Format named figures as a claim's evidence."""
    return "; ".join(f"{name} {figure:{style}}" for name, figure in figures.items()) + "."


def _trial(result: Result) -> Trial:
    spec, summary = result.spec, result.summary
    learning, evaluation = np.split(result.episodes, [spec.episodes])
    figures = episode_means(learning[-RECENT_EPISODES:])
    if spec.evaluate:
        figures |= {f"greedy {name}": mean for name, mean in episode_means(evaluation).items()}
    cells = len(spec.world.positions)
    added = summary.get("coordinating_cells", summary["augmented_states"])
    figures["states"] = summary.get("joint_states", cells + added)
    if thresholds := [limit for limit in summary.get("gla_thresholds", ()) if limit is not None]:
        figures["threshold"] = float(np.mean(thresholds))

    confidence = np.zeros((spec.robots, cells))
    for robot, tables in enumerate(result.tables):
        owners = tables.entry_cells
        confidence[robot] = np.bincount(owners, tables.slots[: len(owners), CONFIDENCE], cells)
    curves = {name: learning[name].reshape(-1, BLOCK).mean(axis=1) for name in _CURVES}
    return Trial(figures, curves, confidence)
