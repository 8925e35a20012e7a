"""The Q-update against thesis equation 2.10 in floating point."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from giveway_core.layout import ONE, SCRATCH, WORD_MAX, ZERO
from giveway_core.learners import augmented
from giveway_core.messages import RESTING, TERMINATED, TRUNCATED
from giveway_core.values import best_value, learn, td_target
from giveway_core.viper import ptr16

WORDS = st.integers(0, WORD_MAX) | st.sampled_from([0, 1, ZERO, WORD_MAX - 1, WORD_MAX])
RATES = st.integers(1, ONE)


@given(WORDS, WORDS, st.lists(WORDS, min_size=5, max_size=5), RATES, RATES)
def test_an_update_is_within_two_units_and_saturates(blank, value, reward, row, alpha, gamma):
    state = ptr16(blank(ALPHA=alpha, GAMMA=gamma).words)  # A store that wrapped would raise.
    state[SCRATCH : SCRATCH + 6] = np.array([*row, value], np.uint16).data
    learn(state, SCRATCH + 5, td_target(state, reward, best_value(state, SCRATCH)))
    target = np.clip(reward + gamma / ONE * (max(row) - ZERO), 0, WORD_MAX)
    assert state[SCRATCH + 5] == pytest.approx(value + alpha / ONE * (target - value), abs=2)


@given(WORDS, WORDS, RATES)
def test_learning_rounds_to_the_nearest_unit_and_never_stalls(blank, value, target, alpha):
    state = ptr16(blank(ALPHA=alpha).words)
    state[SCRATCH] = value
    learn(state, SCRATCH, target)
    change, exact = state[SCRATCH] - value, alpha / ONE * (target - value)
    assert abs(change - exact) <= 0.5 or (abs(exact) <= 0.5 and change == np.sign(exact))
    assert (change == 0) == (target == value)


def walk(tables, moves):
    reply = ptr16(np.zeros(1, np.uint16))
    for flags, cell, reward in moves:
        tick = np.array([flags, cell, ZERO + reward * tables.scale], np.uint16)
        augmented.step(ptr16(tables.words), ptr16(tick), 3, reply)
        yield reply[0]


def test_ten_thousand_updates_stay_within_a_fiftieth_of_a_point(blank):
    tables = blank(cells=8, ALPHA=3277, GAMMA=29491, EPSILON=ONE // 2, OPTIONS=1)
    random = np.random.default_rng(0)
    cells, rewards = random.integers(8, size=10_000), random.choice([-10, -1, 0, 2], 10_000)
    actions = list(walk(tables, zip([0] * 10_000, cells, rewards, strict=True)))
    values = np.zeros((8, 5))
    for cell, action, reached, reward in zip(cells, actions, cells[1:], rewards[1:], strict=False):
        values[cell, action] += 0.1 * (reward + 0.9 * values[reached].max() - values[cell, action])
    assert tables.values == pytest.approx(values, abs=0.02)


@pytest.mark.parametrize(("ending", "expected"), [(TERMINATED, 1), (TRUNCATED, 1 + 0.5 * 8)])
def test_only_termination_stops_the_bootstrap(blank, ending, expected):
    tables = blank(ALPHA=ONE, GAMMA=ONE // 2, OPTIONS=1)
    tables.rows[1] = tables.stored(8)
    action, _ = walk(tables, [(0, 0, 0), (ending | RESTING, 1, 1)])
    assert tables.values[0, action] == expected
