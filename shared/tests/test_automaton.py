"""The learning automaton against thesis equations 4.3 to 4.5 in floating point.

Two misprints are mended. Inside the bounds h is the weight itself, not 0. The Boltzmann function
has no minus sign, as in equation 2.1, and the gradient is that function's.
"""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from giveway_core import automaton
from giveway_core.automaton import INPUT_SCALE, WEIGHT_SCALE
from giveway_core.layout import ONE, WORD_MAX, ZERO
from giveway_core.viper import ptr16


def multiples(unit, low, high):
    return st.integers(round(low * unit), round(high * unit)).map(lambda units: units / unit)


def arrays(elements, size):
    return st.lists(elements, min_size=size, max_size=size).map(np.array)


AUTOMATA = st.fixed_dictionaries(
    {
        "weights": arrays(multiples(WEIGHT_SCALE, -0.5, 0.5) | multiples(WEIGHT_SCALE, -15, 15), 6),
        "context": arrays(multiples(INPUT_SCALE, -4, 4), 3),
        "rate": multiples(ONE, 0.001, 0.1),
        "inverse_temperature": multiples(256, 1 / 16, 8),
        "pull": multiples(ONE, 0, 1),  # Lambda times K.
        "bound": multiples(WEIGHT_SCALE, 0.1, 15),
    }
)


def loaded(tables, weights, context, rate, inverse_temperature, pull, bound):
    words = tables.words
    tables.weights[:] = ZERO + weights * WEIGHT_SCALE
    words[automaton.CONTEXT : automaton.CONTEXT + 3] = ZERO + context * INPUT_SCALE
    words[automaton.RATE], words[automaton.PULL] = rate * ONE, pull * ONE
    words[automaton.INVERSE_TEMPERATURE] = inverse_temperature * 256
    words[automaton.BOUND] = bound * WEIGHT_SCALE
    return ptr16(words)


def probabilities(weights, context, inverse_temperature, bound, **_):
    preferences = np.clip(weights, -bound, bound).reshape(2, 3) @ context * inverse_temperature
    odds = np.exp(preferences - preferences.max())
    return odds / odds.sum()


def updated(choice, feedback, **gla):
    """u + lambda r d ln g / du + lambda K (h(u) - u)."""
    surprise = np.eye(2)[choice] - probabilities(**gla)
    gradient = np.outer(surprise, gla["context"]).ravel() * gla["inverse_temperature"]
    stray = np.clip(gla["weights"], -gla["bound"], gla["bound"]) - gla["weights"]
    return gla["weights"] + gla["rate"] * feedback * gradient + gla["pull"] * stray


@given(AUTOMATA)
def test_the_probability_is_within_a_hundredth(blank, gla):
    found = automaton.probability(loaded(blank(), **gla)) / ONE
    assert found == pytest.approx(probabilities(**gla)[1], abs=0.01)


@given(AUTOMATA, st.sampled_from([-1, -0.5, 0, 1]), st.integers(1, WORD_MAX))
def test_an_update_is_within_a_hundredth_of_the_largest_step(blank, gla, feedback, seed):
    tables = blank(RANDOM=seed)
    state = loaded(tables, **gla)
    choice = automaton.decide(state, 1)
    automaton.reinforce(state, round(feedback * INPUT_SCALE))
    largest_step = gla["rate"] * gla["inverse_temperature"] * abs(gla["context"]).max()
    expected = np.clip(updated(choice, feedback, **gla), -16, 16)
    found = (tables.weights - float(ZERO)) / WEIGHT_SCALE
    assert found == pytest.approx(expected, abs=largest_step / 100 + 4 / WEIGHT_SCALE)


PLAIN = {
    "context": np.array([1, 1, 0]),
    "rate": 0.1,
    "inverse_temperature": 2,
    "pull": 0,
    "bound": 10,
}


def test_choices_follow_the_probability_unless_frozen(blank):
    gla = PLAIN | {"weights": np.array([0, 0, 0, 0.25, 0.25, 0])}
    state = loaded(blank(), **gla)
    share = np.mean([automaton.decide(state, 1) for _ in range(5000)])
    assert share == pytest.approx(probabilities(**gla)[1], abs=0.025)
    assert {automaton.decide(state, 0) for _ in range(50)} == {1}


def test_weights_saturate(blank):
    tables = blank()
    state = loaded(tables, **PLAIN | {"weights": np.full(6, 15.99), "bound": 1})
    automaton.decide(state, 1)
    automaton.reinforce(state, INPUT_SCALE)
    assert tables.weights.max() == WORD_MAX
    assert tables.weights.min() > ZERO + 15 * WEIGHT_SCALE
