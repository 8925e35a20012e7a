"""Choosing an action from a row of values: greedy, epsilon-greedy or Boltzmann."""

from giveway_core.arithmetic import negative_exp, next_random
from giveway_core.layout import ACTIONS, EPSILON, INVERSE_TEMPERATURE
from giveway_core.values import best_value
from giveway_core.viper import micropython, ptr16


@micropython.viper
def greedy(state: ptr16, row: int) -> int:
    """Return the best action, with ties broken at random."""
    best = -1
    ties = 0
    action = 0
    at = row
    end = row + state[ACTIONS]
    while at < end:
        value = state[at]
        if value > best:
            best = value
            action = at
            ties = 1
        elif value == best:
            ties += 1
        at += 1
    if ties > 1:
        draw = int(next_random(state))
        skip = (draw * ties) >> 16
        while skip:
            action += 1
            if state[action] == best:
                skip -= 1
    return action - row


@micropython.viper
def boltzmann(state: ptr16, row: int) -> int:
    """Draw an action in proportion to e^(value / temperature)."""
    best = int(best_value(state, row))
    total = 0
    chosen = 0
    for action in range(state[ACTIONS]):
        weight = int(
            negative_exp(((best - state[row + action]) * state[INVERSE_TEMPERATURE]) >> 12)
        )
        total += weight
        # Each action takes over with its share of the weight so far, so one pass is enough.
        draw = int(next_random(state))
        if ((draw >> 3) * total) >> 13 < weight:
            chosen = action
    return chosen


@micropython.viper
def choose(state: ptr16, row: int, exploring: int) -> int:
    """Choose by the state's exploration settings, or greedily if not `exploring`."""
    action = -1
    if exploring:
        if state[INVERSE_TEMPERATURE]:
            action = int(boltzmann(state, row))
        else:
            draw = int(next_random(state))
            if draw >> 1 < state[EPSILON]:
                draw = int(next_random(state))
                action = (draw * state[ACTIONS]) >> 16
    if action < 0:
        action = int(greedy(state, row))
    return action
