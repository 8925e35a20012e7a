"""Running every contender on every world and seed, and averaging over the seeds."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, TypedDict

import numpy as np

from giveway.engine.spec import Spec
from giveway.errors import InputError
from giveway.jobs.dispatcher import Dispatcher
from giveway.methods.registry import create_method, pinned
from giveway.runs.placement import Placement
from giveway.runs.running import run
from giveway.sweeps.contender_grid import Contender, check_size
from giveway.sweeps.intervals import Interval, interval
from giveway.sweeps.parallel import Progress, completed
from giveway.sweeps.result_cache import CachedResult

CURVE_POINTS = 40
_NOT_MEASURED = "seed", "robots", "episodes", "retries"


class Curve(TypedDict):
    """A learning curve, over spans of episodes that grow longer, since most happens early."""

    episode: list[int]  # The last of each span, counted from 1.
    steps: list[float]  # The mean over the span.
    conflicts: list[int]  # The total so far.


class Outcome(TypedDict):
    """What a comparison keeps of one run."""

    summary: dict[str, Any]  # As `giveway run --json` prints it, and what `_worst_served` adds.
    curve: Curve


@dataclass(frozen=True)
class Standing:
    """How one contender did on one world, seed by seed."""

    world: str
    contender: Contender
    outcomes: list[Outcome]

    @cached_property
    def figures(self) -> dict[str, Interval]:
        """Each number that the summaries of all seeds have."""
        summaries = [outcome["summary"] for outcome in self.outcomes]
        return {
            name: interval(summary[name] for summary in summaries)
            for name in summaries[0]
            if name not in _NOT_MEASURED
            and all(isinstance(summary.get(name), int | float) for summary in summaries)
        }


def compare(
    trials: Mapping[str, Sequence[Spec]],
    contenders: Sequence[Contender],
    *,
    chassis: str | None = None,
    progress: Progress | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> list[Standing]:
    """Run every contender in every trial. `trials` has, for each world, a spec for each seed.

    Each run is kept as it finishes, and those that were kept earlier are not run again.
    With `chassis`, the moves are timed by its kinematic model.
    """
    check_size(len(contenders) * sum(map(len, trials.values())))
    loaded = [replace(each, method=pinned(each.method)) for each in contenders]
    entries = [
        (world, contender, [contender.entered_in(trial) for trial in trials[world]])
        for world in trials
        for contender in loaded
    ]
    for _, contender, seeds in entries:
        Placement(chassis=chassis).check(seeds[0])
        _check(contender, seeds[0])
    specs = [spec for *_, seeds in entries for spec in seeds]
    outcomes = iter(_outcomes(specs, chassis, progress or (lambda _: None), workers, scheduler))
    return [
        Standing(world, contender, [next(outcomes) for _ in seeds])
        for world, contender, seeds in entries
    ]


def _check(contender: Contender, spec: Spec) -> None:
    """Refuse what a method cannot do before any work is done."""
    try:
        Dispatcher(create_method(spec))
    except InputError as error:
        raise InputError(
            f"{contender.label} cannot take part. {error.cause}", error.remedy
        ) from None


def _outcomes(
    specs: list[Spec],
    chassis: str | None,
    progress: Progress,
    workers: int | None,
    scheduler: str | None,
) -> list[Outcome]:
    kept = [CachedResult(spec, chassis) for spec in specs]
    outcomes: list[Outcome] = [cached.read() for cached in kept]
    missing = [index for index, outcome in enumerate(outcomes) if outcome is None]
    jobs = [partial(_outcome, specs[index], chassis) for index in missing]
    like = (specs[index] for index in missing)
    with closing(completed(jobs, like=like, workers=workers, scheduler=scheduler)) as results:
        for done, (job, outcome) in enumerate(results, len(specs) - len(missing) + 1):
            outcomes[missing[job]] = outcome
            kept[missing[job]].write(outcome)
            progress(done)
    return outcomes


def _outcome(spec: Spec, chassis: str | None) -> Outcome:
    result = run(spec, chassis=chassis)
    episodes = result.episodes[: spec.episodes or None]
    ends = np.unique(np.geomspace(1, len(episodes), CURVE_POINTS).round().astype(int))
    curve = Curve(
        episode=ends.tolist(),
        steps=[float(span.mean()) for span in np.split(episodes["steps"], ends[:-1])],
        conflicts=np.cumsum(episodes["conflicts"])[ends - 1].tolist(),
    )
    return Outcome(summary=result.summary | _worst_served(spec, result.summary), curve=curve)


def _worst_served(spec: Spec, summary: dict[str, Any]) -> dict[str, int]:
    """Reduce the summary's lists by robot to numbers, which a table or a CSV file can hold."""
    worst = {"unserved_robots": len(summary["unserved"])}
    if any(task.route for task in spec.world.tasks):
        by_task = zip(summary["deliveries"], spec.world.tasks, strict=True)
        worst["fewest_deliveries"] = min(count for count, task in by_task if task.route)
        worst["longest_wait_of_all"] = max(summary["longest_wait"])
    return worst
