"""Looking up the augmented states of a cell, and keeping their confidence values."""

from giveway_core.arithmetic import saturated
from giveway_core.layout import (
    CONFIDENCE,
    CONFIDENCE_GAIN,
    CONFIDENCE_LOSS,
    ENTRY_WORDS,
    IN_USE,
    LAST_CELL,
    OTHER_CELL,
    ROBOT_MASK,
    TAG,
    WORD_MAX,
    first_entry,
)
from giveway_core.messages import SEEN
from giveway_core.viper import micropython, ptr16


@micropython.viper
def next_match(state: ptr16, tick: ptr16, words: int, entry: int, end: int) -> int:
    """Return the first entry before `end` whose robot the tick shows on its cell, or else 0.

    Entries and observations are both in order of robot, so one pass over each is enough.
    """
    match = 0
    seen = SEEN + 1
    while entry < end and seen < words:
        robot = state[entry + TAG] & ROBOT_MASK
        if tick[seen - 1] < robot:
            seen += 2
        elif tick[seen] == state[entry + OTHER_CELL] and tick[seen - 1] == robot:
            match = entry
            break
        else:
            entry += state[ENTRY_WORDS]
    return match


@micropython.viper
def update_confidence(state: ptr16, learning: int) -> int:
    """Raise the confidence of the entry that the last move used, and lower the cell's others.

    Returns that entry, which is no longer marked IN_USE, or 0 if the move used none.
    """
    used = 0
    width = state[ENTRY_WORDS]
    entry = int(first_entry(state, state[LAST_CELL]))
    end = int(first_entry(state, state[LAST_CELL] + 1))
    while entry < end:
        confidence = state[entry + CONFIDENCE]
        if state[entry + TAG] & IN_USE:
            state[entry + TAG] &= WORD_MAX ^ IN_USE
            used = entry
            confidence += state[CONFIDENCE_GAIN]
        else:
            confidence -= state[CONFIDENCE_LOSS]
        if learning:
            state[entry + CONFIDENCE] = int(saturated(confidence))
        entry += width
    return used
