"""Queues of undiscounted returns, one for each own cell, other robot and cell of that robot.

An episode gives a queue one sample at most: the return from its first visit, in points. Full queues
that differ only in the other robot's cell are ranked as one family.
"""

from typing import NamedTuple

import numpy as np

from giveway.engine.journal import Key
from giveway.engine.records import Ints, Record, Records, columns
from giveway.engine.state import Robot, State
from giveway.jit import kernel
from giveway.methods.statistics.friedman import END, Ranking, empty_ranking, join, rank
from giveway.methods.statistics.windows import (
    Windows,
    add_sample,
    empty_windows,
    find,
    grown,
    local_key,
    pair_key,
)
from giveway_core.layout import NOWHERE

OPEN, CHANGED = range(2)  # Two stacks: queues that await the episode's end; families to test.
_LOWEST_PENALTIES = -(2**24)  # Keeps the windows' sums in range, however long an episode lasts.


class Queue(Record):
    """The state that the window of the same number samples. An empty one heads each family."""

    robot: int
    cell: int
    other: int
    other_cell: int
    family: int
    is_waiting: bool
    next_waiting: int
    penalties_before: int


class Returns(NamedTuple):
    store: Windows
    queues: Records[Queue]
    ranking: Ranking
    waiting: Ints  # The top of each stack.
    penalties: Ints  # For each robot: its points in this episode, but for its goal's.


def empty_returns(size: int, robots: int) -> Returns:
    store = empty_windows(size, 2 * robots**2)
    rows = len(store.windows)
    waiting, penalties = np.zeros(2, np.int32), np.zeros(robots, np.int32)
    return Returns(store, Queue.zeros(rows), empty_ranking(rows), waiting, penalties)


def grown_returns(returns: Returns) -> Returns:
    other_arrays = columns(returns.queues), *returns.ranking
    store = grown(returns.store, sum(array.nbytes for array in other_arrays))
    queues = Queue.zeros(len(store.windows))
    columns(queues)[: len(returns.queues)] = columns(returns.queues)
    added = len(queues) - len(returns.queues)
    ranking = Ranking._make(np.pad(np.asarray(array), (0, added)) for array in returns.ranking)
    return returns._replace(store=store, queues=queues, ranking=ranking)


@kernel
def step_penalty(state: State, robot: Robot) -> int:
    """Return a robot's last reward without the goal's part, which a parked robot keeps getting."""
    goal = robot.goal_worth * state.rules[0].scale * robot.is_done
    return robot.signal - goal if robot.has_acted else 0


@kernel
def visit(returns: Returns, key: Key) -> None:
    """Start a sample, unless this episode already has. Call it before `add_penalty`."""
    own = local_key(key.robot, key.cell, 0)
    number = find(returns.store, pair_key(own, key.other, key.other_cell))
    queue = returns.queues[number]
    if queue.family == END:
        queue.robot, queue.cell, queue.other, queue.other_cell = key
        queue.family = find(returns.store, pair_key(own, key.other, NOWHERE))
    if not queue.is_waiting:
        queue.penalties_before = returns.penalties[key.robot]
        _push(returns, OPEN, number)


@kernel
def add_penalty(state: State, returns: Returns, index: int) -> None:
    """Add the penalty for a robot's last move to its sum for this episode."""
    penalty = step_penalty(state, state.robots[index])
    if penalty and returns.penalties[index] > _LOWEST_PENALTIES:
        returns.penalties[index] += penalty // state.rules[0].scale


@kernel
def close_episode(state: State, returns: Returns) -> None:
    """Record the return of every sample that this episode started."""
    while returns.waiting[OPEN] != END:
        number = pop(returns, OPEN)
        queue = returns.queues[number]
        penalties = returns.penalties[queue.robot] - queue.penalties_before
        record(returns, number, penalties + state.robots[queue.robot].goal_worth)
    for index in range(len(returns.penalties)):
        returns.penalties[index] = 0


@kernel
def record(returns: Returns, number: int, sample: int) -> None:
    """Add a sample to a queue and, if the queue is full, update its family's ranks."""
    store, family = returns.store, returns.queues[number].family
    window = store.windows[number]
    was_full, column = window.count == store.samples.shape[1], window.oldest
    old = store.samples[number, column]
    if not add_sample(store, number, sample) or (was_full and sample == old):
        return
    if was_full:
        rank(returns.ranking, store.samples, family, number, column, old)
    else:
        join(returns.ranking, store.samples, family, number)
    if not returns.queues[family].is_waiting:
        _push(returns, CHANGED, family)


@kernel
def pop(returns: Returns, stack: int) -> int:
    number = int(returns.waiting[stack])
    returns.queues[number].is_waiting = False
    returns.waiting[stack] = returns.queues[number].next_waiting
    return number


@kernel
def _push(returns: Returns, stack: int, number: int) -> None:
    queue = returns.queues[number]
    queue.is_waiting, queue.next_waiting = True, returns.waiting[stack]
    returns.waiting[stack] = number
