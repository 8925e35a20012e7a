"""The page in Chromium, on simulated robots that drive."""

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
        press(page, "Step")
        expect(page.locator(".clock")).to_have_text("Episode 1 of 1, tick 1")
        expect(page.locator(".mode")).to_contain_text("Paused")


@pytest.mark.long
def test_a_robot_is_drawn_on_its_way_home(going, visit, press, monkeypatch):
    spec, was_seen = Spec(parse_world('map = "A..a"', "lane"), episodes=2), threading.Event()

    def hold_on_the_way_home(positions):
        if live.simulation.episode and positions == {0: (1, 0)}:
            was_seen.wait(120)

    with (
        going(spec, on="emulated", chassis="xrp") as live,
        running_console() as url,
        visit(url) as page,
    ):
        monkeypatch.setattr(live.fleet.bodies, "check_arrivals", hold_on_the_way_home)
        robot = page.locator("[data-robot='0']")
        try:
            press(page, "Resume")
            expect(page.locator(".clock")).to_have_text("Episode 1 of 2, tick 3")
            expect(robot).to_have_attribute("data-at", "1,0")
            expect(robot.locator(".nose")).to_have_attribute("transform", "rotate(270)")
        finally:
            was_seen.set()
