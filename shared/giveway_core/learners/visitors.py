"""Prioritised CQ-learning among visitors, who are seen but never give way.

A robot first chooses as in `prioritised`. In later phases it backs up its entries about visitors,
and then looks at the visitors and chooses again. Such an entry's key is a visitor's heading and
cell. Its values are minus the time that each action loses, against a shortest path with no visitor.
"""

from giveway_core.arithmetic import saturated
from giveway_core.automaton import CONTEXT, INPUT_SCALE, decide, reinforce
from giveway_core.layout import (
    ACTIONS,
    CELLS,
    CONFIDENCE,
    ENTRY_WORDS,
    HALF,
    INDEX,
    LAST_ACTION,
    ONE,
    OTHER_CELL,
    ROBOT_MASK,
    ROW,
    SCRATCH,
    TAG,
    WORD_MAX,
    ZERO,
    first_entry,
)
from giveway_core.learners.prioritised import MAX_RANGE
from giveway_core.learners.prioritised import step as follow_plan
from giveway_core.messages import CELL, FLAGS, FROZEN, REWARD, SEEN
from giveway_core.values import best_value
from giveway_core.viper import micropython, ptr16

CODE = 6

UNITS = 32  # Of a value, in one tick.
ABOUT_VISITORS = 16  # A tick's flag. Then its reward's word says which kind of phase it is.
KIND = REWARD
BACKUP = 0
LOOK = 1

# A backup has an entry's number in the list, and then a transition for each of some actions:
ACTION = 0
COST = 1
SUCCESSOR_COUNT = 2
SUCCESSORS = 3  # Pairs of a probability and an entry's number.

# A look has the robots that are watched, then the visitors, and then these words.
SHOWN = 0  # END_OF_PAIRS plus the number of visitors.
DISTANCE = 1  # To one of them, for the automaton, or NO_DISTANCE.
REACH = 2  # The farthest that this visitor has been when it mattered on this cell.
MARGIN = 3  # By how much another action has to beat the planned one.
DELAYS = 4  # For each action, the time that it loses with no visitor, or BARRED.
END_OF_PAIRS = 0x100
NO_DISTANCE = BARRED = WORD_MAX
MAX_SHOWN = 2

CELL_INPUT = INPUT_SCALE // 2  # One cell of distance, as the automaton's input.
_NEEDLESS_LOOK = INPUT_SCALE // 8  # A small fault beside a missed one.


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
def _search(state: ptr16, cell: int, key: int) -> int:
    """Return an entry's offset, or 0. It searches by halves, as a cell may have hundreds."""
    first = int(first_entry(state, 0))
    low = state[INDEX + cell]
    high = state[INDEX + cell + 1]
    found = 0
    while low < high:
        middle = (low + high) >> 1
        entry = first + middle * state[ENTRY_WORDS]
        present = ((state[entry + TAG] & ROBOT_MASK) << 16) | state[entry + OTHER_CELL]
        if present == key:
            found = entry
            break
        if present < key:
            low = middle + 1
        else:
            high = middle
    return found


@micropython.viper
def _add_visitor(state: ptr16, tick: ptr16, pair: int, delays: int) -> None:
    """Add to SCRATCH what one visitor changes in each action's value."""
    entry = int(_search(state, tick[CELL], ((tick[pair] & ROBOT_MASK) << 16) | tick[pair + 1]))
    if entry:
        state[entry + CONFIDENCE] += int(state[entry + CONFIDENCE] < ONE)
        action = 0
        while action < state[ACTIONS]:
            change = state[entry + ROW + action] - ZERO + tick[delays + action]
            state[SCRATCH + action] = int(saturated(state[SCRATCH + action] + change))
            action += 1


@micropython.viper
def _choose(state: ptr16, tick: ptr16, trailer: int) -> int:
    """Return the best action that is not barred. The values stay in SCRATCH."""
    delays = trailer + DELAYS
    action = 0
    while action < state[ACTIONS]:
        state[SCRATCH + action] = ZERO - (tick[delays + action] & (ZERO - 1))
        action += 1
    best = state[LAST_ACTION]
    state[SCRATCH + best] += tick[trailer + MARGIN] & (HALF - 1)
    pair = trailer - 2 * (tick[trailer + SHOWN] - END_OF_PAIRS)
    while SEEN <= pair < trailer:
        _add_visitor(state, tick, pair, delays)
        pair += 2
    highest = -1
    action = 0
    while action < state[ACTIONS]:
        if state[SCRATCH + action] > highest and tick[delays + action] != BARRED:
            highest = state[SCRATCH + action]
            best = action
        action += 1
    return best


@micropython.viper
def _learn_range(state: ptr16, beyond_reach: int, has_mattered: int) -> None:
    state[CONTEXT] = ZERO + beyond_reach * CELL_INPUT
    would_look = int(decide(state, 1))
    reward = INPUT_SCALE if has_mattered else _NEEDLESS_LOOK
    reinforce(state, reward if would_look == has_mattered else 0 - reward)


@micropython.viper
def visitor_phase(state: ptr16, tick: ptr16, words: int, reply: ptr16) -> int:
    """Answer a backup with nothing, and a look with an action."""
    trailer = words - DELAYS - state[ACTIONS]
    answered = 0
    if tick[KIND] == BACKUP:
        _back_up(state, tick, words)
    elif trailer >= SEEN:
        action = int(_choose(state, tick, trailer))
        distance = tick[trailer + DISTANCE]
        if distance <= MAX_RANGE and tick[FLAGS] & FROZEN == 0:
            has_mattered = int(action != state[LAST_ACTION])
            _learn_range(state, distance - (tick[trailer + REACH] & MAX_RANGE), has_mattered)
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
