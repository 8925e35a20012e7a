"""The editor in Chromium: drawing, saving and trying a world, and losing no work."""

import pytest
from playwright.sync_api import expect

from giveway import Spec, load_world, run
from giveway.console.headless import running_console
from giveway.worlds import parse_world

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
        name = page.get_by_label("Name").input_value()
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
        expect(page.get_by_label("Name")).to_have_value("my loop")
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
        one.get_by_label("Name").fill("first")
        start_from(other, "isr", isr)
        other.get_by_label("Name").fill("second")
        assert save(other).rows == isr.rows
        assert save(one).rows != isr.rows
        other.reload()
        open_editor(other)
        expect(other.get_by_label("Name")).to_have_value("second")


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
    page.get_by_label("Name").fill("../one <door>")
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
