"""Sparse Cooperative Q-learning (Kok and Vlassis 2004): value rules over two robots' actions.

Both robots of a rule keep their half of it as an entry, whose row is indexed by their own action
and then by the other's. Both make the same update, so the halves stay equal.

A tick lists a term for each rule that applied to the last move, and then one for each rule that
applies now. If there are none, it ends after the reward.
"""

from giveway_core.arithmetic import saturated
from giveway_core.choice import choose
from giveway_core.edits import find_entry
from giveway_core.layout import (
    ACTIONS,
    ALPHA,
    ENTRY_WORDS,
    HALF,
    LAST_ACTION,
    LAST_CELL,
    NOWHERE,
    OWN,
    ROBOT_MASK,
    ROW,
    SCRATCH,
    ZERO,
    local_row,
)
from giveway_core.messages import CELL, FLAGS, FROZEN, RESTING, REWARD, SEEN, TERMINATED
from giveway_core.values import best_value, learn, td_target
from giveway_core.viper import micropython, ptr16

CODE = 4

# If this is not 0, it replaces the local values wherever a rule applies.
FIXED_LOCAL_VALUE = OWN
LOCAL_PACE = OWN + 1  # The share of alpha at which local values learn.
HALVINGS = OWN + 2  # How many more times alpha will halve,
HALF_LIFE = OWN + 3  # after so many episodes each,
AGE = OWN + 4  # of which so many have passed.

# The words of a tick after the reward.
PAST_TERMS = SEEN  # How many of the terms belong to the last move.
BEST_ACTION = SEEN + 1  # This robot's part of the best joint action.
TERMS = SEEN + 2

# A term.
PARTNER = 0
PARTNER_CELL = 1
PARTNER_ACTION = 2  # The one that it took, or its part of the best joint action.
PARTNER_ERROR = 3  # Its `td_error`, in a term of the last move.
TERM_WORDS = 4


@micropython.viper
def _present_terms(tick: ptr16, words: int) -> int:
    """Return the offset of the terms that apply now, which follow those of the last move."""
    start = words
    if words > TERMS and TERMS + tick[PAST_TERMS] * TERM_WORDS < words:
        start = TERMS + tick[PAST_TERMS] * TERM_WORDS
    return start


@micropython.viper
def _rule_offset(state: ptr16, cell: int, action: int, tick: ptr16, term: int) -> int:
    """Return the offset of this robot's half of the value that a term names, or 0 for none."""
    partner = tick[term + PARTNER] & ROBOT_MASK
    entry = int(find_entry(state, cell, partner, tick[term + PARTNER_CELL]))
    offset = ROW + action * state[ACTIONS] + tick[term + PARTNER_ACTION]
    return entry + offset if entry > 0 and offset < state[ENTRY_WORDS] else 0


@micropython.viper
def _q_value(state: ptr16, cell: int, action: int, tick: ptr16, term: int, end: int) -> int:
    """Return Q_i(s, a): the local value plus this robot's half of each rule that applies."""
    row = int(local_row(state, cell))
    value = state[row + action]
    if state[FIXED_LOCAL_VALUE] and term < end:
        value = state[FIXED_LOCAL_VALUE]
    while term + TERM_WORDS <= end:
        at = int(_rule_offset(state, cell, action, tick, term))
        if at:
            value += state[at] - ZERO
        term += TERM_WORDS
    return int(saturated(value))


@micropython.viper
def _best_q_value(state: ptr16, tick: ptr16, words: int) -> int:
    """Return Q_i of the best joint action in the tick's state."""
    present = int(_present_terms(tick, words))
    if present < words and tick[BEST_ACTION] < state[ACTIONS]:
        return int(_q_value(state, tick[CELL], tick[BEST_ACTION], tick, present, words))
    row = int(local_row(state, tick[CELL]))
    return int(best_value(state, row))


@micropython.viper
def td_error(state: ptr16, tick: ptr16, words: int) -> int:
    """Return R_i + gamma Q_i(s', a*) - Q_i(s, a), stored like a value."""
    future = ZERO
    if tick[FLAGS] & TERMINATED == 0:
        future = int(_best_q_value(state, tick, words))
    target = int(td_target(state, tick[REWARD], future))
    end = int(_present_terms(tick, words))
    value = int(_q_value(state, state[LAST_CELL], state[LAST_ACTION], tick, TERMS, end))
    return int(saturated(ZERO + target - value))


@micropython.viper
def _add_error(state: ptr16, at: int, error: int) -> None:
    target = int(saturated(state[at] + error))
    learn(state, at, target)


@micropython.viper
def _update(state: ptr16, tick: ptr16, words: int, end: int) -> None:
    """Update the local value, and add to each rule alpha times the sum of its robots' errors."""
    error = int(td_error(state, tick, words))
    if state[FIXED_LOCAL_VALUE] == 0 or end <= TERMS:
        row = int(local_row(state, state[LAST_CELL]))
        local_error = ((error - ZERO) * state[LOCAL_PACE] + HALF) >> 15
        _add_error(state, row + state[LAST_ACTION], local_error)
    term = TERMS
    while term + TERM_WORDS <= end:
        at = int(_rule_offset(state, state[LAST_CELL], state[LAST_ACTION], tick, term))
        if at:
            _add_error(state, at, ((error + tick[term + PARTNER_ERROR]) >> 1) - ZERO)
        term += TERM_WORDS


@micropython.viper
def _count_episode(state: ptr16) -> None:
    """Halve alpha on schedule. At a constant alpha, greedy robots act on the values' noise."""
    if state[AGE] + 1 < state[HALF_LIFE]:
        state[AGE] += 1
    else:
        state[AGE] = 0
        state[ALPHA] >>= 1
        state[HALVINGS] -= 1


@micropython.viper
def step(state: ptr16, tick: ptr16, words: int, reply: ptr16) -> int:
    learning = (tick[FLAGS] & FROZEN) ^ FROZEN
    present = int(_present_terms(tick, words))
    if learning and state[LAST_CELL] != NOWHERE:
        _update(state, tick, words, present)
    if tick[FLAGS] & RESTING:
        if learning and state[HALVINGS]:
            _count_episode(state)
        state[LAST_CELL] = NOWHERE
        return 0

    row = int(local_row(state, tick[CELL]))
    if present < words:
        row = SCRATCH
        for action in range(state[ACTIONS]):
            state[row + action] = int(action == tick[BEST_ACTION])
    chosen = int(choose(state, row, learning))
    state[LAST_CELL] = tick[CELL]
    state[LAST_ACTION] = chosen
    reply[0] = chosen
    return 1
