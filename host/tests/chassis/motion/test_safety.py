"""Motors stop on every way out, and no move is made twice or late."""

import json
import time

import pytest

from giveway.emulation.fleets import emulated_fleet
from giveway.emulation.simulator.parameters import simulated_chassis
from giveway.emulation.simulator.simulated_fleet import simulated_lab
from giveway.engine.spec import Spec
from giveway.errors import RunError
from giveway.fleet.client import RefusedError
from giveway.fleet.driving.drive_client import Report
from giveway.fleet.opening import open_client
from giveway.links.channel import awaited
from giveway.links.codec import to_wire
from giveway.runs import stopping
from giveway.worlds import parse_world
from giveway.worlds.floor import EAST
from giveway_core import driving as orders

CORRIDOR = Spec(
    parse_world('map = """\nA......a\n"""', "corridor"), "cq", episodes=1, settings={"epsilon": 0}
)
LINKS = ("serial", "udp", "espnow", "radio")


@pytest.fixture(scope="module")
def wired(lasting_robots):
    return lasting_robots("xrp")[0]


@pytest.fixture
def robot(wired):
    wired.client.open(wired.client.identify())
    wired.place()
    return wired


def test_ctrl_c_stops_the_motors_although_the_library_would_leave_them_on(robot):
    robot.set_out(EAST, EAST)
    assert len(robot.switch_times()) == 1
    assert b"giveway: stopped" in robot.client.channel.type(b"\x03", b">>> ", 30)
    assert len(robot.switch_times()) == 2
    robot.room.sleep(1)  # The room waits for no firmware that has ended.


def test_an_exception_that_ends_the_firmware_stops_the_motors(robot):
    robot.restart_with("import giveway_robot.tables as t; t.Tables.status = lambda *_: 1 / 0")
    robot.place()
    robot.set_out(EAST, EAST)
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


def test_a_library_that_hangs_in_mid_move_has_its_motors_stopped(robots):
    (robot,) = robots("xrp")
    robot.restart_with(HANG_ONCE_MOVING)
    robot.place()
    robot.set_out(EAST, EAST, seconds=1)
    on, off = robot.switch_times()
    assert off - on <= 0.5
    with pytest.raises(RunError, match="does not answer"):
        robot.client.hello(0.2)


def test_a_stop_keeps_its_first_cause_and_refuses_moves_until_it_is_cleared(robot):
    robot.set_out(EAST, EAST, EAST, seconds=2.5)
    robot.client.call(orders.STOP, [orders.BY_CONSOLE])
    assert len(robot.switch_times()) == 2  # Without waiting for a control step.
    assert robot.client.call(orders.STOP, [orders.BY_COMMAND])[-1] == orders.BY_CONSOLE
    report = robot.finish()
    assert (report.outcome, report.stop_cause) == (orders.STOPPED, orders.BY_CONSOLE)
    assert (len(report.times_ms), robot.drive_client.permission) == (1, [])
    assert awaited(robot.drive_client.retreat()).outcome == orders.STOPPED
    robot.client.call(orders.CLEAR)
    assert robot.go(EAST).outcome == orders.STOPPED  # It has to go back first.
    assert len(robot.switch_times()) == 2
    assert awaited(robot.drive_client.retreat()).outcome == orders.ARRIVED
    assert robot.go(EAST).outcome == orders.ARRIVED
    assert robot.offset_mm((2, 0)) < 8


def test_a_stop_ends_the_permission_even_if_it_is_cleared_at_once(robot):
    robot.set_out(EAST, EAST)
    robot.client.call(orders.STOP, [orders.BY_CONSOLE])
    robot.client.call(orders.CLEAR)
    assert robot.finish().outcome == orders.STOPPED
    assert len(robot.switch_times()) == 2


def test_a_robot_that_is_stopped_while_it_stands_does_not_set_out(robot):
    robot.client.call(orders.STOP, [orders.BY_CONSOLE])
    assert robot.go(EAST).outcome == orders.STOPPED
    assert not robot.switch_times()


def one_move_east(robot, clock_steps):
    """Return the body of a GO that expires in so many steps of the robot's clock."""
    last = awaited(robot.drive_client.update())
    permission = last.finished | 1 << orders.MOVES_SHIFT | EAST << orders.HEADINGS_SHIFT
    return [last.clock + clock_steps, permission]


def test_a_permission_makes_one_move_however_often_it_comes(robot):
    body = one_move_east(robot, orders.LONGEST_DEADLINE)
    for _ in range(4):  # As new requests, during the move and after it, and each with copies.
        frame = robot.client.next_frame(orders.GO, body)
        robot.client.channel.link.send(5 * to_wire(frame))
        awaited(robot.client.channel.ask(frame))
        robot.room.sleep(1.5)
    assert len(robot.switch_times()) == 2
    assert robot.offset_mm((1, 0)) < 8


def test_a_permission_that_is_held_up_expires(robot):
    body = one_move_east(robot, 2)
    robot.room.sleep(0.3)
    assert Report.read(robot.client.request(orders.GO, body)).unfinished == 0
    robot.room.sleep(1)
    assert not robot.switch_times()
    assert robot.go(EAST).outcome == orders.ARRIVED


def test_the_host_gives_up_the_moves_whose_permission_is_always_late(robot, monkeypatch):
    robot.set_out(EAST)
    ask = robot.client.ask

    def held_up(kind, body):
        robot.room.sleep(6)
        return ask(kind, body)

    monkeypatch.setattr(robot.client, "ask", held_up)
    report = robot.go(EAST)
    assert (report.outcome, len(report.times_ms)) == (orders.LATE, 1)
    assert not robot.drive_client.permission
    assert robot.offset_mm((1, 0)) < 8


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        (orders.GO, [0]),
        (orders.PLACE, [0]),
        (orders.RETREAT, []),
        (orders.PULSE, [0, 1001, 0]),
        (orders.TRAVEL, [0, 30_000, 0]),
        (orders.SET_CALIBRATION, [1, 1, 1]),
        (orders.SET_CALIBRATION, [1, 1, 1, 1, 1, 0, 0, 0, 0]),
    ],
)
def test_malformed_orders_are_refused(robot, kind, body):
    with pytest.raises(RefusedError):
        robot.client.request(kind, body)
    robot.room.sleep(1)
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
def test_motors_stop_when_the_host_vanishes(robots, link):
    (robot,) = robots("xrp", link=link, silence_s=None)
    robot.place()
    robot.set_out(EAST, EAST, EAST, seconds=20)
    on, off = robot.switch_times()
    if link == "serial":
        assert robot.finish().outcome == orders.SILENCED
        assert off - on <= 0.53
    else:  # On a radio it drives to the end of its permission.
        assert robot.finish().outcome == orders.ARRIVED
        assert robot.offset_mm((3, 0)) < 8


@pytest.mark.long
@pytest.mark.parametrize("link", LINKS)
def test_how_soon_motors_stop(robots, in_background, link):
    (robot,) = robots("xrp", link=link)
    after_stop, after_silence = [], []
    for trial in range(10):
        robot.drive_client.silence_s = None
        robot.place()
        robot.set_out(EAST, EAST, EAST, seconds=0.2 * trial)
        robot.room.pace = 1
        driving = in_background(robot.room.sleep, 0.4)
        time.sleep(0.15)
        sent = time.time()
        assert stopping.stop(robot.lab.boards).robots[0].cause == "giveway stop"
        after_stop.append(robot.switch_times(is_simulated=False)[1] - sent)
        driving.result(30)
        robot.room.pace = None
        assert robot.finish().outcome == orders.STOPPED

        robot.drive_client.silence_s = 0.5
        robot.place()
        heard_at = robot.room.now()
        robot.set_out(EAST, EAST, EAST, seconds=1)
        after_silence.append(robot.switch_times()[1] - heard_at)
        assert robot.finish().outcome == orders.SILENCED
    print(f"\n{link}: stop {max(after_stop):.3f} s, silence {max(after_silence):.3f} s at worst")
    assert max(after_silence) < 0.55


def test_giveway_stop_halts_a_run_in_mid_move_until_it_is_resumed(
    driving, finish_and_verify, giveway, until, in_background
):
    run = driving(CORRIDOR, "xrp")
    room, file = run.fleet.room, run.fleet.lab.file
    with run.closing:
        run.start_server()
        room.pace, before = 0.1, len(room.switch_times(0))
        ending = in_background(finish_and_verify, run)
        until(lambda: len(room.switch_times(0)) > before)
        code, out, _ = giveway("stop", file, "--json")
        room.pace = None
        assert (code, json.loads(out)["robots"][0]["cause"]) == (0, "giveway stop")
        until(lambda: run.fleet.drivers.incidents)
        assert run.fleet.drivers.incidents[0].cause == "it was stopped by giveway stop"
        assert giveway("stop", file, "--clear")[0] == 0
        time.sleep(0.3)
        assert len(room.switch_times(0)) == before + 2
        assert giveway("stop", "--resume")[0] == 0
        assert len(ending.result(60)["incidents"]) == 1


def test_a_run_that_is_interrupted_stops_its_robots(driving, monkeypatch):
    run = driving(CORRIDOR, "xrp")
    room, link = run.fleet.room, run.fleet.members[0].client.channel.link
    room.pace, before, receive = 0.5, len(room.switch_times(0)), link.receive

    def interrupted():
        if len(room.switch_times(0)) > before:
            raise KeyboardInterrupt
        return receive()

    monkeypatch.setattr(link, "receive", interrupted)
    with pytest.raises(KeyboardInterrupt), run.fleet.stopping_at_end():
        run.finish()
    monkeypatch.undo()
    assert awaited(run.fleet.drive_clients[0].update()).stop_cause == orders.BY_HOST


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
