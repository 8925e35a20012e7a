"""What a visitor costs a robot, on the host's model: the test of where a visitor matters.

A loss is the expected time beyond that of a shortest path with no visitor, in ticks, plus the
penalty for each conflict. Most states have none.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveway.engine.grid import COLLISION_REWARD
from giveway.engine.records import Ints
from giveway.engine.state import BLOCKED, WAIT
from giveway.jit import compiled, kernel
from giveway.methods.pcq.visitors.model import OUTSIDE, Chain

Floats = NDArray[np.float64]

DISCOUNT = 0.99  # So that a trap has a finite loss.
MAX_LOSS = 1000.0
MAX_OUTCOMES = 2 * (WAIT + 1)  # Each move of the visitor's, as the robot's succeeds or slips.
OFF_MAP = -2  # A place that is taken for free, and is no cell.
_PRECISION = 0.01
_MAX_SWEEPS = 200


class Trip(NamedTuple):
    """A robot's way to its goal, with no visitor. The tables are by cell and action."""

    goal: int  # NOBODY if it has only to keep clear.
    ahead: Ints  # A cell, BLOCKED or OFF_MAP.
    times: Floats  # Of one try.
    gains: Floats  # By how much its success shortens the time to go.
    chances: Floats  # Of its success.
    delays: Floats  # Its time, less its expected gain.
    order: Ints  # The cells, nearest to the goal first.


class Losses(NamedTuple):
    """One visitor's losses for one trip, with room for the outcomes of one action."""

    trip: Trip
    chain: Chain
    by_state: NDArray[np.float32]  # By the robot's cell and the visitor's state.
    after_goal: NDArray[np.float32]  # By the visitor's state as the robot arrives.
    outcomes: Floats  # Rows of discounted probability, cell and visitor's state.


class Transition(NamedTuple):
    """Where an action leads: its cost, and each next state with its discounted probability."""

    cost: float
    successors: dict[tuple[int, int], float]


def solve(trip: Trip, chain: Chain, after_goal: NDArray[np.float32] | None = None) -> Losses:
    """Find the losses by value iteration, which spreads outwards from the visitor's cells."""
    cells, states = len(trip.ahead), len(chain.cells)
    losses = Losses(
        trip,
        chain,
        np.zeros((cells, states), np.float32),
        np.zeros(states, np.float32) if after_goal is None else after_goal,
        np.zeros((MAX_OUTCOMES, 3)),
    )
    has_changed = np.zeros((2, cells), np.bool_)
    has_changed[0, chain.next_cells[chain.chances > 0]] = True
    has_changed[0, chain.cells] = True
    if losses.after_goal.any():
        has_changed[0, trip.goal] = True
    compiled(_iterate)(losses, has_changed)
    return losses


def action_losses(losses: Losses, cell: int, state: int) -> Floats:
    """Return the loss of each action, if the best ones follow it."""
    row = np.empty(losses.trip.ahead.shape[1])
    compiled(_fill_row)(losses, cell, state, row)
    return row


def transition(losses: Losses, cell: int, state: int, action: int) -> Transition:
    cost, count = compiled(_list_outcomes)(losses, cell, state, action)
    successors: dict[tuple[int, int], float] = {}
    for chance, next_cell, next_state in losses.outcomes[:count].tolist():
        key = int(next_cell), int(next_state)
        successors[key] = successors.get(key, 0) + chance
    return Transition(cost, successors)


@kernel
def _iterate(losses: Losses, has_changed: NDArray[np.bool_]) -> None:
    """Sweep the cells beside those that changed in the last sweep (row 0) or this one (row 1)."""
    trip = losses.trip
    for _ in range(_MAX_SWEEPS):
        for cell in trip.order:
            is_due = has_changed[0, cell]
            for near in trip.ahead[cell]:
                is_due |= near >= 0 and (has_changed[0, near] or has_changed[1, near])
            if is_due and cell != trip.goal:
                for state in range(len(losses.chain.cells)):
                    loss = _least_loss(losses, cell, state)
                    has_changed[1, cell] |= loss > losses.by_state[cell, state] + _PRECISION
                    losses.by_state[cell, state] = loss
        is_settled = True
        for cell in range(len(trip.order)):
            is_settled &= not has_changed[1, cell]
            has_changed[0, cell], has_changed[1, cell] = has_changed[1, cell], False
        if is_settled:
            break


@kernel
def _least_loss(losses: Losses, cell: int, state: int) -> float:
    """Return the loss of the best action, which is repeated for as long as nothing changes."""
    trip, least = losses.trip, MAX_LOSS
    for is_detour in False, True:
        for action in range(trip.ahead.shape[1]):
            delay = trip.delays[cell, action]
            if (delay > _PRECISION) == is_detour and delay < least:
                loss, repeats = _loss_and_repeats(losses, cell, state, action)
                least = min(least, loss / (1 - repeats))
    return least


@kernel
def _fill_row(losses: Losses, cell: int, state: int, row: Floats) -> None:
    for action in range(len(row)):
        loss, repeats = _loss_and_repeats(losses, cell, state, action)
        row[action] = min(loss + repeats * losses.by_state[cell, state], MAX_LOSS)


@kernel
def _loss_and_repeats(losses: Losses, cell: int, state: int, action: int) -> tuple[float, float]:
    """Return an action's loss but for the outcome in which nothing changes, and its chance."""
    loss, count = _list_outcomes(losses, cell, state, action)
    repeats = 0.0
    for outcome in range(count):
        chance = losses.outcomes[outcome, 0]
        next_cell, next_state = int(losses.outcomes[outcome, 1]), int(losses.outcomes[outcome, 2])
        if next_cell == cell and next_state == state:
            repeats += chance
        else:
            loss += chance * losses.by_state[next_cell, next_state]
    return loss, repeats


@kernel
def _list_outcomes(losses: Losses, cell: int, state: int, action: int) -> tuple[float, int]:
    """Fill in `outcomes`, and return the action's expected cost and their number."""
    trip, chain = losses.trip, losses.chain
    target, origin = trip.ahead[cell, action], chain.cells[state]
    if target == BLOCKED:
        return MAX_LOSS, 0
    cost, count = trip.times[cell, action], 0
    for move in range(WAIT + 1):
        for slips in False, True:
            success = trip.chances[cell, action]
            chance = chain.chances[state, move] * (1 - success if slips else success)
            if chance == 0:
                continue
            wanted = chain.next_cells[state, move]
            is_in_the_way = slips | (target == cell) | (target == origin)
            is_held = wanted == cell and is_in_the_way
            is_vetoed = is_held or target == wanted
            has_moved = not (slips or is_vetoed)
            next_cell = target if has_moved else cell
            next_state = state if is_held else chain.next_states[state, move]
            cost -= chance * (COLLISION_REWARD * is_vetoed + trip.gains[cell, action] * has_moved)
            if next_state == OUTSIDE or next_cell == OFF_MAP:
                continue
            if next_cell == trip.goal:
                cost += DISCOUNT * chance * losses.after_goal[next_state]
            else:
                losses.outcomes[count, 0] = DISCOUNT * chance
                losses.outcomes[count, 1], losses.outcomes[count, 2] = next_cell, next_state
                count += 1
    return max(cost, 0.0), count
