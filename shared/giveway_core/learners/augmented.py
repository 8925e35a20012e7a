"""Q-learning in which an augmented state, where one matches, replaces the local state.

This is the robot's half of CQ- and FCQ-learning (thesis algorithms 7 to 10). With an empty list it
is independent Q-learning.
"""

from giveway_core.choice import choose
from giveway_core.entries import next_match, update_confidence
from giveway_core.layout import (
    IN_USE,
    LAST_ACTION,
    LAST_CELL,
    NOWHERE,
    OPTIONS,
    ROW,
    TAG,
    ZERO,
    first_entry,
    local_row,
)
from giveway_core.messages import CELL, FLAGS, FROZEN, RESTING, REWARD, SEEN, TERMINATED
from giveway_core.values import best_value, learn, td_target
from giveway_core.viper import micropython, ptr16

CODE = 0

LEARNS_LOCALLY = 1  # Otherwise local rows are never updated, and never explored.
BOOTSTRAPS_FROM_ENTRIES = 2  # Otherwise from the next local row, even where an entry matches.


@micropython.viper
def step(state: ptr16, tick: ptr16, words: int, reply: ptr16) -> int:
    flags = tick[FLAGS]
    cell = tick[CELL]
    learning = (flags & FROZEN) ^ FROZEN
    row = int(local_row(state, cell))
    match = 0
    if words > SEEN:
        first = int(first_entry(state, cell))
        end = int(first_entry(state, cell + 1))
        match = int(next_match(state, tick, words, first, end))

    if state[LAST_CELL] != NOWHERE:
        used = int(update_confidence(state, learning))
        if learning and (used or state[OPTIONS] & LEARNS_LOCALLY):
            future = ZERO
            if flags & TERMINATED == 0:
                if match and state[OPTIONS] & BOOTSTRAPS_FROM_ENTRIES:
                    row = match + ROW
                future = int(best_value(state, row))
            last_row = used + ROW
            if used == 0:
                last_row = int(local_row(state, state[LAST_CELL]))
            target = int(td_target(state, tick[REWARD], future))
            learn(state, last_row + state[LAST_ACTION], target)

    if flags & RESTING:
        state[LAST_CELL] = NOWHERE
        return 0
    if match:
        state[match + TAG] |= IN_USE
        row = match + ROW
    elif state[OPTIONS] & LEARNS_LOCALLY == 0:
        learning = 0
    action = int(choose(state, row, learning))
    state[LAST_CELL] = cell
    state[LAST_ACTION] = action
    reply[0] = action
    return 1
