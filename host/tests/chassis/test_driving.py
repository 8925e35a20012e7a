"""The real firmware and adapters, in simulated bodies."""

import json
from dataclasses import replace

import pytest

import giveway as library
from giveway.engine.spec import Spec
from giveway.links.faults import Faults
from giveway.runs.summary import floor_figures
from giveway.worlds import load_world, parse_world

KINDS = ("xrp", "alvik", "pololu-3pi")
QUEUE = parse_world('map = """\nBA..ba\n"""', "queue")
RING = parse_world(
    '''map = """\n.....\n.###.\n.....\n.....\n"""
robots = [
    { start = [0, 0], route = [[4, 0], [0, 3]] },
    { start = [4, 2], route = [[0, 2], [4, 3]] },
    { start = [2, 3], route = [[2, 0], [2, 3]] },
]''',
    "ring",
)
# Four robots that explore nine cells, and so pass and follow each other all the time.
CROWD = Spec(
    load_world("grid-game-2", robots=4, seed=1),
    "independent",
    max_ticks=20,
    settings={"epsilon": 0.5},
)


def test_a_mixed_crowd_learns_as_the_twin_does_and_drives_home(driving, finish_and_verify):
    run = driving(replace(CROWD, episodes=4), "xrp,alvik,pololu-3pi,pins")
    summary = finish_and_verify(run)
    assert summary["tables_crc"] == library.run(run.simulation.spec).summary["tables_crc"]
    assert summary["moves"] > 100
    assert summary["worst_offset_mm"] < 12
    assert not summary["incidents"]
    assert [robot["battery"] is None for robot in run.fleet.health()] == [True, False, False, True]


@pytest.mark.parametrize(
    "kind",
    ["pololu-3pi", *(pytest.param(k, marks=pytest.mark.long) for k in ("xrp", "alvik", "pins"))],
)
def test_without_the_lines_robots_soon_touch(driving, kind):
    run = driving(CROWD, kind, lines=False)
    while not run.fleet.room.contacts and run.simulation.executor.time_use.moves < 2000:
        run.advance(2)
    assert run.fleet.room.contacts


def test_the_model_predicts_the_floor_time_of_a_mixed_fleet(driving, finish_and_verify):
    spec, kinds = Spec(RING, minutes=1), "xrp,alvik,pololu-3pi"
    driven, predicted = finish_and_verify(driving(spec, kinds)), library.run(spec, chassis=kinds)
    rate = predicted.summary["deliveries_per_hour"]
    assert driven["deliveries_per_hour"] == pytest.approx(rate, rel=0.1)
    assert not driven["incidents"]


def test_no_move_is_lost_or_doubled_on_a_lossy_radio(driving, finish_and_verify):
    spec = Spec(load_world("grid-game-2"), episodes=2)
    run = driving(spec, "pololu-3pi", link="espnow", faults=Faults(loss=0.05, duplicate=0.2))
    assert finish_and_verify(run)["unfinished"] == 0
    assert run.fleet.retries


def test_robots_park_beyond_a_shared_goal_and_the_first_goes_furthest(driving, finish_and_verify):
    world = parse_world('map = """\n########\nG.A.B..C\n########\n"""', "corridor")
    run = driving(Spec(world, "cq", episodes=0, evaluate=2), "pololu-3pi")
    run.advance(7)
    run.simulation.order("settle")
    assert (run.fleet.room.poses[:, 0] / 150).round().tolist() == [-3, -2, -1]
    assert finish_and_verify(run)["unfinished"] == 0


@pytest.mark.parametrize(
    "kinds", ["alvik,xrp", *(pytest.param(kind, marks=pytest.mark.long) for kind in KINDS)]
)
def test_a_policy_from_the_twin_drives_without_a_conflict(giveway, tmp_path, kinds):
    trained = tmp_path / "twin.run"
    assert giveway("run", "bottleneck", "--episodes", 200, "--out", trained)[0] == 0
    place = "--on", "emulated", "--chassis", kinds
    code, out, _ = giveway(
        "run", "bottleneck", "--from", trained, "--episodes", 2, *place, "--json"
    )
    summary = json.loads(out)
    assert code == 0
    assert [summary[key] for key in ("total_conflicts", "contacts", "misplaced")] == [0, 0, 0]
    assert summary["optimum"] <= summary["steps"] <= 1.2 * summary["optimum"]


def test_a_resumed_run_places_its_robots_where_they_stood(tmp_path):
    spec, path = Spec(QUEUE, "cq", episodes=2), tmp_path / "cut.run"
    with library.started(spec, "emulated", out=path, chassis="pololu-3pi") as run:
        run.advance(2)
        run.save()
        stood = run.fleet.drivers.positions
    with library.resumed(path) as run:
        assert run.fleet.drivers.positions == stood != {0: (1, 0), 1: (0, 0)}
        summary = run.finish().summary
    assert summary["tables_crc"] == library.run(spec).summary["tables_crc"]
    assert floor_figures(library.replay(path))["floor_seconds"] == summary["floor_seconds"]
    assert (summary["contacts"], summary["misplaced"]) == (0, 0)
