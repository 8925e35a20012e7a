"""The editor in Chromium: drawing, saving and trying a world, and losing no work."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from giveway import Spec, load_world, run
from giveway.console.editor.tools import TOOLS
from giveway.console.headless import running_console
from giveway.worlds import Station, Visitor, Zone, parse_world

ROUTE = """
name = "loop"
map = '''
A....
.....
'''
[[robots]]
name = "A"
route = [[4, 0], [4, 1], [0, 1]]
[settings.cq]
window = 7
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("editor")
    run(Spec(parse_world(ROUTE, "loop"), episodes=1, max_ticks=5), out=folder / "loop.run")
    return folder


@pytest.fixture(scope="module")
def url(folder):
    with running_console("loop.run", folder=folder) as url:
        yield url


def open_editor(page):
    page.get_by_role("tab", name="Editor").click()
    expect(page.locator(".verdict")).to_contain_text("Ready")


def start_from(page, origin, world):
    page.get_by_role("combobox", name="Start from").click()
    page.get_by_role("option", name=origin, exact=True).click()
    expect(page.locator(".clock")).to_contain_text(
        f"{world.width} \N{MULTIPLICATION SIGN} {world.height}"
    )
    expect(page.get_by_role("option")).to_have_count(0)


@pytest.fixture
def save(folder, press):
    """Presses Save, and returns the world that has the name on the screen."""

    def save(page):
        press(page, "Save as TOML")
        name = page.get_by_label("Name", exact=True).input_value()
        file = folder / f"{name.replace(' ', '-')}.toml"
        expect(page.get_by_text(f"giveway run {file.name}").first).to_be_visible()
        return load_world(file)

    return save


def test_each_world_keeps_its_file_its_settings_and_its_route(
    url, visit, folder, press, point_of, save
):
    cmu, loop = load_world("cmu"), parse_world(ROUTE, "loop")
    with visit(url) as page:
        open_editor(page)
        start_from(page, "cmu", cmu)
        first = save(page)
        start_from(page, "the run on show", loop)
        start_from(page, "cmu", cmu)
        press(page, "Save as TOML")  # Another drawing, although it has the same name.
        expect(page.get_by_text("Give the world another name")).to_be_visible()
        press(page, "Undo")
        expect(page.get_by_label("Name", exact=True)).to_have_value("my loop")
        press(page, "Goal")
        page.mouse.click(*point_of(page, 3, 0))
        second = save(page)
    assert load_world(folder / "my-cmu.toml") == first
    assert second.settings == loop.settings != cmu.settings
    assert second.tasks[0].route == ((3, 0), (4, 1), (0, 1))


def test_each_tab_has_its_own_drawing_which_outlasts_a_reload(url, visit, save):
    isr = load_world("isr")
    with visit(url) as one, visit(url) as other:
        open_editor(one)
        open_editor(other)
        one.get_by_label("Name", exact=True).fill("first")
        start_from(other, "isr", isr)
        other.get_by_label("Name", exact=True).fill("second")
        assert save(other).rows == isr.rows
        assert save(one).rows != isr.rows
        other.reload()
        open_editor(other)
        expect(other.get_by_label("Name", exact=True)).to_have_value("second")


@pytest.fixture
def page(url, visit):
    with visit(url) as page:
        yield page


def test_a_world_is_drawn_saved_and_run_once(page, folder, press, point_of):
    page.get_by_role("tab", name="Editor").click()
    verdict = page.locator(".verdict")
    expect(verdict).to_contain_text("Ready")
    page.mouse.move(*point_of(page, 4, 0))
    page.mouse.down()
    page.mouse.move(*point_of(page, 4, 6))
    page.mouse.up()
    expect(verdict).to_contain_text("cannot be reached")
    press(page, "Erase")
    page.mouse.click(*point_of(page, 4, 3))
    press(page, "Robot B")
    press(page, "Goal")
    page.mouse.click(*point_of(page, 1, 5))
    press(page, "Start")
    page.mouse.click(*point_of(page, 7, 6))
    page.get_by_label("Name", exact=True).fill("../one <door>")
    press(page, "Save as TOML")
    expect(page.get_by_text("giveway run one-door.toml")).to_be_visible()
    world = load_world(folder / "one-door.toml")
    assert world.name == "../one <door>"
    assert "".join(row[4] for row in world.rows) == "###.###"
    assert (world.tasks[1].start, world.tasks[1].goal) == ((7, 6), (1, 5))

    page.get_by_role("button", name="Run in the twin").dblclick()
    expect(page.get_by_text("first run compiles")).to_have_count(1)
    expect(page.locator("h1")).to_have_text("pcq on ../one <door>")
    expect(page.locator("[data-robot='0']")).to_have_attribute("data-at", "8,2")
    page.get_by_role("combobox", name="Run").click()
    expect(page.get_by_role("option")).to_have_text(["loop.run", "trial-1-pcq.run"])


def test_a_world_file_is_opened_and_given_a_warehouses_parts(tmp_path, visit, press, point_of):
    (tmp_path / "loop.toml").write_text(ROUTE)
    (tmp_path / "hall.map").write_text("type octile\nheight 1\nwidth 300\nmap\n" + "." * 300)

    def use(tool, *cells):
        press(page, tool)
        expect(page.locator(".caption")).to_have_text(TOOLS[tool].hint)
        for cell in cells:
            page.mouse.click(*point_of(page, *cell))

    with running_console("loop.toml", folder=tmp_path) as url, visit(url) as page:
        expect(page.get_by_text("Not drawn, but kept: settings for cq.")).to_be_visible()
        expect(page.locator(".route text")).to_have_text(["1", "2", "3"])
        use("Station", (4, 1))
        page.get_by_label("Station", exact=True).fill("<b>in</b>")
        page.get_by_label("Seconds to load").fill("2.5")
        expect(page.locator(".station-names text")).to_have_text("<b>in</b>")
        use("Zone", (2, 0))
        page.get_by_label("Slip when shared").fill("57")
        page.get_by_label("Last episode").fill("10")
        use("One way", (1, 0), (3, 0))
        use("Parking", (2, 1))
        use("Visitor", (1, 1), (3, 1))
        expect(page.locator(".visitor-loop text")).to_have_text(["1", "2"])
        press(page, "Save as TOML")
        expect(page.get_by_text("giveway run my-loop.toml")).to_be_visible()
        start_from(page, "hall.map", load_world(tmp_path / "hall.map"))
    assert load_world(tmp_path / "my-loop.toml") == replace(
        parse_world(ROUTE, "loop"),
        name="my loop",
        stations=(Station("<b>in</b>", (4, 1), 2.5),),
        zones=(Zone(((2, 0),), 0.8, 0.57, (0, 10)),),
        one_way=frozenset({((1, 0), (2, 0)), ((2, 0), (3, 0))}),
        parking=((2, 1),),
        visitors=(Visitor(((1, 1), (3, 1)), 0.3),),
    )
