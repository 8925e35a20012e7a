"""The robot's step in the phases about visitors."""

import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from giveway import Spec, load_world
from giveway.bench.ticks.recording import Recording
from giveway.bench.ticks.replay import INSTRUCTIONS, learner_cost
from giveway.deploy.firmware import install_firmware
from giveway.emulation import EmulationUnavailable, emulated_boards
from giveway.engine.tables import Tables
from giveway.fleet.fleet_file import Board
from giveway.methods.automata import AutomatonSettings, configure_automaton
from giveway.methods.pcq.visitors.backups import MAX_TERMS
from giveway_core.layout import HALF, LAST_ACTION, OTHER_CELL, ROW, TAG, WORD_MAX, ZERO
from giveway_core.learners import visitors
from giveway_core.learners.visitors import ABOUT_VISITORS, BACKUP, BARRED, END_OF_PAIRS, LOOK, UNITS
from giveway_core.viper import ptr16


def filled(entries):
    """Return tables in which cell 0 has so many entries, about two visitors in turn."""
    tables = Tables.blank(visitors.CODE, 2, 5, 5, entries, UNITS)
    configure_automaton(tables, AutomatonSettings(gla_rate=0.1))
    tables.weights[:] = 0  # Beyond their bound, which takes the automaton longest.
    tables.index[1:] = entries
    tables.slots[:, TAG], tables.slots[:, OTHER_CELL] = np.divmod(range(entries), entries // 2)
    tables.slots[:, ROW:] = ZERO - np.arange(5, 0, -1)
    return tables


def answer(tables, *message):
    request, reply = np.array([ABOUT_VISITORS, 0, *message], np.uint16), np.zeros(1, np.uint16)
    words = visitors.step(ptr16(tables.words), ptr16(request), len(request), ptr16(reply))
    return reply[:words].tolist()


def test_a_backup_adds_the_cost_to_the_expected_value_of_the_successors():
    tables = filled(4)
    tables.slots[1:3, ROW:] = tables.stored([[-9, -4, -6, -9, -9], [-2, -8, -8, -8, -8]])
    assert answer(tables, BACKUP, 0, 4, UNITS, 2, HALF, 1, HALF // 2, 2, 1, 3 * UNITS, 0) == []
    values = tables.entries[0].values
    assert (values[4], values[1]) == (-(1 + 4 / 2 + 2 / 4), -3)


def test_a_look_counts_a_delay_once_and_keeps_to_the_plan_within_the_margin():
    tables, delays = filled(4), [0, BARRED, 2 * UNITS, BARRED, UNITS]
    tables.slots[[0, 2], ROW:] = tables.stored([[-1, 0, -2, 0, -1], [-1, 0, -2, 0, -1.5]])

    def choice(margin, delays):
        tables.words[LAST_ACTION] = 0
        return answer(
            tables, LOOK, 0, 0, 1, 0, END_OF_PAIRS, 2, 0, margin, visitors.NO_RANGE, *delays
        )

    assert choice(UNITS // 4, delays) == [4]  # Going loses 2, and waiting 1.5.
    assert choice(UNITS, delays) == [0]
    assert choice(0, [BARRED, *delays[1:4], BARRED]) == [2]


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.integers(0, 9) | st.sampled_from([END_OF_PAIRS, ZERO, WORD_MAX]), min_size=1))
def test_no_message_reaches_outside_the_tables(message):
    """In CPython a pointer checks its bounds, and a word its range."""
    tables = filled(4)
    keys = tables.slots[:, : OTHER_CELL + 1].copy()
    assert all(action < 5 for action in answer(tables, *message))
    assert (tables.slots[:, : OTHER_CELL + 1] == keys).all()


@pytest.fixture
def board():
    try:
        with emulated_boards(1, "cortex-m0", 2**21) as (emulated,):
            install_firmware(emulated.port)
            yield Board(port=emulated.port)
    except EmulationUnavailable as reason:
        pytest.skip(str(reason))


@pytest.mark.long
def test_the_longest_messages_take_under_2500_instructions(board):
    successors = [HALF // 8, 1] * (MAX_TERMS - 1)
    messages = [
        [BACKUP, 0, 0, 1, MAX_TERMS - 1, *successors],
        [LOOK, 0, 0, 1, 0, END_OF_PAIRS, 128, 0, 8, 31, *[UNITS] * 5],
        [visitors.FEEDBACK, END_OF_PAIRS],
    ]
    counts = []
    for message in messages:
        before, after = filled(256), filled(256)
        answer(after, *message)
        requests, crc = [[ABOUT_VISITORS, 0, *message]], zlib.crc32(after.words.data)
        recording = Recording(Spec(load_world("visitor")), before, requests, crc)
        counts.append(learner_cost(board, recording, INSTRUCTIONS))
    print("Instructions:", counts)
    assert max(counts) <= 2500
