"""Prioritised CQ-learning among visitors, who are seen but never give way.

A robot first chooses as in `prioritised`. In later phases it backs up its entries about visitors,
and then looks at the visitors and chooses again. Such an entry's key is a visitor's heading and
cell. Its values are minus the time that each action loses, against a shortest path with no visitor.
"""

from giveway_core.arithmetic import saturated
from giveway_core.automaton import CHOICE, CONTEXT, INPUT_SCALE, decide, reinforce
from giveway_core.layout import (
    ACTIONS,
    CELLS,
    ENTRY_WORDS,
    HALF,
    INDEX,
    LAST_ACTION,
    ONE,
    OTHER_CELL,
    OWN,
    ROW,
    SCRATCH,
    WORD_MAX,
    ZERO,
    first_entry,
)
from giveway_core.learners.prioritised import MAX_RANGE
from giveway_core.learners.prioritised import step as follow_plan
from giveway_core.messages import CELL, FLAGS, REWARD, SEEN
from giveway_core.values import best_value
from giveway_core.viper import micropython, ptr16

CODE = 6

UNITS = 32  # Of a value, in one tick.
ABOUT_VISITORS = 16  # A tick's flag. Then its reward's word says which kind of phase it is.
KIND = REWARD
BACKUP = 0
LOOK = 1
FEEDBACK = 2  # The automaton learns from the look that went before.

# A backup has an entry's number in the list, and then a transition for each of some actions:
ACTION = 0
COST = 1
SUCCESSOR_COUNT = 2
SUCCESSORS = 3  # Pairs of a probability and an entry's number.

# The other two begin with the robots that are watched, then the visitors, and then END_OF_PAIRS.
# Counted from that word, a look goes on with:
ENTRIES = 1  # For the last visitor and the one before it: an entry's number, or NO_ENTRY.
MARGIN = 3  # By how much another action has to beat the planned one.
RANGE = 4  # MAX_RANGE, plus how far a visitor is beyond the farthest that it has mattered here.
DELAYS = 5  # For each action, the time that it loses with no visitor, or BARRED.
END_OF_PAIRS = 0x100
BARRED = NO_ENTRY = NO_RANGE = WORD_MAX
MAX_SHOWN = 2

HAS_MATTERED = OWN  # In the state: whether the last look changed the action.
# The automaton's input for a RANGE of 0. So its input is 0 half a cell beyond that farthest place.
FIRST_INPUT = -MAX_RANGE * INPUT_SCALE - INPUT_SCALE // 2
_NEEDLESS_LOOK = INPUT_SCALE // 4  # A small fault beside a missed one.


@micropython.viper
def _back_up(state: ptr16, tick: ptr16, words: int) -> None:
    """Set each action's value to its cost, plus the expected value of the entries that follow."""
    rows = int(first_entry(state, 0))
    rows += ROW
    entries = state[INDEX + state[CELLS]]
    at = SEEN + 1
    while at + SUCCESSORS <= words and tick[SEEN] < entries:
        action = tick[at + ACTION]
        value = ZERO - tick[at + COST]
        end = at + SUCCESSORS + 2 * tick[at + SUCCESSOR_COUNT]
        if end > words or action >= state[ACTIONS]:
            break
        at += SUCCESSORS
        while at < end:
            if tick[at + 1] < entries:
                future = int(best_value(state, rows + tick[at + 1] * state[ENTRY_WORDS]))
                value += ((future - ZERO) * (tick[at] & (ONE - 1)) + HALF) >> 15
            at += 2
        state[rows + tick[SEEN] * state[ENTRY_WORDS] + action] = int(saturated(value))


@micropython.viper
def _row(state: ptr16, tick: ptr16, pair: int, number: int) -> int:
    """Return the offset of an entry's values if it is about this visitor's cell, or else 0.

    The host names the entry, since a cell may have too many to search within a step.
    """
    row = 0
    if pair >= SEEN and state[INDEX + tick[CELL]] <= number < state[INDEX + 1 + tick[CELL]]:
        entry = int(first_entry(state, 0))
        entry += number * state[ENTRY_WORDS]
        if state[entry + OTHER_CELL] == tick[pair + 1]:
            row = entry + ROW
    return row


@micropython.viper
def _choose(state: ptr16, tick: ptr16, end: int) -> int:
    """Return the best action that is not barred, and leave the actions' values in SCRATCH."""
    one = int(_row(state, tick, end - 2, tick[end + ENTRIES]))
    other = int(_row(state, tick, end - 4, tick[end + ENTRIES + 1]))
    planned = state[LAST_ACTION]
    best = planned
    highest = -1
    action = 0
    while action < state[ACTIONS]:
        delay = tick[end + DELAYS + action]
        if delay != BARRED:
            value = state[one + action] if one else ZERO - delay
            if other:  # Both entries include the delay.
                value += state[other + action] - ZERO + delay
            if action == planned:
                value += tick[end + MARGIN]
            value = int(saturated(value))
            state[SCRATCH + action] = value
            if value > highest:
                highest = value
                best = action
        action += 1
    return best


@micropython.viper
def visitor_phase(state: ptr16, tick: ptr16, words: int, reply: ptr16) -> int:
    """Answer a look with an action, and anything else with nothing."""
    end = words - DELAYS - state[ACTIONS]
    answered = 0
    if tick[KIND] == BACKUP:
        _back_up(state, tick, words)
    elif tick[KIND] == FEEDBACK:
        reward = INPUT_SCALE if state[HAS_MATTERED] else _NEEDLESS_LOOK
        reinforce(state, reward if state[CHOICE] == state[HAS_MATTERED] else 0 - reward)
    elif end >= SEEN:
        if tick[end + RANGE] <= 2 * MAX_RANGE:
            state[CONTEXT] = ZERO + FIRST_INPUT + tick[end + RANGE] * INPUT_SCALE
            decide(state, 0)
        action = int(_choose(state, tick, end))
        state[HAS_MATTERED] = int(action != state[LAST_ACTION])
        state[LAST_ACTION] = action
        reply[0] = action
        answered = 1
    return answered


@micropython.viper
def step(state: ptr16, tick: ptr16, words: int, reply: ptr16) -> int:
    if tick[FLAGS] & ABOUT_VISITORS:
        answered = int(visitor_phase(state, tick, words, reply))
    else:
        answered = int(follow_plan(state, tick, words, reply))
        if answered:
            state[LAST_ACTION] = reply[0]
    return answered
