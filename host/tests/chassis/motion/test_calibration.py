"""What a lab does at its terminal, with simulated robots behind the ports of its fleet file."""

import json
import math
import re
from pathlib import Path

import pytest

from giveway.deploy.vendor_library import check_library
from giveway.emulation.simulator.operator import SimulatedAssistant
from giveway.emulation.simulator.parameters import simulated_chassis
from giveway.emulation.simulator.simulated_fleet import simulated_lab
from giveway.engine.spec import Spec
from giveway.errors import RunError
from giveway.fleet.chassis import Chassis
from giveway.fleet.dialogue import HEADINGS
from giveway.fleet.driving.calibration import Calibration, calibrate
from giveway.fleet.driving.drive_client import DriveClient
from giveway.fleet.driving.timing import WALL_CLOCK
from giveway.fleet.opening import open_client
from giveway.links.channel import awaited
from giveway.worlds import parse_world
from giveway_core import driving as orders

MAP = 'map = """\nA..\n#.a\n"""'
ALONE = Spec(parse_world(MAP, "corner"))


def one_cell(robot):
    robot.place()
    before = robot.room.poses[0, :2].copy()
    outcome = robot.go(1).outcome
    robot.room.sleep(0.3)
    return outcome, math.dist(before, robot.room.poses[0, :2]) / robot.room.site.cell_mm


@pytest.mark.parametrize(
    ("kind", "error", "encoder_signs"),
    [("xrp", 1.05, [1, 1]), ("alvik", 0.95, [-1, 1]), ("pololu-3pi", 1.05, [-1, -1])],
)
def test_from_a_wrong_wheel_and_a_reversed_motor_to_within_one_per_cent(
    robots, kind, error, encoder_signs
):
    wheel = error * Chassis.of(kind).wheel_mm
    overrides = {"wheel_mm": [wheel, wheel], "motor_signs": [-1, 1], "encoder_signs": encoder_signs}
    # The tape would hide any error.
    (robot,) = robots(kind, overrides=overrides, is_calibrated=False, lines=False)
    outcome, length = one_cell(robot)
    assert outcome != orders.ARRIVED or length < 0.9
    assert len(robot.switch_times()) == 2
    robot.calibrate()
    robot.client.open(robot.client.restart())
    moves = [one_cell(robot) for _ in range(10)]
    print(f"{kind}: {max(abs(length - 1) for _, length in moves):.2%} at worst")
    assert moves == [(orders.ARRIVED, pytest.approx(1, abs=0.01))] * 10


def test_a_failed_calibration_names_its_cause_and_keeps_the_old_one(robots):
    grey_tape = {"sensors": [(12, 0.5, 0.55), (-12, 0.5, 0.55)]}
    (robot,) = robots("xrp", overrides=grey_tape, is_calibrated=False)
    old = Calibration(61, 150, 100, floor_and_tape=[(100, 900)] * 2).words()
    robot.client.request(orders.SET_CALIBRATION, [True, *old])
    with pytest.raises(RunError, match="Use matt black tape"):
        robot.calibrate()
    assert list(robot.drive_client.calibration()) == old
    file = robot.room.folders[0] / "giveway" / "calibration"
    file.write_bytes(file.read_bytes()[:-2])
    assert not robot.drive_client.calibration()


def test_the_adapter_in_the_docs_drives():
    page = (Path(__file__).parents[4] / "docs/motion.md").read_text(encoding="utf-8")
    source = re.search(r"```python unchecked\n(from zumo.*?)```", page, re.DOTALL)[1]
    (chassis,) = simulated_chassis("pololu-3pi", 1, adapter="zumo")
    with simulated_lab(ALONE, [chassis]) as (lab, room):
        with pytest.raises(RunError, match="mpremote cp zumo"):
            check_library(lab.boards[0].port, chassis)
        library = room.folders[0] / "lib"
        (library / "pololu_3pi_2040_robot").rename(library / "zumo_2040_robot")
        (library / "zumo.py").write_text(source)
        with open_client(lab.boards[0]) as client:
            client.open(client.restart())
            drive_client = DriveClient(client, chassis, room)
            calibrate(drive_client, SimulatedAssistant(room, 0))
            room.put(0, (0, 0), 1)
            awaited(drive_client.place(1, room.site.cell_mm))
            assert awaited(drive_client.go(1)).outcome == orders.ARRIVED
            assert room.poses[0, :2] == pytest.approx((room.site.cell_mm, 0), abs=8)


class Person:
    """Reads what the commands print, and does as they say."""

    def __init__(self, room, capsys, caplog):
        self.room, self.capsys, self.caplog = room, capsys, caplog
        self.hands = SimulatedAssistant(room, 0)
        self.slips = ["", "a lot", "nan"]

    def __call__(self):
        question, hands = self.capsys.readouterr().err, self.hands
        if place := re.search(r"A on \[(\d), (\d)], facing (\w+)", self.caplog.text):
            self.room.put(0, (int(place[1]), int(place[2])), HEADINGS.index(place[3]))
            return "go"
        if "Press Enter" in question:
            hands.prepare(question)
            return ""
        if side := re.search("Did the (left|right)", question):
            return "Yes" if hands.rolled_forwards(side[1]) else "no"
        if "from the mark" in question:
            return self.slips.pop() if self.slips else str(hands.distance_mm())
        return str(hands.overshoot_degrees() if "degrees" in question else 42)


def test_calibrate_and_then_run_from_a_fleet_file(giveway, monkeypatch, capsys, caplog, tmp_path):
    (world := tmp_path / "corner.toml").write_text(MAP)
    overrides = {"motor_signs": [1, -1]}
    with simulated_lab(ALONE, simulated_chassis("alvik", 1), overrides=overrides) as (lab, room):
        monkeypatch.setattr(WALL_CLOCK, "now", room.now)
        monkeypatch.setattr(WALL_CLOCK, "sleep", room.sleep)
        text = lab.file.read_text().replace("motors = false", "")
        lab.file.write_text(text + 'chassis = { kind = "alvik", silence_s = 30 }\n')
        running = "run", world, "--on", lab.file, "--episodes", 2, "--json"
        code, _, complaint = giveway(*running)
        assert (code, "Run giveway calibrate" in complaint) == (2, True)

        monkeypatch.setattr("builtins.input", Person(room, capsys, caplog))
        code, out, _ = giveway("calibrate", lab.file, "--robot", "a")
        assert (code, "right motor reversed" in out) == (0, True)

        earlier = len(room.switch_times(0))
        with monkeypatch.context() as nobody:
            nobody.setattr("builtins.input", lambda: (_ for _ in ()).throw(EOFError))
            assert giveway(*running)[0] == 1
        assert len(room.switch_times(0)) == earlier

        code, out, _ = giveway(*running)
        assert (code, json.loads(out)["moves"]) == (0, 9)
        assert room.poses[0, :2] == pytest.approx((400, -200), abs=10)

        check_library(lab.boards[0].port, Chassis.of("alvik"))
        (lab.emulators[0].folder / "lib/arduino_alvik.py").unlink()
        with pytest.raises(RunError, match="mip install github:arduino/arduino-alvik-mpy"):
            check_library(lab.boards[0].port, Chassis.of("alvik"))
