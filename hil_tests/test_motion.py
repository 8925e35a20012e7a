"""The motion acceptance test. With --fleet it needs --motors and -s, and a square of four cells."""

from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pytest

from giveway.emulation.simulator.operator import SimulatedAssistant, SimulatedOperator
from giveway.emulation.simulator.parameters import simulated_chassis
from giveway.emulation.simulator.simulated_fleet import simulated_lab
from giveway.engine.spec import Spec
from giveway.fleet.driving.calibration import calibrate
from giveway.fleet.driving.drive_client import DriveClient
from giveway.fleet.driving.operator import Operator
from giveway.fleet.driving.outcomes import cause_of
from giveway.fleet.driving.site import MARGIN_MM, Site
from giveway.fleet.driving.timing import WALL_CLOCK
from giveway.fleet.fleet_file import read_fleet
from giveway.fleet.member import Member
from giveway.fleet.opening import open_client
from giveway.links.channel import awaited
from giveway.worlds import parse_world
from giveway.worlds.floor import EAST, NORTH, SOUTH, WEST
from giveway_core import driving

from .lab import emulation_required

SQUARE = Spec(parse_world('map = """\nA.\n.a\n"""', "square"))
LAPS = 3 * [(EAST, SOUTH, WEST, NORTH), (SOUTH, EAST, NORTH, WEST)]
SIMULATED = ("alvik",)  # Without --fleet, the test itself is tried on this.


class Trial:
    """One robot, and whoever stands by."""

    def __init__(self, drive_client, operator, room=None):
        self.drive_client, self.operator, self.room = drive_client, operator, room

    def expect(self, order, outcome=driving.ARRIVED):
        report = awaited(order)
        said = "it arrived" if report.outcome == driving.ARRIVED else cause_of(report)
        assert report.outcome == outcome, said

    def place(self):
        self.operator.set_up({0: ((0, 0), EAST)})
        self.drive_client.client.call(driving.CLEAR)
        self.expect(self.drive_client.place(EAST, self.operator.site.cell_mm))

    def offset_mm(self):
        if self.room:
            return np.hypot(*self.room.poses[0, :2])
        return float(input("How far is the axle's middle from the crossing, in mm? "))


def pytest_generate_tests(metafunc):
    config = metafunc.config
    places = SIMULATED
    if name := config.getoption("--fleet"):
        fleet = read_fleet(config.invocation_params.dir / name)
        places = [board for board in fleet.robots if board.chassis and fleet.motors]
    metafunc.parametrize("trial", places, ids=str, indirect=True, scope="module")


@pytest.fixture(scope="module")
def trial(request):
    board, room, option = request.param, None, request.config.getoption
    with ExitStack() as stack:
        if board in SIMULATED:
            (chassis,) = simulated_chassis(board, 1)
            with emulation_required():
                lab, room = stack.enter_context(simulated_lab(SQUARE, [chassis]))
            board, operator = lab.boards[0], SimulatedOperator(room)
        elif not option("--motors") or option("capture") != "no":
            pytest.skip("it drives the robot and asks questions: add --motors -s")
        else:
            chassis = board.chassis
            size = float(input(f"\n{board}: how large are the cells, in mm? ")) / 1000
            operator = Operator(Site(Spec(replace(SQUARE.world, cell_size=size)), [chassis]))
            operator.notify = print
        client = stack.enter_context(open_client(board))
        client.open(Member(client).identify())
        stack.callback(client.call, driving.STOP, [driving.BY_HOST])
        drive_client = DriveClient(client, chassis, room or WALL_CLOCK)
        if room:
            calibrate(drive_client, SimulatedAssistant(room, 0))
        assert drive_client.calibration(), "Run giveway calibrate first."
        yield Trial(drive_client, operator, room)


def test_three_laps_each_way_end_where_they_began(trial):
    trial.place()
    for lap in LAPS:
        trial.expect(trial.drive_client.go(*lap))
    assert trial.offset_mm() <= MARGIN_MM / 2


def test_silence_and_a_stop_end_a_move_and_the_robot_comes_back(trial, monkeypatch):
    drive_client = trial.drive_client
    monkeypatch.setattr(drive_client, "silence_s", 0.4)
    trial.place()
    for outcome in driving.SILENCED, driving.STOPPED:
        trial.expect(_interrupted(drive_client, outcome), outcome)
        drive_client.client.call(driving.CLEAR)
        trial.expect(drive_client.retreat())
    assert trial.offset_mm() <= MARGIN_MM / 2


def _interrupted(drive_client, outcome):
    """Order a move, and then fall silent or stop it."""
    drive_client.grant(EAST)
    yield from drive_client.update()
    drive_client.clock.sleep(1.5 if outcome == driving.SILENCED else 0.1)
    if outcome == driving.STOPPED:
        drive_client.client.call(driving.STOP, [driving.BY_COMMAND])
    return (yield from drive_client.finish())
