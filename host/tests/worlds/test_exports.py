"""Worlds and paths in other tools' formats, read back by checkers that share no code with them."""

import re
from itertools import combinations, pairwise

import pytest
import typer
import yaml
from typer.testing import CliRunner

from giveway import InputError, Spec, load_world, read_run, run
from giveway.cli.commands.show import show
from giveway.reports.paths import episode_paths
from giveway.worlds import parse_world
from giveway.worlds.formats.writers import map_text, scenario_text
from giveway.worlds.generate import scattered


def drawn(rows, rest=""):
    return parse_world(f"map = '''\n{rows}\n'''\n{rest}", "drawn.toml")


def run_show(*arguments):
    app = typer.Typer()
    app.command()(show)
    CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_show_writes_files_that_open_as_the_same_world(tmp_path, caplog):
    files = [tmp_path / f"cit.{suffix}" for suffix in ("map", "scen", "toml")]
    for file in files:
        run_show("cit", "--robots", 5, "--out", file)
    world = load_world("cit", robots=5)
    assert load_world(files[0], scen=files[1]) == load_world(files[2]) == world
    assert not caplog.text
    with pytest.raises(InputError, match="exists already"):
        run_show("isr", "--out", files[2])
    assert load_world(files[2]) == world
    run_show("isr", "--out", files[2], "--force")
    assert load_world(files[2]).name == "isr"


def test_a_scenarios_distance_has_diagonals_that_cut_no_corner():
    world = drawn("A..#b\nB.a..")
    assert map_text(world) == "type octile\nheight 2\nwidth 5\nmap\n...@.\n.....\n"
    assert scenario_text(world, "w.map").splitlines() == [
        "version 1",
        "0\tw.map\t5\t2\t0\t0\t2\t1\t2.41421356",
        "1\tw.map\t5\t2\t0\t1\t4\t0\t5.00000000",
    ]


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("walls = [[[0, 0], [1, 0]]]", "thin walls"),
        ("changes = [{episode = 1, close = [1, 0]}]", "cells that close"),
        ("changes = [{episode = 1, robot = 'A', goal = [1, 0]}]", "change between episodes"),
        ("robots = [{start = 'random', goal = [1, 0]}]", "robot B .* a random start"),
        ("robots = [{start = [1, 0], route = [[0, 1], [1, 1]]}]", "robot B .* a route"),
    ],
)
def test_what_a_scenario_cannot_hold_is_refused(rest, message):
    with pytest.raises(InputError, match=message):
        scenario_text(drawn("A.a\n...", rest), "w.map")


@pytest.fixture
def stored(tmp_path):
    def stored(world, method="pcq", **options):
        run(Spec(world, method, **{"episodes": 2} | options), out=tmp_path / "a.run")
        return read_run(tmp_path / "a.run")

    return stored


def visualizer_paths(text):
    lines = text.splitlines()
    assert [line.split(":")[0] for line in lines] == list(map(str, range(len(lines))))
    ticks = [[(int(x), int(y)) for x, y in re.findall(r"\((\d+),(\d+)\),", at)] for at in lines]
    return [list(path) for path in zip(*ticks, strict=True)]


def checked_cost(document, agents_disappear):
    """Check a CBS schedule against its instance, and return its sum of costs."""
    width, height = document["map"]["dimensions"]
    paths = []
    for agent in document["agents"]:
        states = document["schedule"][agent["name"]]
        path = [[state["x"], state["y"]] for state in states]
        assert [state["t"] for state in states] == list(range(len(path)))
        assert (path[0], path[-1]) == (agent["start"], agent["goal"])
        assert all(0 <= x < width and 0 <= y < height for x, y in path)
        assert not any(cell in document["map"]["obstacles"] for cell in path)
        assert all(abs(x - u) + abs(y - v) <= 1 for (x, y), (u, v) in pairwise(path))
        paths.append(path)
    end = 0 if agents_disappear else max(map(len, paths))
    for one, other in combinations([p + p[-1:] * (end - len(p)) for p in paths], 2):
        together = list(zip(one, other, strict=False))
        assert all(a != b for a, b in together)
        assert all((a, b) != (d, c) for (a, b), (c, d) in pairwise(together))
    return sum(len(path) - 1 for path in paths)


@pytest.mark.parametrize(
    ("seed", "options"), [(0, {}), (1, {"arrival": "leave"}), (2, {"slip": 0.2})]
)
def test_paths_are_free_of_conflicts_and_have_the_reported_cost(stored, tmp_path, seed, options):
    world = scattered(6, 4, blocked=0.2, robots=5, seed=seed)
    result = stored(world, **options)
    text = episode_paths(result, "cbs")
    document, last = yaml.safe_load(text), result.episodes[-1]
    assert checked_cost(document, "arrival" in options) == round(last["steps"] * 5)
    assert document["statistics"] == {
        "cost": round(last["steps"] * 5),
        "makespan": last["makespan"],
    }
    shown = visualizer_paths(episode_paths(result, "visualizer"))
    for path, states in zip(shown, document["schedule"].values(), strict=True):
        cells = [(state["x"], state["y"]) for state in states]
        assert path == cells + cells[-1:] * (last["makespan"] + 1 - len(cells))
    (tmp_path / "schedule.yaml").write_text(text)
    reopened = load_world(tmp_path / "schedule.yaml")
    assert (reopened.rows, reopened.tasks) == (world.rows, world.tasks)


def test_a_cbs_instance_is_solved_at_its_optimum(stored, tmp_path):
    (tmp_path / "bay.yaml").write_text(
        "map: {dimensions: [3, 2], obstacles: [[0, 1], [2, 1]]}\n"
        "agents: [{start: [0, 0], goal: [2, 0]}, {start: [2, 0], goal: [0, 0]}]\n"
    )
    schedule = episode_paths(stored(load_world(tmp_path / "bay.yaml")), "cbs")
    assert checked_cost(yaml.safe_load(schedule), agents_disappear=False) == 7


def test_a_schedule_has_the_robots_and_the_floor_of_its_episode(stored):
    rest = "changes = [{episode = 1, robot = 'B', present = true, close = [1, 0]}]"
    result = stored(drawn("A.a\n...\nB.b", rest))
    first, second = (yaml.safe_load(episode_paths(result, "cbs", episode)) for episode in (0, 1))
    assert (checked_cost(first, False), first["map"]["obstacles"]) == (2, [])
    assert (checked_cost(second, False), second["map"]["obstacles"]) == (
        2 * result.episodes[1]["steps"],
        [[1, 0]],
    )
    with pytest.raises(InputError, match="nearest that it keeps is episode=1"):
        episode_paths(result, "cbs", 7)


@pytest.mark.parametrize(
    ("world", "options", "message"),
    [
        (drawn("A...a"), {"method": "independent", "max_ticks": 2}, "does not reach its goal"),
        (drawn("AB"), {"method": "independent", "rules": "thesis"}, "exchange cells"),
        (drawn("..", "robots = [{start = [0, 0], route = [[1, 0], [0, 0]]}]"), {}, "routes"),
    ],
)
def test_what_is_no_solution_is_only_for_the_visualizer(stored, world, options, message):
    result = stored(world, **options)
    with pytest.raises(InputError, match=message):
        episode_paths(result, "cbs")
    paths = visualizer_paths(episode_paths(result, "visualizer"))
    assert len(paths[0]) == result.episodes[-1]["makespan"] + 1
