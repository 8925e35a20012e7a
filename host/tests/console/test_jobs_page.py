"""The Jobs tab in Chromium at a tablet's size, on a fleet that is served in the twin."""

import pytest
from playwright.sync_api import expect

from giveway import serve
from giveway.console.headless import running_console
from giveway.worlds import parse_world

STORE = """
map = '''
A....
.....
B....
'''
parking = [[0, 0], [0, 2]]
robots = [{ name = "A", goal = "none" }, { name = "B", goal = "none" }]
stations = [{ name = "<i>bin", cell = [4, 0] }]
"""


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    out = tmp_path_factory.mktemp("served") / "store.run"
    with serve(parse_world(STORE, "store"), out=out, pace=50) as client:
        yield client


@pytest.fixture(scope="module")
def page(fleet, visit):
    with running_console() as url, visit(url, 820, 1180, has_touch=True) as page:
        page.get_by_role("tab", name="Jobs").tap()
        expect(page.locator(".service li")).to_have_count(2)
        yield page


@pytest.fixture
def tap(page, point_of):
    def tap(hint, x, y):
        expect(page.locator(".caption")).to_contain_text(hint)
        page.locator(".floor").scroll_into_view_if_needed()
        page.touchscreen.tap(*point_of(page, x, y))

    return tap


def test_a_tap_sends_the_chosen_robot(page, fleet, tap, press):
    press(page, "Robot B")
    tap("send robot B", 3, 2)
    expect(page.locator(".jobs .done")).to_contain_text("robot B")
    [job] = fleet.jobs()
    assert (job.for_robot, job.pick, job.drop) == ("B", None, (3, 2))


def test_two_taps_add_a_job_which_can_be_cancelled(page, fleet, tap, press):
    fleet.pause()
    press(page, "Any robot")
    press(page, "Pick and drop")
    page.get_by_label("Priority").fill("3")
    tap("where to pick up", 4, 0)
    tap("where to drop", 2, 1)
    expect(page.locator("[data-job='2'] b")).to_have_text("<i>bin → [2, 1]")
    job = fleet.jobs()[-1]
    assert (job.for_robot, job.pick, job.drop, job.priority) == (None, "<i>bin", (2, 1), 3)
    press(page, f"Cancel job {job.id}")
    press(page, "Yes, cancel it")
    expect(page.locator(".jobs .cancelled")).to_have_count(1)
    assert fleet.job(job.id).state == "cancelled"
    fleet.resume()


def test_a_closed_cell_is_drawn_and_refuses_jobs_until_it_is_opened(page, tap, press):
    closed = page.locator(".floor .closed")
    press(page, "Close or open")
    tap("to close it", 2, 2)
    expect(closed).to_have_attribute("d", "M2 2h1v1h-1zl1 1m0-1l-1 1")
    press(page, "Send")
    tap("send the quickest robot", 2, 2)
    expect(page.get_by_text("[2, 2] is closed.")).to_be_visible()
    press(page, "Close or open")
    tap("to close it", 2, 2)
    expect(closed).to_have_attribute("d", "")


def test_a_robot_is_retired_lifted_off_and_restored(page, fleet, tap, press):
    robot = page.locator("[data-robot='0']")
    press(page, "Retire robot A")
    expect(robot.locator(".tag")).to_have_text("RETIRED")
    press(page, "Robot A is off the floor")
    press(page, "No")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert fleet.robots()[0].service == "retired"
    press(page, "Robot A is off the floor")
    press(page, "Yes, it is off the floor")
    expect(robot).to_be_hidden()
    expect(page.locator(".service .removed")).to_contain_text("Off the floor")
    press(page, "Restore robot A")
    tap("robot A is to rejoin", 3, 1)
    expect(robot).to_be_visible()
    expect(robot).to_have_attribute("data-at", "0,0")  # It has parked.
    assert fleet.robots()[0].service == "working"
