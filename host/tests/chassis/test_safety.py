"""Motors stop on every way out, and no move is made twice or late."""

import json
import time
from contextlib import contextmanager

import pytest

from giveway.emulation.fleets import emulated_fleet
from giveway.emulation.simulator.operator import SimulatedAssistant
from giveway.emulation.simulator.parameters import simulated_chassis
from giveway.emulation.simulator.simulated_fleet import simulated_lab
from giveway.engine.spec import Spec
from giveway.errors import RunError
from giveway.fleet.client import RefusedError
from giveway.fleet.driving.calibration import calibrate
from giveway.fleet.driving.drive_client import DriveClient, Report
from giveway.fleet.opening import open_client
from giveway.links.channel import awaited
from giveway.links.codec import to_wire
from giveway.runs import stopping
from giveway.worlds import parse_world
from giveway_core import driving as orders

CORRIDOR = Spec(
    parse_world('map = """\nA......a\n"""', "corridor"), "cq", episodes=1, settings={"epsilon": 0}
)
EAST = 1
LINKS = ("serial", "udp", "espnow", "radio")


class Robot:
    """One simulated XRP on the floor, facing east."""

    def __init__(self, lab, room, drive_client):
        self.lab, self.room, self.drive_client, self.client = (
            lab,
            room,
            drive_client,
            drive_client.client,
        )

    def put(self, pace=None):
        self.room.pace = pace
        self.room.put(0, (0, 0), EAST)
        self._earlier = len(self.room.switch_times(0))

    def place(self, pace=None):
        self.put()
        awaited(self.drive_client.place(EAST, 350))
        self.put(pace)

    def switch_times(self):
        return self.room.switch_times(0)[self._earlier :]

    def set_out(self, until):
        """Give one order, and nothing more."""
        pending = self.drive_client.go(EAST)
        until(lambda: next(pending) or self.switch_times())
        return pending


@contextmanager
def one_robot(link=None, **figures):
    (chassis,) = simulated_chassis("xrp", 1, **figures)
    with (
        simulated_lab(CORRIDOR, [chassis], link) as (lab, room),
        open_client(lab.boards[0]) as client,
    ):
        client.open(client.identify())
        robot = Robot(lab, room, DriveClient(client, chassis))
        calibrate(robot.drive_client, SimulatedAssistant(room, 0))
        yield robot


@pytest.fixture(scope="module")
def wired():
    with one_robot() as robot:
        yield robot


@pytest.fixture
def robot(wired):
    wired.put()
    wired.client.open(wired.client.identify())
    wired.client.call(orders.CLEAR)
    return wired


def test_ctrl_c_stops_the_motors_although_the_library_would_leave_them_on(robot, until):
    robot.place(pace=0.1)
    robot.set_out(until)
    assert len(robot.switch_times()) == 1
    assert b"giveway: stopped" in robot.client.channel.type(b"\x03", b">>> ", 30)
    assert len(robot.switch_times()) == 2


def test_an_exception_that_ends_the_firmware_stops_the_motors(robot, until):
    fault = (
        b"import giveway_robot.tables as t; t.Tables.status = lambda *_: 1 / 0; "
        b"from giveway_robot.robot import run; run()\r"
    )
    robot.client.channel.type(b"\x03", b">>> ", 30)
    robot.client.channel.type(fault, b"giveway: ready", 30)
    robot.client.open(robot.client.hello())
    robot.place(pace=0.1)
    robot.set_out(until)
    with pytest.raises(RunError, match="not running"):
        robot.client.status()
    assert "ZeroDivisionError" in robot.client.channel.console
    assert len(robot.switch_times()) == 2


HANG_ONCE_MOVING = """
from giveway_robot.chassis import clock, xrp
drive = xrp.Chassis.drive
def hang(chassis, left, right):
    drive(chassis, left, right)
    while left or right:
        clock.sleep_ms(20)
xrp.Chassis.drive = hang
"""


def test_a_library_that_hangs_in_mid_move_has_its_motors_stopped(until):
    with one_robot() as robot:
        fault = f"exec({HANG_ONCE_MOVING!r}); from giveway_robot.robot import run; run()\r"
        robot.client.channel.type(b"\x03", b">>> ", 30)
        robot.client.channel.type(fault.encode(), b"giveway: ready", 30)
        robot.client.open(robot.client.hello())
        robot.place(pace=1)
        robot.set_out(until)
        until(lambda: len(robot.switch_times()) == 2)
        with pytest.raises(RunError, match="does not answer"):
            robot.client.hello(0.2)


def test_a_stop_keeps_its_first_cause_and_refuses_moves_until_it_is_cleared(robot, until):
    robot.place(pace=0.2)
    pending = robot.set_out(until)
    robot.client.call(orders.STOP, [orders.BY_CONSOLE])
    assert robot.client.call(orders.STOP, [orders.BY_COMMAND])[-1] == orders.BY_CONSOLE
    report = awaited(pending)
    assert (report.outcome, report.stop_cause) == (orders.STOPPED, orders.BY_CONSOLE)
    robot.place()
    assert awaited(robot.drive_client.go(EAST)).outcome == orders.STOPPED
    assert not robot.switch_times()
    robot.client.call(orders.CLEAR)
    assert (
        awaited(robot.drive_client.go(EAST)).outcome == orders.STOPPED
    )  # It has to go back first.
    assert awaited(robot.drive_client.retreat()).outcome == orders.ARRIVED
    assert awaited(robot.drive_client.go(EAST)).outcome == orders.ARRIVED


def order_frame(robot, steps):
    clock = Report.read(robot.client.request(orders.REPORT)).clock
    word = ((clock + steps) << orders.DEADLINE_SHIFT | EAST) & 0xFFFF
    return robot.client.next_frame(orders.GO, [word])


def test_a_burst_of_one_order_makes_one_move(robot):
    robot.place()
    frame = order_frame(robot, orders.LONGEST_DEADLINE)
    for _ in range(2):  # The second burst comes after the move, and after a newer request.
        robot.client.channel.link.send(5 * to_wire(frame))
        awaited(robot.drive_client.inquire())
    assert len(robot.switch_times()) == 2


def test_an_order_that_is_held_up_expires(robot):
    robot.place()
    frame = order_frame(robot, 2)
    time.sleep(0.3)
    assert Report.read(awaited(robot.client.channel.ask(frame)).body).outcome == orders.LATE
    assert not robot.switch_times()
    assert (
        awaited(robot.drive_client.inquire()).outcome == orders.LATE
    )  # The host can tell later, too.
    assert awaited(robot.drive_client.go(EAST)).outcome == orders.ARRIVED


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        (orders.GO, []),
        (orders.PLACE, [0]),
        (orders.PULSE, [0, 1001, 0]),
        (orders.TRAVEL, [0, 30_000, 0]),
        (orders.SET_CALIBRATION, [1, 1, 1]),
        (orders.SET_CALIBRATION, [1, 1, 1, 1, 1, 0, 0, 0, 0]),
    ],
)
def test_malformed_orders_are_refused(robot, kind, body):
    robot.place()
    with pytest.raises(RefusedError):
        robot.client.request(kind, body)
    assert not robot.switch_times()


def test_a_chassis_with_a_slow_start_up_is_waited_for(monkeypatch):
    (chassis,) = simulated_chassis("alvik", 1)
    with (
        simulated_lab(CORRIDOR, [chassis], overrides={"start_up_s": 4}) as (lab, _),
        open_client(lab.boards[0].model_copy(update={"chassis": chassis})) as client,
    ):
        monkeypatch.setattr("giveway.links.deadlines.START_UP_S", 2)
        assert client.identify().id == lab.boards[0].id
        assert "\U0001f40d" in client.channel.console


@pytest.mark.parametrize("link", ["serial", "udp"])
def test_motors_stop_when_the_host_vanishes(until, link):
    with one_robot(link, silence_s=None) as robot:
        robot.place(pace=1)
        robot.set_out(until)
        until(lambda: len(robot.switch_times()) == 2)
        # On a wire silence ends the move. On a radio the permission is for one cell.
        wanted = orders.SILENCED if link == "serial" else orders.ARRIVED
        assert awaited(robot.drive_client.inquire()).outcome == wanted
        assert len(robot.switch_times()) == 2


@pytest.mark.long
@pytest.mark.parametrize("link", LINKS)
def test_how_soon_motors_stop(until, link):
    with one_robot(link, silence_s=0.5) as robot:
        after_stop, after_silence = [], []
        for _ in range(10):
            robot.place(pace=1)
            robot.set_out(until)
            time.sleep(0.15)
            sent = time.time()
            assert stopping.stop(robot.lab.boards).robots[0].cause == "giveway stop"
            until(lambda: len(robot.switch_times()) == 2)
            after_stop.append(robot.switch_times()[1] - sent)
            assert awaited(robot.drive_client.inquire()).outcome == orders.STOPPED
            stopping.clear(robot.lab.boards)

            robot.place(pace=1)
            robot.set_out(until)
            until(lambda: len(robot.switch_times()) == 2)
            after_silence.append(robot.switch_times()[1] - robot.switch_times()[0])
            assert awaited(robot.drive_client.inquire()).outcome == orders.SILENCED
    print(f"\n{link}: stop {max(after_stop):.3f} s, silence {max(after_silence):.3f} s at worst")
    assert max(after_stop) < 0.1 or link not in ("serial", "udp")
    assert max(after_silence) < 0.6


def test_giveway_stop_halts_a_run_in_mid_move_until_it_is_resumed(
    driving, finish_and_verify, giveway, until, in_background
):
    run = driving(CORRIDOR, "xrp")
    room, file = run.fleet.room, run.fleet.lab.file
    with run.closing:
        run.start_server()
        run.advance(1)
        room.pace, before = 0.1, len(room.switch_times(0))
        ending = in_background(finish_and_verify, run)
        until(lambda: len(room.switch_times(0)) > before)
        code, out, _ = giveway("stop", file, "--json")
        room.pace = None
        assert (code, json.loads(out)["robots"][0]["cause"]) == (0, "giveway stop")
        until(lambda: run.fleet.bodies.incidents)
        assert run.fleet.bodies.incidents[0].cause == "it was stopped by giveway stop"
        assert giveway("stop", file, "--clear")[0] == 0
        time.sleep(0.3)
        assert len(room.switch_times(0)) == before + 2
        assert giveway("stop", "--resume")[0] == 0
        assert len(ending.result(60)["failed_moves"]) == 1


def test_a_run_that_is_interrupted_stops_its_robots(driving, monkeypatch):
    run = driving(CORRIDOR, "xrp")
    room, link = run.fleet.room, run.fleet.members[0].client.channel.link
    room.pace, before, receive = 0.1, len(room.switch_times(0)), link.receive

    def interrupted():
        if len(room.switch_times(0)) > before:
            raise KeyboardInterrupt
        return receive()

    monkeypatch.setattr(link, "receive", interrupted)
    with pytest.raises(KeyboardInterrupt):
        run.finish()
    monkeypatch.undo()
    assert awaited(run.fleet.drive_clients[0].inquire()).stop_cause == orders.BY_HOST


def test_giveway_stop_reaches_robots_without_a_chassis_and_names_a_silent_one(giveway):
    with emulated_fleet(2) as fleet:
        fleet.emulators[1].unplug()
        code, out, complaint = giveway("stop", fleet.file)
    assert code == 1
    assert out == f"{fleet.boards[0]}: stopped by giveway stop\n"
    assert f"{fleet.boards[1]} did not answer" in complaint


def test_giveway_stop_does_not_pretend(giveway):
    code, _, complaint = giveway("stop")
    assert code == 1
    assert "Name the robots' fleet file" in complaint
