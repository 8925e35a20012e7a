"""The page in Chromium, on run files: replay, curves, the editor, and who is let in."""

import http.client
import json
import re
import sqlite3
from contextlib import closing
from dataclasses import replace
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from giveway import Spec, load_world, read_run, reports, run
from giveway.console.headless import monitoring

NAME = '=1+1 <img src=x onerror="document.title=1"> `${7}` {{7*7}} $x^$ </script>'
PRINTED = "<b>bold</b> \x1b[31mred\x1b]0;title\x07"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("replay")
    world = replace(load_world("bottleneck"), name=NAME)
    run(Spec(world, episodes=120), "emulated", out=folder / "planned.run")
    run(Spec(world, episodes=20, plan=False), out=folder / "<i>learned.run")
    with closing(sqlite3.connect(folder / "planned.run")) as database, database:
        health = read_run(folder / "planned.run").facts["health"]
        health[0]["console"] = health[1]["port"] = PRINTED
        database.execute("UPDATE facts SET json = ? WHERE name = 'health'", [json.dumps(health)])
    return folder


@pytest.fixture(scope="module")
def url(folder):
    with monitoring("planned.run", folder=folder) as url:
        yield url


@pytest.fixture
def page(url, visit):
    with visit(url) as page:
        expect(page.locator(".clock")).to_have_text("Episode 1 of 120, tick 0")
        yield page


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def spot(page, x, y):
    script = """([x, y]) => {
      const floor = document.querySelector(".moving");
      const point = new DOMPoint(x, y).matrixTransform(floor.getScreenCTM());
      return [point.x, point.y];
    }"""
    return page.evaluate(script, [x + 0.5, y + 0.5])


def test_a_replay_is_scrubbed_and_explains_a_planned_wait(page, folder):
    stored = read_run(folder / "planned.run")
    page.get_by_role("slider", name="Episode").press("End")
    expect(page.locator(".clock")).to_have_text("Episode 120 of 120, tick 0")
    page.get_by_role("slider", name="Tick").press("ArrowRight")
    expect(page.locator(".clock")).to_have_text("Episode 120 of 120, tick 1")
    x, y = stored.spec.world.positions[stored.film(119).moves["cell"][0, 1]]
    expect(page.locator("[data-robot='1']")).to_have_attribute("data-at", f"{x},{y}")

    page.get_by_role("button", name=re.compile("waited for")).first.click()
    why = page.locator(".why")
    expect(why).to_contain_text(re.compile(r"While [AB] is at \[\d+, \d\], [AB] at .* would wait"))
    expect(why).to_contain_text("Planned: the host foresaw the meeting")
    expect(page.locator(".robot.chosen.waiting")).to_have_count(1)

    press(page, "Look-outs")
    tables = stored.tables[int(page.locator(".robot.chosen").get_attribute("data-robot"))]
    expect(page.locator(".lookouts text")).to_have_count(len(set(tables.entry_cells)))
    page.mouse.click(*spot(page, 9, 4))
    expect(why.locator("h2")).to_contain_text("at [9, 4]")
    press(page, "Play")
    expect(page.locator(".clock")).to_have_text("Episode 120 of 120, tick 19")


def test_names_and_board_output_stay_text_in_every_view(page):
    expect(page.locator("h1")).to_have_text(f"pcq on {NAME}")
    page.get_by_role("tab", name="Fleet").click()
    page.locator("summary").first.click()
    expect(page.locator("pre").first).to_have_text("<b>bold</b> ?[31mred?]0;title?")
    assert page.locator("main b, img").count() == 0
    page.get_by_role("tab", name="Learning").click()
    page.get_by_role("combobox", name="Compare with").click()
    page.get_by_role("option", name="<i>learned.run").click()
    steps = page.locator(".charts .card").first
    for label in "pcq (planned.run)", "pcq (<i>learned.run)", "optimum":
        expect(steps.locator("text", has_text=label)).to_be_visible()
    assert page.title() == "giveway"


def test_a_tablet_needs_no_sideways_scrolling_and_a_keyboard_no_mouse(url, visit):
    with visit(url, 768, 1024) as page:
        expect(page.locator(".clock")).to_contain_text("tick 0")
        for key in *["ArrowRight"] * 10, "Enter":
            page.get_by_role("application").press(key)
        expect(page.locator(".why h2")).to_have_text("Robot B has not moved yet.")
        for tab, sign in ("Learning", ".charts svg"), ("Fleet", ".health"), ("Editor", ".verdict"):
            page.get_by_role("tab", name=tab).press("Enter")
            page.wait_for_selector(sign)
            expect(page.get_by_role("tab", name=tab)).to_be_focused()
            expect(page.get_by_role("button", name="Emergency stop")).to_be_in_viewport(ratio=1)
            assert page.evaluate(
                "(m => m.scrollWidth <= m.clientWidth)(document.querySelector('main'))"
            )


def test_a_world_is_drawn_saved_and_run(page, folder):
    page.get_by_role("tab", name="Editor").click()
    verdict = page.locator(".verdict")
    expect(verdict).to_contain_text("Ready")
    page.mouse.move(*spot(page, 4, 0))
    page.mouse.down()
    page.mouse.move(*spot(page, 4, 6))
    page.mouse.up()
    expect(verdict).to_contain_text("cannot be reached")
    press(page, "Erase")
    page.mouse.click(*spot(page, 4, 3))
    press(page, "Robot B")
    press(page, "Goal")
    page.mouse.click(*spot(page, 1, 5))
    press(page, "Start")
    page.mouse.click(*spot(page, 7, 6))
    page.get_by_label("Name").fill("../one <door>")
    press(page, "Save as TOML")
    expect(page.get_by_text("giveway run one-door.toml")).to_be_visible()
    world = load_world(folder / "one-door.toml")
    assert world.name == "../one <door>"
    assert "".join(row[4] for row in world.rows) == "###.###"
    assert (world.tasks[1].start, world.tasks[1].goal) == ((7, 6), (1, 5))

    press(page, "Run in the twin")
    expect(page.locator("h1")).to_have_text("pcq on ../one <door>")
    expect(page.locator("[data-robot='0']")).to_have_attribute("data-at", "8,2")


def test_the_report_plays_its_trajectories_and_loads_nothing(folder, visit):
    stored, file = read_run(folder / "planned.run"), folder / "report.html"
    file.write_text(reports.html(stored), encoding="utf-8")
    with visit(file.as_uri()) as page:
        expect(page.locator("h1")).to_have_text(f"pcq on {NAME}")
        assert page.title() == f"pcq on {NAME}"
        assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * 3
        last = page.locator(".trajectory").last
        expect(last.locator("output")).not_to_have_text("tick 0")
        last.get_by_role("slider").fill("19")
        expect(last.locator("[data-robot='0']")).to_have_attribute("data-at", "10,4")
        expect(page.locator(".health")).to_contain_text("<b>bold</b> ?[31mred")


def ask(url, path, method="GET", **headers):
    address = urlsplit(url)
    with closing(http.client.HTTPConnection(address.hostname, address.port, timeout=90)) as line:
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        line.request(method, address.path + path, headers=named)
        answer = line.getresponse()
        return answer.status, answer.headers


def test_only_the_token_on_the_consoles_own_pages_gets_in(url):
    address = urlsplit(url)
    assert address.hostname == "127.0.0.1"
    status, headers = ask(url, f"?{address.query}")
    assert status == 200
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
    own = {"Cookie": headers["Set-Cookie"].partition(";")[0], "Origin": f"http://{address.netloc}"}
    socket = "_nicegui_ws/socket.io/?EIO=4&transport="
    upgrade = {
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec_WebSocket_Version": "13",
        "Sec_WebSocket_Key": "A" * 22 + "==",
    }
    for path, method, more, welcome in [
        ("", "GET", {}, 200),
        ("stop/0", "POST", {}, 200),
        (socket + "polling", "GET", {}, 200),
        (socket + "websocket", "GET", upgrade, 101),
    ]:
        assert ask(url, path, method, **own, **more)[0] == welcome
        for wrong in [
            {"Cookie": ""},
            {"Cookie": "giveway=guess"},
            {"Origin": "http://other.example"},
            {"Origin": "http://127.0.0.1"},
            {"Origin": "null"},
            {"Host": "other.example", "Origin": "http://other.example"},
            {"Sec_Fetch_Site": "same-site"},
        ]:
            assert ask(url, path, method, **own | wrong, **more)[0] == 403, (path, wrong)
    assert ask(url, "?token=guess")[0] == ask(url, "?token=%C3%A9")[0] == 403
    assert ask(url, f"?{address.query}", Host="other.example")[0] == 403
    assert ask(url, "stop/0", "POST", Cookie=own["Cookie"])[0] == 403
