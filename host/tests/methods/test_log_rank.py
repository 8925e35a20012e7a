import numpy as np
import pytest
from scipy.stats import fisher_exact

from giveway.methods.statistics import log_rank, online


@pytest.mark.parametrize("seed", range(5))
def test_with_one_stratum_and_one_threshold_it_is_fishers_exact_test(seed):
    stages, is_tested = np.random.default_rng(seed).random((2, 40)) < [[0.3], [0.4]]
    table = [[np.sum((is_tested == t) & (stages == s)) for s in (1, 0)] for t in (1, 0)]
    p_value = log_rank.p_value(np.zeros(40, int), stages.astype(int), is_tested)
    assert p_value == pytest.approx(fisher_exact(table, alternative="greater").pvalue)


def test_p_values_hold_where_a_slow_robot_makes_most_of_the_tested_moves():
    random, robots = np.random.default_rng(0), np.repeat([0, 1], 40)
    is_tested = random.random(80) < np.where(robots, 0.5, 0.1)
    stages = np.minimum(random.geometric(np.where(robots, 0.4, 0.9), (1000, 80)) - 1, 4)
    p_values = np.array([log_rank.p_value(robots, each, is_tested) for each in stages])
    assert 0.01 < np.mean(p_values <= 0.05) <= 0.06
    assert (
        np.mean([log_rank.p_value(0 * robots, each, is_tested) <= 0.05 for each in stages[:50]])
        > 0.3
    )


def test_the_levels_of_all_looks_stay_within_the_significance():
    assert 0.045 < sum(online.level(0.05, look, 0) for look in range(1, 10_000)) < 0.05
