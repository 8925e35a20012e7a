"""Prioritised CQ-learning. Values are minus the ticks to go, and an entry holds corrections.

A robot adds the corrections of every matching entry to its local row, and takes the best action.
In a later phase of the tick the host may send a transition in which another robot was in the way.
The robot backs that entry up from the entries that its actions lead to, and chooses again.
A robot in a group is sent advice instead, since its best move depends on several others at once.
It also learns how long it takes to leave each cell, by `move_times`.
"""

from giveway_core.arithmetic import saturated
from giveway_core.automaton import CONTEXT, INPUT_SCALE, decide, reinforce
from giveway_core.edits import find_entry
from giveway_core.entries import next_match
from giveway_core.layout import (
    ACTIONS,
    CELLS,
    CONFIDENCE,
    ENTRY_WORDS,
    ROBOT_MASK,
    ROW,
    SCRATCH,
    ZERO,
    copy_words,
    first_entry,
    local_row,
)
from giveway_core.messages import CELL, FLAGS, FROZEN, PHASE_SHIFT, RESTING, SEEN, TIMED
from giveway_core.move_times import learn_time
from giveway_core.values import best_value
from giveway_core.viper import micropython, ptr16

CODE = 2

# The words of a transition, which follows the other robots' cells.
OWN_CELL = 0
OTHER = 1
OTHER_CELL = 2
OTHER_SUCCESSOR = 3
SUCCESSORS = (
    4  # Where each action leads: a cell, CONFLICT, or anything else for a place never seen.
)
CONFLICT = 0xFFFE
MAX_LOSS = 256  # The largest correction, in ticks.

# With ADVICE as its other robot, it names an action to prefer to the one that was chosen.
ADVICE = 0x100
BETTER_ACTION = 2
WORSE_ACTION = 3

# In a first phase this stands last, in place of a robot, with the distance to the nearest in view.
NEAREST_DISTANCE = 0x100
MAX_RANGE = 31
_IDLE_LOOK = INPUT_SCALE // 16  # A needless look is a small fault beside a missed one.


@micropython.viper
def loss(state: ptr16, cell: int, other: int, other_cell: int) -> int:
    """Return the ticks that another robot costs this one from here, as far as it has learned."""
    ticks = 0
    entry = int(find_entry(state, cell, other, other_cell))
    if entry > 0:
        row = int(local_row(state, cell))
        best = 0
        for action in range(state[ACTIONS]):
            value = state[row + action] + state[entry + ROW + action] - ZERO
            if value > best:
                best = value
        ticks = int(best_value(state, row))
        ticks -= best
    return ticks


@micropython.viper
def target(state: ptr16, tick: ptr16, transition: int, action: int) -> int:
    """Return the value that a transition gives to one action's correction."""
    successor = tick[transition + SUCCESSORS + action]
    ticks = MAX_LOSS if successor == CONFLICT else 0
    if successor < state[CELLS]:
        other = tick[transition + OTHER] & ROBOT_MASK
        ticks = int(loss(state, successor, other, tick[transition + OTHER_SUCCESSOR]))
        row = int(local_row(state, tick[transition + OWN_CELL]))
        if ticks and state[row + action] == ZERO:
            ticks += 1  # Resting on the goal is free only for a robot that need not leave again.
    return ZERO - (ticks if ticks < MAX_LOSS else MAX_LOSS)


@micropython.viper
def _back_up(state: ptr16, tick: ptr16, transition: int) -> None:
    cell = tick[transition + OWN_CELL]
    other = tick[transition + OTHER] & ROBOT_MASK
    if cell >= state[CELLS]:
        return
    entry = int(find_entry(state, cell, other, tick[transition + OTHER_CELL]))
    if entry > 0:
        for action in range(state[ACTIONS]):
            state[SCRATCH + action] = int(target(state, tick, transition, action))
        copy_words(state, entry + ROW, state, SCRATCH, state[ACTIONS])


@micropython.viper
def _follow_advice(state: ptr16, tick: ptr16, words: int) -> None:
    """Take a perceptron's step: move every matching entry towards the better action."""
    better = tick[words + BETTER_ACTION]
    worse = tick[words + WORSE_ACTION]
    entry = int(first_entry(state, tick[CELL]))
    end = int(first_entry(state, tick[CELL] + 1))
    while better < state[ACTIONS] and worse < state[ACTIONS]:
        entry = int(next_match(state, tick, words, entry, end))
        if entry == 0:
            break
        state[entry + ROW + better] = int(saturated(state[entry + ROW + better] + 1))
        state[entry + ROW + worse] = int(saturated(state[entry + ROW + worse] - 1))
        entry += state[ENTRY_WORDS]


@micropython.viper
def _combine(state: ptr16, tick: ptr16, words: int, local: int, gain: int) -> int:
    """Return the row to choose from: the local one, or its sum with the matching entries."""
    row = local
    actions = state[ACTIONS]
    entry = int(first_entry(state, tick[CELL]))
    end = int(first_entry(state, tick[CELL] + 1))
    while True:
        entry = int(next_match(state, tick, words, entry, end))
        if entry == 0:
            break
        action = 0
        while action < actions:
            value = state[row + action] + state[entry + ROW + action] - ZERO
            state[SCRATCH + action] = int(saturated(value))
            action += 1
        row = SCRATCH
        state[entry + CONFIDENCE] = int(saturated(state[entry + CONFIDENCE] + gain))
        entry += state[ENTRY_WORDS]
    return row


@micropython.viper
def first_best(state: ptr16, row: int, local: int) -> int:
    """Return the best action. Ties go to the one that is better alone, and then to the first.

    They never break at random, so that others can learn what this robot does.
    """
    best = 0
    action = 1
    while action < state[ACTIONS]:
        lead = state[row + action] - state[row + best]
        if lead > 0 or (lead == 0 and state[local + action] > state[local + best]):
            best = action
        action += 1
    return best


@micropython.viper
def _learn_range(state: ptr16, distance: int, has_mattered: int) -> None:
    state[CONTEXT] = ZERO + (distance if distance < MAX_RANGE else MAX_RANGE) * (INPUT_SCALE >> 2)
    would_look = int(decide(state, 1))
    reward = INPUT_SCALE if has_mattered else _IDLE_LOOK
    reinforce(state, reward if would_look == has_mattered else 0 - reward)


@micropython.viper
def step(state: ptr16, tick: ptr16, words: int, reply: ptr16) -> int:
    flags = tick[FLAGS]
    if flags & TIMED and words > SEEN:
        words -= 1
        learn_time(state, tick, tick[words])
    if flags & RESTING:
        return 0
    is_first_choice = int(flags & FROZEN == 0)
    if flags >> PHASE_SHIFT:
        is_first_choice = 0
        words -= SUCCESSORS + state[ACTIONS]
        if words >= SEEN:
            if tick[words + OTHER] == ADVICE:
                _follow_advice(state, tick, words)
            else:
                _back_up(state, tick, words)

    local = int(local_row(state, tick[CELL]))
    row = local
    if words > SEEN:
        row = int(_combine(state, tick, words, local, is_first_choice))
    action = int(first_best(state, row, local))
    if is_first_choice and words > SEEN + 1 and tick[words - 2] == NEAREST_DISTANCE:
        alone = int(first_best(state, local, local))
        _learn_range(state, tick[words - 1], int(action != alone))
    reply[0] = action
    return 1
