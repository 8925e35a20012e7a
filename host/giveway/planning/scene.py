"""The fleet at one replanning, and how paths for parts of it are joined into one policy."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from giveway.planning.graph import Ints, ints, passages
from giveway.planning.paths import TimedPath, standing_at
from giveway.planning.planner import kept_paths
from giveway.planning.policy import Candidate, Policy, policy_of
from giveway.planning.problem import NoPlan, Problem, prepare

Paths = dict[int, TimedPath]  # By robot.


class Scene(NamedTuple):
    """A problem in which the stuck robots' cells are closed."""

    given: Problem
    floor: Ints
    starts: list[int]
    goals: list[int]
    stays: list[bool]
    leaves: list[bool]  # Whether a robot really leaves the floor at its goal, having no more work.
    movable: dict[int, int]  # The cell of each robot that is on the floor and not stuck.
    stuck: Collection[int]

    def problem(self, robots: Collection[int], resting: Mapping[int, int]) -> Problem:
        """Return the problem of these robots alone. The `resting` ones stay on other goals."""
        goals, stays = list(self.starts), [False] * len(self.starts)
        for robot in robots:
            goals[robot] = resting.get(robot, self.goals[robot])
            stays[robot] = robot in resting or self.stays[robot]
        return self._with_tasks(goals, stays)

    def without(self, paths: Paths) -> "Scene":
        """Return the scene of the other robots, in which these paths' cells are closed."""
        floor = passages(self.floor, np.concatenate([path.cells for path in paths.values()]))
        others = {robot: cell for robot, cell in self.movable.items() if robot not in paths}
        return self._replace(floor=floor, movable=others)

    def remainders(self, previous: Policy, robots: Collection[int]) -> Paths:
        """Return what is left of these robots' paths, or nothing if any is now obstructed."""
        ends = [int(path.cells[-1]) for path in previous.timed_paths]
        problem = self._replace(goals=ends, stays=list(previous.stays)).problem(robots, {})
        try:
            instance = prepare(problem)
        except NoPlan:
            return {}
        kept = kept_paths(problem, instance, previous)
        paths = {int(instance.ids[at]): path for at, path in kept.items() if len(path.cells) > 1}
        used = {cell for path in paths.values() for cell in path.cells.tolist()}
        is_clear = used.isdisjoint(cell for r, cell in self.movable.items() if r not in paths)
        return paths if is_clear and len(kept) == len(instance.ids) else {}

    def policy(self, fixed: Paths, others: Policy | None, capacity: int) -> Policy:
        """Join the `fixed` paths with a plan for the others. Without one they stand still."""
        paths = [standing_at(cell) for cell in self.starts]
        stays = [robot in self.movable or robot in self.stuck for robot in range(len(paths))]
        for robot in self.movable:
            if robot in fixed:
                path = paths[robot] = fixed[robot]
                if self.leaves[robot] and self.goals[robot] in path.cells:
                    arrival = path.ticks[path.first_visit(self.goals[robot])]
                    paths[robot], stays[robot] = path.until(arrival), False
            elif others:
                paths[robot], stays[robot] = others.timed_paths[robot], others.stays[robot]
        problem = self._with_tasks([int(path.cells[-1]) for path in paths], stays)
        instance = prepare(problem)
        if fixed:  # Their robots wait for no others, even in an exclusive group.
            used = instance.groups[np.concatenate([path.cells for path in fixed.values()])]
            instance = instance.with_groups(np.setdiff1d(instance.groups, used).tolist())
        return policy_of(problem, Candidate(instance, [paths[r] for r in instance.ids], capacity))

    def _with_tasks(self, goals: list[int], stays: list[bool]) -> Problem:
        return replace(self.given, neighbours=self.floor, goals=goals, stays=stays, order=None)


def scene_of(problem: Problem, works_on: Sequence[bool], stuck: Collection[int]) -> Scene:
    """Return the scene. `works_on` says for each robot whether more goals will follow this one."""
    starts, goals = ints(problem.starts).tolist(), ints(problem.goals).tolist()
    stays = np.asarray(problem.stays, np.bool_).tolist()
    leaves = [not (stay or more) for stay, more in zip(stays, works_on, strict=True)]
    movable = {
        robot: cell
        for robot, cell in enumerate(starts)
        if (not leaves[robot] or cell != goals[robot]) and robot not in stuck
    }
    floor = passages(problem.neighbours, [starts[robot] for robot in stuck])
    return Scene(problem, floor, starts, goals, stays, leaves, movable, stuck)
