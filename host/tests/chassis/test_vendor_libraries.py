"""The adapters on the vendors' own libraries, unmodified, over simulated hardware."""

import json
from pathlib import Path

import pytest

from giveway.deploy import mpremote
from giveway.emulation.simulator.operator import SimulatedAssistant
from giveway.emulation.simulator.parameters import simulated_chassis
from giveway.emulation.simulator.simulated_fleet import simulated_lab
from giveway.engine.spec import Spec
from giveway.fleet.driving.calibration import calibrate
from giveway.fleet.driving.drive_client import DriveClient
from giveway.fleet.opening import open_client
from giveway.links.channel import awaited
from giveway.worlds import load_world, parse_world
from giveway.worlds.floor import EAST
from giveway_core.driving import ARRIVED, STALLED

KINDS = ("xrp", "alvik", "pololu-3pi")
CORRIDOR = Spec(parse_world('map = """\nA...a\n"""', "corridor"))
CROWD = Spec(
    load_world("grid-game-2", robots=4, seed=1),
    "independent",
    max_ticks=20,
    settings={"epsilon": 0.5},
)
# An Alvik's move costs three times as much, for its library parses 7 KB a simulated second.
LONG_DRIVES = {"xrp": 500, "alvik": 500, "pololu-3pi": 500}
CONTRACT = Path(__file__).with_name("on_board") / "contract.py"
FLOOR_FULL_SCALE = {"xrp": 1000, "alvik": 1023, "pololu-3pi": 1024}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("library", ["stand-in", "real"])
def test_a_stand_in_and_its_real_library_keep_one_contract(request, library, kind):
    vendor = request.getfixturevalue("vendor") if library == "real" else None
    with simulated_lab(CORRIDOR, simulated_chassis(kind, 1), vendor=vendor) as (lab, room):
        room.put(0, (1, 12 / room.site.cell_mm), EAST)  # With the tape under its left side.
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


@pytest.mark.parametrize(
    ("kind", "moves"),
    [
        *((kind, 4) for kind in KINDS),
        *(pytest.param(*case, marks=pytest.mark.long) for case in LONG_DRIVES.items()),
    ],
)
def test_robots_calibrate_and_drive_without_a_contact(driving, vendor, kind, moves):
    run = driving(CROWD if moves > 4 else CORRIDOR, kind, vendor=vendor)
    while run.fleet.bodies.moves < moves:
        run.advance(1)
    findings = run.fleet.findings()
    print(findings)
    assert (findings["contacts"], findings["misplaced"], findings["incidents"]) == (0, 0, [])
    assert findings["worst_offset_mm"] < 15


ONE_LONG_SLEEP = (
    b"from giveway_robot.chassis import clock, supervisor; "
    b"supervisor.sleep_ms = lambda _: clock.sleep_ms(10); "
    b"from giveway_robot.robot import run; run()\r"
)


def test_an_alvik_stalls_if_the_control_loop_waits_in_one_sleep(vendor):
    """This holds the model of the ESP32's threads to the fault that it is there to show."""
    (chassis,) = simulated_chassis("alvik", 1)
    with (
        simulated_lab(CORRIDOR, [chassis], vendor=vendor) as (lab, room),
        open_client(lab.boards[0]) as client,
    ):
        drive_client = DriveClient(client, chassis)

        def one_move():
            room.put(0, (0, 0), EAST)
            awaited(drive_client.place(EAST, room.site.cell_mm))
            return awaited(drive_client.go(EAST)).outcome

        client.open(client.identify())
        calibrate(drive_client, SimulatedAssistant(room, 0))
        assert one_move() == ARRIVED
        client.channel.type(b"\x03", b">>> ", 30)
        client.channel.type(ONE_LONG_SLEEP, b"giveway: ready", 30)
        client.open(client.hello())
        assert one_move() == STALLED
