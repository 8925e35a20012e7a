"""Plans on crowded floors, against an exhaustive search that shares no code with the planner."""

import random
from collections import defaultdict
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from giveway.planning import NoPlan, Problem, Timing, find_paths, plan
from giveway.planning.lacam import lacam
from giveway.planning.paths import sum_of_costs
from giveway.planning.policy import Candidate, policy_of
from giveway.planning.problem import prepare
from giveway.worlds.floor import Floor

DONE = 15  # In place of a cell. A state holds four bits for each robot.


def least_cost(floor, problem, joint_moves):
    """The least sum of steps, or None: A* that expands all states of one estimate at once."""
    neighbours = tuple(map(tuple, floor.neighbours.tolist()))
    goals, stays = np.array(problem.goals), np.array(problem.stays)
    robots, shifts = np.arange(len(goals)), 4 * np.arange(len(goals))
    to_go = np.zeros((len(goals), DONE + 1), int)
    to_go[:, : len(neighbours)] = [floor.distances(goal) for goal in problem.goals]
    expanded = np.zeros(16 ** len(goals), bool)
    queue = defaultdict(list)

    def enqueue(cells, costs):
        cells = np.where((cells == goals) & ~stays, DONE, cells)
        codes, estimates = cells @ (1 << shifts), costs + to_go[robots, cells].sum(axis=1)
        is_new = ~expanded[codes] & (to_go[robots, cells] >= 0).all(axis=1)
        for estimate in np.unique(estimates[is_new]):
            queue[estimate].append(codes[is_new & (estimates == estimate)])

    enqueue(np.array([problem.starts]), 0)
    while queue:
        estimate = min(queue)
        codes = np.unique(np.concatenate(queue.pop(estimate)))
        codes = codes[~expanded[codes]]
        expanded[codes] = True
        cells = codes[:, None] >> shifts & DONE
        is_done = cells == DONE
        if (is_done | (cells == goals)).all(axis=1).any():
            return estimate
        costs = estimate - to_go[robots, cells].sum(axis=1)
        state, robot = np.nonzero(cells == goals)  # It may stay there for good, at no cost.
        after, spent = [np.where(robots == robot[:, None], DONE, cells[state])], [costs[state]]
        places = np.where(is_done & stays, goals, cells)
        patterns = np.bitwise_or.reduce(1 << places, axis=1)
        for pattern in np.unique(patterns):
            occupied = tuple(cell for cell in range(DONE) if pattern >> cell & 1)
            targets = joint_moves(neighbours, occupied)
            moves = np.full((len(targets), DONE + 1), DONE)
            moves[:, occupied] = targets
            group = patterns == pattern
            moved, done = moves[:, places[group]], is_done[group]
            is_legal = ((moved == places[group]) | ~done).all(axis=2)
            after.append(np.where(done, DONE, moved)[is_legal])
            spent.append((costs[group] + (~done).sum(axis=1))[np.nonzero(is_legal)[1]])
        enqueue(np.concatenate(after), np.concatenate(spent))
    return None


def random_problem(seed, tight_floor):
    generator = random.Random(seed)
    cells = generator.randint(5, 10)
    robots = generator.randint(2, min(7, cells - 1))
    floor = Floor("tight", tight_floor(generator, cells), frozenset())
    starts, goals = (generator.sample(range(cells), robots) for _ in range(2))
    share_that_stay = generator.choice([1, 1, 0.5, 0])
    stays = [generator.random() < share_that_stay for _ in starts]
    return floor, Problem(floor.neighbours, starts, goals, stays)


def test_up_to_seven_robots_on_ten_cells_get_the_optimum(
    world_seeds, tight_floor, joint_moves, simulator
):
    solved = 0
    for seed in world_seeds:
        floor, problem = random_problem(seed, tight_floor)
        least = least_cost(floor, problem, joint_moves)
        if least is None:
            with pytest.raises(NoPlan) as refusal:
                plan(problem, 0)
            assert refusal.value.proved, seed
        else:
            solved += 1
            policy = plan(problem, 0)
            outcome = simulator(problem, policy).run()
            assert (outcome.finished, outcome.conflicts, policy.cost) == (True, 0, least), seed
            assert least <= sum(outcome.steps) <= 1.1 * least, seed
    print(f"{solved} of {len(world_seeds)} worlds have a solution")
    assert 0 < solved < len(world_seeds)


def test_every_search_keeps_to_one_way_passages(
    world_seeds, tight_floor, one_way_floor, joint_moves, simulator
):
    solved = 0
    for seed in world_seeds:
        generator = random.Random(seed)
        floor = Floor("tight", tight_floor(generator, 10), frozenset())
        floor = one_way_floor(generator, floor, has_ways_back=seed % 4)
        robots = generator.randint(2, 4)
        starts, goals = (generator.sample(range(10), robots) for _ in range(2))
        stays = generator.choices([False, True], k=robots)
        problem = Problem(floor.neighbours, starts, goals, stays)
        timed = replace(problem, timing=Timing(turn_ms=500, stop_ms=200, has_bodies=True))
        least = least_cost(floor, problem, joint_moves)
        if least is None:
            for search in (partial(plan, seed=0), find_paths):
                with pytest.raises(NoPlan) as refusal:
                    search(timed)
                assert refusal.value.proved, seed
        elif least:
            solved += 1
            assert plan(problem, 0).cost == least, seed
            instance = prepare(problem)
            found = Candidate(instance, lacam(instance, 0, 50_000), 512)
            for policy in (plan(problem, 0), plan(timed, 0), policy_of(problem, found)):
                outcome = simulator(problem, policy, slip=0.2).run()
                assert (outcome.finished, outcome.conflicts) == (True, 0), seed
    print(f"{solved} of {len(world_seeds)} worlds have a solution")
    assert 0 < solved < len(world_seeds)


def test_many_robots_with_few_joint_states_get_the_optimum():
    # On a ring, twelve robots all go two cells on. Turning the other way would take twelve each.
    ring = Floor("ring", ("......", ".####.", "......"), frozenset())
    lap = [*range(6), 7, *range(13, 7, -1), 6]
    problem = Problem(ring.neighbours, lap[:12], lap[2:], [True] * 12)
    assert plan(problem, 0).cost == 24


def test_lacam_improves_its_first_solution():
    ring = Floor("ring", ("...#", ".#..", "...#"), frozenset())
    problem = Problem(ring.neighbours, [0, 1, 2, 4, 8, 7, 6], [1, 0, 2, 4, 8, 6, 7], [True] * 7)
    first, improved = (lacam(prepare(problem), 0, 50_000, further) for further in (0, 10_000))
    assert sum_of_costs(improved) < sum_of_costs(first) / 2


def test_lacam_proves_that_robots_cannot_pass_in_a_corridor():
    corridor = Floor("corridor", ("......",), frozenset())
    problem = Problem(corridor.neighbours, [0, 1, 2, 3], [1, 0, 2, 3], [True] * 4)
    with pytest.raises(NoPlan) as refusal:
        lacam(prepare(problem), 0, 50_000)
    assert refusal.value.proved
