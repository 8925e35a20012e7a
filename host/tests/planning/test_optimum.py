"""The bound, against the published table and a brute-force search."""

import heapq
import random
from itertools import product

import pytest

from giveway.planning import NoPlan, Problem, optimum
from giveway.worlds import generate, load_world

# Robots leave on arrival. With exchanging cells allowed, and with it a conflict.
OPTIMA = {
    "grid-game-2": (3.5, 3.5),
    "tunnel-to-goal": (10.5, 10.5),
    "tunnel-to-goal-3": (11, 11),
    "two-robot": (10, 10),
    "isr": (4.5, 5),
    "cit": (10.5, 11.5),
    "cmu": (31, 32),
    "bottleneck": (14.5, 16.5),
}


@pytest.mark.parametrize("name", OPTIMA)
def test_built_in_optima(name, problem_in):
    problem = problem_in(load_world(name), stay=False)
    assert (optimum(problem, exchange=True, wait=False), optimum(problem)) == OPTIMA[name]


def brute_force(problem, exchange, wait):
    """Dijkstra over all joint moves. Under four robots, a grid's only cycle is an exchange."""
    neighbours, goals, stays = problem.neighbours.tolist(), problem.goals, problem.stays

    def options(robot, cell, done):
        home = cell == goals[robot]
        if done or (home and not stays[robot]):
            return [(cell if stays[robot] else -1 - robot, True)]
        moves = [(to, False) for to in neighbours[cell] if to >= 0]
        return moves + [(cell, False)] * (wait or len(moves) < 4) + [(cell, True)] * home

    queue, seen = [(0, tuple((cell, False) for cell in problem.starts))], set()
    while queue:
        cost, state = heapq.heappop(queue)
        if all(done for _, done in state):
            return cost / len(goals)
        if state in seen:
            continue
        seen.add(state)
        for after in product(*(options(robot, *own) for robot, own in enumerate(state))):
            moves = {(old[0], new[0]) for old, new in zip(state, after, strict=True)}
            swaps = any(a != b and (b, a) in moves for a, b in moves)
            if len({cell for cell, _ in after}) == len(goals) and (exchange or not swaps):
                heapq.heappush(queue, (cost + sum(not done for _, done in after), after))
    return None


def test_agrees_with_brute_force():
    generator, unsolvable = random.Random(0), 0
    for seed in range(80):
        floor = generate.maze(5, 3, loops=0.3, robots=1, seed=seed).neighbours
        robots = generator.randint(1, 3)
        starts, goals = (generator.sample(range(len(floor)), robots) for _ in range(2))
        problem = Problem(floor, starts, goals, [generator.random() < 0.6 for _ in starts])
        rules = {"exchange": generator.random() < 0.3, "wait": generator.random() < 0.7}
        expected = brute_force(problem, **rules)
        if expected is None:
            unsolvable += 1
            with pytest.raises(NoPlan) as refusal:
                optimum(problem, **rules)
            assert refusal.value.proved
        else:
            assert optimum(problem, **rules) == expected
    assert unsolvable


def test_a_full_ring_can_turn_only_if_cycles_are_allowed():
    square = generate.scattered(2, 2, blocked=0).neighbours
    problem = Problem(square, [0, 1, 3, 2], [1, 3, 2, 0], [True] * 4)
    assert optimum(problem, exchange=True) == 1
    with pytest.raises(NoPlan):
        optimum(problem)


def test_without_waiting_a_robot_in_the_open_must_go_round():
    world = generate.scattered(5, 5, blocked=0)
    starts = [world.cell((1, 2)), world.cell((2, 1))]
    goals = [world.cell((3, 2)), world.cell((2, 3))]
    problem = Problem(world.neighbours, starts, goals, [False, False])
    assert (optimum(problem), optimum(problem, wait=False)) == (2.5, 3)


def test_gives_up_on_a_crowd(problem_in):
    assert optimum(problem_in(generate.rooms(robots=32))) is None
