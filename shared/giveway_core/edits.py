"""Applying the host's edits to the augmented-state list, whole or not at all.

Entries are kept in order of cell, other robot and its cell, with no gaps. When the table is full,
the entry with the least confidence makes room; of several, the first in that order.
"""

from giveway_core.layout import (
    ACTIONS,
    CAPACITY,
    CELLS,
    CONFIDENCE,
    ENTRY_WORDS,
    IN_USE,
    INDEX,
    LIST_VERSION,
    OTHER_CELL,
    ROBOT_MASK,
    TAG,
    WORD_MAX,
    copy_words,
    first_entry,
    local_row,
)
from giveway_core.messages import DROP, MALFORMED, PUT, SET_ROW, STALE
from giveway_core.viper import micropython, ptr16


@micropython.viper
def find_entry(state: ptr16, cell: int, robot: int, other_cell: int) -> int:
    """Return an entry's offset or, if it is absent, minus the offset at which it belongs."""
    entry = int(first_entry(state, cell))
    end = int(first_entry(state, cell + 1))
    key = (robot << 16) | other_cell
    while entry < end:
        present = ((state[entry + TAG] & ROBOT_MASK) << 16) | state[entry + OTHER_CELL]
        if present == key:
            return entry
        if present > key:
            break
        entry += state[ENTRY_WORDS]
    return 0 - entry


@micropython.viper
def _shift_index(state: ptr16, cell: int, change: int) -> None:
    for at in range(INDEX + cell + 1, INDEX + state[CELLS] + 1):
        state[at] += change


@micropython.viper
def _remove(state: ptr16, cell: int, entry: int) -> None:
    size = state[ENTRY_WORDS]
    end = int(first_entry(state, state[CELLS]))
    copy_words(state, entry, state, entry + size, end - size - entry)
    for at in range(end - size, end):
        state[at] = 0  # So that equal lists have equal checksums.
    _shift_index(state, cell, -1)


@micropython.viper
def _evict(state: ptr16) -> None:
    first = int(first_entry(state, 0))
    size = state[ENTRY_WORDS]
    weakest = 0
    for number in range(state[CAPACITY]):
        if state[first + number * size + CONFIDENCE] < state[first + weakest * size + CONFIDENCE]:
            weakest = number
    cell = 0
    while state[INDEX + cell + 1] <= weakest:
        cell += 1
    _remove(state, cell, first + weakest * size)


@micropython.viper
def _put(state: ptr16, edit: ptr16, cell: int, source: int) -> None:
    size = state[ENTRY_WORDS]
    robot = edit[source + TAG] & ROBOT_MASK
    entry = int(find_entry(state, cell, robot, edit[source + OTHER_CELL]))
    if entry < 0 and state[INDEX + state[CELLS]] == state[CAPACITY]:
        _evict(state)
        entry = int(find_entry(state, cell, robot, edit[source + OTHER_CELL]))
    if entry < 0:
        entry = 0 - entry
        at = int(first_entry(state, state[CELLS]))
        while at > entry:
            at -= 1
            state[at + size] = state[at]
        _shift_index(state, cell, 1)
    copy_words(state, entry, edit, source, size)
    state[entry + TAG] &= WORD_MAX ^ IN_USE


@micropython.viper
def operation_words(state: ptr16, operation: int) -> int:
    """Return the length of an operation, or 0 if this table cannot take it."""
    if operation == PUT and state[CAPACITY] > 0:
        return 2 + state[ENTRY_WORDS]
    if operation == SET_ROW:
        return 2 + state[ACTIONS]
    return 4 if operation == DROP else 0


@micropython.viper
def apply_edit(state: ptr16, edit: ptr16, words: int) -> int:
    """Apply an edit's operations and return 0, or return the reason for refusing them all.

    Each operation raises the list's version by one.
    """
    at = 1
    while at + 1 < words:
        size = int(operation_words(state, edit[at]))
        if size == 0 or edit[at + 1] >= state[CELLS]:
            return MALFORMED
        at += size
    if at != words:
        return MALFORMED
    if edit[0] != state[LIST_VERSION]:
        return STALE

    at = 1
    while at < words:
        cell = edit[at + 1]
        if edit[at] == PUT:
            _put(state, edit, cell, at + 2)
        elif edit[at] == SET_ROW:
            row = int(local_row(state, cell))
            copy_words(state, row, edit, at + 2, state[ACTIONS])
        else:
            entry = int(find_entry(state, cell, edit[at + 2] & ROBOT_MASK, edit[at + 3]))
            if entry > 0:
                _remove(state, cell, entry)
        state[LIST_VERSION] = (state[LIST_VERSION] + 1) & WORD_MAX
        at += int(operation_words(state, edit[at]))
    return 0
