"""Runs on routes over random tight floors, against an exhaustive search of what is possible."""

import random
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from giveway import InputError, Spec
from giveway.engine.simulation import Simulation
from giveway.methods.pcq.method import Pcq
from giveway.planning import Problem
from giveway.planning.graph import distances_to
from giveway.planning.lifelong import LifelongPlanner
from giveway.worlds import Task, World, generate
from giveway.worlds.floor import Floor

TICKS = 160


def random_world(generator, tight_floor):
    """Two to five robots with shared stations. In some worlds the last has a goal instead."""
    robots = generator.randint(2, 5)
    rows = tight_floor(generator, robots + generator.randint(2, 8))
    positions = Floor("tight", rows, frozenset()).positions
    stations = generator.sample(positions, 4)
    routes = [tuple(generator.sample(stations, generator.randint(2, 3))) for _ in range(robots)]
    starts = generator.sample(positions, robots)
    tasks = [Task(start, route[0], route) for start, route in zip(starts, routes, strict=True)]
    if generator.random() < 0.25:
        tasks[-1] = replace(tasks[-1], route=())
    return World("tight", rows, frozenset(), tuple(tasks))


def longest_wait(spec):
    """The most ticks between two visits of a robot to its stations or goal.

    A run without noise that comes back to an earlier state repeats for ever, and is ended there.
    """
    simulation = Simulation(Pcq(spec))
    state, seen = simulation.state, {}
    robots, clock = np.asarray(state.robots), state.clock[0]
    visits, end = [[0] for _ in robots], TICKS
    for tick in range(1, TICKS):
        goals = robots["goal"].copy()
        simulation.advance(1)
        for robot in np.flatnonzero(robots["cell"] == goals):
            visits[robot].append(tick)
        planner = simulation.method.state_dict()["planned"]
        if planner.pop("planned_at") == tick > clock.stall_tick + spec.stall and not spec.slip:
            earlier = seen.setdefault(repr((robots[["cell", "station"]], planner)), tick)
            if earlier < tick:
                assert all(ticks[-1] > earlier for ticks in visits), "a robot starves"
                end = 2 * tick - earlier
                for ticks in visits:
                    ticks += [each + tick - earlier for each in ticks if each > earlier]
                break
    assert state.episodes[0].conflicts == 0
    return max(b - a for ticks in visits for a, b in pairwise([*ticks, end]))


@pytest.mark.parametrize("has_one_way", [False, pytest.param(True, marks=pytest.mark.long)])
def test_no_robot_starves_and_impossible_routes_are_refused(
    has_one_way, world_seeds, tight_floor, one_way_floor, reachable_cells
):
    waits, refusals = [], 0
    for seed in world_seeds:
        generator = random.Random(seed)
        world = random_world(generator, tight_floor)
        if has_one_way:
            floor = Floor(world.name, world.rows, world.walls)
            world = replace(world, one_way=one_way_floor(generator, floor, True).one_way)
        noise = generator.choice([{}, {}, {}, {}, {"slip": 0.1}, {"stall": 20}])
        arrival = generator.choice(["stay", "leave"])
        spec = Spec(world, episodes=1, max_ticks=TICKS, arrival=arrival, seed=seed, **noise)
        starts = [world.cell(task.start) for task in world.tasks]
        is_possible = all(
            set(map(world.cell, task.route or [task.goal])) <= reachable_cells(world, starts, robot)
            for robot, task in enumerate(world.tasks)
        )
        if is_possible:
            waits.append((longest_wait(spec), seed))
        elif arrival == "stay" or world.tasks[-1].route:  # A robot that leaves may make room.
            refusals += 1
            with pytest.raises(InputError, match="has no solution"):
                Simulation(Pcq(spec))
    print(f"{len(waits)} run, {refusals} refused; longest waits and seeds: {sorted(waits)[-5:]}")
    assert max(waits)[0] <= 100
    assert refusals


def test_a_large_fleet_is_served_without_conflicts_and_with_little_delay():
    floor, generator = generate.warehouse(), random.Random(0)
    routes = [tuple(generator.sample(floor.positions, 6)) for _ in range(24)]
    starts = generator.sample(floor.positions, len(routes))
    tasks = tuple(Task(start, route[0], route) for start, route in zip(starts, routes, strict=True))
    simulation = Simulation(Pcq(Spec(replace(floor, tasks=tasks), episodes=1, max_ticks=200)))
    robots, progress = np.asarray(simulation.state.robots), np.zeros(len(tasks))
    distances = distances_to(floor.neighbours, range(len(floor.positions)))
    for _ in range(100):
        goals, before = robots["goal"].copy(), robots["cell"].copy()
        simulation.advance(1)
        progress += distances[goals, before] - distances[goals, robots["cell"]]

    assert simulation.state.episodes[0].conflicts == 0
    assert progress.mean() > 95
    assert progress.min() > 80


def test_a_robot_whose_station_is_under_a_stuck_one_parks_off_the_others_route():
    floor = Floor("aisle", (".......", "##.####"), frozenset())
    niche, routes = floor.cell((2, 1)), [[4, 0], [6, 3], [0, 6]]
    problem = Problem(floor.neighbours, [0, 3, 6], [4, 6, 0], [False] * 3)
    policy = LifelongPlanner(routes, 0, 512).replan(problem, None, 0, stuck=[2])
    assert [path.cells[-1] for path in policy.timed_paths] == [4, niche, 6]
