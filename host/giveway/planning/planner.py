"""The planner's entry points, and the choice between exact and anytime search."""

from giveway.planning.anytime_search import AnytimeSearch
from giveway.planning.joint_search import DEFAULT_LIMIT, fewest_states, most_states, optimal_paths
from giveway.planning.paths import TimedPath, remainders, standing_at, sum_of_costs
from giveway.planning.policy import Candidate, Policy, policy_of
from giveway.planning.problem import Instance, NoPlan, Problem, ints, prepare

FEW_ROBOTS, SEVERAL_ROBOTS = 3, 6
FEW_STATES = 3_000_000  # Joint search runs to its end if there cannot be more.
SMALL_LIMIT = 500_000
DEFAULT_CAPACITY = 512
# Memory grows with the square of the robots, times the length of their paths.
LARGEST_PROBLEM = 100_000_000
QUICK_ROUNDS = 8  # for each robot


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

    With `previous`, robots keep what is left of their paths unless a change saves steps, and the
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
    search = AnytimeSearch(instance, seed)
    if paths := _try_joint_search(instance, bool(kept), quick):
        best = Candidate(instance, paths, capacity)
        if not (best.runnable or quick):
            best = min(search.refined(best), best, key=lambda candidate: candidate.cost)
        return policy_of(problem, best)
    paths = search.first_paths(kept, quick)
    if kept or quick:
        paths = search.improved(paths, QUICK_ROUNDS * robots if rounds is None else rounds)
        return policy_of(problem, Candidate(instance, paths, capacity))
    if rounds is None:
        paths = search.improved(paths, QUICK_ROUNDS * robots)
        rounds = search.default_rounds(paths)
    best = Candidate(instance, search.annealed(paths, rounds), capacity)
    return policy_of(problem, search.refined(best))


def optimum(
    problem: Problem, exchange: bool = False, limit: int = DEFAULT_LIMIT, wait: bool = True
) -> float | None:
    """Return the least possible mean of the robots' steps, or None if the search is too large.

    It is too large once the joint states that it has stored, times the robots, pass `limit`.
    `exchange` allows robots to exchange cells and to move in closed cycles. Without `wait`, a robot
    that has not finished can stand still only beside a wall. Raises `NoPlan` if there is no way.
    """
    paths = optimal_paths(prepare(problem), limit, exchange, wait)
    return None if paths is None else sum_of_costs(paths) / len(ints(problem.starts))


def find_paths(problem: Problem, seed: int = 0) -> list[TimedPath]:
    """Return conflict-free paths, one for each robot, with no rounds of LNS. Raises `NoPlan`."""
    instance = prepare(problem)
    paths = [standing_at(start) for start in ints(problem.starts)]
    if len(instance.ids):
        found = AnytimeSearch(instance, seed).first_paths({})
        for robot, path in zip(instance.ids, found, strict=True):
            paths[robot] = path
    return paths


def kept_paths(
    problem: Problem, instance: Instance, previous: Policy | None
) -> dict[int, TimedPath]:
    """Return the paths of an earlier policy that still serve, by the instance's numbers."""
    stays = ints(problem.stays)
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
