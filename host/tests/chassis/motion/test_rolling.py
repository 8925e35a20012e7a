"""A permission of several cells: rolling, taking back, slow floors, obstacles and mishaps."""

import random

import pytest

from giveway.fleet.driving.site import beside
from giveway.fleet.driving.timing import move_times
from giveway.links.channel import awaited
from giveway.links.faults import Faults
from giveway.worlds.floor import EAST, NORTH, SOUTH, WEST
from giveway_core import driving
from giveway_core.driving import ARRIVED, BUMPED, MOST_MOVES, OBSTRUCTED, STALLED

ZONES = """
[[zones]]
cells = [[1, 2]]
slip = 0.8
[[zones]]
cells = [[3, 2]]
slip = 0.9
"""


@pytest.fixture(scope="module", params=["xrp", "alvik", "pololu-3pi"])
def robot(request, lasting_robots, hall):
    return lasting_robots(request.param, hall + ZONES)[0]


@pytest.fixture
def times(robot):
    return move_times(robot.drive_client.chassis, robot.room.site.cell_mm)


def seconds_moving(robot):
    switches = robot.switch_times()
    return switches[-1] - switches[0]


def test_it_rolls_through_a_permission_that_is_extended_as_it_drives(robot, times):
    robot.place()
    drive_client, measured = robot.drive_client, []
    drive_client.grant(EAST, EAST)
    while len(measured) < 5:
        robot.room.sleep(drive_client.due_at - robot.room.now())
        report = awaited(drive_client.update())
        measured += report.times_ms
        if report.times_ms:  # The cell that it has left is free.
            behind_mm = robot.room.poses[0, 0] - drive_client.chassis.radius_mm
            assert behind_mm > (len(measured) - 0.5) * robot.room.site.cell_mm
            drive_client.grant(EAST)
    measured += robot.finish().times_ms
    assert measured == pytest.approx([times.cell_ms] * 7, rel=0.04)
    assert len(robot.switch_times()) == 2
    assert 1000 * seconds_moving(robot) == pytest.approx(7 * times.cell_ms + times.stop_ms, abs=200)
    assert robot.offset_mm((7, 0)) < 8


def test_turns_take_their_promised_times_and_count_in_no_measured_one(robot, times):
    robot.place()
    report = robot.go(EAST, SOUTH, WEST, EAST, NORTH)
    promised_ms = 5 * (times.cell_ms + times.stop_ms) + 3 * times.turn_ms + times.about_turn_ms
    assert 1000 * seconds_moving(robot) == pytest.approx(promised_ms, rel=0.04)
    assert report.times_ms == pytest.approx([times.cell_ms] * 5, rel=0.04)
    assert robot.offset_mm((1, 0)) < 8


def test_it_ends_where_the_permission_does_that_is_left_after_taking_back(robot, times):
    kept = set()
    for share in 0.2, 0.85, 0.9, 0.95, 1, 1.05:
        robot.place()
        robot.set_out(*[EAST] * MOST_MOVES, seconds=share * times.cell_ms / 1000)
        report = awaited(robot.drive_client.take_back())
        kept.add(moves := len(report.times_ms) + len(robot.drive_client.permission))
        assert robot.finish().outcome == ARRIVED
        assert robot.offset_mm((moves, 0)) < 8
    assert kept == {1, 2}


def test_it_measures_cells_that_are_five_and_ten_times_slower(robot, times):
    robot.place((0, 2))
    report = robot.go(EAST, EAST, EAST, NORTH)
    assert report.outcome == ARRIVED
    assert [ms / times.cell_ms for ms in report.times_ms] == pytest.approx([1, 5, 1, 10], rel=0.15)
    assert robot.offset_mm((3, 1)) < 8


@pytest.mark.parametrize("heading", [EAST, NORTH])
def test_it_notices_a_blocked_wheel_on_a_slow_floor(robot, heading):
    robot.place((3, 2))
    robot.room.befall(0, "blocked", after_ms=700)
    assert robot.go(heading).outcome == STALLED
    assert not robot.room.contacts
    assert robot.offset_mm((3, 2)) < 35


@pytest.mark.parametrize("cells", [2.8, 3])
def test_an_obstacle_fails_the_move_into_its_cell_and_the_robot_backs_up(robot, cells):
    robot.place()
    robot.room.obstacles.append((cells * robot.room.site.cell_mm, 0, 15))
    report = robot.go(*[EAST] * MOST_MOVES)
    robot.room.obstacles.clear()
    has_bumper = robot.drive_client.chassis.kind == "pololu-3pi"
    assert (report.outcome, len(report.times_ms)) == (BUMPED if has_bumper else OBSTRUCTED, 2)
    assert (robot.room.contacts, robot.drive_client.permission) == (has_bumper, [])
    assert robot.go(EAST).outcome == report.outcome
    assert awaited(robot.drive_client.retreat()).outcome == ARRIVED
    assert robot.offset_mm((2, 0)) < 8


def test_after_any_mishap_the_body_is_within_its_last_cell_and_the_next(robot, times):
    draw, cell_mm = random.Random(0), robot.room.site.cell_mm
    room_mm = cell_mm / 2 - robot.drive_client.chassis.radius_mm
    outcomes = {"blocked": STALLED, "lifted": driving.LIFTED, "flat": driving.FLAT}
    for mishap in 3 * list(outcomes):
        robot.place()
        robot.room.befall(0, mishap, round(draw.uniform(0.7, 1.2) * times.cell_ms))
        report = robot.go(EAST, EAST, EAST)
        assert report.outcome == outcomes[mishap]
        along, across = robot.room.poses[0, :2] - (len(report.times_ms) * cell_mm, 0)
        assert -room_mm < along < cell_mm + room_mm
        assert abs(across) < room_mm


def test_a_stop_that_leaves_it_past_a_middle_counts_that_move(robots):
    (robot,) = robots("pololu-3pi", overrides={"lag_s": 0.12})
    robot.place()
    robot.set_out(EAST, EAST, seconds=0)
    while robot.room.poses[0, 0] < 132:
        robot.room.sleep(0.005)
    assert not awaited(robot.drive_client.update()).times_ms
    robot.client.call(driving.STOP, [driving.BY_CONSOLE])
    assert len(robot.finish().times_ms) == 1
    assert robot.room.poses[0, 0] > 150


def test_each_move_is_made_and_reported_once_over_a_bad_link(robots):
    (robot,) = robots("pololu-3pi", faults=Faults(loss=0.2, duplicate=0.2))
    robot.place()
    draw, drive_client, site = random.Random(0), robot.drive_client, robot.room.site
    path, finished = [(0, 0)], 0
    while finished < 40:
        heading = draw.choice([EAST, EAST, SOUTH, WEST, NORTH])
        if (
            len(drive_client.permission) < MOST_MOVES
            and beside(path[-1], heading) in site.positions
        ):
            drive_client.grant(heading)
            path.append(beside(path[-1], heading))
        robot.room.sleep(draw.expovariate(2))
        if draw.random() < 0.1:  # The robot acts on a permission, but its answer never comes.
            lost = drive_client.update()
            next(lost)
            lost.close()
            robot.client.open(robot.client.hello())
        order = drive_client.take_back(1) if draw.random() < 0.2 else drive_client.update()
        finished += len(awaited(order).times_ms)
        del path[1 + finished + len(drive_client.permission) :]
    finished += len(robot.finish().times_ms)
    assert finished == len(path) - 1
    assert robot.offset_mm(path[-1]) < 8
