"""Learning curves of any length in a few hundred points: means over ever longer spans."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveway.engine.setup import apply_changes, initial_state
from giveway.engine.spec import Spec
from giveway.engine.state import State
from giveway.runs import bounds
from giveway_core.layout import TABLES

GROWTH = 1.02  # A span is a fiftieth of the episodes before it, and at least one.
MOST_CHANGES_SEARCHED = 16
# The fields of an episode that have a curve, with their titles.
MEASURES = {
    "steps": "Steps per robot",
    "conflicts": "Conflicts per episode",
    "reward": "Reward per robot",
    "entries": "Augmented entries per robot",
}


class Curves:
    """Means over spans of episodes. None crosses a change in the world or the end of learning."""

    def __init__(self, spec: Spec) -> None:
        edges, end = [0], spec.episodes + spec.evaluate
        while edges[-1] < end:
            edges.append(max(edges[-1] + 1, math.floor(edges[-1] * GROWTH)))
        turns = [spec.episodes, *(change.episode for change in spec.world.changes)]
        self._edges = np.union1d(edges, turns)
        self._sums = np.zeros((len(self._edges), len(MEASURES)))
        self.episodes = 0

    def add(self, episodes: NDArray[Any]) -> None:
        """Take in the next episodes."""
        if len(episodes):
            first, end = self.episodes, self.episodes + len(episodes)
            low, high = np.searchsorted(self._edges, [first, end - 1], "right")
            cuts = np.maximum(self._edges[low - 1 : high] - first, 0)
            for column, name in enumerate(MEASURES):
                self._sums[low - 1 : high, column] += np.add.reduceat(episodes[name], cuts)
            self.episodes = end

    @property
    def points(self) -> NDArray[Any]:
        """For each span so far: its middle `episode` and its `last`, from 1, and the means."""
        edges = np.append(self._edges[self._edges < self.episodes], self.episodes)
        names = "episode", "last", *MEASURES
        points = np.zeros(len(edges) - 1, [(name, float) for name in names])
        points["episode"], points["last"] = (edges[:-1] + 1 + edges[1:]) / 2, edges[1:]
        for column, name in enumerate(MEASURES):
            points[name] = self._sums[: len(points), column] / np.diff(edges)
        return points


def curve_points(spec: Spec, episodes: NDArray[Any]) -> NDArray[Any]:
    """Return `Curves.points` for a whole run."""
    curves = Curves(spec)
    curves.add(episodes)
    return curves.points


def spans_decades(values: Sequence[float]) -> bool:
    """Say whether a logarithmic axis suits these values."""
    return bool(values) and max(values) > 10 * min(values) > 0


class Bound(NamedTuple):
    """The steps per robot that are possible from `episode` on, counted from 0."""

    episode: int
    optimum: float | None
    lower_bound: float | None
    is_of_map: bool  # The world hides costs, so that robots cannot reach it.


class _Snapshot(NamedTuple):
    spec: Spec
    state: State
    episode: int


def bounds_of(spec: Spec, summary: dict[str, Any] | None = None) -> list[Bound]:
    """Return a bound for the start and for each change of the world. This may take a while."""
    changes = {change.episode for change in spec.world.changes}
    world = spec.world
    hides_costs = bool(world.zones or world.visitors or any(task.slip for task in world.tasks))
    if summary and not changes:
        return [Bound(0, summary["optimum"], summary["lower_bound"], hides_costs)]
    state = initial_state(spec, np.zeros((spec.robots, TABLES), np.uint16), 1)
    found = []
    for episode in sorted(e for e in {0, *changes} if e < spec.episodes + spec.evaluate):
        state.clock[0].episode = episode
        if episode in changes:
            apply_changes(spec, state)
        snapshot = _Snapshot(spec, state, episode + 1)
        optimum = bounds.optimum(snapshot) if len(changes) <= MOST_CHANGES_SEARCHED else None
        found.append(Bound(episode, optimum, bounds.lower_bound(snapshot), hides_costs))
    return found


def bound_line(found: list[Bound], episodes: float) -> tuple[str, list[list[float]]]:
    """Return the name of the best bound there is, and the corners of its line."""
    optimum = "optimum on the map" if found and found[0].is_of_map else "optimum"
    for name, field in (optimum, "optimum"), ("lower bound", "lower_bound"):
        steps = [(each.episode + 1, getattr(each, field)) for each in found]
        if steps and all(level is not None for _, level in steps):
            steps = [step for step in steps if step[0] <= max(1, episodes)]
            ends = [*(first for first, _ in steps[1:]), episodes]
            spans = zip(steps, ends, strict=True)
            return name, [[at, level] for (first, level), end in spans for at in (first, end)]
    return "", []
