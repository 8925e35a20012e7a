"""pcq with planning: right the first time, and steady under noise, change and continuous work."""

import logging
from dataclasses import replace
from itertools import permutations

import pytest

from giveway import InputError, RunError, Spec, load_world, run
from giveway.planning import NoPlan
from giveway.worlds import Change, Task, generate, parse_world

OPTIMA = {
    "grid-game-2": 3.5,
    "tunnel-to-goal": 10.5,
    "tunnel-to-goal-3": 11,
    "two-robot": 10,
    "isr": 5,
    "cit": 11.5,
    "cmu": 32,
    "bottleneck": 16.5,
}
TWO_DOORS = parse_world('map = """\nA..#..B\n.......\n...#...\n...#...\n.......\n"""', "two doors")


@pytest.mark.parametrize("arrival", ["stay", "leave"])
@pytest.mark.parametrize("world", OPTIMA)
def test_the_first_episode_is_optimal(world, arrival):
    result = run(Spec(load_world(world), arrival=arrival, episodes=1))
    assert result.summary["steps"] == result.summary["optimum"] == OPTIMA[world]
    assert result.summary["total_conflicts"] == 0
    assert all(entry.is_planned for tables in result.tables for entry in tables.entries)


@pytest.mark.parametrize("world", OPTIMA)
def test_without_the_map_it_finds_the_walls_and_then_the_optimum(world):
    spec = Spec(load_world(world), "pcq-ni", arrival="leave", episodes=100, evaluate=1)
    result = run(spec)
    assert (result.summary["steps"], result.summary["conflicts"]) == (OPTIMA[world], 0)
    assert result.summary["walls_found"] > 0


@pytest.mark.parametrize("layout", [generate.rooms, generate.maze])
def test_a_crowd_arrives_without_conflict_despite_slip_and_a_stalled_robot(layout):
    world = layout(25, 25, robots=16, seed=5)
    summary = run(Spec(world, episodes=30, slip=0.1, stall=20)).summary
    assert (summary["unfinished"], summary["total_conflicts"]) == (0, 0)
    assert summary["steps"] < 1.6 * summary["lower_bound"]


def test_a_plan_too_large_for_the_tables_runs_in_stages():
    summary = run(Spec(load_world("cmu"), episodes=3, settings={"capacity": 2})).summary
    assert (summary["steps"], summary["total_conflicts"]) == (32, 0)


def test_random_starts_are_planned_for_in_each_episode():
    world = replace(TWO_DOORS, tasks=tuple(Task(None, task.goal) for task in TWO_DOORS.tasks))
    result = run(Spec(world, episodes=40))
    assert (result.summary["unfinished"], result.summary["total_conflicts"]) == (0, 0)
    assert len(set(result.episodes["steps"])) > 5


@pytest.mark.parametrize("plan", [True, False])
@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_an_order_of_arrival_is_found_from_the_rewards(order, plan):
    spec = Spec(load_world("tunnel-to-goal-3"), order=order, episodes=40, evaluate=5, plan=plan)
    assert run(spec).summary["in_order"] == 1


def test_the_planner_is_not_told_the_order():
    world = load_world("tunnel-to-goal")
    first_tries = [run(Spec(world, order=order, episodes=1)).summary for order in ((0, 1), (1, 0))]
    assert sorted(summary["in_order"] for summary in first_tries) == [0, 1]


def test_a_closed_passage_is_found_by_meeting_it_and_tried_again_later():
    changes = (Change(5, close=((3, 1),)), Change(20, open=((3, 1),)))
    world = replace(TWO_DOORS, changes=changes)
    closed = run(Spec(world, episodes=15, evaluate=1))
    steps = closed.episodes["steps"]
    assert steps[4] < closed.summary["optimum"] == steps[7]
    assert closed.summary["walls_found"] > 0
    assert run(Spec(world, episodes=80)).episodes["steps"][-1] == steps[4]


def test_entries_about_a_robot_that_leaves_are_retired():
    world = replace(load_world("cit"), changes=(Change(3, robot=1, present=False),))
    result = run(Spec(world, episodes=5))
    assert result.episodes["entries"][2] > 0
    assert (result.summary["augmented_states"], result.episodes["steps"][-1]) == (0, 10)


def test_robots_on_routes_deliver_almost_as_much_as_alone():
    world = generate.warehouse(31, 13, robots=18, seed=2)
    stops = [task.goal for task in world.tasks]
    tasks = [Task(world.tasks[i].start, stops[i], tuple(stops[i::6])) for i in range(6)]
    summary = run(Spec(replace(world, tasks=tuple(tasks)), episodes=3, max_ticks=400)).summary
    assert summary["total_conflicts"] == 0
    assert (
        0.9 < summary["deliveries_per_100_ticks"] / summary["deliveries_alone_per_100_ticks"] < 1.05
    )


def test_a_task_with_no_solution_is_refused_as_such():
    with pytest.raises(InputError, match="has no solution"):
        run(Spec(parse_world('map = "A...B"', "corridor")))


def test_a_floor_that_turns_out_to_have_no_solution_ends_the_run():
    with pytest.raises(RunError, match="has no solution"):
        run(Spec(parse_world('map = """\nA...B\n#####\n"""', "corridor"), "pcq-ni"))


def test_a_plan_that_was_not_found_is_told_apart_and_the_robots_learn(monkeypatch, caplog):
    def give_up(*_, **__):
        raise NoPlan("The search gave up.")

    monkeypatch.setattr("giveway.methods.pcq.planned.replanner.plan", give_up)
    with caplog.at_level(logging.WARNING):
        summary = run(Spec(load_world("isr"), episodes=30, evaluate=1)).summary
    assert "may still have a solution" in caplog.text
    assert (summary["plans_not_found"], summary["steps"]) == (1, 5)
