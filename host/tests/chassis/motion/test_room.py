"""The room: one clock for all bodies, and the judge of contacts."""

import math
import time

import numpy as np
import pytest

from giveway.emulation.simulator.air_time import charge_air_time
from giveway.emulation.simulator.contacts import ContactJudge
from giveway.fleet.driving.timing import move_times
from giveway.links.channel import awaited
from giveway.worlds.floor import EAST, NORTH, WEST
from giveway_core.driving import ARRIVED

SHARED_ZONE = """
[[zones]]
cells = [[4, 2], [7, 2]]
shared_slip = 0.5
episodes = [0, 3]
"""


@pytest.fixture(scope="module")
def pair(lasting_robots, hall):
    return lasting_robots("alvik,xrp", hall + SHARED_ZONE)


def follow(leader, follower, moves, early=0):
    """Drive east in a row. The follower may enter a cell `early` moves before it is released."""
    room, released, granted = leader.room, early, 0
    leader.drive_client.grant(*[EAST] * moves)
    drive_clients = leader.drive_client, follower.drive_client
    while (due_at := min(each.due_at for each in drive_clients)) < math.inf:
        room.sleep(due_at - room.now())
        released += len(awaited(leader.drive_client.update()).times_ms)
        if granted < min(released, moves):
            follower.drive_client.grant(EAST)
            granted += 1
        awaited(follower.drive_client.update())
    return [each.last.outcome for each in drive_clients]


def test_a_robot_that_follows_closely_takes_its_leader_for_no_obstacle(pair):
    pair[0].place((1, 0))
    pair[1].place((0, 0))
    assert follow(*pair, moves=4) == [ARRIVED, ARRIVED]
    assert pair[1].offset_mm((4, 0)) < 8
    assert not pair[0].room.contacts


def test_the_judge_catches_a_cell_that_is_released_early(robots):
    leader, follower = robots("pololu-3pi,pololu-3pi")
    for early in 0, 1:
        leader.place((1, 0), WEST)  # It has to turn first.
        follower.place((0, 0))
        follow(leader, follower, moves=2, early=early)
        assert bool(leader.room.contacts) == bool(early)


@pytest.mark.parametrize(("delay_ms", "contacts"), [(0, 1), (1000, 0)])
def test_paths_that_cross_are_a_contact_only_at_one_time_and_count_once(delay_ms, contacts):
    judge = ContactJudge([50, 50], np.array([(-500, 0), (0, -500)]), np.empty((0, 4)))
    judge.paths[0] += [1000, 500, 0]
    judge.paths[1] += [delay_ms, 0, -500, delay_ms + 1000, 0, 500]
    for until_ms in 500, 2000:
        judge.judge(until_ms, [])
    assert judge.contacts == contacts


@pytest.mark.parametrize(
    ("other", "episode", "slowness"), [((7, 2), 0, 2), ((7, 1), 0, 1), ((7, 2), 3, 1)]
)
def test_a_shared_zone_is_slow_while_it_exists_and_holds_another(pair, other, episode, slowness):
    pair[0].place(other)
    robot = pair[1]
    robot.place((4, 2))
    robot.room.episode = episode
    cell_ms = move_times(robot.drive_client.chassis, robot.room.site.cell_mm).cell_ms
    assert robot.go(NORTH).times_ms == pytest.approx([slowness * cell_ms], rel=0.05)


def test_a_slow_robot_is_slow_everywhere(robots):
    world = 'map = "..."\n[[robots]]\nstart = [0, 0]\ngoal = [2, 0]\nslip = 0.6'
    (robot,) = robots("pololu-3pi", world)
    robot.place()
    assert robot.go(EAST, EAST).times_ms == pytest.approx([750 / 0.4] * 2, rel=0.05)


def test_what_bodies_do_does_not_depend_on_real_time(robots):
    endings = []
    for pause_s in 0, 0.15:
        (robot,) = robots("pololu-3pi")
        robot.place()
        robot.set_out(EAST, EAST)
        time.sleep(pause_s)
        endings.append((robot.finish(), robot.room.now(), robot.room.poses.tolist()))
    assert endings[0] == endings[1]


def test_a_body_stays_where_its_board_restarted_and_the_others_go_on(pair):
    pair[0].place((0, 1))
    pair[1].place((0, 0))
    for robot in pair:
        robot.set_out(EAST, EAST)
    room = robot.room
    before = room.poses[0].copy()
    robot.lab.emulators[0].reset()
    room.sleep(1)
    pair[0].client.open(pair[0].client.identify())
    assert robot.finish().outcome == ARRIVED
    assert room.poses[0] == pytest.approx(before)
    assert len(pair[0].switch_times()) == 2


def test_an_exchange_on_a_serial_radio_takes_its_air_time(robots):
    (robot,) = robots("pololu-3pi", link="radio", is_calibrated=False)
    charge_air_time([robot.client], robot.room, has_faults=False)
    awaited(robot.drive_client.update())
    transit_s = robot.client.channel.link.driver.transit_s
    assert robot.room.now() == pytest.approx(transit_s(17) + transit_s(19), abs=0.002)
