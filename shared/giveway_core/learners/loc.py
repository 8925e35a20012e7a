"""Learning of Coordination (Melo and Veloso 2009; thesis algorithm 5).

The last action of a local row is COORDINATE. A robot that takes it says so, and offers its best
move. If it then perceives a robot, a later phase names that one, and their entry decides instead.
"""

from giveway_core.choice import choose
from giveway_core.entries import next_match, update_confidence
from giveway_core.layout import (
    ACTIONS,
    IN_USE,
    LAST_ACTION,
    LAST_CELL,
    NOWHERE,
    OWN,
    ROW,
    TAG,
    ZERO,
    first_entry,
    local_row,
)
from giveway_core.learners.augmented import step as q_learning
from giveway_core.messages import CELL, FLAGS, FROZEN, PHASE_SHIFT, REWARD, SEEN, TERMINATED
from giveway_core.values import best_value, learn, td_target
from giveway_core.viper import micropython, ptr16

CODE = 3

MOVE = OWN  # What was done in place of COORDINATE.
PERCEPTION_REPLY_WORDS = 2  # The length of a reply that asks for active perception.


@micropython.viper
def _choose_move(state: ptr16, row: int, exploring: int) -> None:
    state[ACTIONS] -= 1  # Hides COORDINATE.
    move = int(choose(state, row, exploring))
    state[ACTIONS] += 1
    state[MOVE] = move


@micropython.viper
def _learn_entry(state: ptr16, tick: ptr16, learning: int) -> None:
    """Update the entry that was used. It bootstraps from the local table (equation 3.2)."""
    used = int(update_confidence(state, learning))
    if used and learning and state[MOVE] < state[ACTIONS]:
        future = ZERO
        if tick[FLAGS] & TERMINATED == 0:
            row = int(local_row(state, tick[CELL]))
            future = int(best_value(state, row))
        target = int(td_target(state, tick[REWARD], future))
        learn(state, used + ROW + state[MOVE], target)


@micropython.viper
def step(state: ptr16, tick: ptr16, words: int, reply: ptr16) -> int:
    cell = tick[CELL]
    learning = (tick[FLAGS] & FROZEN) ^ FROZEN
    coordinate = state[ACTIONS] - 1
    if tick[FLAGS] >> PHASE_SHIFT:
        first = int(first_entry(state, cell))
        end = int(first_entry(state, cell + 1))
        match = int(next_match(state, tick, words, first, end))
        if match:
            state[match + TAG] |= IN_USE
            _choose_move(state, match + ROW, learning)
        reply[0] = state[MOVE]
        return 1

    if state[LAST_CELL] != NOWHERE and state[LAST_ACTION] == coordinate:
        _learn_entry(state, tick, learning)
    answer = int(q_learning(state, tick, SEEN, reply))
    if answer == 0 or reply[0] != coordinate:
        return answer
    row = int(local_row(state, cell))
    _choose_move(state, row, 0)
    reply[0] = state[MOVE]
    reply[1] = coordinate
    return PERCEPTION_REPLY_WORDS
