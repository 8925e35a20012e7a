"""Bodies, floor time, visitors and learned times, in the page and in the report."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from giveway import Spec, load_world, read_run, reports, run
from giveway.console.headless import running_console
from giveway.console.source import Replay
from giveway.console.viewer import Snapshot, Viewer
from giveway.console.why import why
from giveway.engine.state import VISITOR
from giveway.reports.learned_times import time_rows
from giveway.runs.interactions import avoided_visitor, find_interactions
from giveway.worlds import parse_world

ROUTES = """
map = '''
A....
.###.
....B
'''
robots = [{ name = "A", route = [[4, 0], [0, 2]] }, { name = "B", route = [[0, 1], [4, 1]] }]
"""
CORRIDOR = """
map = '''
A.....a
##.#.##
'''
visitors = [{ loop = [[2, 1], [4, 1]], dawdle = 0.3 }]
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("floor")
    run(Spec(load_world("slow-patch"), episodes=10), out=folder / "slow.run")
    run(Spec(parse_world(ROUTES, "ring"), minutes=2), chassis="xrp", out=folder / "timed.run")
    run(Spec(parse_world(CORRIDOR, "corridor"), episodes=40), out=folder / "visited.run")
    return folder


@pytest.fixture(scope="module")
def page(folder, visit):
    files = "slow.run", "timed.run", "visited.run"
    with running_console(*files, folder=folder) as url, visit(url) as page:
        yield page


def turn_to(page, file, world):
    page.get_by_role("combobox", name="Run").click()
    page.get_by_role("option", name=file).click()
    expect(page.locator("h1")).to_contain_text(world)
    expect(page.locator(".clock")).to_contain_text("tick 0", ignore_case=True)


def play(page, press, ticks):
    for tick in range(1, ticks + 1):
        press(page, "One tick on")
        expect(page.locator(".clock")).to_contain_text(f"tick {tick}", ignore_case=True)


def test_slow_cells_appear_once_found_beside_the_truth_and_explain_a_detour(page, folder, press):
    found = read_run(folder / "slow.run").summary["learned_times"]
    slow = [each for each in found["cells"] if each["is_slow"]]
    expect(page.locator(".floor .zone")).to_have_count(0)
    press(page, "Times")
    expect(page.locator(".floor .zone")).to_have_count(1)
    expect(page.locator("table.times")).to_contain_text("not found")
    expect(page.locator(".shading.times")).to_have_count(0)
    page.get_by_role("slider", name="Episode").press("End")
    expect(page.locator(".shading.times text")).to_have_count(len(slow))
    row = page.locator("table.times tr", has_text=str(slow[0]["cell"]))
    learned = f"{slow[0]['time']:.1f}\N{MULTIPLICATION SIGN}"
    expect(row.locator("td")).to_contain_text([learned, "5.0", f"{slow[0]['samples']} samples"])

    viewer = Viewer(Replay(folder / "slow.run"))
    viewer.go(9)
    for viewer.tick in range(1, 16):
        if "on a detour" in why(viewer, viewer.snapshot).headline:
            break
    play(page, press, viewer.tick)
    expect(page.locator(".why")).to_contain_text(
        re.compile(r"goes round \[\d, \d].* times as long as usual, from \d+ samples")
    )


def test_bodies_are_drawn_between_cells_with_their_granted_cells(page, folder, press):
    stored = read_run(folder / "timed.run")
    bodies = stored.trajectory(0).bodies
    is_between = np.abs(bodies["x"] % 1 - 0.5) < 0.45
    tick, robot = np.argwhere(is_between)[0].tolist()
    turn_to(page, "timed.run", "ring")
    play(page, press, tick + 1)
    body = bodies[tick, robot]
    at = f"{round(float(body['x']), 2):g},{round(float(body['y']), 2):g}"
    expect(page.locator(f"[data-robot='{robot}']")).to_have_attribute("data-at", at)
    squares = page.locator(".floor .granted").nth(robot).get_attribute("d")
    granted = [stored.spec.world.positions[cell] for cell in body["granted"] if cell >= 0]
    assert re.findall(r"M(\d)\.5,(\d)\.5", squares) == [(str(x), str(y)) for x, y in granted] != []
    rate, alone = (stored.summary[f"deliveries{kind}_per_hour"] for kind in ("", "_alone"))
    expect(page.locator(".tiles")).to_contain_text(f"{rate:,.0f} (alone {alone:,.0f})")
    page.get_by_role("tab", name="Fleet").click()
    expect(page.locator(".floor-time tbody tr")).to_have_count(2)
    page.get_by_role("tab", name="Floor").click()


def test_a_visitor_is_drawn_where_it_walked(page, folder, press):
    stored = read_run(folder / "visited.run")
    turn_to(page, "visited.run", "corridor")
    play(page, press, 2)
    x, y = stored.spec.world.positions[stored.trajectory(0).visitors["cell"][1, 0]]
    expect(page.locator(".floor .visitor")).to_have_attribute("data-at", f"{x},{y}")


def test_visitors_are_named_in_conflicts_and_in_reasons(folder):
    replay = Replay(folder / "visited.run")
    said, listed = {}, set()
    for trajectory in map(replay.trajectory, replay.traced_episodes):
        listed |= {each.text for each in find_interactions(trajectory, replay.spec)}
        kinds = trajectory.moves["rival"] == VISITOR, avoided_visitor(trajectory, replay.spec)
        for kind, is_so in zip(("veto", "avoided"), kinds, strict=True):
            for tick in np.flatnonzero(is_so).tolist()[:1]:
                said[kind] = why(Viewer(replay), Snapshot(trajectory, tick + 1))
    assert {"A and a visitor in conflict", "A waited for a visitor"} <= listed
    assert "it would have met a visitor" in said["veto"].sentences[-1]
    assert said["avoided"].headline.endswith("because of a visitor.")
    assert "expects to lose" in said["avoided"].reasons[0].evidence[0]


def test_the_report_has_learned_times_and_floor_time_only_where_there_are_any(folder):
    slow, timed = (reports.html(read_run(folder / f"{name}.run")) for name in ("slow", "timed"))
    assert ("Map of slow cells" in slow, "Time on the floor" in slow) == (True, False)
    assert ("Map of slow cells" in timed, "Time on the floor" in timed) == (False, True)


def test_a_real_floor_has_no_truth_to_show(folder):
    stored = read_run(folder / "slow.run")
    rows = time_rows(stored.spec.world, stored.summary["learned_times"], 9, "lab.toml")
    assert len(rows) == stored.summary["slow_cells"]
    assert {row.true for row in rows} == {""}
