"""Lets a stuck robot keep trying to move, whenever that could not cause a conflict."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

import numpy as np

from giveway.planning.graph import (
    MOVES,
    NONE,
    WAIT,
    Ints,
    distances_from,
    distances_to,
    ints,
    passages,
)
from giveway.planning.policy import HELD, OFF_PATH, WAITING, Policy, Table
from giveway.planning.problem import Problem


def retry_cells(
    problem: Problem, stuck: Collection[int], floor: Ints, occupied: Iterable[int]
) -> dict[int, int]:
    """Choose the neighbouring cell that each stuck robot tries to enter.

    `floor` has the stuck robots' cells closed, and the other robots stand on `occupied`. Only a
    cell that can be emptied will do. The best is not where a robot stays, and leads to the goal.
    """
    if not stuck:
        return {}
    whole, starts, goals = passages(problem.neighbours), ints(problem.starts), ints(problem.goals)
    homes, others = goals[ints(problem.stays) != 0].tolist(), list(occupied)
    chosen: dict[int, int] = {}
    for robot in stuck:
        to_go, ranked = distances_to(whole, [goals[robot]])[0], []
        for cell in set(whole[starts[robot]].tolist()) - {
            NONE,
            *starts[list(stuck)],
            *chosen.values(),
        }:
            connected = distances_from(floor, [cell])[0] != NONE
            if connected.sum() > connected[others].sum():
                ranked.append((cell in homes and cell != goals[robot], to_go[cell], cell))
        if ranked:
            chosen[robot] = min(ranked)[-1]
    return chosen


def tries_at_once(policy: Policy, robot: int) -> bool:
    """Whether a stuck robot will try to move in the first tick of a policy."""
    cells = [int(path.cells[0]) for path in policy.timed_paths]
    is_held = any(cells[other] == there for _, other, there in policy.entries[robot].keys.tolist())
    return bool(policy.rows[robot].values[0, WAIT] == WAITING) and not is_held


def with_retries(
    policy: Policy, problem: Problem, retries: Mapping[int, int], capacity: int
) -> Policy:
    """Make each stuck robot try its cell, unless another robot is on it or may be entering it.

    The host has to plan again as soon as one succeeds.
    """
    rows, entries = list(policy.rows), list(policy.entries)
    for robot, target in retries.items():
        cell = int(policy.timed_paths[robot].cells[0])
        keys = sorted({
            (cell, other, there)
            for other, path in enumerate(policy.timed_paths)
            for visit in np.flatnonzero(path.cells == target)
            for there in path.cells[max(visit - 1, 0) : visit + 1].tolist()
            if policy.stays[other] or len(path.cells) > 1
        })  # fmt: skip
        if len(keys) <= capacity:
            move = ints(problem.neighbours)[cell].tolist().index(target)
            row = np.full((1, MOVES + 1), OFF_PATH, np.int32)
            row[0, [move, WAIT]] = 0, WAITING
            corrections = np.zeros((len(keys), MOVES + 1), np.int32)
            corrections[:, move] = HELD
            rows[robot] = Table(ints([cell]), row)
            entries[robot] = Table(ints(keys).reshape(-1, 3), corrections)
    return replace(policy, rows=tuple(rows), entries=tuple(entries))
