"""When a move fails, the motors stop, nothing touches, the cause is named and the run goes on."""

import os
import random
import time
from collections import Counter

import pytest

from giveway.engine.spec import Spec
from giveway.fleet.driving.operator import Operator
from giveway.links.channel import awaited
from giveway.worlds import load_world, parse_world
from giveway_core.driving import LIFTED

QUEUE = Spec(
    parse_world('map = """\nBA......ba\n"""', "queue"),
    "cq",
    episodes=1,
    settings={"epsilon": 0},
)
CAUSES = {
    "blocked": "a wheel is blocked",
    "lifted": "it was picked up",
    "flat": "its battery is flat, or switched off",
    "broken": "it was stopped by an exception on the robot",
}


def causes(summary):
    return [(incident["robot"], incident["cause"]) for incident in summary["incidents"]]


@pytest.mark.parametrize("kind", ["xrp", "alvik", "pololu-3pi"])
def test_a_blocked_wheel_a_lift_a_flat_battery_and_a_dead_sensor(
    driving, finish_and_verify, caplog, kind
):
    run = driving(QUEUE, kind)
    run.advance(1)
    for mishap, cause in CAUSES.items():
        run.fleet.room.befall(0, mishap, after_ms=450)
        moves = run.advance(1).moves
        assert moves["is_held"].all()  # Its follower too.
        assert f"Robot A at [2, 0]: {cause}." in caplog.text
        assert len(run.fleet.room.switch_times(0)) % 2 == 0
    assert "Put robot A on [2, 0], facing east" in caplog.text
    summary = finish_and_verify(run)
    assert causes(summary) == [(0, cause) for cause in CAUSES.values()]
    assert summary["unfinished"] == 0


def test_a_robot_backs_away_from_an_obstacle_and_then_calls_for_help(
    driving, finish_and_verify, caplog
):
    run = driving(QUEUE, "xrp")
    run.advance(1)
    room = run.fleet.room
    room.obstacles.append((3.2 * room.site.cell_mm, 0, 30))
    for _ in range(2):
        run.advance(1)
        assert room.poses[0, 0] == pytest.approx(2 * room.site.cell_mm, abs=5)
    assert "Put robot" not in caplog.text
    assert causes(finish_and_verify(run)) == 3 * [(0, "an obstacle is ahead")]


def test_a_bumper_ends_the_move(driving):
    run = driving(QUEUE, "pololu-3pi")
    run.advance(1)
    room = run.fleet.room
    room.obstacles.append((3 * room.site.cell_mm, 0, 10))
    run.advance(1)
    assert causes(run.fleet.findings()) == [(0, "it bumped into something")]
    assert room.contacts
    assert room.poses[0, 0] == pytest.approx(2 * room.site.cell_mm, abs=5)


def test_an_operator_pauses_picks_one_up_puts_it_back_and_goes_on(
    driving, finish_and_verify, until, in_background, monkeypatch, caplog
):
    run = driving(QUEUE, "alvik")
    room, executor = run.fleet.room, run.fleet.bodies
    executor.operator = Operator(room.site)  # The real one, at a terminal.
    run.fleet.set_control(run.control)
    reading, writing = os.pipe()
    with os.fdopen(reading) as terminal, os.fdopen(writing, "w", buffering=1) as keyboard:
        monkeypatch.setattr("sys.stdin", terminal)
        run.advance(1)
        room.befall(1, "lifted")
        until(lambda: awaited(run.fleet.drive_clients[1].report()).outcome == LIFTED)
        monkeypatch.setattr("giveway.fleet.driving.move_executor.IDLE_S", -100)
        before = len(room.switch_times(0))
        ending = in_background(finish_and_verify, run)
        until(lambda: "Type go" in caplog.text)
        assert "Put robot B on [1, 0], facing east" in caplog.text
        room.put(1, (1, 0), 1)
        keyboard.write("\n")
        time.sleep(0.3)
        assert (run.control.mode, len(room.switch_times(0))) == ("paused", before)
        keyboard.write("go\n")
        summary = ending.result(60)
    assert causes(summary) == [(1, "it was picked up")]
    assert "failed_moves" not in summary


def test_a_robot_beside_its_line_says_that_it_is_lost(driving):
    run = driving(QUEUE, "alvik")
    run.advance(1)
    run.fleet.room.put(0, (2, 0.25), 1)
    run.advance(1)
    assert causes(run.fleet.findings()) == [(0, "it lost the line")]


def test_a_robot_that_restarts_is_placed_again_and_keeps_its_learning(driving, finish_and_verify):
    run = driving(QUEUE, "pololu-3pi")
    run.advance(2)
    run.fleet.lab.emulators[0].reset()
    assert causes(finish_and_verify(run))[-1] == (
        0,
        "it has restarted, and does not know where it is",
    )


@pytest.mark.parametrize(
    ("link", "seconds"), [(None, 1.5), ("udp", 5), pytest.param(None, 8, marks=pytest.mark.long)]
)
def test_a_link_is_lost_in_mid_move(driving, finish_and_verify, monkeypatch, link, seconds):
    run = driving(QUEUE, "xrp", link, silence_s=0.8)
    room, wire = run.fleet.room, run.fleet.members[0].client.channel.link
    run.advance(1)
    before, send, receive = len(room.switch_times(0)), wire.send, wire.receive

    def is_cut():
        setting_out = room.switch_times(0)[before:]
        if setting_out[1:]:
            room.pace = None
        return setting_out and time.time() < setting_out[0] + seconds

    monkeypatch.setattr(wire, "send", lambda data: is_cut() or send(data))
    monkeypatch.setattr(wire, "receive", lambda: receive() * (not is_cut()))
    room.pace = 0.5
    assert run.advance(1).moves["is_held"].all()
    monkeypatch.undo()
    assert any("its link" in cause for robot, cause in causes(finish_and_verify(run)) if robot == 0)


@pytest.mark.long
@pytest.mark.parametrize("kind", ["xrp", "alvik", "pololu-3pi", "pins"])
def test_mishaps_at_any_moment_of_a_crowd_s_moves(driving, finish_and_verify, kind):
    world = load_world("grid-game-2", robots=4, seed=1)
    spec = Spec(world, "independent", episodes=8, max_ticks=20, settings={"epsilon": 0.5})
    run, draw = driving(spec, kind), random.Random(0)
    while not run.simulation.is_finished:
        mishap = draw.choice(["blocked", "lifted", "flat"])
        run.fleet.room.befall(draw.randrange(4), mishap, draw.randrange(1, 2500))
        run.advance(1)
    print(
        kind,
        Counter(each.cause for each in run.fleet.bodies.incidents),
        run.fleet.room.least_gap_mm,
    )
    assert len(finish_and_verify(run)["incidents"]) > 50
