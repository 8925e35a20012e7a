"""Adding and dropping a robot's entries: on its shadow at once, and in a journal for the robot."""

from typing import NamedTuple

from giveway.engine.records import Records, Words
from giveway.engine.state import Edit, State
from giveway.jit import kernel
from giveway_core.edits import apply_edit, find_entry, operation_words
from giveway_core.layout import (
    CONFIDENCE,
    ENTRY_WORDS,
    LIST_VERSION,
    OTHER_CELL,
    ROW,
    TAG,
    ZERO,
)
from giveway_core.messages import DROP, PUT
from giveway_core.viper import ptr16

# A tick's further edits are put off until the evidence recurs, so that the journal can have a
# fixed size, and yet the result does not depend on where slices end.
EDITS_PER_TICK = 1024

OPERATION, EDITED_CELL, OPERANDS = 1, 2, 3  # The words of an `Edit`, after the list's version.
ZERO_ROW = 0


class Key(NamedTuple):
    """An augmented state: `robot` is on `cell` while `other` is on `other_cell`."""

    robot: int
    cell: int
    other: int
    other_cell: int


class Evidence(NamedTuple):
    """The result of the test that led to an edit."""

    test: int  # An index into the method's `tests`.
    statistic: float
    freedom: int
    mean: float  # Of the samples, and what was expected of them, in value units.
    expected: float


@kernel
def is_listed(state: State, key: Key) -> bool:
    learner = ptr16(state.learners[key.robot])
    return find_entry(learner, key.cell, key.other, key.other_cell) > 0


@kernel
def add_entry(state: State, key: Key, confidence: int, row: int, evidence: Evidence) -> None:
    """Add an entry whose values are copied from offset `row` of the robot's state, or ZERO_ROW."""
    learner = ptr16(state.learners[key.robot])
    words = state.edits[state.clock[0].edits_logged].words
    words[OPERANDS + CONFIDENCE] = confidence
    for at in range(learner[ENTRY_WORDS] - ROW):
        words[OPERANDS + ROW + at] = ZERO if row == ZERO_ROW else learner[row + at]
    _commit(state, PUT, key, evidence)


@kernel
def drop_entry(state: State, key: Key, evidence: Evidence) -> None:
    _commit(state, DROP, key, evidence)


@kernel
def apply_edits(learners: Words, edits: Records[Edit]) -> None:
    """Apply edits that were written in Python."""
    for index in range(len(edits)):
        _apply(learners, edits[index])


@kernel
def _commit(state: State, operation: int, key: Key, evidence: Evidence) -> None:
    clock = state.clock[0]
    if clock.edits_this_tick == EDITS_PER_TICK:
        return
    edit = state.edits[clock.edits_logged]
    clock.edits_logged += 1
    clock.edits_this_tick += 1
    edit.episode, edit.tick, edit.robot = clock.episode, clock.tick, key.robot
    edit.test, edit.statistic, edit.freedom, edit.mean, edit.expected = evidence
    edit.words[OPERATION] = operation
    edit.words[EDITED_CELL] = key.cell
    edit.words[OPERANDS + TAG] = key.other
    edit.words[OPERANDS + OTHER_CELL] = key.other_cell
    _apply(state.learners, edit)


@kernel
def _apply(learners: Words, edit: Edit) -> None:
    learner, words = ptr16(learners[edit.robot]), ptr16(edit.words)
    words[0] = learner[LIST_VERSION]
    edit.length = 1 + operation_words(learner, words[OPERATION])
    apply_edit(learner, words, edit.length)
