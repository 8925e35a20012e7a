"""The control loop through pauses: the vendors', which it tolerates, and ours, which it defers."""

from contextlib import contextmanager

import pytest

from giveway.emulation.simulator.operator import SimulatedAssistant
from giveway.emulation.simulator.parameters import simulated_chassis
from giveway.emulation.simulator.simulated_fleet import simulated_lab
from giveway.engine.spec import Spec
from giveway.fleet.driving.calibration import calibrate
from giveway.fleet.driving.drive_client import DriveClient
from giveway.fleet.driving.timing import longest_control_period_ms
from giveway.fleet.opening import open_client
from giveway.links.channel import awaited
from giveway.worlds import parse_world
from giveway.worlds.floor import EAST, NORTH, SOUTH, WEST
from giveway_core.driving import ARRIVED

SQUARE = Spec(parse_world('map = """\nA.\n.a\n"""', "square"))


@contextmanager
def connected(kind, **overrides):
    (chassis,) = simulated_chassis(kind, 1)
    with (
        simulated_lab(SQUARE, [chassis], overrides=overrides) as (lab, room),
        open_client(lab.boards[0]) as client,
    ):
        client.open(client.identify())
        yield DriveClient(client, chassis), room


def place(drive_client, room):
    calibrate(drive_client, SimulatedAssistant(room, 0))
    room.put(0, (0, 0), EAST)
    awaited(drive_client.place(EAST, room.site.cell_mm))
    room.reset_statistics()


@pytest.mark.parametrize(("kind", "longest_ms"), [("xrp", (49, 64)), ("pololu-3pi", (17, 27))])
def test_a_robot_keeps_its_course_through_long_pauses_and_reports_the_longest(kind, longest_ms):
    with connected(kind, ranging_ms=32, collection_every_ms=100) as (drive_client, room):
        assert longest_control_period_ms(drive_client.client) is None
        place(drive_client, room)
        for heading, position in 3 * [
            (EAST, (1, 0)),
            (SOUTH, (1, 1)),
            (WEST, (0, 1)),
            (NORTH, (0, 0)),
        ]:
            with room.recording([0]):
                assert awaited(drive_client.go(heading)).outcome == ARRIVED
            room.check_arrivals({0: position})
        period_ms = longest_control_period_ms(drive_client.client)
    print(f"{kind}: {period_ms} ms, {room.worst_offset_mm:.1f} mm")
    assert longest_ms[0] <= period_ms <= longest_ms[1]
    assert room.worst_offset_mm < 8
    assert not room.contacts


COUNT_COLLECTIONS = """
from giveway_robot import heap
class Counter:
    collections = 0
    def collect(self):
        self.collections += 1
    def mem_free(self):
        return self.collections
heap.gc = Counter()
"""


def test_a_robot_collects_garbage_before_a_move_and_not_for_a_hello_during_it(until):
    with connected("pololu-3pi") as (drive_client, room):
        client = drive_client.client
        code = f"exec({COUNT_COLLECTIONS!r}); from giveway_robot.robot import run; run()\r"
        client.channel.type(b"\x03", b">>> ", 30)
        client.channel.type(code.encode(), b"giveway: ready", 30)
        client.open(client.hello())
        place(drive_client, room)
        room.pace = 0.05
        room.put(0, (0, 0), EAST)
        before, switches = client.hello().free_bytes, len(room.switch_times(0))
        pending = drive_client.go(EAST)
        until(lambda: next(pending) or len(room.switch_times(0)) > switches)
        during = [client.hello().free_bytes for _ in range(2)]
    assert during[0] == during[1] > before
