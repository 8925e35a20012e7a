"""The lesson's answers are what the page shows, when its steps are followed."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from giveway import Spec, load_world, run
from giveway.console.headless import running_console

LESSON = " ".join((Path(__file__).parents[3] / "docs/lesson.md").read_text("utf-8").split())


def answer(pattern):
    found = re.search(pattern, LESSON)
    assert found, f"The lesson does not say: {pattern}"
    return found.groups()


@pytest.mark.long
def test_the_lessons_answers_are_on_the_page(visit, press, point_of, tmp_path):
    for method in "independent", "cq":
        spec = Spec(load_world("tunnel-to-goal"), method, episodes=2000)
        run(spec, out=tmp_path / f"{method}.run")
    assert "Ctrl-C" in LESSON
    with running_console("independent.run", "cq.run", folder=tmp_path) as url, visit(url) as page:
        clock, why = page.locator(".clock"), page.locator(".why")
        expect(clock).to_contain_text("Episode 1 of")
        *earlier, last = answer(r"play episodes ([\d,]+), ([\d,]+) and ([\d,]+)\.")
        slider = page.get_by_role("slider", name="Episode")
        for key, episode in zip(
            ["End", "ArrowLeft", "ArrowLeft"], [last, *earlier[::-1]], strict=True
        ):
            slider.press(key)
            expect(clock).to_contain_text(f"Episode {episode} of")

        slider.press("End")
        expect(clock).to_contain_text(f"Episode {last} of")
        press(page, "Values")
        values = answer(r"worth only ([\d.]+), when \[4, 2\] is worth ([\d.]+)\?")
        for cell, value in zip([(4, 1), (4, 2)], values, strict=True):
            label = page.locator(".values text[x='{}.5'][y='{}.5']".format(*cell))
            expect(label).to_have_text(value)
        page.mouse.click(*point_of(page, 4, 1))
        expect(why).to_contain_text("Alone, it would go south.")

        page.get_by_role("combobox", name="Run").click()
        page.get_by_role("option", name="cq.run").click()
        count, first, end = answer(r"lists (\d+) ticks of conflict, from (\d+) to (\d+)")
        assert int(count) == int(end) - int(first) + 1
        conflict = page.get_by_role("button", name=re.compile("in conflict")).first
        expect(conflict).to_contain_text(f"ticks {first}\N{EN DASH}{end}")
        slider.press("End")
        expect(clock).to_contain_text(f"Episode {last} of")
        page.get_by_role("button", name=re.compile("A waited for B")).click()
        [evidence] = answer('"(Its last [^"]+)"')
        expect(why).to_contain_text(evidence)


@pytest.mark.long
def test_a_hidden_zone_is_found_as_the_lesson_says(visit, press, point_of, tmp_path):
    x, y, last_x, last_y = map(int, answer(r"from \[(\d), (\d)\] to \[(\d), (\d)\]\. A move"))
    with running_console(folder=tmp_path) as url, visit(url) as page:
        page.get_by_role("tab", name="Editor").click()
        press(page, "Zone")
        expect(page.locator(".caption")).to_contain_text("zone")
        page.mouse.move(*point_of(page, x, y))
        page.mouse.down()
        page.mouse.move(*point_of(page, last_x, last_y))
        page.mouse.up()
        expect(page.get_by_label("Slip", exact=True)).to_have_value(*answer(r"fails (\d+)%"))
        press(page, "Run in the twin")
        press(page, "Hold")
        expect(page.locator(".floor .zone")).to_have_count(0)
        page.get_by_role("slider", name="Episode").press("End")
        expect(page.locator(".clock")).to_have_text("Episode 200 of 200, tick 0")
        press(page, "Times")
        expect(page.locator(".shading.times text")).to_have_count(3)
        expect(page.locator(".floor .zone")).to_have_count(1)
        for tick in range(1, x + 1):
            press(page, "One tick on")
            expect(page.locator(".clock")).to_contain_text(f"tick {tick}")
            expect(page.locator(".why")).to_contain_text(f"It stood at [{tick - 1}, {y}]")
            if "on a detour" in page.locator(".why h2").inner_text():
                break
        expect(page.locator(".why")).to_contain_text("It goes round [3, 2], [4, 2] and [5, 2]")
