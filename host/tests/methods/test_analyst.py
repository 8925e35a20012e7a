"""CQ-learning's analyst decides as scipy.stats does on the same samples."""

from collections import defaultdict, deque

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from giveway import Spec, load_world
from giveway.engine.simulation import Simulation
from giveway.jit import compiled
from giveway.methods.registry import create_method
from giveway.methods.statistics import windows
from giveway.methods.statistics.student import critical_t, one_sample_t, p_value, two_sample_t
from giveway.runs.edits import readable_edits

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # SciPy, on constant samples.

REWARDS = st.sampled_from([-10240, -1024, 0, 0, 0, 10240, 20480]) | st.integers(-32768, 32767)
LEVELS = st.sampled_from([0.001, 0.01, 0.05])
seeded = settings(derandomize=True, max_examples=300, deadline=None)


def samples(size):
    varied = st.lists(REWARDS, min_size=size, max_size=size)
    return varied | REWARDS.map(lambda reward: [reward] * size)


def slide(store, rewards):
    for reward in rewards:
        compiled(windows.add_sample)(store, 1, reward)
    return store.windows[1]


@seeded
@given(st.data(), st.integers(2, 60), REWARDS, LEVELS)
def test_one_sample_decisions(data, size, expected, level):
    earlier, latest = data.draw(st.lists(REWARDS, max_size=70)), data.draw(samples(size))
    window = slide(windows.empty_windows(size, 1), earlier + latest)
    t = compiled(one_sample_t)(size, window.total, window.squares, float(expected))
    reference = stats.ttest_1samp(latest, expected, alternative="less").pvalue
    assert (t < critical_t(level, size - 1)) == (reference < level)
    if len(set(latest)) > 1:
        assert p_value(t, size - 1) == pytest.approx(reference, abs=1e-9)


@seeded
@given(st.data(), st.integers(2, 60), LEVELS)
def test_two_sample_decisions(data, size, level):
    first, latest = data.draw(samples(size)), data.draw(samples(size))
    store = windows.empty_windows(size, 1)
    slide(store, first)
    compiled(windows.set_baseline)(store, 1)
    window = slide(store, data.draw(st.lists(REWARDS, max_size=70)) + latest)
    sums = window.total, window.squares, window.baseline_total, window.baseline_squares
    t = compiled(two_sample_t)(size, *sums)
    reference = stats.ttest_ind(latest, first, alternative="less").pvalue
    assert (t < critical_t(level, 2 * size - 2)) == (reference < level)


def test_windows_keep_their_numbers_and_samples_as_the_store_grows():
    store, find = windows.empty_windows(3, 1), compiled(windows.find)
    keys = [windows.pair_key(windows.local_key(1, cell, 2), 0, 7) for cell in range(5000)]
    for key in keys:
        if windows.needs_room(store):
            store = windows.grown(store)
        compiled(windows.add_sample)(store, find(store, key), key % 1009)
    assert [store.windows[find(store, key)].total for key in keys] == [k % 1009 for k in keys]


def is_lower(window, expected):
    is_full = len(window) == window.maxlen
    is_below = is_full and sum(window) < expected * len(window)
    return is_below and stats.ttest_1samp(window, expected, alternative="less").pvalue < 0.01


@pytest.mark.parametrize("seed", range(2))
def test_a_whole_run_augments_the_states_that_algorithm_7_would(seed):
    world = load_world("tunnel-to-goal-3")
    simulation = Simulation(create_method(Spec(world, "cq", "thesis", episodes=25, seed=seed)))
    kept = defaultdict(lambda: deque(maxlen=20))
    pushed, wanted = {}, {}
    while not simulation.is_finished:
        simulation.advance(1)
        for edit in readable_edits(simulation.collect().edits, simulation.method):
            pushed[edit.robot, edit.cell, edit.other, edit.other_cell] = edit.episode, edit.tick
        clock, robots = simulation.state.clock[0], simulation.state.robots
        for index, robot in enumerate(robots):
            if not (clock.is_running and clock.tick and robot.has_acted):
                continue
            alone = -1 if robot.hit_wall else 20 * (robot.target == robot.goal)
            key = (index, robot.origin, robot.action)
            kept[key].append(robot.signal / 1024)
            for other in {0, 1, 2} - {index} if is_lower(kept[key], alone) else ():
                pair = (other, robots[other].origin)
                kept[key + pair].append(robot.signal / 1024)
                if is_lower(kept[key + pair], alone):
                    wanted.setdefault(key[:2] + pair, (clock.episode, clock.tick))
    assert len(wanted) >= 3
    assert pushed == wanted
