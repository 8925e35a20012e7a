"""The Q-learning update (thesis equation 2.10), in the pieces that every learner combines."""

from giveway_core.arithmetic import saturated
from giveway_core.layout import ACTIONS, ALPHA, GAMMA, HALF, ONE, ZERO
from giveway_core.viper import micropython, ptr16


@micropython.viper
def best_value(state: ptr16, row: int) -> int:
    best = state[row]
    end = row + state[ACTIONS]
    row += 1
    while row < end:
        if state[row] > best:
            best = state[row]
        row += 1
    return best


@micropython.viper
def td_target(state: ptr16, reward: int, future: int) -> int:
    """Return reward + gamma * future, rounded towards zero so that small values can fade."""
    discounted = (future - ZERO) * state[GAMMA]
    if discounted < 0:
        discounted += ONE - 1
    return int(saturated(reward + (discounted >> 15)))


@micropython.viper
def learn(state: ptr16, at: int, target: int) -> None:
    """Move a value towards a target by alpha, and by at least one unit, so that it never stalls."""
    error = target - state[at]
    change = (error * state[ALPHA] + HALF) >> 15
    if change == 0:
        change = int(error > 0) - int(error < 0)
    state[at] += change
