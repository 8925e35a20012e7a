"""Drawing a world, and `giveway show`."""

import json

import pytest
import typer
from typer.testing import CliRunner

from giveway.cli.commands.show import show
from giveway.worlds import parse_world
from giveway.worlds.drawing import draw, robot_name
from giveway.worlds.generate import warehouse

TEXT = '''\
name = "[red]lab[/]"
map = """
A.#b
 -
B..a
"""
walls = [[[0, 0], [1, 0]]]
'''
WORLD = parse_world(TEXT, "lab.toml")


def test_the_picture_is_clear_without_colour():
    assert draw(WORLD, width=80).plain.split("\n") == [
        "    0   1  2  3",
        "  ┌─────────────┐",
        "0 │ A ┃ · ███ b │",
        "  │    ━━━      │",
        "1 │ B   ·  ·  a │",
        "  └─────────────┘",
    ]


def test_robots_cover_marks_and_marks_cover_goals():
    marks = {(3, 0): "!", (3, 1): "!", (1, 0): "\x1b2", (1, 1): "too long"}
    lines = draw(WORLD, [(3, 1), None], marks, width=80).plain.split("\n")
    assert (lines[2], lines[4]) == ("0 │ · ┃?2 ███ ! │", "1 │ ·   +  ·  A │")


@pytest.mark.parametrize("width", [40, 80, 200, 700])
def test_a_wide_floor_is_drawn_whole_at_any_width(width):
    world = warehouse(161, 63, robots=20)
    picture = draw(world, width=width).plain
    assert max(map(len, picture.split("\n"))) <= width
    assert sum(symbol == "·" or symbol.isalpha() for symbol in picture) == len(world.positions)


def test_robot_names_skip_the_shared_goal():
    assert [robot_name(index) for index in (0, 5, 6, 24, 25)] == ["A", "F", "H", "Z", "25"]


def run_show(*arguments):
    app = typer.Typer()
    app.command()(show)
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def test_show_says_what_it_understood_and_keeps_text_as_text(tmp_path):
    path = tmp_path / "lab.toml"
    path.write_text(TEXT + '[[changes]]\nepisode = 7\nrobot = "B"\npresent = false\n')
    output = run_show(str(path))
    assert output.startswith("[red]lab[/]: 4 x 2, 7 free cells, 2 robots\n")
    assert draw(WORLD, width=80).plain in output
    assert "A  from [0, 0] to [3, 1]\n" in output
    assert "From episode 7: B leaves.\n" in output


def test_show_json():
    facts = json.loads(run_show("cit", "--json"))
    assert (facts["world"], facts["cells"], facts["lower_bound"]) == ("cit", 69, 10)
    assert facts["tasks"][0] == {"start": [3, 0], "goal": [8, 5], "route": []}
    assert json.loads(run_show("cit", "--json", "--robots", "5"))["robots"] == 5
