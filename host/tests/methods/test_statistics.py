"""The tests of FCQ-learning and Utile Coordination decide as scipy.stats does."""

import math
from itertools import chain

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from giveway.engine.journal import Key
from giveway.jit import compiled
from giveway.methods.coordination.utility import add_return, utile_states
from giveway.methods.statistics import friedman, queues
from giveway.methods.statistics.kolmogorov import critical_count
from giveway.methods.statistics.windows import empty_windows

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # SciPy, on constant samples.

LEVELS = st.sampled_from([1e-4, 0.001, 0.01, 0.05, 0.3])
seeded = settings(derandomize=True, max_examples=200, deadline=None)


@st.composite
def groups(draw, count, sizes):
    """Returns as floors give them: with many ties, and often with no variance."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    spread, gap = draw(st.sampled_from([0, 1, 3, 500])), draw(st.sampled_from([0, 1, 10, 1000]))
    return [
        (gap * random.integers(3) + random.integers(-spread, spread + 1, draw(sizes))).tolist()
        for _ in range(draw(count))
    ]


@seeded
@given(st.lists(st.integers(-3, 2), min_size=2, max_size=60), LEVELS)
def test_kolmogorov_smirnov(values, level):
    """Against one value, 0. A sample that equals it is not below it, so SciPy is given a higher."""
    below = sum(value < 0 for value in values)
    untied = [value or 1 for value in values]
    result = stats.ks_1samp(untied, lambda x: (x > 0) * 1.0, alternative="greater")
    assert (below >= critical_count(level, len(values))) == (result.pvalue < level)


def friedman_s_verdict(histories, size, level):
    """Each history slides through a queue. Give the verdict, and what the queues then hold."""
    store, ranking = queues.empty_queues(size, 4), friedman.empty_ranking(len(histories))
    for turn in range(max(map(len, histories))):
        for cell, history in enumerate(histories):
            if turn < len(history):
                key = queues.queue_key(0, 0, 1, cell)
                slot = store.slots[queues.find_slot(store.slots, key)]
                queues.record(store, queues.reserve(store, slot, key), history[turn])
    count = queues.pop_changed_family(store, ranking.members)
    critical = friedman.critical_values(level, count)
    verdict = compiled(friedman.friedman)(ranking, store.values, count, critical)
    by_cell = np.argsort(np.asarray(store.rows)["other_cell"][ranking.members])
    held = store.values[ranking.members[by_cell]]
    assert [sorted(queue) for queue in held] == [sorted(each[-size:]) for each in histories]
    return verdict, held, ranking.scores[by_cell] < verdict.threshold


@seeded
@given(st.data(), st.integers(2, 15), LEVELS)
def test_friedman(data, size, level):
    histories = data.draw(groups(st.integers(3, 12), st.integers(size, 3 * size)))
    verdict, held, is_worse = friedman_s_verdict(histories, size, level)
    statistic, p = stats.friedmanchisquare(*held)
    assert (verdict.threshold > -math.inf) == (p < level)
    if not np.isfinite(statistic):
        assert (verdict.statistic, is_worse.any()) == (0, False)
        return
    assert friedman.p_value(verdict.statistic, verdict.freedom) == pytest.approx(p)

    ranks, count = stats.rankdata(held, axis=0), len(held)
    sums, error = ranks.sum(axis=1), np.sqrt(2 * ranks.var(axis=0, ddof=1).sum())
    two_sided = 2 * stats.norm.sf((sums.max() - sums) / error)
    assert (is_worse == ((p < level) & (two_sided * math.comb(count, 2) < level))).all()


@seeded
@given(st.data(), st.integers(2, 15), LEVELS)
def test_friedman_with_two_groups_is_the_sign_test(data, size, level):
    """SciPy's Friedman test refuses two groups. This is the sign test's chi-squared form."""
    histories = data.draw(groups(st.just(2), st.integers(size, 3 * size)))
    _, (first, second), is_worse = friedman_s_verdict(histories, size, level)
    losses = np.array([sum(first < second), sum(second < first)])
    rejects = losses.any() and stats.chisquare(losses).pvalue < level
    assert (is_worse == (rejects & (losses > losses[::-1]))).all()


def welch_s_verdict(by_action, samples, level, gain):
    """The p-value if the state is utile."""
    everything = list(chain(*by_action))
    tried = [
        action
        for action, own in enumerate(by_action)
        if samples <= len(own) <= len(everything) - samples
    ]
    if not tried:
        return None
    best = max(tried, key=lambda action: np.mean(by_action[action]))
    rest = list(chain(*by_action[:best], *by_action[best + 1 :]))
    p = stats.ttest_ind(rest, by_action[best], equal_var=False, alternative="less").pvalue
    is_worth_it = np.mean(by_action[best]) - np.mean(everything) >= gain
    return p if p < level and is_worth_it else None


@seeded
@given(st.data(), st.integers(2, 6), LEVELS, st.sampled_from([0, 0.317, 100.317]))
def test_utile_s_t_test(data, samples, level, gain):
    keys = Key(0, 3, 1, 4), Key(0, 4, 1, 3), Key(253, 65_534, 254, 65_533)
    states = {key: data.draw(groups(st.integers(1, 25), st.integers(1, 12))) for key in keys}
    store = empty_windows(0, 1)
    for key, by_action in states.items():
        for action, own in enumerate(by_action):
            for sample in own:
                compiled(add_return)(store, key, action, sample)
    verdicts = {key: welch_s_verdict(states[key], samples, level, gain) for key in keys}
    found = dict(utile_states(store, samples, level, gain))
    assert found.keys() == {key for key, p in verdicts.items() if p is not None}
    assert all(evidence.mean < evidence.expected for evidence in found.values())


def test_utile_finds_nothing_in_no_samples():
    assert utile_states(empty_windows(0, 1), 2, 0.01, 0) == []
