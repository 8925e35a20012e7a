"""pcq with planning: every robot gets through, on routes and beside a stuck robot."""

from dataclasses import replace
from pathlib import Path

import pytest

from giveway import InputError, Spec, load_world, read_run, resume, run, started
from giveway.worlds import Change, parse_world

WORLDS = Path(__file__).parent / "worlds"
RUN_WORLDS = Path(__file__).parents[1] / "runs" / "worlds"


def world(rows, *robots):
    return parse_world(f'map = """\n{rows}\n"""\nrobots = [{", ".join(robots)}]', "test")


def summary_of(floor, ticks, **options):
    summary = run(Spec(floor, **{"episodes": 1, "max_ticks": ticks} | options)).summary
    assert summary["total_conflicts"] == 0
    return summary


@pytest.mark.parametrize("slip", [0, 0.3])
@pytest.mark.parametrize("name", ["starved-robot", "starved-pair", "spur"])
def test_a_robot_with_short_legs_does_not_keep_another_out(name, slip):
    summary = summary_of(load_world(WORLDS / f"{name}.toml"), 200, slip=slip)
    assert max(summary["longest_wait"]) <= (80 if slip else 40)


def test_deadlines_run_on_from_one_short_episode_to_the_next():
    summary = summary_of(load_world(WORLDS / "starved-pair.toml"), 3, episodes=30)
    assert max(summary["longest_wait"]) <= 40


def test_a_robot_on_a_route_steps_aside_once_for_one_with_a_goal():
    summary = summary_of(load_world(WORLDS / "corridor.toml"), 200)
    assert summary["unserved"] == []
    assert summary["longest_wait"][0] <= 40
    assert summary["deliveries"][1] >= 90  # Alone it would make 98.


def test_a_crowded_ring_is_planned_exactly():
    assert summary_of(load_world(WORLDS / "crowded-ring.toml"), 100)["steps"] == pytest.approx(9)


def test_impossible_routes_are_refused():
    with pytest.raises(InputError, match="robot 0 to station 1 of its route"):
        run(Spec(load_world(WORLDS / "line.toml")))


def test_a_station_is_refused_though_the_first_ones_can_be_reached():
    inner, outer = "{start=[1,0], route=[[2,0],[1,0]]}", "{start=[0,0], route=[[1,0],[0,0],[3,0]]}"
    with pytest.raises(InputError, match="robot 1 to station 3"):
        run(Spec(world("....", inner, outer)))


def test_a_passage_found_closed_is_tried_again_when_no_other_is_left():
    floor = world("...\n.#.\n...", "{start=[0,0], route=[[2,0],[0,0]]}")
    doors = Change(1, close=((1, 0),)), Change(2, open=((1, 0),), close=((1, 2),))
    result = run(Spec(replace(floor, changes=doors), episodes=4, max_ticks=60))
    assert result.episodes["deliveries"][-1] == 30


def test_a_stalled_robot_is_named_and_the_other_goes_on():
    summary = summary_of(load_world(RUN_WORLDS / "stalled.toml"), 200, stall=9999)
    assert summary["stuck"] == summary["unserved"] == [1]
    assert summary["deliveries"][0] >= 45  # Alone it would make 50.


def test_a_robot_that_is_stuck_before_any_has_moved_is_named():
    summary = summary_of(world("..", "{start=[0,0], route=[[1,0],[0,0]]}"), 25, stall=9999)
    assert summary["stuck"] == [0]


@pytest.mark.parametrize("seed", range(3))
def test_five_robots_work_on_beside_a_dead_one(seed):
    warehouse = load_world(RUN_WORLDS / "wh6.toml")
    usual = summary_of(warehouse, 300)["deliveries"]
    summary = summary_of(warehouse, 300, stall=9999, seed=seed)
    (dead,) = summary["stuck"]
    for robot in set(range(6)) - {dead}:
        assert summary["deliveries"][robot] >= 0.8 * usual[robot]


@pytest.mark.parametrize("seed", range(4))
def test_a_robot_that_moves_again_is_planned_for_again(seed):
    summary = summary_of(load_world(WORLDS / "starved-robot.toml"), 120, stall=50, seed=seed)
    assert len(summary["stuck"]) == 1
    assert max(summary["longest_wait"]) <= 50 + 50


def test_slipping_robots_are_not_taken_for_stuck():
    for seed in range(10):
        summary = summary_of(load_world("tunnel-to-goal-3"), 500, episodes=5, slip=0.5, seed=seed)
        assert summary["stuck"] == []


def test_robots_with_goals_go_round_a_stuck_one():
    # They drive in single file, and no goal is on another's way.
    robots = (f"{{start=[{x},1], goal=[{19 - x},0]}}" for x in range(0, 6, 2))
    convoy = world("###############.#.#.\n....................\n....................", *robots)
    summaries = [summary_of(convoy, 80, stall=9999, seed=seed) for seed in range(6)]
    assert all(summary["unserved"] == summary["stuck"] for summary in summaries)
    assert [2] in (summary["stuck"] for summary in summaries)  # The first in the file.


def test_a_run_resumes_exactly_at_any_point_of_a_turn_with_priority(tmp_path):
    spec = Spec(load_world(WORLDS / "starved-pair.toml"), episodes=2, max_ticks=30, stall=8)
    run(spec, out=tmp_path / "unbroken.run")
    for ticks in range(14, 50, 5):
        with started(spec, out=tmp_path / f"{ticks}.run") as part:
            part.advance(ticks)
            part.save()
        resume(tmp_path / f"{ticks}.run")
        assert (
            read_run(tmp_path / f"{ticks}.run").edits == read_run(tmp_path / "unbroken.run").edits
        )
