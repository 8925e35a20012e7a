"""How visitors move, and which of the robots' moves they veto."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from giveway import Spec
from giveway.engine import visitors
from giveway.engine.records import columns
from giveway.engine.setup import initial_state
from giveway.engine.state import NOBODY, VISITOR
from giveway.worlds import Task, Visitor, World
from giveway_core.layout import INDEX

NORTH, EAST, SOUTH, WEST, WAIT = range(5)
OPEN = ("....", "....", "....")


def started(starts, *walkers, rows=OPEN, **options):
    tasks = tuple(Task(start, None) for start in starts)
    world = World("floor", rows, frozenset(), tasks, visitors=walkers)
    state = initial_state(
        Spec(world, "cq", **options), np.zeros((len(starts), INDEX), np.uint16), 1
    )
    visitors.begin(state)
    return world, state


def play(state, *actions):
    robots = columns(state.robots)
    robots["action"], robots["has_acted"] = actions, True
    state.clock[0].tick += 1
    visitors.play(state)


@pytest.mark.parametrize(
    ("robots", "ends", "visitor_end", "vetoed"),
    [
        ({(2, 1): NORTH}, [(2, 1)], (2, 0), [True]),  # Both want one cell.
        ({(0, 0): EAST}, [(1, 0)], (2, 0), [False]),  # It follows.
        ({(2, 0): EAST}, [(3, 0)], (2, 0), [False]),  # It is followed.
        ({(2, 0): WAIT}, [(2, 0)], (1, 0), [True]),
        ({(2, 0): NORTH}, [(2, 0)], (1, 0), [True]),  # Into a wall.
        ({(2, 0): WEST}, [(2, 0)], (1, 0), [True]),  # An exchange.
        ({(2, 0): WAIT, (0, 0): EAST}, [(2, 0), (0, 0)], (1, 0), [True, True]),
        ({(2, 0): EAST, (3, 0): WAIT}, [(2, 0), (3, 0)], (1, 0), [True, True]),
        ({(2, 1): NORTH, (2, 2): NORTH}, [(2, 1), (2, 2)], (2, 0), [True, True]),
    ],
)
def test_a_visitor_that_steps_east_from_1_0(robots, ends, visitor_end, vetoed):
    world, state = started(robots, Visitor(((1, 0), (3, 0))))
    state.visitors[0].place, state.visitors[0].cell = 0, world.cell((1, 0))
    play(state, *robots.values())
    assert [world.positions[robot.cell] for robot in state.robots] == ends
    assert world.positions[state.visitors[0].cell] == visitor_end
    assert [robot.is_vetoed for robot in state.robots] == vetoed
    assert state.episodes[0].conflicts == any(vetoed)
    assert [robot.signal for robot in state.robots] == [-10 * each for each in vetoed]


def test_it_starts_anywhere_that_is_free_and_dawdles_as_told():
    world, state = started([(0, 0)], Visitor(((0, 0), (3, 0), (3, 2), (0, 2)), dawdle=0.3))
    starts = Counter()
    for _ in range(450):
        visitors.begin(state)
        starts[world.positions[state.visitors[0].cell]] += 1
    assert len(starts) == 9
    assert (0, 0) not in starts
    assert min(starts.values()) > 30

    world, state = started([(1, 1)], world.visitors[0])
    path = [state.visitors[0].cell]
    for _ in range(500):
        play(state, WAIT)
        path.append(state.visitors[0].cell)
    steps = [cell for before, cell in pairwise(path) if cell != before]
    assert len(steps) == pytest.approx(350, abs=30)
    clockwise = visitors.loop_cells(world, world.visitors[0].loop)
    assert clockwise == [0, 1, 2, 3, 7, 11, 10, 9, 8, 4]
    first = clockwise.index(steps[0])
    assert steps == [clockwise[(first + step) % 10] for step in range(len(steps))]


def test_nobody_ever_shares_a_cell_with_a_visitor_or_passes_through_one():
    walkers = Visitor(((0, 0), (3, 2)), 0.3), Visitor(((3, 1), (0, 1)), 0.1)
    _, state = started([(0, 0), (1, 1), (2, 2), (3, 0)], *walkers, slip=0.2)
    random, held = np.random.default_rng(0), 0
    for _ in range(500):
        play(state, *random.integers(5, size=4))
        moves = {robot.origin: robot.cell for robot in state.robots}
        assert len(set(moves.values())) == 4
        for visitor in state.visitors:
            assert visitor.cell not in moves.values()
            assert moves.get(visitor.cell) != visitor.origin
            if visitor.is_held:
                held += 1
                assert state.robots[state.occupants[visitor.target]].is_vetoed
    assert held > 20


def test_a_real_visitor_is_where_it_was_last_seen():
    world, state = started([(0, 0)], Visitor(()))
    assert state.visitors[0].cell == NOBODY
    visitors.see_visitor(state, 0, world.cell((1, 0)))
    visitors.begin(state)
    play(state, EAST)
    assert (state.robots[0].cell, state.robots[0].rival) == (0, VISITOR)
    visitors.see_visitor(state, 0, NOBODY)
    play(state, EAST)
    assert state.robots[0].cell == 1
