"""The editor's drawing, without its page."""

import random
from contextlib import suppress
from dataclasses import replace

import pytest

from giveway import InputError, load_world
from giveway.console.editor.draft import Draft
from giveway.console.editor.tools import TOOLS
from giveway.worlds import BUILT_IN, Change, Station, Task, Visitor, Zone, parse_world


@pytest.mark.parametrize("seed", range(8))
def test_any_drawing_is_a_world_or_says_why_not_and_can_be_undone(seed):
    draft, chance = Draft(), random.Random(seed)
    first, worlds = draft.drawing, 0
    draft.start_from(load_world(BUILT_IN[seed]))
    for _ in range(120):
        draft.tools.take(chance.choice(list(TOOLS)))
        actions = [
            lambda: draft.draw(
                chance.uniform(-1, 12), chance.uniform(-1, 12), chance.random() < 0.2
            ),
            lambda: draft.resize(chance.randint(0, 12), chance.randint(0, 12)),
            draft.add,
            draft.remove,
        ]
        chance.choices(actions, [20, 1, 1, 3])[0]()
        with suppress(InputError):
            world = draft.world()
            worlds += 1
            assert parse_world(world.to_toml(), "drawn") == world
    assert worlds
    for _ in range(121):
        draft.undo()
    assert draft.drawing == first


def test_a_thin_wall_goes_on_the_nearest_side_and_comes_off_again():
    draft = Draft()
    draft.tools.take("Thin wall")
    for point in (2.9, 3.5), (2.5, 3.1), (0.1, 0.5), (3.1, 3.4):
        draft.draw(*point)
    assert draft.world().walls == {((2, 2), (2, 3))}


def stroke(draft, tool, *cells, is_drag=False):
    draft.tools.take(tool)
    for index, (x, y) in enumerate(cells):
        draft.draw(x + 0.5, y + 0.5, is_drag and index > 0)


def test_each_tool_draws_its_part_and_erase_removes_it():
    draft = Draft()
    stroke(draft, "Route", (4, 0), (5, 5), (3, 3), (3, 3))
    stroke(draft, "Station", (1, 1), (2, 1), (1, 1))
    draft.edit(name="dock", load_s=3.0)
    stroke(draft, "Parking", (0, 6), (1, 6), (2, 6), is_drag=True)
    stroke(draft, "Parking", (2, 6), (3, 6), is_drag=True)
    stroke(draft, "Zone", (4, 4), (5, 4), is_drag=True)
    stroke(draft, "Visitor", (7, 0), (7, 6))
    stroke(draft, "One way", (1, 3), (3, 3), (3, 3), (6, 3), (6, 3))
    stroke(draft, "One way", (3, 3), (2, 3), is_drag=True)
    draft.draw(2.5, 5.5)  # A new stroke is not joined to the end of a drag.
    world = draft.world()
    assert world.tasks[0].route == ((8, 2), (4, 0), (5, 5))
    assert world.stations == (Station("dock", (1, 1), 3), Station("station 2", (2, 1)))
    assert world.parking == ((0, 6), (1, 6))
    assert world.zones == (Zone(((4, 4), (5, 4)), 0.8),)
    assert world.visitors == (Visitor(((7, 0), (7, 6)), 0.3),)
    assert world.one_way == {((1, 3), (2, 3)), ((3, 3), (2, 3))}

    used = (4, 0), (5, 5), (1, 1), (2, 1), (0, 6), (1, 6), (4, 4), (5, 4), (7, 0), (7, 6), (2, 3)
    stroke(draft, "Wall", *used)
    assert draft.world() == world
    stroke(draft, "Erase", *used, is_drag=True)
    assert draft.drawing == Draft().drawing
    draft.undo()
    assert draft.world() == world


def test_what_cannot_be_drawn_is_kept():
    changes = Change(3, close=((0, 0),), robot=0, present=False), Change(4, robot=1, goal=(1, 1))
    tasks = Task((0, 2), (8, 2)), Task(None, (2, 2), slip=0.5)
    parts = {"changes": changes, "tasks": tasks, "cell_size": 0.4, "thesis_exchange": False}
    world = replace(Draft().world(), **parts, settings={"cq": {"window": 7}}, visitors=(Visitor(),))
    draft = Draft.of(world)
    stroke(draft, "Erase", (5, 5))
    assert draft.world() == world
    assert len(draft.undrawn_parts()) == 4
    draft.remove()
    assert draft.world().changes == (Change(3, close=((0, 0),)), Change(4, robot=0, goal=(1, 1)))


def test_an_opened_file_is_replaced_only_if_nothing_typed_by_hand_is_lost(tmp_path):
    path = Draft().save(tmp_path)
    draft = Draft.of(load_world(path), path)
    draft.draw(4, 4)
    assert draft.save(tmp_path) == path
    path.write_text(path.read_text() + "# A remark.")
    with pytest.raises(InputError, match="another name"):
        Draft.of(load_world(path), path).save(tmp_path)


def test_saving_replaces_only_its_own_file(tmp_path):
    draft = Draft()
    path = draft.save(tmp_path)
    draft.draw(4, 4)
    assert load_world(draft.save(tmp_path)) == draft.world()
    path.write_text("# Edited by hand.")
    with pytest.raises(InputError, match="another name"):
        draft.save(tmp_path)
    assert path.read_text() == "# Edited by hand."
