"""The pursuit game's rules."""

from collections import Counter

import numpy as np
import pytest

from giveway import InputError, Spec, load_world, run
from giveway.engine import pursuit
from giveway.engine.setup import initial_state
from giveway.jit import compiled
from giveway.reproduce.pursuit_optimum import capture_times, optimum
from giveway_core.layout import INDEX

WORLD = load_world("pursuit")
NORTH, EAST, SOUTH, WEST, WAIT = range(5)


@pytest.fixture
def state():
    return initial_state(Spec(WORLD, "scq"), np.zeros((2, INDEX), np.uint16), scale=2)


def play(state, positions, actions):
    """The rewards, and whether the prey is caught."""
    state.robots["cell"], state.robots["action"] = list(map(WORLD.cell, positions)), actions
    compiled(pursuit.play)(state)
    return *(state.robots["signal"] / 2), state.episodes[0].is_finished


@pytest.mark.parametrize(
    ("positions", "actions", "outcome"),
    [
        ([(4, 5), (5, 4)], [EAST, WAIT], (37.5, 37.5, True)),
        ([(4, 5), (5, 4)], [EAST, SOUTH], (-50, -50, False)),
        ([(4, 5), (5, 3)], [EAST, SOUTH], (-5, -0.5, False)),
        ([(0, 0), (8, 0)], [WEST, EAST], (-50, -50, False)),
        ([(0, 0), (1, 0)], [EAST, WEST], (-0.5, -0.5, False)),
    ],
)
def test_rewards(state, positions, actions, outcome):
    assert play(state, positions, actions) == outcome


def test_the_prey_rests_one_tick_in_five_and_never_steps_on_a_predator(state):
    seen = Counter()
    for _ in range(3000):
        play(state, [(4, 5), (0, 0)], [WAIT, WAIT])
        seen[WORLD.positions[state.robots[0].cell]] += 1 / 3000
    fled = dict.fromkeys([(3, 5), (4, 4), (4, 6)], 0.8 / 3)
    assert seen == pytest.approx({(4, 5): 0.2, **fled}, abs=0.03)


def test_the_best_policy_takes_as_long_in_the_game_as_its_model_says(state):
    policy, ticks = capture_times().reshape(99, 99, -1).argmin(axis=2), 0
    robots, episode = np.asarray(state.robots), state.episodes[0]
    for _ in range(3000):
        compiled(pursuit.begin)(state)
        episode.is_finished = False
        while not episode.is_finished:
            robots["action"] = divmod(policy[tuple(robots["cell"])], 5)
            compiled(pursuit.play)(state)
            ticks += 1
    assert optimum() == pytest.approx(9.62, abs=0.005)
    assert ticks / 3000 == pytest.approx(9.62, abs=0.3)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"method": "cq"}, "cannot play pursuit"), ({"method": "scq", "slip": 0.1}, "its own rules")],
)
def test_what_belongs_to_grids_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        run(Spec(WORLD, **options))
