"""The control loop through pauses: the vendors', which it tolerates, and ours, which it defers."""

import pytest

from giveway import Spec, run
from giveway.fleet.client import RefusedError
from giveway.fleet.driving.timing import longest_control_period_ms
from giveway.worlds import load_world
from giveway.worlds.floor import EAST, NORTH, SOUTH, WEST
from giveway_core.driving import ARRIVED
from giveway_core.messages import STALE, TICK
from giveway_core.saving import SAVE

LAP = (EAST, (2, 0)), (SOUTH, (2, 2)), (WEST, (0, 2)), (NORTH, (0, 0))


@pytest.mark.parametrize(("kind", "longest_ms"), [("xrp", (49, 64)), ("pololu-3pi", (17, 34))])
def test_a_robot_keeps_its_course_through_long_pauses_and_reports_the_longest(
    robots, kind, longest_ms
):
    pauses = {"ranging_ms": 32, "collection_every_ms": 100}
    (robot,) = robots(kind, overrides=pauses, is_calibrated=False)
    assert longest_control_period_ms(robot.client) is None
    robot.calibrate()
    robot.place()
    for heading, position in 3 * LAP:
        assert robot.go(heading, heading).outcome == ARRIVED
        robot.room.check_arrivals({0: position})
    period_ms = longest_control_period_ms(robot.client)
    print(f"{kind}: {period_ms} ms, {robot.room.worst_offset_mm:.1f} mm")
    assert longest_ms[0] <= period_ms <= longest_ms[1]
    assert robot.room.worst_offset_mm < 8
    assert not robot.room.contacts


@pytest.mark.parametrize("lag_s", [0.03, 0.12])
def test_a_slow_processor_stops_well_with_motors_that_are_quicker_or_slower(robots, lag_s):
    (robot,) = robots("pololu-3pi", overrides={"lag_s": lag_s})
    robot.restart_with("from giveway_robot.chassis import supervisor; supervisor.STEP_MS = 25")
    robot.place()
    for heading, position in 2 * LAP:
        assert robot.go(heading, heading).outcome == ARRIVED
        robot.room.check_arrivals({0: position})
    print(robot.room.worst_offset_mm, robot.room.least_gap_mm)
    assert robot.room.worst_offset_mm < 10


COUNT_COLLECTIONS = """
from giveway_robot import heap
class Counter:
    collections = 0
    def collect(self):
        self.collections += 1
    def mem_free(self):
        return 100_000 + self.collections
heap.gc = Counter()
"""


def test_in_mid_move_a_robot_answers_ticks_but_neither_collects_for_them_nor_saves(robots):
    (robot,) = robots("pololu-3pi")
    robot.restart_with(COUNT_COLLECTIONS)
    client = robot.client
    client.load(run(Spec(load_world("bottleneck"), "independent", episodes=1)).tables[0].words)
    robot.place()
    robot.set_out(EAST, EAST, EAST)
    collections = client.hello().free_bytes
    for _ in range(20):
        assert client.request(TICK, [0, 0, 0x8000])
        assert client.status().free_bytes == collections
        robot.room.sleep(0.05)
    with pytest.raises(RefusedError) as refusal:
        client.request(SAVE, [0, 0])
    assert refusal.value.reason == STALE
    assert robot.finish().outcome == ARRIVED
    assert robot.offset_mm((3, 0)) < 8
    assert client.hello().free_bytes > collections
