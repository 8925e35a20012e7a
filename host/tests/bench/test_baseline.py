"""The idiomatic baseline of `giveway bench mcu` computes what the firmware's kernel does."""

import numpy as np
import pytest

from giveway.bench import mcu
from giveway.bench.on_board import baseline
from giveway.bench.ticks.recording import record
from giveway.bench.ticks.replay import baseline_tables, baseline_tick
from giveway.engine.tables import Tables
from giveway_core.arithmetic import next_random
from giveway_core.layout import CONFIDENCE, WORD_MAX
from giveway_core.learners import augmented
from giveway_core.viper import ptr16


class KernelRandom:
    """The functions of `random` that the baseline calls, drawing the kernel's own numbers."""

    def __init__(self, words):
        self.state = ptr16(words.copy())

    def random(self):
        return next_random(self.state) / 2**16

    def randrange(self, count):
        return int(self.random() * count)

    def choice(self, items):
        return items[self.randrange(len(items)) if len(items) > 1 else 0]


@pytest.fixture(scope="module")
def recording():
    return record(mcu.BASELINE_METHOD, mcu.REQUESTS)


@pytest.mark.parametrize("confidence", [None, 0, WORD_MAX], ids=["as recorded", "none", "full"])
def test_both_choose_the_same_actions_and_learn_the_same_values(recording, confidence, monkeypatch):
    tables = Tables(recording.tables.words.copy(), recording.tables.scale)
    if confidence is not None:
        tables.slots[: tables.entry_count, CONFIDENCE] = confidence
    monkeypatch.setattr(baseline, "random", KernelRandom(tables.words))
    idiomatic, reply = baseline.Baseline(*baseline_tables(tables)), np.zeros(1, np.uint16)
    first_values = np.array([entry.values for entry in tables.entries])

    for request in recording.requests:
        tick = ptr16(np.array(request, np.uint16))
        has_acted = augmented.step(ptr16(tables.words), tick, len(request), ptr16(reply))
        action = idiomatic.step(*baseline_tick(request, tables.scale))
        assert action == (reply[0] if has_acted else 0)

    floats = [idiomatic.augmented[e.cell][e.other, e.other_cell] for e in tables.entries]
    values = np.array([entry.values for entry in tables.entries])
    assert [entry.confidence for entry in floats] == [entry.confidence for entry in tables.entries]
    assert idiomatic.local == tables.values.tolist()
    assert np.array([entry.row for entry in floats]) == pytest.approx(values, abs=0.02)
    assert np.count_nonzero(abs(values - first_values) > 0.1) > 0
