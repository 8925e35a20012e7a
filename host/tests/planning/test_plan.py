"""Policies, judged by what robots do that run them."""

import random
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from giveway.errors import InputError
from giveway.planning import NoPlan, Problem, optimum, plan
from giveway.worlds import BUILT_IN, generate, load_world
from giveway.worlds.floor import Floor


def corridor(length):
    return generate.scattered(length, 1, blocked=0, robots=1).neighbours


def flattened(policy):
    return [[part.tolist() for part in table] for table in policy.rows + policy.entries]


@pytest.mark.parametrize("stay", [True, False])
@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_worlds_are_run_optimally(name, stay, problem_in, simulator):
    problem = problem_in(load_world(name), stay)
    outcome = simulator(problem, plan(problem, 0)).run()
    assert (outcome.finished, outcome.conflicts, outcome.stages) == (True, 0, 1)
    assert np.mean(outcome.steps) == optimum(problem)


@pytest.mark.parametrize("robots", [2, 3])
def test_few_robots_in_tight_mazes_are_run_optimally(robots, problem_in, simulator):
    for seed in range(30):
        problem = problem_in(generate.maze(9, 9, loops=0.2, robots=robots, seed=seed))
        outcome = simulator(problem, plan(problem, 0)).run()
        assert (outcome.finished, outcome.conflicts) == (True, 0)
        assert np.mean(outcome.steps) == optimum(problem)


def test_robots_drive_the_paths_of_the_plan(problem_in, simulator):
    problem = problem_in(generate.rooms(16, 16, robots=12))
    policy = plan(problem, 0)
    floor = simulator(problem, policy)
    for tick in range(max(map(len, policy.paths))):
        assert floor.cells == [path[min(tick, len(path) - 1)] for path in policy.paths]
        floor.tick()
    assert sum(floor.outcome.steps) == policy.cost


def test_a_crowd_in_rooms_is_quick_and_sparse(problem_in, simulator):
    world = generate.rooms(robots=32, seed=2)
    policy = plan(problem_in(world), 0)
    outcome = simulator(problem_in(world), policy).run()
    assert (outcome.finished, outcome.conflicts, outcome.stages) == (True, 0, 1)
    assert np.mean(outcome.steps) < 1.1 * world.lower_bound
    assert outcome.looks < 0.2 * outcome.decisions


@pytest.mark.parametrize("seed", range(12))
def test_no_delay_causes_a_conflict_or_a_deadlock(seed, problem_in, simulator):
    generator = random.Random(seed)
    layout = (generate.rooms, generate.maze, generate.scattered)[seed % 3]
    problem = problem_in(layout(11, 11, robots=12, seed=seed))
    order = tuple(generator.sample(range(12), 3 * (seed % 2)))
    problem = replace(problem, stays=[generator.random() < 0.7 for _ in range(12)], order=order)
    policy = plan(problem, seed, rounds=300)
    for frozen in range(0, 12, 3):
        floor = simulator(problem, policy, slip=0.4, seed=frozen)
        outcome = floor.run(lambda tick, frozen=frozen: [frozen] * (frozen <= tick < 40))
        assert (outcome.finished, outcome.conflicts) == (True, 0)
        arrivals = [outcome.first_arrivals[robot] for robot in order]
        assert arrivals == sorted(set(arrivals))


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_the_order_of_arrival_is_kept_under_slip(order, problem_in, simulator):
    problem = problem_in(load_world("tunnel-to-goal-3"), order=order)
    policy = plan(problem, 0)
    for seed in range(5):
        arrivals = simulator(problem, policy, slip=0.5, seed=seed).run().first_arrivals
        assert tuple(sorted(arrivals, key=arrivals.get)) == order


def test_a_corridor_is_reversed_through_a_junction(simulator):
    # Whoever went first would park in the way of all the others.
    arm = ("########.",) * 7
    tree = Floor("fork", (*arm, "." * 9, *arm), frozenset())
    cells = [tree.cell((x, 7)) for x in range(7)]
    problem = Problem(tree.neighbours, cells, cells[::-1], [True] * 7)
    outcome = simulator(problem, plan(problem, 0, rounds=200)).run()
    assert (outcome.finished, outcome.conflicts) == (True, 0)


def test_crowded_mazes_are_crossed(problem_in, simulator):
    for loops in (0, 0.1):
        problem = problem_in(generate.maze(21, 21, loops=loops, robots=24))
        policy = plan(problem, 0, rounds=500)
        outcome = simulator(problem, policy, slip=0.2).run()
        assert (outcome.finished, outcome.conflicts) == (True, 0)


def test_a_plan_too_big_for_the_tables_comes_in_stages(problem_in, simulator):
    problem = problem_in(generate.rooms(16, 16, robots=12))
    policy = plan(problem, 0, capacity=6)
    assert max(len(entries.keys) for entries in policy.entries) <= 6
    outcome = simulator(problem, policy).run(capacity=6)
    assert (outcome.finished, outcome.conflicts) == (True, 0)
    assert outcome.stages > 1
    assert sum(outcome.steps) <= policy.cost


def test_the_seed_alone_decides_the_plan(problem_in):
    problem = problem_in(generate.rooms(16, 16, robots=12))
    first, again, other = (flattened(plan(problem, seed, rounds=200)) for seed in (1, 1, 2))
    assert first == again != other


def test_a_robot_alone_has_no_entries():
    policy = plan(Problem(corridor(3), [0], [2], [True]), 0)
    assert not len(policy.entries[0].keys)
    assert policy.rows[0].keys.tolist() == [0, 1, 2]
    east, rest = [-2, 0, -2, -2, -1], [-2, -2, -2, -2, 0]
    assert policy.rows[0].values.tolist() == [east, east, rest]


def test_robots_that_have_left_are_in_nobody_s_way(simulator):
    problem = Problem(corridor(4), [1, 0, 1], [1, 3, 1], [False, True, False])
    assert simulator(problem, plan(problem, 0)).run().steps == [0, 3, 0]
    assert optimum(problem) == 1
    everyone_gone = replace(problem, starts=[1, 3, 1], stays=[False] * 3)
    assert plan(everyone_gone, 0).cost == optimum(everyone_gone) == 0


def test_looping_robots_deliver_and_keep_their_paths(simulator):
    world, generator = generate.warehouse(), random.Random(0)
    cells = generator.sample(range(len(world.neighbours)), 16)
    ends = list(zip(cells[:8], cells[8:], strict=True))
    problem = Problem(world.neighbours, cells[:8], cells[8:], [False] * 8)
    floor, deliveries, kept = simulator(problem, plan(problem, 0)), 0, []
    for _ in range(600):
        floor.tick()
        goals, before = list(floor.problem.goals), floor.policy
        if arrived := [robot for robot in range(8) if floor.cells[robot] == goals[robot]]:
            for robot in arrived:
                goals[robot] = sum(ends[robot]) - goals[robot]
            deliveries += len(arrived)
            floor.problem = replace(floor.problem, goals=goals)
            floor.replan()
            for robot in set(range(8)) - set(arrived):
                ahead = floor.policy.timed_paths[robot].cells.tolist()
                kept.append(before.timed_paths[robot].cells.tolist()[-len(ahead) :] == ahead)
    assert floor.outcome.conflicts == 0
    assert deliveries > 0.9 * sum(600 // world.distances(a)[b] for a, b in ends)
    assert np.mean(kept) > 0.95


def test_replanning_goes_round_a_closed_cell(problem_in, simulator):
    problem = problem_in(generate.scattered(12, 12, blocked=0, robots=8))
    floor = simulator(problem, plan(problem, 0))
    floor.tick()
    busy = {*floor.cells, *problem.goals, *problem.starts}
    closed = next(cell for path in floor.policy.paths for cell in path if cell not in busy)
    neighbours = np.where(problem.neighbours == closed, -1, problem.neighbours)
    floor.problem, floor.neighbours = replace(problem, neighbours=neighbours), neighbours.tolist()
    floor.replan()
    assert all(closed not in path for path in floor.policy.paths)
    assert (floor.run().finished, floor.outcome.conflicts) == (True, 0)


@pytest.mark.parametrize(
    ("problem", "cause"),
    [
        (Problem(corridor(5), [0, 4], [4, 0], [False] * 2), "robots 0, 1"),
        (Problem(corridor(5), [0, 4], [2, 2], [True] * 2), "same goal"),
        (Problem([[-1] * 4] * 2, [0], [1], [True]), "No passage"),
        (Problem(corridor(5), [1, 0], [4, 4], [False] * 2, (1, 0)), "robots 0, 1"),
        (Problem(corridor(8), range(7), [1, 0, 2, 3, 4, 5, 6], [True] * 7), "robots 0, 1, 2, 3"),
        (Problem(corridor(60), range(8), [*range(50, 56), 59, 58], [True] * 8), "robots 6, 7"),
    ],
)
def test_impossible_tasks_are_proved_so(problem, cause):
    with pytest.raises(NoPlan, match=cause) as refusal:
        plan(problem, 0)
    assert refusal.value.proved


def test_giving_up_is_not_called_a_proof():
    # Three robots cannot change their order round a ring, though any two can reach their goals.
    ring = Floor("ring", ("." * 20, "." + "#" * 18 + ".", "." * 20), frozenset())
    problem = Problem(ring.neighbours, range(12), [1, 0, *range(2, 12)], [True] * 12)
    with pytest.raises(NoPlan, match="may exist") as refusal:
        plan(problem, 0)
    assert not refusal.value.proved


@pytest.mark.parametrize(
    ("problem", "cause"),
    [
        (Problem(corridor(3), [0, 0], [1, 2], [True] * 2), "same cell"),
        (Problem(corridor(3), [0], [3], [True]), "from 0 to 2"),
        (Problem(corridor(3), [0, 1], [2], [True]), "each with a start"),
        (Problem(corridor(3), [0], [2], [True], (0, 0)), "none twice"),
        (Problem([[7, -1, -1, -1]], [0], [0], [True]), "four neighbours"),
    ],
)
def test_malformed_problems_are_refused(problem, cause):
    with pytest.raises(InputError, match=cause):
        plan(problem, 0)
