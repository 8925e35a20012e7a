"""Without a plan, robots get past each other on every floor where that is possible."""

import os
import random
from itertools import product

import pytest

from giveway import Spec, run
from giveway.worlds import parse_world

WORLDS = int(os.environ.get("GIVEWAY_TEST_WORLDS", "100"))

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


def neighbours(cell):
    x, y = cell
    return (x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)


def reachable(first, successors):
    found, queue = {first}, [first]
    for item in queue:
        fresh = set(successors(item)) - found
        found |= fresh
        queue += fresh
    return found


def is_solvable(free, starts, goals, leaves):
    """Moving one robot at a time reaches all that the guard's rules allow."""

    def successors(cells):
        for robot, cell in enumerate(cells):
            for target in neighbours(cell) if cell else ():
                if target in free and target not in cells:
                    has_left = leaves and target == goals[robot]
                    yield (*cells[:robot], None if has_left else target, *cells[robot + 1 :])

    return ((None,) * len(goals) if leaves else goals) in reachable(starts, successors)


def solvable_spec(seed, robots, **options):
    """Draw a connected floor of up to 16 cells, with tasks that can be done."""
    draw = random.Random(f"{robots} robots, seed {seed}")
    while True:
        width, height, walls = draw.randint(2, 6), draw.randint(2, 5), draw.uniform(0.1, 0.4)
        drawn = {at for at in product(range(width), range(height)) if draw.random() > walls}
        first = min(drawn, default=(0, 0))
        free = reachable(first, lambda at, drawn=drawn: drawn.intersection(neighbours(at)))
        if not robots < len(free) <= 16:
            continue
        starts, goals = (tuple(draw.sample(sorted(free), robots)) for _ in range(2))
        leaves, tasks = draw.random() < 0.3, list(zip(starts, goals, strict=True))
        if all(start != goal for start, goal in tasks) and is_solvable(free, starts, goals, leaves):
            break
    rows = ("".join(".#"[(x, y) not in free] for x in range(width)) for y in range(height))
    tables = (f"[[robots]]\nstart = {[*start]}\ngoal = {[*goal]}" for start, goal in tasks)
    world = parse_world("\n".join(['map = """', *rows, '"""', *tables]), f"seed {seed}")
    return Spec(world, arrival="leave" if leaves else "stay", seed=seed, max_ticks=200, **options)


@pytest.mark.parametrize(("robots", "share"), [(2, 1), (3, 0.99)])
def test_it_ends_without_conflicts_on_solvable_floors(robots, share):
    specs = (solvable_spec(n, robots, plan=False, episodes=60, evaluate=1) for n in range(WORLDS))
    summaries = [run(spec).summary for spec in specs]
    failed = [each["seed"] for each in summaries if each["conflicts"] or each["unfinished"]]
    print(f"{len(failed)} of {WORLDS} failed: {failed}")
    assert len(failed) <= round((1 - share) * WORLDS)


def test_both_robots_learn_to_move_out_of_the_way():
    result = run(Spec(parse_world(SWAP, "swap"), plan=False, episodes=20, evaluate=1))
    assert (result.summary["steps"], result.summary["conflicts"]) == (3, 0)
    assert not any(entry.is_planned for tables in result.tables for entry in tables.entries)


def test_a_robot_with_short_legs_does_not_keep_another_from_its_station():
    result = run(Spec(parse_world(DEAD_END, "dead end"), plan=False, episodes=1, max_ticks=1000))
    assert max(result.summary["longest_wait"]) <= 100
