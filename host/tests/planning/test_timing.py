"""Plans in time, against cases worked out by hand and a search second by second."""

import heapq
import random
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from giveway.errors import InputError
from giveway.planning import NoPlan, Problem, Timing, find_paths, plan
from giveway.worlds import generate
from giveway.worlds.floor import EAST, SOUTH, WEST, Floor

ROLLING = Timing(cell_ms=750, stop_ms=300, turn_ms=700, about_turn_ms=1300, has_bodies=True)


def open_floor(width, height):
    return Floor("open", ("." * width,) * height, frozenset())


@pytest.mark.parametrize(
    ("heading", "corner", "turns_ms"), [(EAST, 3, 1000), (SOUTH, 12, 1000), (WEST, 12, 2000)]
)
def test_a_robot_alone_turns_as_little_as_it_can(heading, corner, turns_ms):
    timing = replace(ROLLING, headings=heading, ready_ms=2000)
    policy = plan(Problem(open_floor(4, 4).neighbours, [0], [15], [True], timing=timing), 0)
    assert corner in policy.paths[0]
    assert policy.arrival_ms == (2000 + 6 * 750 + turns_ms,)


@pytest.mark.parametrize(("factor", "arrival_ms"), [(1.5, 5000), (20, 6000)])
def test_slow_cells_are_crossed_only_if_that_is_quicker(factor, arrival_ms):
    timing = Timing(cell_factors=[1, factor, factor, 1, 1, 1, 1, 1, 1, 1])
    policy = plan(Problem(open_floor(5, 2).neighbours, [0], [4], [True], timing=timing), 0)
    assert policy.arrival_ms == (arrival_ms,)


@pytest.mark.parametrize(("next_goal", "corner"), [(33, 3), (19, 15)])
def test_a_robot_arrives_facing_the_way_to_its_next_goal(next_goal, corner):
    timing = replace(ROLLING, next_goals=next_goal)
    problem = Problem(open_floor(5, 7).neighbours, [0], [18], [False], timing=timing)
    assert corner in plan(problem, 0).paths[0]


@pytest.mark.parametrize(("load_ms", "goes_round"), [(0, False), (9000, True)])
def test_a_robot_goes_round_one_that_loads_for_long(load_ms, goes_round):
    timing = Timing(load_ms=[load_ms, 0])
    problem = Problem(open_floor(5, 2).neighbours, [1, 0], [2, 4], [False] * 2, timing=timing)
    assert (2 not in plan(problem, 0).paths[1]) == goes_round


def test_a_fast_robot_passes_a_slow_one(simulator):
    timing = replace(ROLLING, cell_ms=[4000, 750], headings=EAST)
    problem = Problem(open_floor(12, 2).neighbours, [2, 0], [10, 11], [False] * 2, timing=timing)
    policy = plan(problem, 0)
    assert policy.arrival_ms == (300 + 8 * 4000, 300 + 13 * 750 + 3 * 1000)
    outcome = simulator(problem, policy, slip=0.5).run()
    assert (outcome.finished, outcome.conflicts) == (True, 0)


def test_a_body_follows_at_a_distance():
    timing = replace(ROLLING, headings=EAST)
    problem = Problem(open_floor(9, 1).neighbours, [1, 0], [8, 7], [True] * 2, timing=timing)
    leader, follower = plan(problem, 0).arrival_ms
    assert (leader, follower) == (300 + 7 * 750, leader + 300 + 750)


def test_the_robot_that_is_ready_crosses_first():
    cross = Floor("cross", ("#.#", "...", "#.#"), frozenset())
    for ready in ([0, 9000], [9000, 0]):
        timing = replace(ROLLING, ready_ms=ready)
        paths = find_paths(Problem(cross.neighbours, [0, 1], [4, 3], [True] * 2, timing=timing))
        assert np.argmin([path.ticks[1] for path in paths]) == np.argmin(ready)


def least_seconds(problem):
    """Dijkstra over the states of bodies that hold both cells of a move, and stay on their goals.

    A body's state is its cell, the cell that it is leaving, its heading and the seconds left.
    """
    neighbours, timing = problem.neighbours.tolist(), problem.timing

    def options(robot, cell, behind, heading, left):
        if left:
            return [(cell, behind, heading, max(left - 1, -1))]
        found = [(cell, cell, heading, 0)] + [(cell, cell, 0, -1)] * (cell == problem.goals[robot])
        for move, to in enumerate(neighbours[cell]):
            turn = (0, timing.turn_ms, timing.about_turn_ms, timing.turn_ms)[move - heading]
            seconds = (timing.cell_ms[robot] + turn) * timing.cell_factors[cell] // 1000
            found += [(to, cell, move, seconds - 1)] * (to >= 0)
        return found

    starts = zip(problem.starts, timing.headings, strict=True)
    queue, seen = [(0, tuple((cell, cell, heading, 0) for cell, heading in starts))], set()
    while queue:
        cost, state = heapq.heappop(queue)
        if all(body[3] < 0 for body in state):
            return cost
        if state in seen:
            continue
        seen.add(state)
        for after in product(*(options(robot, *body) for robot, body in enumerate(state))):
            held = [cell for body in after for cell in set(body[:2])]
            if len(held) == len(set(held)):
                bodies = tuple(
                    (to, at if left else to, *rest, left) for to, at, *rest, left in after
                )
                heapq.heappush(queue, (cost + sum(body[3] >= 0 for body in after), bodies))
    return None


def test_few_robots_get_nearly_the_least_time(world_seeds, tight_floor, simulator):
    ratios = []
    for seed in world_seeds:
        generator = random.Random(seed)
        robots = (1, 2, 2, 2, 3)[seed % 5]
        cells = generator.randint(5, 10 if robots < 3 else 6)
        floor = Floor("tight", tight_floor(generator, cells), frozenset())
        timing = Timing(
            cell_ms=generator.choices([1000, 1000, 2000], k=robots),
            turn_ms=1000,
            about_turn_ms=2000,
            headings=generator.choices(range(4), k=robots),
            cell_factors=generator.choices([1, 1, 1, 2], k=cells),
            has_bodies=True,
        )
        starts, goals = (generator.sample(range(cells), robots) for _ in range(2))
        problem = Problem(floor.neighbours, starts, goals, [True] * robots, timing=timing)
        least = least_seconds(problem)
        if least is None:
            with pytest.raises(NoPlan):
                plan(problem, 0)
        elif least:
            policy = plan(problem, 0)
            outcome = simulator(problem, policy, slip=0.3).run()
            assert (outcome.finished, outcome.conflicts) == (True, 0), seed
            ratios.append(sum(policy.arrival_ms) / 1000 / least)
    print(
        f"{ratios.count(1)} of {len(ratios)} optimal; mean {np.mean(ratios)}, worst {max(ratios)}"
    )
    assert 1 <= min(ratios) <= np.mean(ratios) < 1.02


def test_no_delay_breaks_a_plan_in_time(world_seeds, problem_in, simulator):
    for seed in range(len(world_seeds) // 2):
        generator, robots = random.Random(seed), 8
        layout = (generate.rooms, generate.maze, generate.scattered)[seed % 3]
        problem = problem_in(layout(11, 11, robots=robots, seed=seed))
        cells = len(problem.neighbours)
        timing = replace(
            generator.choice([ROLLING, Timing()]),
            cell_ms=generator.choices([500, 1000, 4000], k=robots),
            headings=generator.choices(range(-1, 4), k=robots),
            ready_ms=generator.choices([0, 0, 700, 5000], k=robots),
            load_ms=generator.choice([0, 3000]),
            next_goals=generator.choices(range(-1, cells), k=robots),
            cell_factors=generator.choices([1, 1, 1, 1, 1.5, 20], k=cells),
        )
        order = tuple(generator.sample(range(robots), 3 * (seed % 2)))
        stays = [generator.random() < 0.5 for _ in range(robots)]
        groups = [range(first, first + 4) for first in generator.sample(range(cells - 4), seed % 4)]
        problem = replace(problem, stays=stays, order=order, timing=timing, exclusive=groups)
        floor = simulator(problem, plan(problem, seed, rounds=100), slip=0.4, seed=seed)
        for _ in range(3):
            floor.tick()
            floor.replan()
        outcome = floor.run()
        assert (outcome.finished, outcome.conflicts) == (True, 0), seed
        arrivals = [outcome.first_arrivals[robot] for robot in order]
        assert arrivals == sorted(set(arrivals)), seed


@pytest.mark.parametrize(
    "field", [{"cell_ms": [1, 2]}, {"stop_ms": -1}, {"headings": 4}, {"cell_factors": np.nan}]
)
def test_a_malformed_timing_is_refused(field):
    with pytest.raises(InputError, match=next(iter(field))):
        plan(Problem(open_floor(3, 1).neighbours, [0], [2], [True], timing=Timing(**field)), 0)
