"""A two-action generalised learning automaton with the bounded update (thesis equations 4.3-4.5).

The context has three inputs; those that a learner does not need stay at zero. Inputs and
feedback have 8 fractional bits, and weights 11.
"""

from giveway_core.arithmetic import negative_exp, next_random, saturated
from giveway_core.layout import AUTOMATON, HALF, ONE, ZERO
from giveway_core.viper import micropython, ptr16

RATE = AUTOMATON  # The thesis's lambda: at most 0.1, to stay inside 31 bits.
INVERSE_TEMPERATURE = AUTOMATON + 1  # 1 / temperature, with 8 fractional bits: at most 8.
PULL = AUTOMATON + 2  # Lambda times K: how hard weights beyond the bound are pulled back.
BOUND = AUTOMATON + 3  # L, the bound on the weights.
CHOICE = AUTOMATON + 4  # The last action.
OTHER_PROBABILITY = AUTOMATON + 5  # The probability of the action that was not chosen.
CONTEXT = AUTOMATON + 6  # Each input within 32 of zero.
WEIGHTS = AUTOMATON + 9  # Those of action 0, then those of action 1.
INPUTS = 3

INPUT_SCALE = 256
WEIGHT_SCALE = 2048


@micropython.viper
def bounded_weight(state: ptr16, at: int) -> int:
    """Return h(weight), the weight clamped to the bound. The thesis misprints 0 inside it."""
    weight = state[at] - ZERO
    bound = state[BOUND]
    if weight > bound:
        weight = bound
    elif weight + bound < 0:
        weight = 0 - bound
    return weight


@micropython.viper
def probability(state: ptr16) -> int:
    """Return the probability of action 1 in the current context."""
    preference = 0
    for index in range(INPUTS):
        against = int(bounded_weight(state, WEIGHTS + index))
        towards = int(bounded_weight(state, WEIGHTS + INPUTS + index))
        preference += (towards - against) * (state[CONTEXT + index] - ZERO)
    preference = ((preference >> 11) * state[INVERSE_TEMPERATURE]) >> 8
    odds = int(negative_exp(preference if preference > 0 else 0 - preference))
    unlikelier = (odds << 14) // ((ONE + odds) >> 1)
    return ONE - unlikelier if preference > 0 else unlikelier


@micropython.viper
def decide(state: ptr16, exploring: int) -> int:
    """Draw an action, or take the likelier one, and remember it for `reinforce`."""
    chance = int(probability(state))
    draw = ONE
    if exploring:
        draw = int(next_random(state))
    choice = int(draw >> 1 < chance)
    state[CHOICE] = choice
    state[OTHER_PROBABILITY] = ONE - chance if choice else chance
    return choice


@micropython.viper
def reinforce(state: ptr16, feedback: int) -> None:
    """Follow the gradient of the last choice, and pull stray weights back to their bounds."""
    gain = (((state[RATE] * state[OTHER_PROBABILITY]) >> 12) * state[INVERSE_TEMPERATURE]) >> 8
    gain = (gain * feedback) >> 8
    if state[CHOICE]:
        gain = 0 - gain
    at = WEIGHTS
    for _action in range(2):
        for index in range(INPUTS):
            inside = int(bounded_weight(state, at))
            pull = (inside + ZERO - state[at]) * state[PULL]
            gradient = gain * (state[CONTEXT + index] - ZERO)
            state[at] = int(
                saturated(state[at] + ((gradient + HALF) >> 15) + ((pull + HALF) >> 15))
            )
            at += 1
        gain = 0 - gain
