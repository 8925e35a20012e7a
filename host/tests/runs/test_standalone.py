"""Tables that a robot accepts without a host are safe, and others are refused with the reason."""

from dataclasses import replace
from pathlib import Path

import pytest

from giveway import Spec, load_world, run, started
from giveway.deploy import mpremote
from giveway.emulation.fleets import emulated_fleet
from giveway.engine.standalone import host_needed_because
from giveway.worlds import parse_world
from giveway.worlds.assignment import with_random_tasks

WORLDS = Path(__file__).with_name("worlds")
NORTH, EAST, SOUTH, WEST, WAIT = range(5)

ASK = """
from giveway_robot.standalone import Policy
try:
    Policy()
except ValueError as refusal:
    print(refusal)
"""


def test_a_robot_refuses_what_the_summary_says_needs_a_host(tmp_path):
    specs = [
        (Spec(load_world(WORLDS / "staged.toml"), episodes=1), "part of a plan"),
        (Spec(load_world("tunnel-to-goal"), episodes=1), None),
        (Spec(load_world(WORLDS / "wh6.toml"), episodes=1, max_ticks=5), "routes"),
    ]
    fleet = tmp_path / "lab.toml"
    with emulated_fleet(6) as lab:
        fleet.write_text("".join(f'[[robots]]\nport = "{board.port}"\n' for board in lab.boards))
        for spec, word in specs:
            summary = run(spec, fleet).summary
            reason = summary["host_needed_because"]
            assert summary["runs_without_host"] == (reason is None) == (word is None)
            assert word is None or word in reason
            for board in lab.boards[0], lab.boards[spec.robots - 1]:
                answer = mpremote.execute(board.port, ASK).strip()
                assert answer == (f"these tables need a host: {reason}" if word else "")


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [
        ({(0, 0): [EAST], (1, 0): [EAST]}, {(2, 1): [WEST], (1, 1): [WEST]}, None),
        ({(0, 0): [EAST], (1, 0): [EAST, WAIT]}, {(2, 1): [WEST], (1, 1): [WEST]}, None),
        ({(0, 0): [EAST], (1, 0): [WAIT]}, {(2, 1): [WEST], (1, 1): [WEST]}, "never"),
        ({(0, 0): [EAST], (1, 0): [EAST, NORTH]}, {(2, 1): [WEST], (1, 1): [WEST]}, "wall"),
        ({(0, 0): [EAST], (1, 0): [EAST]}, {(2, 1): [NORTH], (2, 0): [WEST]}, "exchange"),
        # Only one way of breaking the ties collides.
        ({(0, 0): [EAST], (1, 0): [EAST, WAIT]}, {(2, 1): [WEST], (1, 1): [WEST, NORTH]}, "could"),
        # They arrive, but one of them does not stay.
        (
            {(0, 0): [EAST], (1, 0): [EAST], (2, 0): [NORTH]},
            {(2, 1): [WEST], (1, 1): [WEST]},
            "wall from [2, 0]",
        ),
    ],
)
def test_every_way_of_breaking_ties_is_checked(first, second, verdict):
    world = parse_world('map = """\nA.a\nb.B\n"""', "hall")
    with started(Spec(world, "cq", episodes=1)) as running:
        for tables, best in zip(running.simulation.tables, (first, second), strict=True):
            tables.rows[:] = tables.stored(0)
            for at in world.positions:
                tables.rows[world.cell(at), best.get(at, [WAIT])] = tables.stored(1)
        reason = host_needed_because(running.simulation)
    assert reason is None if verdict is None else verdict in reason


def test_accepted_tables_need_no_guard_when_they_are_evaluated():
    floor, verdicts = parse_world('map = """\nA..a\n.#..\n....\n"""', "hall"), []
    for seed in range(40):
        world = with_random_tasks(floor, 2 + seed % 2, seed)
        arrival = "leave" if seed % 3 == 0 else "stay"
        spec = Spec(world, "cq", arrival=arrival, episodes=5 + 10 * seed, max_ticks=200, seed=seed)
        summary = run(replace(spec, evaluate=20)).summary
        verdicts.append(summary["runs_without_host"])
        if summary["runs_without_host"]:
            assert (summary["conflicts"], summary["unfinished"]) == (0, 0), seed
    assert 5 < sum(verdicts) < 38


def test_random_starts_are_not_vouched_for():
    world = parse_world('map = "...."\nrobots = [{start="random", goal=[3,0]}]', "line")
    assert "random" in run(Spec(world, "cq", episodes=5)).summary["host_needed_because"]
