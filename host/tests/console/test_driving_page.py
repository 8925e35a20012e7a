"""The page in Chromium, on simulated robots that drive."""

import re
import threading

import pytest
from playwright.sync_api import expect

from giveway import Spec, load_world
from giveway.console.headless import running_console
from giveway.worlds import parse_world


@pytest.mark.long
def test_a_stop_in_mid_move_leaves_no_fault_and_step_goes_on(going, visit, press, until):
    spec = Spec(load_world("tunnel-to-goal"), "cq", episodes=1)
    with (
        going(spec, on="emulated", chassis="xrp") as live,
        running_console() as url,
        visit(url) as page,
    ):
        room = live.fleet.room
        expect(page.locator(".mode")).to_contain_text("Paused")
        room.pace, before = 0.02, len(room.switch_times(0))
        press(page, "Resume")
        until(lambda: len(room.switch_times(0)) > before)
        press(page, "Emergency stop")
        expect(page.get_by_text("Stopped cq on")).to_be_visible()
        room.pace = None
        until(lambda: len(live.fleet.drivers.incidents) == 2)
        page.get_by_role("tab", name="Fleet").click()  # It shows the health as it is now.
        expect(page.locator(".health")).to_be_visible()
        press(page, "Clear the stop")
        expect(page.locator(".mode")).to_contain_text("Paused")
        expect(page.locator(".alert")).to_have_count(0)
        page.get_by_role("tab", name="Floor").click()
        executor = live.simulation.executor
        press(page, "Step")  # The robots back up, and drive the moves that were decided before.
        until(lambda: executor.time_use.moves and not (live.control.may_move or executor.may_drive))
        tick = live.simulation.state.clock[0].tick
        press(page, "Step")
        expect(page.locator(".clock")).to_contain_text(f"Episode 1 of 1, tick {tick + 1},")
        expect(page.locator(".request")).to_have_count(0)
        expect(page.locator(".mode")).to_contain_text("Paused")


@pytest.mark.long
def test_a_robot_is_drawn_between_cells_on_its_way_home(going, visit, press, monkeypatch):
    spec, was_seen = Spec(parse_world('map = "A..a"', "lane"), episodes=2), threading.Event()

    def hold_on_the_way_home(seconds):
        executor = live.simulation.executor
        if executor.is_homing and 1 < executor.poses()[0].x < 2:
            was_seen.wait(120)
        sleep(min(seconds, 0.1))

    with (
        going(spec, on="emulated", chassis="xrp") as live,
        running_console() as url,
        visit(url) as page,
    ):
        sleep = live.fleet.room.sleep
        monkeypatch.setattr(live.fleet.room, "sleep", hold_on_the_way_home)
        robot = page.locator("[data-robot='0']")
        try:
            press(page, "Resume")
            expect(robot.locator(".nose")).to_have_attribute("transform", "rotate(270)")
            expect(robot).to_have_attribute("data-at", re.compile(r"^1\.\d+,0$"))
            expect(page.locator(".granted")).to_have_attribute("d", re.compile(r"^M1\.5,0\.5"))
        finally:
            was_seen.set()
