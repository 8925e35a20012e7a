"""Without a plan, robots get past each other on every floor where that is possible."""

import pytest

from giveway import Spec, run
from giveway.worlds import parse_world

SWAP = '''map = """
.#.
...
...
"""
robots = [{start = [2, 1], goal = [2, 0]}, {start = [2, 0], goal = [2, 1]}]'''
DEAD_END = '''map = """
.....
.#.##
"""
robots = [
    {start = [0, 1], route = [[4, 0], [0, 1]]},
    {start = [3, 0], route = [[4, 0], [3, 0]]},
]'''


@pytest.mark.parametrize(("robots", "share"), [(2, 1), (3, 0.99)])
def test_it_ends_without_conflicts_on_solvable_floors(solvable_spec, seeds, robots, share):
    specs = (solvable_spec(n, robots, plan=False, episodes=60, evaluate=1) for n in seeds)
    summaries = [run(spec).summary for spec in specs]
    failed = [each["seed"] for each in summaries if each["conflicts"] or each["unfinished"]]
    print(f"{len(failed)} of {len(seeds)} failed: {failed}")
    assert len(failed) <= round((1 - share) * len(seeds))


def test_both_robots_learn_to_move_out_of_the_way():
    result = run(Spec(parse_world(SWAP, "swap"), plan=False, episodes=20, evaluate=1))
    assert (result.summary["steps"], result.summary["conflicts"]) == (3, 0)
    assert not any(entry.is_planned for tables in result.tables for entry in tables.entries)


def test_a_robot_with_short_legs_does_not_keep_another_from_its_station():
    result = run(Spec(parse_world(DEAD_END, "dead end"), plan=False, episodes=1, max_ticks=1000))
    assert max(result.summary["longest_wait"]) <= 100
