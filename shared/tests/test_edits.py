"""The augmented-state list against a dict."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from giveway.links.codec import Frame, to_wire
from giveway_core import layout, sequencing
from giveway_core.edits import apply_edit
from giveway_core.entries import next_match, update_confidence
from giveway_core.frames import FRAME_WORDS, OVERHEAD_BYTES
from giveway_core.messages import DROP, EDIT, MALFORMED, MESSAGE_WORDS, PART, PUT, SET_ROW, STALE
from giveway_core.viper import ptr8, ptr16

CELLS = 4
CELL, SMALL, WORD = st.integers(0, CELLS - 1), st.integers(0, 2), st.integers(0, 0xFFFF)
ROBOT, OTHER_CELL = st.sampled_from([0, 1, 255]), st.sampled_from([0, 1, 0xFFFF])
PUTS = st.tuples(st.just(PUT), CELL, ROBOT, OTHER_CELL, SMALL, WORD, WORD)
OPERATIONS = st.one_of(
    PUTS,
    PUTS.map(tuple),
    st.tuples(st.just(DROP), CELL, ROBOT, OTHER_CELL),
    st.tuples(st.just(SET_ROW), CELL, WORD, WORD),
)
EDITS = st.lists(st.lists(OPERATIONS, min_size=1, max_size=8), max_size=12)


class Model:
    def __init__(self, capacity):
        self.capacity = capacity
        self.entries = {}  # (cell, robot, its cell): (confidence, *row)
        self.rows = [[layout.ZERO] * 2 for _ in range(CELLS)]

    def apply(self, operation, cell, *operands):
        key = (cell, *operands[:2])
        if operation == SET_ROW:
            self.rows[cell] = list(operands)
        elif operation == DROP:
            self.entries.pop(key, None)
        else:
            if key not in self.entries and len(self.entries) == self.capacity:
                del self.entries[min(self.entries, key=lambda key: (self.entries[key][0], key))]
            self.entries[key] = operands[2:]

    def check(self, tables):
        listed = [(*key[1:], *rest) for key, rest in sorted(self.entries.items())]
        unused = [(0,) * 5] * (self.capacity - len(listed))
        assert list(map(tuple, tables.slots.tolist())) == listed + unused
        counts = [sum(key[0] < cell for key in self.entries) for cell in range(CELLS + 1)]
        assert tables.index.tolist() == counts
        assert tables.rows.tolist() == self.rows


def words_of(tables, operations):
    return [int(tables.words[layout.LIST_VERSION]), *(word for op in operations for word in op)]


def applied(tables, words):
    return apply_edit(ptr16(tables.words), ptr16(np.array(words, np.uint16)), len(words))


def carried_in_small_packets(words):
    """What a robot's request buffer holds once the words have come in frames of 32 bytes."""
    size = (32 - OVERHEAD_BYTES) // 2
    session, received, request = (
        ptr16(np.zeros(count, np.uint16))
        for count in (sequencing.SESSION_WORDS, FRAME_WORDS, MESSAGE_WORDS)
    )
    for number, at in enumerate(range(0, len(words), size), 1):
        kind = PART if at + size < len(words) else EDIT
        wire = to_wire(Frame(0, kind, number, tuple(words[at : at + size])))
        assert len(wire) <= 32
        for expected in sequencing.OTHER_REQUEST, sequencing.REPEATED:
            found = sequencing.admit(session, received, request, ptr8(wire[1:-1]), len(wire) - 2)
            assert found == expected
        session[sequencing.STAGED] = session[sequencing.WORDS]
    return request[: session[sequencing.WORDS]].tolist()


@given(st.integers(1, 6), EDITS)
def test_any_edits_give_the_model_s_list_eviction_included(blank, capacity, edits):
    tables, model = blank(CELLS, 2, capacity, LIST_VERSION=0xFFFD), Model(capacity)
    for operations in edits:
        assert applied(tables, carried_in_small_packets(words_of(tables, operations))) == 0
        for operation in operations:
            model.apply(*operation)
        model.check(tables)
    assert tables.words[layout.LIST_VERSION] == (0xFFFD + sum(map(len, edits))) % 2**16


@pytest.mark.parametrize(
    "flaw", [(PUT, CELLS, 0, 0, 0, 0, 0), (PUT, 0, 0, 0, 0, 0), (SET_ROW,), (0, 0), (4, 0, 0, 0)]
)
def test_an_edit_with_a_flaw_at_its_end_changes_nothing(blank, flaw):
    tables = blank(CELLS, 2, 3)
    assert applied(tables, words_of(tables, [(PUT, 1, 1, 1, 1, 1, 1), flaw])) == MALFORMED
    assert (tables.words == blank(CELLS, 2, 3).words).all()


def test_an_edit_applies_only_to_its_own_version(blank):
    tables = blank(CELLS, 2, 3)
    words = words_of(tables, [(SET_ROW, 1, 7, 7)])
    assert [applied(tables, words), applied(tables, words)] == [0, STALE]


@given(st.lists(PUTS, max_size=20), st.dictionaries(ROBOT, OTHER_CELL), CELL)
def test_a_lookup_yields_every_match_in_order(blank, puts, seen, cell):
    tables = blank(CELLS, 2, 20)
    applied(tables, words_of(tables, puts))
    state, found = ptr16(tables.words), []
    tick = np.array([0, cell, 0, *(word for pair in sorted(seen.items()) for word in pair)], "u2")
    entry, end = layout.first_entry(state, cell), layout.first_entry(state, cell + 1)
    while entry := next_match(state, ptr16(tick), len(tick), entry, end):
        found.append((state[entry + layout.TAG], state[entry + layout.OTHER_CELL]))
        entry += state[layout.ENTRY_WORDS]
    assert found == sorted({put[2:4] for put in puts if put[1] == cell} & seen.items())


def test_confidence_rises_with_use_falls_without_and_saturates(blank):
    tables = blank(CELLS, 2, 5, CONFIDENCE_GAIN=100, CONFIDENCE_LOSS=7, LAST_CELL=1)
    keys = [(1, 0, 0xFFF0), (1, 1, 50), (1, 2, 3), (2, 0, 50)]
    applied(tables, words_of(tables, [(PUT, c, other, 0, trust, 0, 0) for c, other, trust in keys]))
    tables.slots[0, layout.TAG] |= layout.IN_USE
    state = ptr16(tables.words)
    assert update_confidence(state, 1) == layout.first_entry(state, 1)
    assert [entry.confidence for entry in tables.entries] == [0xFFFF, 43, 0, 50]
    assert update_confidence(state, 0) == 0
    assert [entry.confidence for entry in tables.entries] == [0xFFFF, 43, 0, 50]
