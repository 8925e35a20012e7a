"""A summary never hides a robot that did not get through."""

import json
import random
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest

from giveway import Spec, load_world, run, started
from giveway.worlds import Change, Task, parse_world

WORLDS = Path(__file__).with_name("worlds")
STALLED = WORLDS / "stalled.toml", "--stall", 9999


def test_steps_are_right_where_goals_and_routes_are_mixed():
    result = run(Spec(load_world(WORLDS / "mixed.toml"), episodes=10, max_ticks=100))
    assert result.episodes["steps"].tolist() == [7] * 10
    assert result.episodes["is_finished"].all()
    summary = result.summary
    assert (summary["deliveries"], summary["longest_wait"]) == ([0, 1000 // 7], [7, 7])
    assert (summary["unserved"], summary["unfinished_by_robot"]) == ([], [0, 0])


@pytest.mark.parametrize("seed", range(6))
def test_deliveries_and_waits_are_those_seen_on_the_floor(seed):
    chance = random.Random(seed)
    world = parse_world('map = """\nA..a\n.#..\n....\n"""', "hall")
    routes = [chance.sample(world.positions, 3) for _ in range(3)]
    starts = chance.sample([at for at in world.positions if all(at != r[0] for r in routes)], 3)
    tasks = tuple(
        Task(at, route[0], tuple(route)) for at, route in zip(starts, routes, strict=True)
    )
    spec = Spec(
        replace(world, tasks=tasks),
        episodes=4,
        max_ticks=chance.choice([3, 25]),
        slip=0.2,
        seed=seed,
    )
    arrivals, now = [[0] for _ in tasks], 0
    with started(spec) as running:
        while not running.simulation.is_finished:
            if not len(running.advance(1).episodes):  # The tick that ends an episode moves nobody.
                now += 1
                for at, route, ticks in zip(
                    running.simulation.positions, routes, arrivals, strict=True
                ):
                    if at == route[(len(ticks) - 1) % 3]:
                        ticks.append(now)
        summary = running.finish().summary
    assert now == 4 * spec.max_ticks
    assert summary["deliveries"] == [len(ticks) - 1 for ticks in arrivals]
    waits = [max(b - a for a, b in pairwise([*ticks, now])) for ticks in arrivals]
    assert summary["longest_wait"] == waits


def test_a_robot_that_starves_is_named_first_and_fails_the_run(giveway, tmp_path):
    options = "--episodes", 1, "--max-ticks", 500, "--out", tmp_path / "a.run"
    code, out, error = giveway("run", *STALLED, *options)
    again, text, _ = giveway("run", "--resume", tmp_path / "a.run", "--json")
    summary = json.loads(text)
    assert (code, again, summary["unfinished"]) == (1, 1, 1)
    robot = min((0, 1), key=summary["deliveries"].__getitem__)
    assert robot in summary["unserved"]
    assert summary["longest_wait"][robot] > 490
    first_section = out.split("\n\n")[1]
    assert f"robot {'AB'[robot]} " in first_section
    assert "was not served" in first_section
    assert "did not get through" in error


def test_starvation_shows_in_episodes_shorter_than_its_limit():
    world = parse_world('map = "....."\nrobots = [{start=[0,0], route=[[4,0],[0,0]]}]', "line")
    spec = Spec(world, episodes=30, max_ticks=10)
    assert run(spec).episodes["is_finished"].all()
    stuck = replace(world.tasks[0], slip=1 - 1e-9)
    episodes = run(replace(spec, world=replace(world, tasks=(stuck,)))).episodes
    assert episodes["is_finished"].tolist() == [True] * 20 + [False] * 10


def test_only_the_default_method_fails_for_a_robot_that_does_not_arrive(giveway):
    for method, wanted in ("pcq", 1), ("cq", 0):
        options = "--method", method, "--episodes", 3, "--max-ticks", 5
        code, out, _ = giveway("run", "tunnel-to-goal", *options)
        assert code == wanted
        assert "did not arrive in 3 of the last 3 episodes" in out.split("\n\n")[1]


def test_a_failure_that_has_passed_is_named_but_does_not_fail_the_run(giveway, tmp_path):
    world = parse_world('map = "A.......a"', "line")
    path = tmp_path / "line.toml"
    path.write_text(replace(world, changes=(Change(2, robot=0, goal=(3, 0)),)).to_toml())
    code, out, _ = giveway("run", path, "--episodes", 5, "--max-ticks", 5)
    assert code == 0
    assert "did not arrive in 2 of the last 5 episodes; the last was fine" in out


def test_compare_names_the_same_robots(giveway, tmp_path, monkeypatch):
    monkeypatch.setattr("giveway.sweeps.result_cache.cache_folder", lambda _: tmp_path)
    options = "--methods", "pcq", "--episodes", 1, "--max-ticks", 300, "--seeds", 2, "--workers", 1
    _, out, _ = giveway("compare", *STALLED, *options)
    assert "did not get through (in 2 of 2 seeds)" in out.splitlines()[0]
    assert {"fewest", "longest", "unfinished"} <= set(out.split())
