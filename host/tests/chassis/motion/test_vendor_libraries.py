"""The adapters on the vendors' own libraries, unmodified, over simulated hardware."""

import json
from pathlib import Path

import pytest

from giveway.deploy import mpremote
from giveway.emulation.simulator.parameters import simulated_chassis
from giveway.emulation.simulator.simulated_fleet import simulated_lab
from giveway.engine.spec import Spec
from giveway.worlds import parse_world
from giveway.worlds.floor import EAST, NORTH, SOUTH, WEST
from giveway_core.driving import ARRIVED, STALLED

KINDS = ("xrp", "alvik", "pololu-3pi")
CORRIDOR = Spec(parse_world('map = """\nA...a\n"""', "corridor"))
COURSE = [
    ([EAST] * 5, (5, 0)),
    ([SOUTH, SOUTH, WEST, EAST, WEST], (4, 2)),
    ([NORTH, WEST, WEST, SOUTH, WEST], (1, 2)),
    ([NORTH, SOUTH, WEST, NORTH, NORTH], (0, 0)),
]
CONTRACT = Path(__file__).with_name("on_board") / "contract.py"
FLOOR_FULL_SCALE = {"xrp": 1000, "alvik": 1023, "pololu-3pi": 1024}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("library", ["stand-in", "real"])
def test_a_stand_in_and_its_real_library_keep_one_contract(request, library, kind):
    vendor = request.getfixturevalue("vendor") if library == "real" else None
    with simulated_lab(CORRIDOR, simulated_chassis(kind, 1), vendor=vendor) as (lab, room):
        output = mpremote.execute(lab.boards[0].port, CONTRACT.read_text(encoding="utf-8"))
        assert len(room.switch_times(0)) == 2
    seen = json.loads(output.strip().splitlines()[-1])

    assert seen["timers"] == 0
    assert seen["power"] == pytest.approx([0.6, -0.4], abs=0.001)
    assert seen["wheels"][0] == pytest.approx(seen["wheels"][1], abs=0.01)
    assert seen["gyro"][0] == pytest.approx(seen["gyro"][1], rel=0.05)
    assert seen["gyro"][1] < -30

    readings, darkness = seen["floor"]
    scaled = [reading / FLOOR_FULL_SCALE[kind] for reading in readings]
    assert scaled == pytest.approx(darkness, abs=0.1)
    assert darkness != pytest.approx(darkness[::-1], abs=0.3)

    has_bumper = kind == "pololu-3pi"
    assert seen["near"] == [None if has_bumper else pytest.approx(100, abs=10), False]
    assert seen["far"] == [pytest.approx(2000, abs=10) if kind == "alvik" else None, False]
    assert seen["touching"] == has_bumper
    assert seen["battery"] == (None if kind == "xrp" else pytest.approx(0.8, abs=0.02))
    assert seen["flat"] <= 0


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("laps", [1, pytest.param(25, marks=pytest.mark.long)])
def test_a_robot_calibrates_and_rolls_round_a_course(robots, vendor, kind, laps):
    (robot,) = robots(kind, vendor=vendor)
    robot.place()
    for headings, position in laps * COURSE:
        assert robot.go(*headings).outcome == ARRIVED
        robot.room.check_arrivals({0: position})
    print(f"{kind}: {robot.room.worst_offset_mm:.1f} mm, gap {robot.room.least_gap_mm:.1f} mm")
    assert not robot.room.contacts
    assert robot.room.worst_offset_mm < 8


ONE_LONG_SLEEP = """
from giveway_robot.chassis import clock, supervisor
supervisor.wait = lambda *_: clock.sleep_ms(10)
"""


def test_an_alvik_fails_if_the_control_loop_waits_in_one_sleep(robots, vendor):
    """This holds the model of the ESP32's threads to the fault that it is there to show."""
    (robot,) = robots("alvik", vendor=vendor)
    robot.place()
    assert robot.go(EAST).outcome == ARRIVED
    robot.restart_with(ONE_LONG_SLEEP)
    robot.place()
    assert robot.go(EAST).outcome == STALLED
