"""Simulated robots that the tests give orders to themselves, without a run."""

from contextlib import ExitStack, contextmanager

import pytest

from giveway.emulation.simulator.operator import SimulatedAssistant
from giveway.emulation.simulator.parameters import simulated_chassis
from giveway.emulation.simulator.simulated_fleet import simulated_lab
from giveway.engine.spec import Spec
from giveway.fleet.driving.calibration import calibrate
from giveway.fleet.driving.drive_client import DriveClient
from giveway.fleet.link_factory import LinkFactory
from giveway.links.channel import awaited
from giveway.worlds import parse_world
from giveway.worlds.floor import EAST
from giveway_core.driving import CLEAR

HALL = 'map = """\nA......a\nB......b\n........\n"""\n'


class Robot:
    def __init__(self, lab, room, number, drive_client):
        self.lab, self.room, self.number = lab, room, number
        self.drive_client, self.client = drive_client, drive_client.client
        self._earlier = 0

    def calibrate(self):
        calibrate(self.drive_client, SimulatedAssistant(self.room, self.number))

    def place(self, position=(0, 0), heading=EAST):
        """Let it come to rest, clear its stop, put it on the floor, and forget what went before."""
        awaited(self.drive_client.take_back())
        awaited(self.drive_client.finish())
        self.client.call(CLEAR)
        self.room.put(self.number, position, heading)
        awaited(self.drive_client.place(heading, self.room.site.cell_mm))
        self.room.reset_statistics()
        self._earlier = len(self.room.switch_times(self.number))

    def set_out(self, *headings, seconds=0.3):
        """Send a permission, and nothing more for so long."""
        self.drive_client.grant(*headings)
        awaited(self.drive_client.update())
        self.room.sleep(seconds)

    def go(self, *headings):
        return awaited(self.drive_client.go(*headings))

    def finish(self):
        return awaited(self.drive_client.finish())

    def switch_times(self, is_simulated=True):
        """Return when its motors went on and off, since it was placed."""
        return self.room.switch_times(self.number, is_simulated)[self._earlier :]

    def offset_mm(self, position):
        return abs(self.room.poses[self.number, :2] - self.room.site.middle_mm(position)).max()

    def restart_with(self, code):
        """Interrupt the firmware, run this code, and start it again."""
        line = f"exec({code!r}); from giveway_robot.robot import run; run()\r"
        self.client.channel.type(b"\x03", b">>> ", 30)
        self.client.channel.type(line.encode(), b"giveway: ready", 30)
        self.client.open(self.client.hello())


@contextmanager
def _connected(
    kinds,
    world=HALL,
    link=None,
    faults=None,
    overrides=None,
    vendor=None,
    is_calibrated=True,
    **figures,
):
    spec = Spec(parse_world(world, "hall"))
    chassis = simulated_chassis(kinds, kinds.count(",") + 1, **figures)
    with (
        simulated_lab(spec, chassis, link, overrides, vendor) as (lab, room),
        LinkFactory(faults, spec.seed) as link_factory,
    ):
        robots = []
        for number, client in enumerate(link_factory.clients(lab.boards)):
            client.open(client.identify())
            robots.append(Robot(lab, room, number, DriveClient(client, chassis[number], room)))
            if is_calibrated:
                robots[-1].calibrate()
        yield robots


def _starter():
    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(_connected(*arguments, **options))


@pytest.fixture
def robots():
    """Starts one robot of each of these kinds, in one room. Other options are chassis figures."""
    yield from _starter()


@pytest.fixture(scope="module")
def lasting_robots():
    """As `robots`, for a whole module."""
    yield from _starter()


@pytest.fixture(scope="session")
def hall():
    return HALL
