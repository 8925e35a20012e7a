"""The planner's entry points, and the choice between exact and anytime search."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from giveway.planning.anytime_search import AnytimeSearch
from giveway.planning.graph import NONE, ints
from giveway.planning.joint_search import DEFAULT_LIMIT, fewest_states, most_states, optimal_paths
from giveway.planning.paths import TimedPath, remainders, standing_at, sum_of_costs
from giveway.planning.policy import Candidate, Policy, policy_of
from giveway.planning.problem import Instance, NoPlan, Problem, prepare
from giveway.planning.temporal_plan_graph import temporal_plan_graph

Result = TypeVar("Result")

FEW_ROBOTS, SEVERAL_ROBOTS, MANY_ROBOTS = 3, 6, 16
FEW_STATES = 3_000_000  # Joint search runs to its end if there cannot be more.
SMALL_LIMIT, TINY_LIMIT = 500_000, 30_000
QUICK_LATE_STARTS, LATE_STARTS = 4, 24
DEFAULT_CAPACITY = 512
# Memory grows with the square of the robots, times the length of their paths.
LARGEST_PROBLEM = 100_000_000


def plan(
    problem: Problem,
    seed: int,
    rounds: int | None = None,
    *,
    previous: Policy | None = None,
    capacity: int = DEFAULT_CAPACITY,
    quick: bool = False,
) -> Policy:
    """Return tables, of at most `capacity` entries a robot, that bring the robots to their goals.

    With `previous`, robots keep what is left of their paths unless a change saves time, and the
    search is much shorter. `quick` leaves out the searches that can take seconds, for a caller that
    can do without a plan. Raises `NoPlan`.
    """
    instance = prepare(problem)
    if not len(instance.ids):
        return policy_of(problem, None)
    robots = len(instance.ids)
    if robots**2 * int(instance.shortest.max()) > LARGEST_PROBLEM:
        raise NoPlan(f"These paths are too long to plan for {robots} robots.", "Use fewer robots.")
    kept = kept_paths(problem, instance, previous)
    best = _keeping_groups(
        instance, seed, lambda each: _best_candidate(each, kept, seed, rounds, capacity, quick)
    )
    return policy_of(problem, best)


def _best_candidate(
    instance: Instance,
    kept: dict[int, TimedPath],
    seed: int,
    rounds: int | None,
    capacity: int,
    quick: bool,
) -> Candidate:
    search = AnytimeSearch(
        instance, seed, is_for_throughput=quick and len(instance.ids) > MANY_ROBOTS
    )
    if instance.durations.is_timed:
        paths = _first_timed_paths(search, kept, quick)
    elif exact := _try_joint_search(instance, bool(kept), quick):
        best = Candidate(instance, exact, capacity)
        if not (best.runnable or quick):
            best = min(search.refined(best), best, key=lambda candidate: candidate.cost)
        return best
    else:
        paths = search.first_paths(kept, quick)
    if kept or quick:
        paths = search.briefly_improved(paths) if rounds is None else search.improved(paths, rounds)
        return Candidate(instance, paths, capacity)
    if rounds is None:
        paths = search.briefly_improved(paths)
        rounds = search.default_rounds(paths)
    return search.refined(Candidate(instance, search.annealed(paths, rounds), capacity))


def _first_timed_paths(
    search: AnytimeSearch, kept: dict[int, TimedPath], quick: bool
) -> list[TimedPath]:
    """Find a solution in time. Joint search counts steps, so it only offers a place to start."""
    instance = search.instance
    is_few, exact = len(instance.starts) <= FEW_ROBOTS, None
    paths = search.prioritised(kept)
    if paths is None:
        exact = _try_joint_search(instance, bool(kept), quick)
        paths = search.retimed(exact) if exact else search.complete_search(quick)
    if not is_few or search.cost(paths) == instance.lower_bound:
        return paths
    # Planning one robot after another misses the plans in which each gives way to the other.
    choices = [paths]
    if not exact and (exact := optimal_paths(instance, TINY_LIMIT)):
        choices.append(search.retimed(exact))
    tries = range(QUICK_LATE_STARTS if quick else LATE_STARTS)
    choices += sorted(filter(None, (search.with_late_start() for _ in tries)), key=search.cost)[:1]
    return min(map(search.briefly_improved, choices), key=search.cost)


def _keeping_groups(instance: Instance, seed: int, solve: Callable[[Instance], Result]) -> Result:
    """Solve with all exclusive groups, or else with those that are easy to keep, or with none."""
    if not instance.has_groups:
        return solve(instance)
    with suppress(NoPlan):
        return solve(instance)
    easy: list[int] = []
    for group in sorted(set(instance.groups.tolist()) - {NONE}):
        with suppress(NoPlan):
            AnytimeSearch(instance.with_groups([*easy, group]), seed).first_paths({}, quick=True)
            easy.append(group)
    if easy:
        with suppress(NoPlan):
            return solve(instance.with_groups(easy))
    return solve(instance.with_groups([]))


def optimum(
    problem: Problem, exchange: bool = False, limit: int = DEFAULT_LIMIT, wait: bool = True
) -> float | None:
    """Return the least possible mean of the robots' steps, or None if the search is too large.

    It is too large once the joint states that it has stored, times the robots, pass `limit`.
    `exchange` allows robots to exchange cells and to move in closed cycles. Without `wait`, a robot
    that has not finished can stand still only beside a wall. Raises `NoPlan` if there is no way.
    The problem's timing and exclusive groups are ignored.
    """
    instance = prepare(replace(problem, timing=None, exclusive=()))
    paths = optimal_paths(instance, limit, exchange, wait)
    return None if paths is None else sum_of_costs(paths) / len(ints(problem.starts))


def find_paths(problem: Problem, seed: int = 0) -> list[TimedPath]:
    """Return conflict-free paths, one for each robot, with no rounds of LNS. Raises `NoPlan`."""
    instance = prepare(problem)
    paths = [standing_at(start) for start in ints(problem.starts)]
    if len(instance.ids):
        found = _keeping_groups(instance, seed, lambda it: AnytimeSearch(it, seed).first_paths({}))
        if instance.durations.is_timed:
            found = temporal_plan_graph(instance, found).paths()
        for robot, path in zip(instance.ids, found, strict=True):
            paths[robot] = path
    return paths


def kept_paths(
    problem: Problem, instance: Instance, previous: Policy | None
) -> dict[int, TimedPath]:
    """Return the paths of an earlier policy that still serve, by the instance's numbers."""
    stays = ints(problem.stays).tolist()
    if previous is None or len(previous.stays) != len(stays):
        return {}
    earlier = {
        place: previous.timed_paths[robot]
        for place, robot in enumerate(instance.ids.tolist())
        if previous.stays[robot] == stays[robot]
    }
    return remainders(instance, earlier)


def _try_joint_search(
    instance: Instance, has_kept_paths: bool, quick: bool
) -> list[TimedPath] | None:
    """Run joint search for as long as its chance of finishing warrants."""
    robots = len(instance.starts)
    if robots <= FEW_ROBOTS:
        return optimal_paths(instance)
    if has_kept_paths:
        return None
    if not quick and fewest_states(instance) * robots <= DEFAULT_LIMIT:
        # In corridors the robots cannot change their order, and so reach few of the states.
        return optimal_paths(
            instance, None if most_states(instance) <= FEW_STATES else DEFAULT_LIMIT
        )
    return optimal_paths(instance, SMALL_LIMIT) if robots <= SEVERAL_ROBOTS else None
