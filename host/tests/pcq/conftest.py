import os
import random
from itertools import product

import pytest

from giveway import Spec
from giveway.worlds import parse_world


@pytest.fixture
def seeds():
    return range(int(os.environ.get("GIVEWAY_TEST_WORLDS", "100")))


@pytest.fixture
def solvable_spec():
    return draw_solvable_spec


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


def draw_solvable_spec(seed, robots, **options):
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
