"""No frame and no state makes a robot crash, hang, or reach outside its tables."""

import ast

import pytest

from giveway.engine.tables import Tables
from giveway.fleet.repl import CTRL_C
from giveway.links.channel import PROMPT
from giveway_core.edits import apply_edit
from giveway_core.layout import LIST_VERSION, SHAPE_WORDS, is_valid_state
from giveway_core.messages import CELL, MESSAGE_WORDS
from giveway_core.saving import SAVE

from .fuzzer import Fuzzer
from .hostile import LEARNERS, Hostile
from .requirements import REQUIREMENTS

EMULATED_BURST_BYTES = 1500
REAL_BURST_BYTES = 1  # A frame at a time: a UART's ring holds little more.
ACCESSES_PER_CALL = 100_000


@pytest.fixture
def frames(pytestconfig):
    return pytestconfig.getoption("--fuzz-frames") or REQUIREMENTS["fuzz_frames"]["at_least"]


def test_a_board_survives_hostile_frames_and_states(unit, frames):
    with unit.running("guarded", "serve_guarded()") as client:
        Fuzzer(client, EMULATED_BURST_BYTES if unit.is_emulated else REAL_BURST_BYTES).run(frames)
        client.load(Tables.blank(0, 4, 5, 5, 1, 1).words)
        assert client.request(SAVE, [0, 0]) == (0, 0), "This save must not reach the flash."
        printed = client.channel.type(CTRL_C, PROMPT).decode(errors="replace")
    assert "served:" in printed
    served, steps = ast.literal_eval(printed.partition("served: ")[2].splitlines()[0])
    print(f"{served:,} frames served; steps of each learner: {steps}")
    assert served >= frames
    assert steps.keys() == LEARNERS.keys()
    assert sum(steps.values()) > frames / 10


class CheckedMemory:
    """Behaves as a viper pointer does, but refuses an index out of bounds, and an endless loop."""

    def __init__(self, words):
        self.words = list(words)
        self.accesses = 0

    def __getitem__(self, index):
        return self.words[self._checked(index)]

    def __setitem__(self, index, value):
        self.words[self._checked(index)] = value & 0xFFFF

    def _checked(self, index):
        self.accesses += 1
        assert 0 <= index < len(self.words), f"word {index} of {len(self.words)}"
        assert self.accesses < ACCESSES_PER_CALL, "an endless loop"
        return index


@pytest.mark.parametrize("code", LEARNERS, ids=lambda code: LEARNERS[code].__name__.split(".")[-1])
def test_a_learner_stays_inside_its_buffers(code, frames):
    """On the host, where every access is checked: reads too, and writes that jump a guard band."""
    random = Hostile(code)
    request, reply = CheckedMemory([0] * MESSAGE_WORDS), CheckedMemory([0] * MESSAGE_WORDS)
    for _ in range(frames // 20):
        tables = random.tables(code)
        state = CheckedMemory(tables.words.tolist())
        for _ in range(12 if is_valid_state(state) else 0):
            state.accesses = request.accesses = reply.accesses = 0
            tick = random.tick(tables)
            if tick[CELL] < tables.cells:
                request.words[: len(tick)] = tick
                assert 0 <= LEARNERS[code].step(state, request, len(tick), reply) <= MESSAGE_WORDS
            else:
                edit = [state[LIST_VERSION], *random.operation(tables)]
                assert apply_edit(state, CheckedMemory(edit), len(edit)) == 0
            assert state.words[:SHAPE_WORDS] == tables.words[:SHAPE_WORDS].tolist()
            assert is_valid_state(state)
