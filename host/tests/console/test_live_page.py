"""The page in Chromium, on a live run on emulated boards. Each test leaves the run paused."""

import re

import pytest
from playwright.sync_api import expect

from giveway import RunError, Spec, load_world, read_run, run
from giveway.console.headless import running_console

SPEC = Spec(load_world("tunnel-to-goal"), "cq", episodes=60)


@pytest.fixture(scope="module")
def live(going, tmp_path_factory):
    with going(SPEC, boards=True, out=tmp_path_factory.mktemp("live") / "live.run", pace=1) as run:
        yield run


@pytest.fixture(scope="module")
def page(live, visit):
    with running_console() as url, visit(url) as page:
        expect(page.locator(".mode")).to_contain_text("Paused")
        yield page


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


def test_a_step_is_one_move_by_button_or_key(page, live, press):
    assert "token" not in page.url
    expect(page.locator("[data-robot='1']")).to_have_attribute("data-at", "0,4")
    press(page, "Step")
    expect(page.locator(".clock")).to_have_text("Episode 1 of 60, tick 1")
    page.keyboard.press("n")
    expect(page.locator(".clock")).to_have_text("Episode 1 of 60, tick 2")
    assert live.trace_buffer.ticks == 2
    expect_floor_of(page, live)


def test_the_floor_follows_a_running_fleet_until_a_double_click_on_pause(page, live, until, press):
    ticks = live.trace_buffer.ticks
    press(page, "Resume")
    expect(page.locator(".mode")).to_contain_text("Running")
    page.wait_for_function(
        "n => document.querySelector('.floor-frame').dataset.ticks > n", arg=ticks
    )
    page.get_by_role("button", name="Pause", exact=True).dblclick(delay=200)
    press(page, "Save")  # Its answer comes after those to both clicks.
    expect(page.get_by_text("Saved to")).to_be_visible()
    expect(page.locator(".mode")).to_contain_text("Paused")
    assert live.control.between_slices(lambda: live.control.mode).result() == "paused"
    expect_floor_of(page, live)


def test_a_vetoed_move_is_drawn_and_explained(page, live, until, press):
    step_to(page, live, until, 30)
    page.get_by_role("button", name=re.compile("A and B in conflict")).first.click()
    expect(page.locator(".robot.vetoed")).to_have_count(2)
    expect(page.locator(".why")).to_contain_text("The guard vetoed it: it would have met B.")
    press(page, "Back to live")
    expect_floor_of(page, live)


def test_a_wait_is_explained_with_its_evidence(page, live, until, press):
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
def test_the_emergency_stop_latches_in_the_robots(page, live, until, by_key, press):
    from giveway_core import driving

    def latched():
        """A robot keeps its first cause, so a second stop tells whether it had one."""
        members = live.fleet.members
        return [m.client.call(driving.STOP, [driving.BY_HOST])[-1] for m in members]

    page.get_by_role("tab", name="Editor" if by_key else "Floor").click()
    press(page, "Resume")
    expect(page.locator(".mode")).to_contain_text("Running")
    if by_key:
        page.get_by_label("Name", exact=True).press("Escape")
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


def test_a_stop_that_cannot_be_sent_warns_until_it_is_delivered(page, live, press):
    warning = page.get_by_text("STOP NOT CONFIRMED")
    expect(page.locator(".mode")).to_contain_text("Paused")
    page.route("**/stop/*", lambda route: route.abort())  # It outlasts being offline.
    page.context.set_offline(True)
    page.evaluate("socket.io.engine.close()")
    expect(page.get_by_text("Connection lost")).to_be_visible()
    press(page, "Emergency stop")
    expect(warning).to_be_in_viewport(ratio=1)
    cover, own = page.locator("#popup").bounding_box(), warning.bounding_box()
    assert own["y"] > cover["y"] + cover["height"]
    page.context.set_offline(False)
    page.reload()
    expect(warning).to_be_visible()
    assert live.control.mode == "paused"
    page.unroute("**/stop/*")
    expect(warning).to_have_count(0)
    assert live.control.mode == "stopped"
    press(page, "Clear the stop")
    expect(page.locator(".mode")).to_contain_text("Paused")


def test_a_stop_that_a_robot_misses_names_it_and_can_be_cleared_on_a_phone(page, live, press):
    page.set_viewport_size({"width": 360, "height": 640})
    live.emulators[1].unplug()
    try:
        press(page, "Emergency stop")
        silence = page.locator(".stop-warning", has_text=re.compile("Robot B .*did not answer"))
        expect(silence).to_be_visible()
        page.reload()
        expect(silence).to_be_visible()
        press(page, "The robots are safe")
        expect(page.locator(".alerts")).to_contain_text("Robot B is STALE")
        expect(page.get_by_role("button", name="Clear the stop")).to_be_in_viewport(ratio=1)
        assert page.get_by_text("Nothing moves until").bounding_box()["width"] > 250
        press(page, "Clear the stop")
        expect(page.locator(".mode")).to_contain_text("Paused")
        expect(page.locator(".alerts")).to_contain_text("Robot B is STALE")
    finally:
        live.emulators[1].plug()
    expect(page.get_by_text("is STALE")).to_have_count(0)


def test_a_restart_is_noticed_and_the_fleet_table_stays_scrolled(page, live, press):
    page.set_viewport_size({"width": 360, "height": 640})
    live.emulators[1].unplug()
    live.emulators[1].plug()
    press(page, "Step")
    notice = page.get_by_text("Robot B restarted")
    expect(notice).to_be_visible()
    page.get_by_role("tab", name="Fleet").click()
    table = page.locator(".scrolls")
    table.evaluate("table => table.scrollLeft = 200")
    expect(table).not_to_have_text(table.text_content())
    assert table.evaluate("table => table.scrollLeft") == 200
    press(page, "Dismiss")
    expect(notice).to_have_count(0)
    page.set_viewport_size({"width": 1400, "height": 900})


@pytest.mark.parametrize("is_running", [False, True])
def test_a_killed_board_is_stale_until_it_is_back(page, live, is_running, press):
    live.fleet.timeout_s = 600
    page.get_by_role("tab", name="Floor").click()
    if is_running:
        press(page, "Resume")
        expect(page.locator(".mode")).to_contain_text("Running")
    live.emulators[1].unplug()
    try:
        expect(page.locator(".alerts")).to_contain_text("Robot B is STALE")
        expect(page.locator(".robot.stale")).to_have_attribute("data-robot", "1")
        page.get_by_role("tab", name="Fleet").click()
        expect(page.locator("tr.STALE th")).to_have_text("B")
        expect(page.locator("tr.STALE + tr")).to_contain_text("cable and power")
        live.control.pause()
    finally:
        live.emulators[1].plug()
    expect(page.locator(".alert:not(.notice)")).to_have_count(0)
    expect(page.locator("td.ok")).to_have_count(2)


def test_a_save_that_fails_says_so_until_one_succeeds(page, live, press, monkeypatch):
    def fail():
        raise RunError("The disk is full.")

    alert = page.locator(".alert", has_text="THE SAVE FAILED")
    with monkeypatch.context() as patch:
        patch.setattr(live.recorder, "commit", fail)
        press(page, "Save")
        expect(alert).to_contain_text("The disk is full.")
    press(page, "Save")
    expect(alert).to_have_count(0)


def test_save_reaches_the_file_and_the_robots(page, live, press):
    press(page, "Save")
    expect(page.get_by_text("and the robots' flash").last).to_be_visible()
    assert all(robot["saved_at"] for robot in live.fleet.health())
    saved = read_run(live.recorder.path).tables
    assert [each.checksum for each in saved] == [each.checksum for each in live.simulation.tables]


def test_none_of_this_changed_the_result_and_the_replay_takes_over(page, live, press):
    page.get_by_role("combobox", name="Pace").click()
    page.get_by_role("option", name="Full speed").click()
    press(page, "Resume")
    expect(page.locator(".mode")).to_contain_text("Replay")
    assert live.ended.wait(60)
    assert live.result.summary["tables_crc"] == run(SPEC).summary["tables_crc"]
