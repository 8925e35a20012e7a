"""How often each action is chosen, against the papers' distributions."""

import numpy as np
import pytest

from giveway_core.choice import choose
from giveway_core.layout import ONE, local_row
from giveway_core.viper import ptr16

DRAWS = 10_000
TOLERANCE = 0.02  # Four standard errors.


def shares(tables, values, exploring=1):
    tables.rows[0] = tables.stored(values)
    state = ptr16(tables.words)
    actions = [choose(state, local_row(state, 0), exploring) for _ in range(DRAWS)]
    return np.bincount(actions, minlength=len(values)) / DRAWS


@pytest.mark.parametrize("epsilon", [0, 0.1, 0.5, 1])
@pytest.mark.parametrize("values", [[0, 3, -2, 2.999, 1], [5, -1, 5, 5, 0], [-32] * 5])
def test_epsilon_greedy_shares_ties_and_explores_evenly(blank, epsilon, values):
    best = np.equal(values, max(values))
    expected = epsilon / 5 + (1 - epsilon) * best / best.sum()
    found = shares(blank(EPSILON=round(epsilon * ONE)), values)
    assert found == pytest.approx(expected, abs=TOLERANCE)
    assert ((found == 0) == (expected == 0)).all()


@pytest.mark.parametrize("temperature", [0.05, 1, 10])
@pytest.mark.parametrize("values", [[0, 1, -2, 0.95, 0.5], [-32, 31, 30, -32, 0], [-32] * 5])
def test_boltzmann_choice_follows_the_exponentials(blank, temperature, values):
    weights = np.exp(np.subtract(values, max(values)) / temperature)
    found = shares(blank(INVERSE_TEMPERATURE=round(2**20 / (temperature * 1024))), values)
    assert found == pytest.approx(weights / weights.sum(), abs=TOLERANCE)


@pytest.mark.parametrize("header", [{"EPSILON": ONE}, {"INVERSE_TEMPERATURE": 100}])
def test_without_exploring_the_best_action_is_taken(blank, header):
    assert shares(blank(**header), [0, 1, 2, 1, 0], exploring=0).tolist() == [0, 0, 1, 0, 0]
