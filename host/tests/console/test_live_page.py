"""The page in Chromium, on a live run on emulated boards. Each test leaves the run paused."""

import re

import pytest
from playwright.sync_api import expect

from giveway import Spec, load_world, read_run, run
from giveway.console.headless import monitoring

SPEC = Spec(load_world("tunnel-to-goal"), "cq", episodes=60)


@pytest.fixture(scope="module")
def live(going, tmp_path_factory):
    with going(SPEC, boards=True, out=tmp_path_factory.mktemp("live") / "live.run", pace=1) as run:
        yield run


@pytest.fixture(scope="module")
def page(live, visit):
    with monitoring() as url, visit(url) as page:
        expect(page.locator(".mode")).to_contain_text("Paused")
        yield page


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def expect_floor_of(page, live):
    tick = live.simulation.state.clock[0].tick
    expect(page.locator(".clock")).to_have_text(re.compile(f"tick {tick}$"))
    for robot, position in enumerate(live.simulation.positions):
        if position:
            drawn = page.locator(f"[data-robot='{robot}']")
            expect(drawn).to_have_attribute("data-at", "{},{}".format(*position))


def step_to(page, live, until, tick):
    while (now := int(live.simulation.state.clock[0].tick)) < tick:
        live.control.step()
        until(lambda: live.simulation.state.clock[0].tick > now)
    expect(page.locator(".clock")).to_have_text(re.compile(f"tick {tick}$"))


def test_a_step_is_one_move_by_button_or_key(page, live):
    assert "token" not in page.url
    expect(page.locator("[data-robot='1']")).to_have_attribute("data-at", "0,4")
    press(page, "Step")
    expect(page.locator(".clock")).to_have_text("Episode 1 of 60, tick 1")
    page.keyboard.press("n")
    expect(page.locator(".clock")).to_have_text("Episode 1 of 60, tick 2")
    assert live.trace_buffer.ticks == 2
    expect_floor_of(page, live)


def test_the_floor_follows_a_running_fleet_until_it_is_paused(page, live, until):
    ticks = live.trace_buffer.ticks
    press(page, "Resume")
    expect(page.locator(".mode")).to_contain_text("Running")
    page.wait_for_function(
        "n => document.querySelector('.floor-frame').dataset.ticks > n", arg=ticks
    )
    press(page, "Pause")
    expect(page.locator(".mode")).to_contain_text("Paused")
    assert live.control.between_slices(lambda: live.control.mode).result() == "paused"
    expect_floor_of(page, live)


def test_a_vetoed_move_is_drawn_and_explained(page, live, until):
    step_to(page, live, until, 30)
    page.get_by_role("button", name=re.compile("A and B in conflict")).first.click()
    expect(page.locator(".robot.vetoed")).to_have_count(2)
    expect(page.locator(".why")).to_contain_text("The guard vetoed it: it would have met B.")
    press(page, "Back to live")
    expect_floor_of(page, live)


def test_a_wait_is_explained_with_its_evidence(page, live, until):
    def has_waited():
        live.control.step()
        live.control.between_slices(lambda: None).result()
        moves = live.trace_buffer.recent[-1].progress.moves
        return live.simulation.episode and (moves["action"] == 4)[moves["has_acted"]].any()

    until(has_waited)
    page.get_by_role("button", name=re.compile("waited for")).last.click()
    why = page.locator(".why")
    expect(why.locator("h2")).to_have_text(re.compile("A waited for B.|B waited for A."))
    expect(why).to_contain_text("Its last 20 rewards here averaged \N{MINUS SIGN}10.")
    expect(why).to_contain_text("One-sample t test")
    expect(why).to_contain_text(re.compile(r"Pushed after tick \d+ of episode 1\."))
    press(page, "Back to live")


@pytest.mark.parametrize("by_key", [True, False])
def test_the_emergency_stop_latches_in_the_robots(page, live, until, by_key):
    from giveway_core import driving

    def latched():
        """A robot keeps its first cause, so a second stop tells whether it had one."""
        members = live.fleet.members
        return [m.client.call(driving.STOP, [driving.BY_HOST])[-1] for m in members]

    page.get_by_role("tab", name="Editor" if by_key else "Floor").click()
    press(page, "Resume")
    expect(page.locator(".mode")).to_contain_text("Running")
    if by_key:
        page.get_by_label("Name").press("Escape")
    else:
        press(page, "Emergency stop")
    expect(page.get_by_text("Stopped cq on tunnel-to-goal").last).to_be_visible()
    expect(page.locator(".alert")).to_contain_text("EMERGENCY STOP")
    assert live.control.between_slices(latched).result() == [driving.BY_CONSOLE] * 2
    expect(page.get_by_role("button", name="Resume")).to_be_disabled()
    press(page, "Clear the stop")
    expect(page.locator(".mode")).to_contain_text("Paused")
    assert live.control.between_slices(latched).result() == [driving.BY_HOST] * 2
    live.fleet.clear()
    page.reload()


@pytest.mark.parametrize("is_running", [False, True])
def test_a_killed_board_is_stale_until_it_is_back(page, live, is_running):
    live.fleet.timeout_s = 600
    page.get_by_role("tab", name="Floor").click()
    if is_running:
        press(page, "Resume")
        expect(page.locator(".mode")).to_contain_text("Running")
    live.emulators[1].unplug()
    try:
        expect(page.locator(".alert")).to_contain_text("Robot B is STALE")
        expect(page.locator(".robot.stale")).to_have_attribute("data-robot", "1")
        page.get_by_role("tab", name="Fleet").click()
        expect(page.locator("tr.STALE th")).to_have_text("B")
        expect(page.locator("tr.STALE + tr")).to_contain_text("cable and power")
        live.control.pause()
    finally:
        live.emulators[1].plug()
    expect(page.locator(".alert")).to_have_count(0)
    expect(page.locator("td.ok")).to_have_count(2)


def test_save_reaches_the_file_and_the_robots(page, live):
    press(page, "Save")
    expect(page.get_by_text("and the robots' flash")).to_be_visible()
    assert all(robot["saved_at"] for robot in live.fleet.health())
    saved = read_run(live.recorder.path).tables
    assert [each.checksum for each in saved] == [each.checksum for each in live.simulation.tables]


def test_none_of_this_changed_the_result_and_the_replay_takes_over(page, live):
    page.get_by_role("combobox", name="Pace").click()
    page.get_by_role("option", name="Full speed").click()
    press(page, "Resume")
    expect(page.locator(".mode")).to_contain_text("Replay")
    assert live.ended.wait(60)
    assert live.result.summary["tables_crc"] == run(SPEC).summary["tables_crc"]
