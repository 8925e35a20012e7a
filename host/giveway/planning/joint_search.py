"""Plans with the fewest steps, by A* over joint states with partial expansion.

The bound on the total cost rises by one at a time, and a state yields only the successors that meet
it exactly. So every state is first found by its cheapest path, and a stack does for a queue.
"""

import sys
from math import comb, perm
from typing import NamedTuple

import numpy as np

from giveway.jit import compiled, kernel
from giveway.planning.graph import MOVES, NONE, WAIT, Ints, Longs, ints
from giveway.planning.paths import TimedPath, paths_through
from giveway.planning.problem import Instance, NoPlan

DEFAULT_LIMIT = 3_000_000
# Bounds the time where many joint moves lead to few new states.
TRIES_PER_STATE = 100
# A robot on its goal may finish, after which it costs nothing and never moves.
FINISH = 5
EXHAUSTED, GAVE_UP = -1, -2


class Search(NamedTuple):
    """The rules and the working arrays of one search."""

    exchange: bool
    wait: bool
    most_delay: int  # that one move can cause a robot
    places: Ints  # state, robot: its cell or NONE; a last column counts the arrivals in `order`
    parent: Ints
    level: Ints  # the bound under which a state was found
    slots: Ints  # a hash table of state + 1
    stack: Ints
    option: Ints  # robot: the option being tried
    source: Ints  # robot: the cell that it holds, or NONE
    target: Ints
    spent: Ints  # robot: the delay caused by the options of those before it
    counts: Longs


STATES, STACKED, TRIES_LEFT = range(3)


def fewest_states(instance: Instance) -> int:
    """Return a lower bound on the joint states of a connected floor: the sets of cells to fill."""
    return comb(_cells(instance), len(instance.starts))


def most_states(instance: Instance) -> int:
    """Return an upper bound on the joint states, in which any of the robots may have finished."""
    cells, robots = _cells(instance), len(instance.starts)
    places = sum(comb(robots, moving) * perm(cells, moving) for moving in range(robots + 1))
    return places * (len(instance.order) + 1)


def _cells(instance: Instance) -> int:
    return int((instance.distance != NONE).any(axis=0).sum())


def _most_delay(instance: Instance) -> int:
    """A move away from the goal costs two steps, or more if the passage is one-way."""
    cells, moves = np.nonzero(instance.neighbours != NONE)
    here, there = (
        instance.distance[:, cells],
        instance.distance[:, instance.neighbours[cells, moves]],
    )
    return 1 + int((there - here).max(initial=1))


def optimal_paths(
    instance: Instance, limit: int | None = DEFAULT_LIMIT, exchange: bool = False, wait: bool = True
) -> list[TimedPath] | None:
    """Find paths with the least sum of costs, or None if states times robots pass `limit`.

    With no limit it makes room for `most_states`, and never gives up. Raises `NoPlan`.
    """
    robots = len(instance.starts)
    if limit is None:
        limit, tries = most_states(instance), sys.maxsize
    else:
        limit = max(limit // max(robots, 1), 1)
        tries = TRIES_PER_STATE * limit
    places = np.empty((limit + 1, robots + 1), np.int32)
    places[0] = (*instance.starts, 0)
    parent, level, stack = np.empty((3, limit + 1), np.int32)
    slots = np.zeros(2 << limit.bit_length(), np.int32)
    option, source, target, spent = np.zeros((4, robots + 1), np.int32)
    search = Search(
        exchange, wait, _most_delay(instance), places, parent, level, slots, stack,
        option, source, target, spent, np.array([0, 0, tries], np.int64),
    )  # fmt: skip
    state = compiled(_search)(instance, search)
    if state == GAVE_UP:
        return None
    if state == EXHAUSTED:
        ids = ", ".join(map(str, instance.ids))
        raise NoPlan(f"No sequence of moves brings robots {ids} to their goals.", proved=True)
    states = [state]
    while states[-1]:
        states.append(parent[states[-1]])
    return paths_through(ints(places[states[::-1], :robots]))


@kernel
def _search(instance: Instance, search: Search) -> int:
    counts, limit = search.counts, len(search.stack) - 1
    search.level[0] = 0
    _is_new(search, 0)
    counts[STATES] = 1
    oldest, bound = 0, 0
    while oldest < counts[STATES]:
        counts[STACKED] = counts[STATES] - oldest
        for place in range(counts[STACKED]):
            search.stack[place] = oldest + place
        while counts[STACKED]:
            counts[STACKED] -= 1
            state = int(search.stack[counts[STACKED]])
            if _is_goal(instance, search, state):
                return state
            if not _expand(instance, search, state, bound, limit):
                return GAVE_UP
        bound += 1
        # Older states have nothing more to yield.
        lowest = bound - search.most_delay * len(instance.starts)
        while oldest < counts[STATES] and search.level[oldest] < lowest:
            oldest += 1
    return EXHAUSTED


@kernel
def _is_goal(instance: Instance, search: Search, state: int) -> bool:
    for robot in range(len(instance.starts)):
        cell = search.places[state, robot]
        if cell != NONE and cell != instance.goals[robot]:
            return False
    return True


@kernel
def _expand(instance: Instance, search: Search, state: int, bound: int, limit: int) -> bool:
    """Backtrack over the joint moves that use up the bound. False if the limit is reached."""
    last, allowed = len(instance.starts) - 1, bound - search.level[state]
    robot = 0
    search.option[0] = NONE
    while robot >= 0:
        search.option[robot] += 1
        if search.option[robot] > FINISH:
            robot -= 1
            continue
        search.counts[TRIES_LEFT] -= 1
        if search.counts[STATES] > limit or search.counts[TRIES_LEFT] < 0:
            return False
        delay = _take_option(instance, search, state, robot)
        spent = search.spent[robot] + delay
        if delay == NONE or not allowed - search.most_delay * (last - robot) <= spent <= allowed:
            continue
        if _conflicts(instance, search, robot):
            continue
        if robot == last:
            _add_successor(instance, search, state, bound)
        else:
            robot += 1
            search.option[robot], search.spent[robot] = NONE, spent
    return True


@kernel
def _take_option(instance: Instance, search: Search, state: int, robot: int) -> int:
    """Set the robot's source and target. Return the delay that this causes, or NONE if illegal."""
    cell, option, goal = search.places[state, robot], search.option[robot], instance.goals[robot]
    if option == FINISH:
        search.source[robot] = search.target[robot] = goal if instance.stays[robot] else NONE
        return 0 if cell == NONE or cell == goal else NONE  # noqa: SIM109
    if cell == NONE or (cell == goal and not instance.stays[robot]):
        return NONE
    target = cell if option == WAIT else instance.neighbours[cell, option]
    if target == NONE or instance.distance[robot, target] == NONE:
        return NONE
    if option == WAIT and not (search.wait or _by_wall(instance, cell)):
        return NONE
    if target == goal:
        for place in range(search.places[state, -1] + 1, len(instance.order)):
            if instance.order[place] == robot:
                return NONE
    search.source[robot], search.target[robot] = cell, target
    return int(1 + instance.distance[robot, target] - instance.distance[robot, cell])


@kernel
def _by_wall(instance: Instance, cell: int) -> bool:
    walls = 0
    for move in range(MOVES):
        walls += instance.neighbours[cell, move] == NONE
    return walls > 0


@kernel
def _conflicts(instance: Instance, search: Search, robot: int) -> bool:
    """Whether the robot's move shares a cell or a group, or closes a cycle, with earlier ones."""
    cell = search.target[robot]
    if cell == NONE:
        return False
    for other in range(robot):
        if search.target[other] == cell or _share_group(instance, search, robot, other):
            return True
    if search.exchange or cell == search.source[robot]:
        return False
    other = 0
    while other < robot:
        if search.source[other] == cell:
            cell, other = search.target[other], 0
        else:
            other += 1
    return bool(cell == search.source[robot])


@kernel
def _share_group(instance: Instance, search: Search, robot: int, other: int) -> bool:
    """Whether one of two robots moves into an exclusive group that the other holds or enters."""
    if search.target[other] == NONE:
        return False
    own, theirs = instance.groups[search.target[robot]], instance.groups[search.target[other]]
    if own != NONE and own in (theirs, instance.groups[search.source[other]]):
        return True
    return bool(theirs != NONE and theirs == instance.groups[search.source[robot]])


@kernel
def _add_successor(instance: Instance, search: Search, state: int, bound: int) -> None:
    new, arrived = search.counts[STATES], search.places[state, -1]
    for robot in range(len(instance.starts)):
        search.places[new, robot] = NONE if search.option[robot] == FINISH else search.target[robot]
    if arrived < len(instance.order):
        due = instance.order[arrived]
        arrived += search.target[due] == instance.goals[due]
    search.places[new, -1] = arrived
    if _is_new(search, new):
        search.parent[new], search.level[new] = state, bound
        search.stack[search.counts[STACKED]] = new
        search.counts[STACKED] += 1
        search.counts[STATES] += 1


@kernel
def _is_new(search: Search, state: int) -> bool:
    """Enter a state in the hash table, unless an equal one is there."""
    width, mask = search.places.shape[1], len(search.slots) - 1
    slot = 0
    for column in range(width):
        slot = (slot + search.places[state, column]) * 0x2545F4914F6CDD1D
    slot = (slot >> 32) & mask
    while search.slots[slot]:
        known, same = search.slots[slot] - 1, 0
        while same < width and search.places[known, same] == search.places[state, same]:
            same += 1
        if same == width:
            return False
        slot = (slot + 1) & mask
    search.slots[slot] = state + 1
    return True
