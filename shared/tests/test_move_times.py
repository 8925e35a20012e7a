import random
from statistics import fmean

import numpy as np
import pytest

from giveway.engine.tables import Tables
from giveway_core.layout import ALPHA, ONE
from giveway_core.learners import prioritised
from giveway_core.messages import NOT_LEFT, RESTING, TIMED
from giveway_core.move_times import MAX_MOVES, MAX_TIME, PROMISED, TIME_SHIFT, UNTRIED
from giveway_core.viper import ptr16


def new_tables(alpha=0.25, has_times=True):
    tables = Tables.blank(prioritised.CODE, 3, 5, 5, 2, 1, has_times=has_times)
    tables.words[ALPHA] = alpha * ONE
    return tables


def tell(tables, time, flags=0, cell=1):
    """Report one try, and return the time that the robot now expects of cell 1."""
    tick = np.array([TIMED | RESTING | flags, 0, round(time * PROMISED), cell], np.uint16)
    prioritised.step(ptr16(tables.words), ptr16(tick), 4, ptr16(np.zeros(4, np.uint16)))
    return (int(tables.times[1]) >> TIME_SHIFT) / PROMISED if len(tables.times) else None


def test_the_time_is_a_mean_with_the_promise_until_the_rate_has_fallen_to_alpha():
    tables = new_tables()
    assert [tell(tables, time) for time in (3, 5, 7, 12)] == pytest.approx([2, 3, 4, 6], abs=0.02)
    assert tables.times[1] & MAX_MOVES == 4
    assert tables.times[0] == tables.times[2] == UNTRIED


def test_failed_tries_add_up_to_the_same_as_one_timed_move():
    draw, by_try, by_move, times = random.Random(0), new_tables(), new_tables(), []
    for _ in range(2000):
        tries = 1
        while draw.random() < 0.75:
            tries += 1
            tell(by_try, 1, NOT_LEFT)
        times.append(tell(by_try, 1))
        assert times[-1] == pytest.approx(tell(by_move, tries), rel=0.03, abs=0.04)
    assert fmean(times) == pytest.approx(4, rel=0.05)


def test_a_robot_that_never_gets_away_saturates_its_own_word_only():
    tables = new_tables(alpha=0.5)
    for _ in range(100):
        tell(tables, 1000, NOT_LEFT)
    assert tables.times.tolist() == [UNTRIED, MAX_TIME << TIME_SHIFT, UNTRIED]


@pytest.mark.parametrize(("has_times", "cell"), [(False, 1), (True, 3)])
def test_a_time_with_no_place_in_the_tables_is_ignored(has_times, cell):
    tables = new_tables(has_times=has_times)
    before = tables.checksum
    tell(tables, 5, cell=cell)
    assert tables.checksum == before
