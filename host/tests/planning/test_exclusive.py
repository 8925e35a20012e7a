"""Exclusive groups of cells, judged by what robots do that run the tables and slip."""

import random
from dataclasses import replace

import pytest

from giveway.errors import InputError
from giveway.planning import Problem, Timing, plan
from giveway.worlds import generate
from giveway.worlds.floor import Floor

TIMINGS = [None, Timing(), Timing(stop_ms=300, turn_ms=700, about_turn_ms=900, has_bodies=True)]


def most_within(floor, groups, replans=False):
    """Run to the end, and return the most robots that each group ever held."""
    most, goals, stays = [0] * len(groups), floor.problem.goals, floor.problem.stays
    while floor.cells != list(goals):
        if tuple(floor.cells) == floor.policy.stage_end or (replans and floor.ticks % 3 == 2):
            floor.replan()
        present = [
            robot for robot, stay in enumerate(stays) if stay or floor.cells[robot] != goals[robot]
        ]
        floor.tick()
        for place, group in enumerate(groups):
            most[place] = max(most[place], sum(floor.cells[robot] in group for robot in present))
        assert floor.ticks < 2000
    assert floor.outcome.conflicts == 0
    return most


@pytest.mark.parametrize("timing", TIMINGS[:2])
@pytest.mark.parametrize(("length", "steps"), [(1, 11), (6, 13)])
def test_the_second_robot_waits_or_goes_round(length, steps, timing, simulator):
    hall = Floor("hall", ("." * 10,) * 4, frozenset())
    zone = {hall.cell((x, y)) for x in range(2, 2 + length) for y in range(3)}
    problem = Problem(hall.neighbours, [0, 10], [9, 19], [True] * 2, None, timing, [zone])
    policy = plan(problem, 0)
    assert sorted(simulator(problem, policy).run().steps) == [9, steps]
    assert (max(policy.paths[1]) >= 30) == (length == 6)
    for seed in range(5):
        assert most_within(simulator(problem, policy, slip=0.5, seed=seed), [zone]) == [1]


def test_no_delay_and_no_replanning_brings_two_robots_into_a_group(
    world_seeds, problem_in, simulator
):
    for seed in world_seeds:
        generator = random.Random(seed)
        world = generate.scattered(9, 9, blocked=0.1, robots=generator.randint(2, 8), seed=seed)
        problem = problem_in(world, stay=False)
        groups = [
            {cell for cell, (x, y) in enumerate(world.positions) if x in xs and 2 <= y <= 6}
            - set(problem.starts[1:])
            for xs in ((2, 3), (5, 6))
        ]
        problem = replace(problem, timing=TIMINGS[seed % 3], exclusive=groups)
        floor = simulator(problem, plan(problem, seed, rounds=50), slip=0.4, seed=seed)
        assert max(most_within(floor, groups, replans=seed % 2)) <= 1, seed


@pytest.mark.parametrize("timing", TIMINGS)
def test_a_group_that_cannot_be_kept_is_given_up_alone(timing, simulator):
    # On the left two robots can pass only within the first group. On the right two may take turns.
    floor = Floor("two", (".....#.....", "##.###....."), frozenset())
    groups = [{floor.cell(at) for at in [(1, 0), (2, 0), (3, 0), (2, 1)]}, {7, 13}]
    problem = Problem(
        floor.neighbours, [0, 4, 5, 11], [4, 0, 9, 15], [True] * 4, None, timing, groups
    )
    assert most_within(simulator(problem, plan(problem, 0)), groups) == [2, 1]


@pytest.mark.parametrize("group", [{0, 1}, {3, 4}, {0, 1, 2, 3, 4}])
def test_robots_may_start_or_stay_in_one_group(group, simulator):
    corridor = Floor("corridor", (".....",), frozenset())
    problem = Problem(corridor.neighbours, [0, 1], [3, 4], [True] * 2, exclusive=[group])
    assert simulator(problem, plan(problem, 0)).run().steps == [3, 3]


def test_groups_that_overlap_are_one(simulator):
    hall = Floor("hall", ("....",) * 3, frozenset())
    problem = Problem(hall.neighbours, [0, 8], [3, 11], [True] * 2, exclusive=[{1, 5}, {5, 9}])
    assert most_within(simulator(problem, plan(problem, 0)), [{1, 5, 9}]) == [1]
    with pytest.raises(InputError, match="from 0 to 11"):
        plan(replace(problem, exclusive=[{1, 12}]), 0)
