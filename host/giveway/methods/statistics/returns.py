"""Sampling undiscounted returns, in points, by own cell, other robot and cell of that robot.

An episode gives a queue one sample at most: the return from its first visit.
"""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveway.engine.records import Ints, Record, Records
from giveway.engine.state import NOBODY, Robot, State
from giveway.jit import kernel, prefetch, unsigned
from giveway.methods.statistics.queues import (
    PER_TICK,
    Queues,
    are_queues_full,
    empty_queues,
    find_slot,
    first_probe,
    grown_queues,
    key_robot,
    queue_key,
    record,
    reserve,
)
from giveway.methods.statistics.windows import GOLDEN, doubled

EPISODE, VISITS = range(2)  # The indices of `Returns.counts`.
_LOWEST_PENALTIES = -(2**24)  # Keeps the samples in range, however long an episode lasts.
_MOST_RECENT = 2**16
_LOOKAHEAD = 16  # Memory is asked for so many steps before it is needed.


class Visit(Record):
    """A sample that awaits the episode's end."""

    place: Annotated[int, np.int32]
    penalties_before: Annotated[int, np.int32]
    robot: Annotated[int, np.uint32]


class Returns(NamedTuple):
    queues: Queues
    visits: Records[Visit]
    counts: NDArray[np.int64]  # The episode, from 1, and its visits so far.
    penalties: Ints  # For each robot: its points in this episode, but for its goal's.
    last_cells: Ints  # Where each robot was in the last tick, and where it was sampled then.
    sampled_cells: Ints
    recent: NDArray[np.int64]  # A cache of the keys that this episode has visited.
    movers: Ints  # Room for a tick's work.
    keys: NDArray[np.int64]


def empty_returns(size: int, robots: int) -> Returns:
    queues = empty_queues(size, robots**2)
    return Returns(
        queues,
        Visit.zeros(len(queues.rows)),
        counts=np.array([1, 0], np.int64),
        penalties=np.zeros(robots, np.int32),
        last_cells=np.full(robots, NOBODY, np.int32),
        sampled_cells=np.full(robots, NOBODY, np.int32),
        recent=np.zeros(min(1 << (32 * robots**2).bit_length(), _MOST_RECENT), np.int64),
        movers=np.zeros(robots, np.int32),
        keys=np.zeros(robots**2, np.int64),
    )


def grown_returns(returns: Returns) -> Returns:
    """Return the same samples, with room for another tick's."""
    visits = doubled(returns.visits) if _are_visits_full(returns) else returns.visits
    return returns._replace(queues=grown_queues(returns.queues), visits=visits)


@kernel
def are_returns_full(returns: Returns) -> bool:
    """Return whether the next tick could overfill an array."""
    return are_queues_full(returns.queues) | _are_visits_full(returns)


@kernel
def step_penalty(state: State, robot: Robot) -> int:
    """Return a robot's last reward without the goal's part, which a parked robot keeps getting."""
    goal = robot.goal_worth * state.rules[0].scale * robot.is_done
    return robot.signal - goal if robot.has_acted else 0


@kernel
def sample_tick(state: State, returns: Returns, is_sampled: NDArray[np.bool_]) -> None:
    """Start the samples of the robots that have just acted in a cell where they are sampled."""
    slots, count = returns.queues.slots, _list_keys(state, returns, is_sampled)
    lead = min(_LOOKAHEAD, count)
    for at in range(count + lead):
        if at < count:
            prefetch(slots, first_probe(slots, int(returns.keys[at])))
        if at >= lead:
            _visit(returns, int(returns.keys[unsigned(at - lead)]))
    for index in range(len(state.robots)):
        penalty = step_penalty(state, state.robots[index])
        if penalty and returns.penalties[index] > _LOWEST_PENALTIES:
            returns.penalties[index] += penalty // state.rules[0].scale


@kernel
def close_episode(state: State, returns: Returns) -> None:
    """Record the return of every sample that this episode started, the latest first."""
    for at in range(returns.counts[VISITS] - 1, -1, -1):
        ahead = max(0, returns.visits[max(0, at - _LOOKAHEAD)].place)
        prefetch(returns.queues.rows, ahead)
        prefetch(returns.queues.values, ahead)
        visit = returns.visits[at]
        penalties = returns.penalties[visit.robot] - visit.penalties_before
        record(returns.queues, visit.place, penalties + state.robots[visit.robot].goal_worth)
    returns.counts[EPISODE] += 1
    returns.counts[VISITS] = 0
    for place in range(len(returns.recent)):
        returns.recent[place] = 0
    for index in range(len(returns.penalties)):
        returns.penalties[index], returns.sampled_cells[index] = 0, NOBODY


@kernel
def _list_keys(state: State, returns: Returns, is_sampled: NDArray[np.bool_]) -> int:
    """List the queues that this tick visits, less most that were visited before. Count them."""
    robots, cells, count, movers = state.robots, returns.last_cells, 0, 0
    for index in range(len(robots)):
        cell = robots[index].origin if robots[index].is_present else NOBODY
        returns.movers[movers] = index
        movers += cell != cells[index]
        cells[index] = cell
    for index in range(len(robots)):
        robot = robots[index]
        cell = robot.origin if robot.has_acted and is_sampled[index, robot.origin] else NOBODY
        has_stayed, returns.sampled_cells[index] = cell == returns.sampled_cells[index], cell
        if cell != NOBODY:
            for at in range(movers if has_stayed else len(robots)):
                other = int(returns.movers[at]) if has_stayed else at
                if other != index and cells[other] != NOBODY:
                    key = returns.keys[count] = queue_key(
                        index, int(cell), other, int(cells[other])
                    )
                    place = unsigned(key * GOLDEN >> 40 & len(returns.recent) - 1)
                    count += returns.recent[place] != key
                    returns.recent[place] = key
    return count


@kernel
def _visit(returns: Returns, key: int) -> None:
    """Start a sample, unless this episode already has."""
    slot = returns.queues.slots[find_slot(returns.queues.slots, key)]
    if slot.episode != returns.counts[EPISODE]:
        slot.episode = returns.counts[EPISODE]
        visit = returns.visits[returns.counts[VISITS]]
        returns.counts[VISITS] += 1
        visit.place, visit.robot = reserve(returns.queues, slot, key), key_robot(key)
        visit.penalties_before = returns.penalties[visit.robot]


@kernel
def _are_visits_full(returns: Returns) -> bool:
    return bool(returns.counts[VISITS] + returns.queues.counts[PER_TICK] > len(returns.visits))
