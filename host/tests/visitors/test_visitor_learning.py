"""`pcq` among visitors."""

import os
import random
from dataclasses import replace

import numpy as np
import pytest

from giveway import InputError, Spec, load_world
from giveway.bench import visitors as bench
from giveway.engine.simulation import Simulation
from giveway.engine.state import NOBODY, VISITOR, WAIT
from giveway.methods.registry import create_method
from giveway.runs import checkpoint
from giveway.worlds import Task, Visitor, World, Zone, generate
from giveway_core.learners.visitors import UNITS

WEST = 3
WORLDS = int(os.environ.get("GIVEWAY_TEST_WORLDS", "6"))
RING = load_world("visitor")
ALONE = replace(RING, tasks=RING.tasks[:1])


def simulate(world, **options):
    return Simulation(create_method(Spec(world, **{"max_ticks": 100} | options)))


def finish(simulation):
    """Return the episodes and the moves."""
    slices = []
    while not simulation.is_finished:
        simulation.advance(500, trace=True)
        slices.append(simulation.collect())
    return (np.concatenate([getattr(s, name) for s in slices]) for name in ("episodes", "moves"))


def test_the_exact_optimum_agrees_with_a_count_by_hand():
    """The visitor walks between the middle of the robot's way and a niche, and never pauses."""
    rows, task = ("...", "#.#"), Task((0, 0), (2, 0))
    world = World("niche", rows, frozenset(), (task,), visitors=(Visitor(((1, 0), (1, 1))),))
    assert bench.exact_optimum(world) == (2 + 3) / 2


def test_a_robot_learns_to_wait_outside_a_corridor_by_its_own_backups():
    simulation = simulate(ALONE, episodes=20, evaluate=150)
    episodes, _ = finish(simulation)
    evaluated = episodes[20:]
    cost = evaluated["steps"].mean() + 10 * evaluated["conflicts"].mean()
    assert ALONE.lower_bound + 2 < cost < 1.1 * bench.exact_optimum(ALONE)
    # The visitor is three cells along the corridor, heading west, and the robot has not entered.
    key = 0, 1 + WEST, ALONE.cell((3, 0))
    [entry] = [e for e in simulation.tables[0].entries if (e.cell, e.other, e.other_cell) == key]
    assert entry.values[WAIT] / UNITS == pytest.approx(-4, abs=0.5)


def test_the_host_pushes_no_value_about_a_visitor():
    simulation = simulate(ALONE, episodes=3)
    simulation.advance(300)
    words = simulation.collect().edits["words"]
    about_visitors = words[(words[:, 1] == 1) & (words[:, 3] & 0xFF >= 1)]
    assert len(about_visitors) > 20
    assert not about_visitors[:, 5:].any()


def test_the_automaton_saves_looks():
    world, shares = bench.streets(4, 2, seed=6), []
    for uses_automaton in True, False:
        settings = {"visitor_gla": uses_automaton}
        episodes, _ = finish(simulate(world, episodes=30, evaluate=10, settings=settings))
        assert episodes[30:]["conflicts"].sum() <= 2
        shares.append(episodes[30:]["looks"].sum() / episodes[30:]["travelling_decisions"].sum())
    assert shares[0] < 0.9 * shares[1]


def test_a_robot_goes_round_a_visitor_that_stands_and_not_once_it_has_gone():
    simulation = simulate(replace(ALONE, visitors=(Visitor(()),)), episodes=3)
    steps = []
    for cell in ALONE.cell((5, 0)), ALONE.cell((5, 0)), NOBODY:
        simulation.order("see_visitor", 0, cell)
        simulation.advance(200, cut=simulation.episode + 1)
        [episode] = simulation.collect().episodes
        assert (episode["is_finished"], episode["conflicts"]) == (True, 0)
        steps.append(episode["steps"])
    assert steps[1:] == [18, 10]


def test_a_robot_waits_for_a_visitor_if_the_other_way_has_proved_slow():
    slow = Zone(tuple((x, 4) for x in range(2, 9)), slip=0.9)
    world = replace(
        ALONE, zones=(slow,), visitors=(Visitor(((9, 0), (1, 0), (1, 4), (9, 4)), 0.7),)
    )
    _, moves = finish(simulate(world, episodes=30, evaluate=10, max_ticks=300))
    in_zone = np.isin(moves["cell"], [world.cell(position) for position in slow.cells])
    assert in_zone[moves["episode"] < 30].any()
    assert not in_zone[moves["episode"] >= 30].any()


@pytest.mark.parametrize("seed", range(WORLDS))
def test_on_random_floors_robots_arrive_and_never_meet_each_other(seed):
    draw = random.Random(seed)
    world = generate.scattered(7, 6, blocked=0.15, robots=draw.randint(2, 4), seed=seed)
    ends = {cell for task in world.tasks for cell in (task.start, task.goal)}
    loop = tuple(draw.sample(sorted(set(world.positions) - ends), 3))
    world = replace(world, visitors=(Visitor(loop, draw.choice((0, 0.3))),))
    options = {"arrival": draw.choice(("stay", "leave")), "slip": draw.choice((0, 0.1))}
    settings = {"capacity": draw.choice((100, 1000))}
    episodes, moves = finish(simulate(world, episodes=12, seed=seed, settings=settings, **options))
    assert episodes["is_finished"][4:].all()
    # A robot behind one that a visitor holds shares its veto.
    by_tick = moves.reshape(-1, len(world.tasks))
    met_visitor = (by_tick["is_vetoed"] & (by_tick["rival"] == VISITOR)).any(axis=1)
    assert (by_tick["is_vetoed"].any(axis=1) == met_visitor).all()


def test_robots_on_routes_keep_delivering():
    routes = ((10, 0), (0, 0)), ((0, 4), (10, 4))
    tasks = tuple(Task(route[1], route[0], route) for route in routes)
    episodes, _ = finish(simulate(replace(RING, tasks=tasks), episodes=2, max_ticks=200))
    assert episodes["deliveries"][1] >= 16
    assert episodes["conflicts"][1] <= 2


def test_a_run_resumes_exactly():
    whole, first, second = (simulate(RING, episodes=6, slip=0.1) for _ in range(3))
    first.advance(37)
    first.collect()
    checkpoint.restore(second, checkpoint.capture(first))
    for simulation in whole, second:
        list(finish(simulation))
    assert (whole.state.learners == second.state.learners).all()


@pytest.mark.parametrize("options", [{"plan": False}, {"rules": "thesis"}, {"method": "pcq-ni"}])
def test_the_other_variants_learn_too(options):
    spec = Spec(RING, episodes=6, max_ticks=80, **options)
    episodes, _ = finish(Simulation(create_method(spec), is_compiled=False))
    assert episodes["is_finished"][3:].all()
    assert episodes["conflicts"][3:].sum() <= 2


def test_too_many_visitors_are_refused():
    with pytest.raises(InputError, match="a visitor counts as 6"):
        create_method(Spec(replace(generate.scattered(robots=70), visitors=(Visitor(()),) * 32)))


@pytest.mark.long
def test_it_is_near_the_optimum_and_far_ahead_of_planning_round_visitors():
    alone, fleet = (bench.compare(*sizes, 2, episodes=50, evaluate=30) for sizes in bench.FLEETS)
    assert alone["pcq"]["cost"] < 1.1 * alone["optimum"]
    assert fleet["pcq"]["cost"] < 0.8 * fleet["baseline"]["cost"]
    assert fleet["pcq"]["looks"] < 1 / 3
