"""Tables that a robot accepts without a host are safe, and others are refused with the reason."""

from pathlib import Path

import pytest

from giveway import Spec, load_world, run, started
from giveway.deploy import mpremote
from giveway.emulation.fleets import emulated_fleet
from giveway.engine.standalone import host_needed_because
from giveway.worlds import parse_world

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
        (Spec(load_world(WORLDS / "staged.toml"), episodes=1), "stage"),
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


def test_random_starts_are_not_vouched_for():
    world = parse_world('map = "...."\nrobots = [{start="random", goal=[3,0]}]', "line")
    assert "random" in run(Spec(world, "cq", episodes=5)).summary["host_needed_because"]
