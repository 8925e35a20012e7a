"""When a move fails, the motors stop, nothing touches, the cause is named and the run goes on."""

import os
import time

import pytest

from giveway.engine.spec import Spec
from giveway.fleet.driving.heartbeat import Heartbeat
from giveway.fleet.driving.operator import Operator
from giveway.links import deadlines
from giveway.worlds import parse_world

QUEUE = Spec(
    parse_world('map = """\nBA......ba\n"""', "queue"), "cq", episodes=1, settings={"epsilon": 0}
)
TWO_LANES = parse_world(
    '''map = """\n......\n......\n......\n"""
robots = [
    { start = [0, 0], route = [[5, 0], [0, 0]] },
    { start = [0, 2], route = [[5, 2], [0, 2]] },
]''',
    "two-lanes",
)
CAUSES = {
    "blocked": "a wheel is blocked",
    "lifted": "it was picked up",
    "flat": "its battery is flat, or switched off",
    "broken": "it was stopped by an exception on the robot",
}


def causes(summary):
    return [(incident["robot"], incident["cause"]) for incident in summary["incidents"]]


def drive_a_tick(run):
    run.advance(1)
    run.simulation.order("settle")


def drive_for(run, seconds):
    clock = run.simulation.state.clock[0]
    end_ms = clock.floor_ms + 1000 * seconds
    while clock.floor_ms < end_ms:
        run.advance(1)


@pytest.mark.parametrize(
    "kind", ["pololu-3pi", *(pytest.param(k, marks=pytest.mark.long) for k in ("xrp", "alvik"))]
)
def test_a_blocked_wheel_a_lift_a_flat_battery_and_a_dead_sensor(
    driving, finish_and_verify, caplog, kind
):
    run = driving(QUEUE, kind)
    drive_a_tick(run)
    for x, (mishap, cause) in enumerate(CAUSES.items(), 2):
        run.fleet.room.befall(0, mishap, after_ms=300)
        drive_a_tick(run)
        assert f"Robot A at [{x}, 0]: {cause}." in caplog.text
        assert f"Put robot A on [{x}, 0], facing east" in caplog.text
    summary = finish_and_verify(run)
    assert causes(summary) == [(0, cause) for cause in CAUSES.values()]
    assert summary["unfinished"] == 0


def test_with_no_other_way_a_robot_backs_away_twice_and_then_calls_for_help(
    driving, finish_and_verify, caplog
):
    run = driving(Spec(QUEUE.world, episodes=1), "xrp")
    room = run.fleet.room
    room.obstacles.append((4.2 * room.site.cell_mm, 0, 30))
    assert causes(finish_and_verify(run)) == 3 * [(0, "an obstacle is ahead")]
    assert caplog.text.count("Put robot A on [3, 0]") == 1


def test_a_blocked_way_gets_a_detour_and_is_tried_again(driving, finish_and_verify, caplog):
    run = driving(Spec(TWO_LANES, minutes=1.5), "xrp")
    room, state = run.fleet.room, run.simulation.state
    room.obstacles.append((3.1 * room.site.cell_mm, 0, 30))
    drive_for(run, 25)
    assert state.closures.nonzero()[0].tolist() == [3]
    assert state.robots[0].deliveries == 1
    room.obstacles.clear()
    summary = finish_and_verify(run)
    assert causes(summary) == [(0, "an obstacle is ahead")]
    assert "Put robot" not in caplog.text
    assert not state.closures.any()


def test_a_bumper_ends_the_move(driving):
    run = driving(Spec(TWO_LANES, minutes=1), "pololu-3pi")
    room = run.fleet.room
    room.obstacles.append((2 * room.site.cell_mm, 0, 10))
    drive_for(run, 6)
    assert causes(run.fleet.findings()) == [(0, "it bumped into something")]
    assert room.contacts


def test_an_operator_pauses_picks_one_up_puts_it_back_and_goes_on(
    driving, finish_and_verify, until, in_background, monkeypatch, caplog
):
    run = driving(QUEUE, "alvik")
    room = run.fleet.room
    run.fleet.drivers.operator = Operator(room.site)  # The real one, at a terminal.
    run.fleet.set_control(run.control)
    reading, writing = os.pipe()
    with os.fdopen(reading) as terminal, os.fdopen(writing, "w", buffering=1) as keyboard:
        monkeypatch.setattr("sys.stdin", terminal)
        run.control.step()
        ending = in_background(finish_and_verify, run)
        until(lambda: run.trace_buffer.ticks)
        run.control.between_slices(lambda: None).result(60)
        assert run.fleet.drivers.positions == {0: (2, 0), 1: (1, 0)}
        room.befall(1, "lifted")
        room.sleep(1)
        before = len(room.switch_times(0))
        run.control.resume()
        until(lambda: "Type go" in caplog.text)
        assert "Put robot B on [1, 0], facing east" in caplog.text
        room.put(1, (1, 0), 1)
        keyboard.write("\n")
        time.sleep(0.3)
        assert (run.control.mode, len(room.switch_times(0))) == ("paused", before)
        keyboard.write("go\n")
        summary = ending.result(60)
    assert causes(summary) == [(1, "it was picked up")]


def test_a_stop_that_no_robot_has_heard_takes_their_permissions_back(
    driving, finish_and_verify, until, in_background
):
    run = driving(Spec(TWO_LANES, minutes=0.5), "pololu-3pi")
    drive_for(run, 1)
    while len(granted := run.simulation.executor.poses()[0].granted) < 2:
        run.simulation.advance(1, run.fleet, seconds=0)
    run.control.stop("Pressed")
    ending = in_background(finish_and_verify, run)
    until(lambda: run.fleet.dialogue.pending)
    assert run.fleet.drivers.positions[0] != granted[-1]
    run.control.clear()
    run.control.resume()
    assert min(ending.result(60)["deliveries"]) > 3


def test_a_robot_beside_its_line_says_that_it_is_lost(driving):
    run = driving(QUEUE, "alvik")
    drive_a_tick(run)
    run.fleet.room.put(0, (2, 0.25), 1)
    drive_a_tick(run)
    assert causes(run.fleet.findings()) == [(0, "it lost the line")]


def test_a_robot_that_restarts_in_mid_move_is_placed_again(driving, finish_and_verify):
    run = driving(QUEUE, "pololu-3pi")
    run.advance(5)
    run.fleet.lab.emulators[0].reset()
    cause = "it has restarted, and does not know where it is"
    assert causes(finish_and_verify(run))[-1] == (0, cause)


def test_the_others_go_round_a_silent_robot_until_it_rejoins(
    driving, finish_and_verify, monkeypatch
):
    monkeypatch.setattr(deadlines, "LOST_ROBOT_S", 0)
    run = driving(Spec(TWO_LANES, minutes=1), "pololu-3pi")
    simulation, wire = run.simulation, run.fleet.members[0].client.channel.link
    drive_for(run, 1)
    with monkeypatch.context() as cut:
        cut.setattr(wire, "send", lambda _: None)
        drive_for(run, 20)
    robots = simulation.state.robots
    assert (robots[0].is_retired, robots[0].deliveries, robots[1].deliveries > 2) == (True, 0, True)
    assert simulation.state.closures.any()
    assert run.fleet.health()[0]["is_stale"]
    simulation.order("remove", 0)
    assert not simulation.state.closures.any()
    drive_for(run, 5)
    simulation.order("restore", 0, 6)
    summary = finish_and_verify(run)
    assert (summary["retired"], summary["deliveries"][0] > 3) == ([], True)


def test_a_flat_battery_retires_a_robot_and_calls_nobody(driving, finish_and_verify, caplog):
    run = driving(Spec(TWO_LANES, minutes=0.5), "pololu-3pi")
    run.fleet.room.befall(1, "flat", after_ms=1500)
    summary = finish_and_verify(run)
    assert (summary["retired"], summary["unserved"], summary["deliveries"][1]) == ([1], [], 0)
    assert summary["deliveries"][0] > 3
    assert "Put robot" not in caplog.text


def test_a_robot_whose_battery_is_low_finishes_its_queue_and_can_rejoin(
    driving, finish_and_verify, monkeypatch
):
    run = driving(Spec(TWO_LANES, minutes=0.3), "pololu-3pi,pins")  # Only the first can tell.
    with monkeypatch.context() as drained:
        drained.setattr("giveway.fleet.driving.board_bodies.LOW_BATTERY", 1.1)
        drive_for(run, 6)
    assert [robot.is_retired for robot in run.simulation.state.robots] == [True, False]
    assert not run.simulation.state.closures.any()
    run.simulation.order("restore", 0)
    summary = finish_and_verify(run)
    assert causes(summary) == [(0, "its battery is low")]
    assert (summary["deliveries"][0] > 0, run.fleet.health()[0]["fault"]) == (True, None)


def test_a_host_that_is_busy_is_not_taken_for_silent(driving, finish_and_verify):
    run = driving(QUEUE, "xrp", silence_s=1)
    room, channel = run.fleet.room, run.fleet.members[0].client.channel
    run.advance(4)
    with Heartbeat(run.fleet.drive_clients, run.fleet.attendance):
        for _ in range(3):
            room.sleep(0.6)
            heard_before = channel.last_sent
            while channel.last_sent == heard_before:
                time.sleep(0.01)
    assert not finish_and_verify(run)["incidents"]


def test_a_link_is_lost_in_mid_move(driving, finish_and_verify):
    run = driving(QUEUE, "xrp", silence_s=0.8)
    run.advance(4)
    run.fleet.room.sleep(3)
    assert (0, "its link was lost in mid-move") in causes(finish_and_verify(run))
