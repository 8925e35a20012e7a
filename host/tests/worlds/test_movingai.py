"""Moving AI maps and scenarios."""

import pytest

from giveway import Spec
from giveway.errors import InputError
from giveway.worlds import Task, generate, load_world

MAP = "type octile\nheight 3\nwidth 5\nmap\n.G@..\nS.T.W\n....O\n"
SCEN = (
    "version 1\n"
    "0\tyard.map\t5\t3\t0\t1\t4\t0\t5.82842712\n"
    "0\tyard.map\t5\t3\t3\t2\t1\t0\t3.41421356\n"
)
VARIANTS = {
    "clean": str,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "trailing spaces": lambda text: text.replace("\n", " \t\n"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "spaces for tabs": lambda text: text.replace("\t", "  "),
    "upper case": str.upper,
    "lower case": str.lower,
    "no last newline": str.rstrip,
    "no version": lambda text: text.replace("version 1\n", ""),
    "spaced map name": lambda text: text.replace("yard.map", "my maps/yard.map"),
    "sizes of 0": lambda text: text.replace("\t5\t3\t", "\t0\t0\t"),
    "no type": lambda text: text.replace("type octile\n", ""),
    "delivery point": lambda text: text.replace(".G@", ".E@"),
    "decimal comma": lambda text: text.replace("5.8", "5,8"),
}


@pytest.fixture
def load(tmp_path):
    def load(map_text=MAP, scen_text=SCEN, **options):
        folder = tmp_path / "cartes d'été"
        folder.mkdir(exist_ok=True)
        (folder / "yard.MAP").write_bytes(map_text.encode())
        (folder / "yard.scen").write_bytes(scen_text.encode())
        return load_world(folder / "yard.MAP", **{"scen": folder / "yard.scen"} | options)

    return load


@pytest.mark.parametrize("variant", VARIANTS)
def test_x_is_the_column_however_the_files_were_saved(load, variant, caplog):
    world = load(VARIANTS[variant](MAP), VARIANTS[variant](SCEN))
    assert world.rows == ("..#..", "..#.#", "....#")
    assert world.tasks == (Task((0, 1), (4, 0)), Task((3, 2), (1, 0)))
    assert not caplog.text


def test_robots_takes_the_first_tasks(load):
    assert load(robots=1).tasks == (Task((0, 1), (4, 0)),)
    with pytest.raises(InputError, match="only 2 tasks"):
        load(robots=3)
    with pytest.raises(InputError, match="1 to 1,000 robots, not 0"):
        load(robots=0)
    with pytest.raises(InputError, match=r"limit of 1,000.* first few"):
        load(scen_text=SCEN + SCEN.removeprefix("version 1\n") * 500)


def test_without_a_scenario_the_tasks_are_seeded(load):
    assert len(load(scen=None).tasks) == 2
    assert load(scen=None, robots=5, seed=1) == load(scen=None, robots=5, seed=1)
    assert load(scen=None, robots=5, seed=1) != load(scen=None, robots=5, seed=2)
    with pytest.raises(InputError, match=r"need 12 connected free cells.* has 11"):
        load(scen=None, robots=12)


def test_a_scenario_for_another_map_of_the_same_size_is_pointed_out(load, caplog):
    load(scen_text=SCEN.replace("yard", "barn"))
    assert "made for the map 'barn'" in caplog.text


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("S.T.W", "S.#.W", r"MAP, line 6, column 3: unknown symbol '#'"),
        ("S.T.W", "S.T.", r"MAP, line 6, column 5: this row has 4 cells"),
        ("height 3", "height 4", r"MAP, line 2, .* cut short"),
        ("height 3", "height 2", r"MAP, line 7, .* more rows follow"),
        ("height 3", "height three", r"MAP, line 2, .* not expected"),
        ("height 3", "height 999999", r"MAP, line 2, .* limit of 2,000"),
        ("\t3\t2\t1", "\t2\t1\t1", r"scen, line 3: robot B's start \[2, 1\] is in a wall.*swapped"),
        ("\t4\t0\t5.8", "\t0\t4\t5.8", r"scen, line 2: robot A's goal \[0, 4\] is outside"),
        ("\t3\t2\t1", "\t0\t1\t1", r"scen, line 3: robots A and B both start"),
        ("....O", "..@.O", r"scen, line 2: .* cannot be reached"),
        ("\t5\t3\t0", "\t3\t5\t0", r"scen, line 2, .* for a map 3 wide and 5 high"),
        ("\t3.41421356", "", r"scen, line 3, .* nine fields"),
    ],
)
def test_faults_are_named_with_their_place(load, old, new, message):
    with pytest.raises(InputError, match=message):
        load(MAP.replace(old, new), SCEN.replace(old, new))


def test_a_world_with_more_robots_than_a_run_takes_opens_but_does_not_run():
    world = generate.scattered(32, 32, robots=400)
    assert len(world.tasks) == 400
    with pytest.raises(InputError, match="400 robots, and a run takes 256"):
        Spec(world)
