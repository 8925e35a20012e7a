"""Robots find what the map does not say. `GIVEWAY_TEST_WORLDS=1000` draws ten times the floors."""

import json
from dataclasses import replace

import numpy as np
import pytest

from giveway import InputError, Spec, load_world, read_run, resume, run, started
from giveway.bench.hidden import changes, deliveries, steps
from giveway.bench.hidden.oracle import least_time_alone
from giveway.engine.spec import Trained
from giveway.methods.pcq.costs.explanation import as_of, explain_detour
from giveway.worlds import Task, Zone, generate, parse_world
from giveway_core.move_times import UNTRIED

NORTH, EAST = 0, 1
PATCH, LANES = load_world("slow-patch"), load_world("shared-lane")
ROUND_PATCH = 16  # Steps. Straight through is 12, and four times as many where it slips.
CORRIDOR = parse_world(
    '''
map = """
A.......a
.........
"""
[[zones]]
cells = [[2, 0], [3, 0], [4, 0], [5, 0], [6, 0]]
slip = 0.65
''',
    "corridor",
)


@pytest.fixture
def floors(seeds):
    return range(2000, 2000 + max(1, len(seeds) // 25))


@pytest.fixture(scope="module")
def learned():
    return run(Spec(PATCH, episodes=20))


def slow_cells(summary):
    return {tuple(each["cell"]) for each in summary["learned_times"]["cells"] if each["is_slow"]}


def history(summary):
    return [event["finding"] for event in summary["learned_times"]["history"]]


def with_slips(world, *slips):
    tasks = zip(world.tasks, slips, strict=True)
    return replace(world, tasks=tuple(replace(task, slip=slip) for task, slip in tasks))


@pytest.mark.parametrize(
    "options", [{}, {"method": "pcq-ni"}, {"plan": False}, {"rules": "thesis"}], ids=str
)
def test_a_robot_goes_round_slow_cells_that_are_most_of_its_path(options):
    summary = run(Spec(CORRIDOR, episodes=30, evaluate=1, **options)).summary
    assert summary["steps"] == 10
    assert slow_cells(summary) <= set(CORRIDOR.zones[0].cells)
    assert summary["stuck"] == []


def test_on_an_open_floor_it_finds_the_nearest_way_round():
    tasks, cells = (Task((0, 2), (12, 2)),), tuple((x, 2) for x in range(2, 11))
    world = replace(
        generate.scattered(13, 7, blocked=0), tasks=tasks, zones=(Zone(cells, slip=0.8),)
    )
    assert run(Spec(world, episodes=30, evaluate=1)).summary["steps"] == 12 + 2


def test_with_no_learning_rate_it_keeps_to_the_map():
    result = run(Spec(CORRIDOR, episodes=300, settings={"alpha": 0}))
    assert result.summary["steps"] == pytest.approx(3 + 5 / 0.35, rel=0.1)
    assert result.summary["learned_times"] is None
    assert (result.tables[0].times == UNTRIED).all()


def test_the_planner_takes_its_times_from_the_robots_tables():
    with started(Spec(PATCH, episodes=20)) as running:
        while not running.simulation.is_finished:
            running.advance(1)
            for tables in running.simulation.tables:
                tables.times[:] = UNTRIED
        result = running.finish()
    assert result.summary["slow_cells"] > 0
    assert result.episodes["steps"][10:].mean() > ROUND_PATCH + 4


@pytest.mark.long
def test_six_robots_among_patches_come_near_their_least_time_alone(floors):
    worlds = list(map(steps.patchy_floor, floors))
    results = [run(Spec(world, episodes=30, evaluate=30)).summary for world in worlds]
    assert sum(each["steps"] for each in results) < 1.1 * sum(map(least_time_alone, worlds))
    found = sum(each["slow_cells"] for each in results)
    truths = ({cell for zone in world.zones for cell in zone.cells} for world in worlds)
    assert sum(len(slow_cells(s) - t) for s, t in zip(results, truths, strict=True)) < 0.05 * found
    assert not any(each["total_conflicts"] for each in results)


def test_two_robots_learn_to_take_turns_as_well_as_if_they_were_told(floors):
    for seed in floors:
        spec = Spec(generate.crossing(seed=seed), episodes=30, evaluate=10)
        assert steps.steps("pcq", spec) <= 1.1 * steps.steps("oracle", spec), seed


def test_the_entries_for_taking_turns_carry_the_test(tmp_path):
    summary = run(Spec(LANES, episodes=30, evaluate=5), out=tmp_path / "lanes.run").summary
    # One robot needs 14 steps, and the other waits for the 5 that it spends in the zone, and 1.
    assert summary["steps"] <= 14 + (5 + 1) / 2
    assert (summary["slow_cells"], summary["shared_zones"], summary["stuck"]) == (0, 1, [])
    edits = [each for each in read_run(tmp_path / "lanes.run").edits if "zone" in each.test]
    assert edits
    assert all(each.p_value < 0.01 and each.mean > 2 * each.expected for each in edits)


def test_a_zone_that_is_always_slow_is_not_put_down_to_sharing():
    world = replace(LANES, zones=(Zone(LANES.zones[0].cells, slip=0.7),))
    summary = run(Spec(world, episodes=30)).summary
    assert summary["slow_cells"] == 10
    assert set(history(summary)) == {"slow"}


def test_robots_share_a_zone_again_once_that_is_quick():
    world = replace(LANES, zones=(replace(LANES.zones[0], episodes=(0, 12)),))
    result = run(Spec(world, episodes=62))
    assert result.episodes["steps"][20] > result.episodes["steps"][-1] == 14
    assert history(result.summary)[-1] == "no longer slow when shared"


@pytest.mark.long
def test_a_zone_is_avoided_when_it_appears_and_used_when_it_has_gone(floors):
    results = [changes.delays(changes.changing_floor(seed)) for seed in floors]
    assert np.median([result.to_avoid for result in results]) <= 5
    assert max(result.to_return for result in results) <= 50


def test_cells_that_have_recovered_are_cleared_and_the_history_tells_when():
    world = replace(PATCH, zones=(replace(PATCH.zones[0], episodes=(5, 15)),))
    summary = run(Spec(world, episodes=80, evaluate=1)).summary
    assert (summary["steps"], summary["slow_cells"]) == (12, 0)
    counts = [
        len(slow_cells({"learned_times": as_of(summary["learned_times"], episode, 0)}))
        for episode in (5, 15, 80)
    ]
    assert counts[0] == counts[2] == 0 < counts[1]


@pytest.mark.parametrize("slip", [0.05, 0.3, 0.7])
def test_uniform_slip_makes_nothing_slow(floors, slip):
    assert sum(changes.false_findings(seed, slip, episodes=300) for seed in floors) == 0


def test_one_long_stall_makes_no_cell_slow():
    with started(Spec(replace(PATCH, zones=()), episodes=20)) as running:
        running.advance(123)
        running.simulation.state.rules[0].slip = 1
        running.advance(60)
        running.simulation.state.rules[0].slip = 0
        summary = running.finish().summary
    assert (summary["learned_times"], summary["stuck"]) == (None, [0, 1])


def test_a_slow_robot_is_neither_stuck_nor_a_slow_path():
    summary = run(Spec(with_slips(replace(PATCH, zones=()), 0, 0.6), episodes=60)).summary
    assert (summary["slow_robots"], summary["slow_cells"], summary["stuck"]) == ([1], 0, [])
    assert summary["learned_times"]["robots"][1]["time"] == pytest.approx(2.5, rel=0.3)


def test_a_robot_that_becomes_slow_and_recovers_is_followed():
    world = with_slips(generate.scattered(16, 16, robots=4, seed=7), 0, 0, 0, 1e-9)
    with started(Spec(world, episodes=60)) as running:
        for episode, slip in (20, 0.5), (40, 0):
            while running.simulation.episode < episode:
                running.advance(10)
            running.simulation.state.robots[3].slip = slip
        summary = running.finish().summary
    assert history(summary) == ["slow robot", "robot recovered"]
    found, cleared = (event["episode"] for event in summary["learned_times"]["history"])
    assert 20 < found < 30
    assert 40 < cleared < 46


def test_what_is_learned_serves_the_next_run_from_its_first_episode(learned):
    assert run(Spec(PATCH, start=learned, episodes=1)).summary["steps"] == ROUND_PATCH


def test_the_robots_tables_alone_are_enough_for_that(learned):
    saved = Trained("saves", learned.spec, learned.tables, {})
    assert run(Spec(PATCH, start=saved, episodes=1)).summary["steps"] == ROUND_PATCH


def test_tables_from_a_floor_with_uniform_slip_make_nothing_slow(floors):
    for seed in floors:
        spec = Spec(generate.scattered(16, 16, robots=6, seed=seed), slip=0.3, episodes=20)
        saved = Trained("saves", spec, run(spec).tables, {})
        assert run(replace(spec, start=saved, episodes=1)).summary["slow_cells"] == 0


def test_it_serves_other_goals_and_another_number_of_robots(learned):
    world = replace(PATCH, tasks=(Task((2, 3), (10, 3)),))
    result = run(Spec(world, start=learned, episodes=1))
    assert result.summary["steps"] == 12
    assert (result.tables[0].times != UNTRIED)[PATCH.cell((6, 2))]
    with pytest.raises(InputError, match="other goals"):
        run(Spec(world, start=learned, episodes=0, evaluate=1))


@pytest.mark.parametrize("world", [PATCH, LANES], ids=lambda world: world.name)
@pytest.mark.parametrize("ticks", [70, 150, pytest.param(900, marks=pytest.mark.long)])
def test_a_resumed_run_ends_as_an_unbroken_one(world, ticks, tmp_path):
    spec = Spec(world, episodes=60, evaluate=1)
    with started(spec, out=tmp_path / "cut.run") as running:
        while ticks > 0:
            ticks -= running.advance(ticks).ticks
    ends = [resume(tmp_path / "cut.run").summary, run(spec).summary]
    first, second = (json.dumps([end["tables_crc"], end["learned_times"]]) for end in ends)
    assert first == second


def test_a_detour_is_explained_where_it_begins(learned):
    def why(position, action):
        times = learned.summary["learned_times"]
        return explain_detour(PATCH, times, PATCH.cell(position), PATCH.cell((12, 2)), action)

    assert why((4, 2), NORTH).startswith("It goes round [5, 2], [6, 2] and [7, 2], where a move")
    assert why((4, 2), EAST) is why((1, 2), EAST) is why((8, 2), NORTH) is None


def test_robots_on_routes_go_round_too():
    tasks = (Task(task.start, task.goal, (task.goal, task.start)) for task in PATCH.tasks)
    result = run(Spec(replace(PATCH, tasks=tuple(tasks)), episodes=2, max_ticks=400))
    assert result.episodes["deliveries"][1] >= 0.9 * 2 * 400 / ROUND_PATCH


@pytest.mark.long
@pytest.mark.parametrize(("world", "key"), [(PATCH, "slow_cells"), (LANES, "shared_zones")])
def test_bodies_learn_from_their_measured_times(world, key):
    summary, unlearned = (
        run(Spec(world, episodes=15, settings=settings), chassis="xrp").summary
        for settings in ({}, {"alpha": 0})
    )
    assert summary[key]
    assert summary["floor_seconds"] < 0.9 * unlearned["floor_seconds"]


@pytest.mark.long
def test_with_a_chassis_the_fleet_wins_back_most_of_what_a_slow_zone_costs():
    world = deliveries.slow_warehouse(2000)
    blind, own, oracle = (deliveries.rates(each, world, 20)[1] for each in deliveries.CONTENDERS)
    assert own - blind > 0.8 * (oracle - blind) > 0.05 * blind
