"""The page in Chromium, on run files: replay, curves, the report, and who is let in."""

import http.client
import json
import math
import re
import sqlite3
from contextlib import closing
from dataclasses import replace
from itertools import product
from urllib.parse import urlsplit

import pypdfium2
import pytest
from playwright.sync_api import expect

from giveway import Faults, Spec, load_world, read_run, reports, run
from giveway.console.headless import running_console
from giveway.worlds import parse_world

NAME = '=1+1 <img src=x onerror="document.title=1"> `${7}` {{7*7}} $x^$ </script>'
PRINTED = "<b>bold</b> \x1b[31mred\x1b]0;title\x07"
EXCHANGE = """
map = "A.....B\\n......."
[[robots]]
name = "A"
goal = [6, 0]
[[robots]]
name = "B"
goal = [0, 0]
"""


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
    with running_console("planned.run", folder=folder) as url:
        yield url


@pytest.fixture
def page(url, visit):
    with visit(url) as page:
        expect(page.locator(".clock")).to_have_text("Episode 1 of 120, tick 0")
        yield page


def test_a_replay_is_scrubbed_and_explains_a_planned_wait(page, folder, press, point_of):
    stored = read_run(folder / "planned.run")
    page.get_by_role("slider", name="Episode").press("End")
    expect(page.locator(".clock")).to_have_text("Episode 120 of 120, tick 0")
    page.get_by_role("slider", name="Tick").press("ArrowRight")
    expect(page.locator(".clock")).to_have_text("Episode 120 of 120, tick 1")
    x, y = stored.spec.world.positions[stored.trajectory(119).moves["cell"][0, 1]]
    expect(page.locator("[data-robot='1']")).to_have_attribute("data-at", f"{x},{y}")

    page.get_by_role("button", name=re.compile("waited for")).first.click()
    why = page.locator(".why")
    expect(why).to_contain_text(re.compile(r"While [AB] is at \[\d+, \d\], [AB] at .* would wait"))
    expect(why).to_contain_text("Planned: the host foresaw the meeting")
    expect(page.locator(".robot.chosen.waiting")).to_have_count(1)

    press(page, "Look-outs")
    tables = stored.tables[int(page.locator(".robot.chosen").get_attribute("data-robot"))]
    expect(page.locator(".lookouts text")).to_have_count(len(set(tables.entry_cells)))
    page.mouse.click(*point_of(page, 9, 4))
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
    labels = ["pcq (planned.run)", "pcq (<i>learned.run)", "optimum"]
    expect(page.locator(".legend span")).to_have_text(labels)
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
                "(m => m.scrollWidth <= m.clientWidth)(document.querySelector('.view'))"
            )


def test_the_report_plays_its_trajectories_and_loads_nothing(folder, visit):
    stored, file = read_run(folder / "planned.run"), folder / "report.html"
    file.write_text(reports.html(stored), encoding="utf-8")
    with visit(file.as_uri()) as page:
        expect(page.locator("h1")).to_have_text(f"pcq on {NAME}")
        assert page.title() == f"pcq on {NAME}"
        assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * 6
        last = page.locator(".trajectory").last
        expect(last.locator("output")).not_to_have_text("tick 0")
        last.get_by_role("slider").fill("19")
        expect(last.locator("[data-robot='0']")).to_have_attribute("data-at", "10,4")
        expect(page.locator(".health")).to_contain_text("<b>bold</b> ?[31mred")


def test_a_report_can_be_read_on_a_phone_and_on_paper(visit, tmp_path):
    world = parse_world(EXCHANGE, "exchange")
    run(Spec(world, episodes=1), out=tmp_path / "first.run")
    spec = Spec(world, episodes=1, evaluate=1, start=read_run(tmp_path / "first.run"))
    run(spec, "emulated", faults=Faults(loss=0.01), out=tmp_path / "second.run")
    stored, file = read_run(tmp_path / "second.run"), tmp_path / "report.html"
    file.write_text(reports.html(stored), encoding="utf-8")
    with visit(file.as_uri()) as page:
        paper = pypdfium2.PdfDocument(page.pdf(format="A4"))
        page.set_viewport_size({"width": 390, "height": 800})
        curves = page.get_by_alt_text("by episode").first
        scale = curves.evaluate("image => image.width / image.naturalWidth")
        words = page.locator("main").inner_text()
    sheets = [sheet.get_textpage() for sheet in paper]
    for robot, goal in "Ab", "Ba":  # In both drawings, each robot stands on the other's goal.
        pairs = (
            pair
            for sheet in sheets
            for pair in product(centres(sheet, robot), centres(sheet, goal))
        )
        assert sum(math.dist(*pair) < 4 for pair in pairs) == 2
    printed = "".join("".join(sheet.get_text_range() for sheet in sheets).split())
    assert "board1" in printed  # The end of link health's last column.
    [(sheet, text)] = [
        (sheet, text)
        for sheet, text in zip(paper, sheets, strict=True)
        if centres(text, "giveway run")
    ]
    x, y = centres(text, "giveway run")[0]
    command = sheet.render(
        4,
        crop=(x - 4, y - 5, sheet.get_width() - x - 50, sheet.get_height() - y - 5),
        grayscale=True,
    )
    assert command.to_numpy().min() < 60  # Its ink is dark.
    assert 13.3 * scale > 10  # Matplotlib's 10 points, in pixels.
    assert re.search(r"It needs \S*first\.run", words)
    assert "loss=0.01" in words
    assert not re.search(r"[{}]|\b1 (evaluation )?episodes", words)


def centres(text, word):
    """Return where on a printed page the first letter of each occurrence of a word is."""
    starts = (found.start() for found in re.finditer(word, text.get_text_range()))
    boxes = map(text.get_charbox, starts)
    return [((left + right) / 2, (bottom + top) / 2) for left, bottom, right, top in boxes]


def test_runs_of_one_long_name_are_told_apart_and_evaluation_is_counted_one_way(visit, tmp_path):
    files = [tmp_path / folder / f"{'a_very_long_name_' * 8}.run" for folder in "ab"]
    for file in files:
        file.parent.mkdir()
        run(Spec(load_world("bottleneck"), episodes=3, evaluate=2), out=file)
    with running_console(*files) as url, visit(url, 360, 640) as page:
        expect(page.locator(".clock")).to_contain_text("Episode 1 of 3")
        page.get_by_role("slider", name="Episode").press("End")
        expect(page.locator(".clock")).to_contain_text("Evaluation 2 of 2")
        expect(page.locator(".tiles")).to_contain_text("Evaluation 2")
        page.get_by_role("tab", name="Learning").click()
        labels = page.locator(".legend span")
        expect(labels).to_have_count(3)
        assert len(set(labels.all_inner_texts())) == 3
        for part in *labels.all(), page.get_by_role("button", name="Emergency stop"):
            expect(part).to_be_in_viewport(ratio=1)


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
