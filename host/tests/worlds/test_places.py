"""Stations, parking, one-way passages, zones and visitors in world files."""

import random
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath

import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path

from giveway.errors import InputError
from giveway.worlds import Station, Task, Visitor, World, Zone, parse_world
from giveway.worlds.assignment import with_random_tasks
from giveway.worlds.drawing import draw
from giveway.worlds.floor import STEPS, Floor
from giveway.worlds.formats.writers import file_text
from giveway.worlds.one_way import moves_along, passages
from giveway.worlds.summary import details

RING = 'map = """\nA..a\n.##.\n....\n"""\n'  # What is added to it begins on line 6.
STORE = (
    RING
    + """parking = [1, 2]
[[robots]]
start = [0, 2]
route = [" Dock", [2, 0]]
slip = 0.25
[[stations]]
name = "dock"
cell = [3, 2]
load_s = 4
[[one_way]]
cells = [[1, 0], [2, 0], [3, 0], [3, 2]]
[[zones]]
cells = [[1, 0], [2, 2]]
slip = 0.8
shared_slip = 0.5
episodes = [2, 10]
[[visitors]]
loop = [[0, 1], "dock"]
dawdle = 0.3
[[visitors]]
[[changes]]
episode = 4
robot = "A"
goal = "DOCK"
"""
)
DOCK = '[[stations]]\nname = "dock"\ncell = [0, 1]\n'


def test_every_key_is_read_and_written():
    world = parse_world(STORE, "store")
    assert world.tasks[1] == Task((0, 2), (3, 2), ((3, 2), (2, 0)), slip=0.25)
    assert world.stations == (Station("dock", (3, 2), 4),) == (world.station("Dock"),)
    assert world.parking == ((1, 2),)
    assert passages(world.one_way) == [((1, 0), (3, 0), (3, 2))]
    assert world.zones == (Zone(((1, 0), (2, 2)), 0.8, 0.5, (2, 10)),)
    assert world.visitors == (Visitor(((0, 1), (3, 2)), 0.3), Visitor())
    assert world.changes[0].goal == (3, 2)
    assert parse_world(world.to_toml(), "stored") == world
    assert replace(with_random_tasks(world, 2), tasks=world.tasks, changes=world.changes) == world


def test_an_accent_may_be_typed_in_either_unicode_form():
    text = STORE.replace('name = "dock"', 'name = "cafe\u0301"')
    for spelling in "dock", "Dock", "DOCK":
        text = text.replace(spelling, "CAF\u00c9")
    assert parse_world(text, "store").tasks[1].goal == (3, 2)


def test_every_key_is_shown():
    world = parse_world(STORE, "store")
    assert [line[3:-1] for line in draw(world, width=80).plain.splitlines()[2:5]] == [
        " A ~→  b  a ",
        " & ██████ ↓ ",
        " B  ○  ~  b ",
    ]
    assert [line.plain for line in details(world)][1:8] == [
        "B  from [0, 2], round dock, [2, 0]; it slips in 25% of its moves",
        "◆  station dock on [3, 2], 4 s to load",
        "○  parking on [1, 2]",
        "→  one way from [1, 0] to [3, 0] to [3, 2]",
        "~  hidden zone on [1, 0], [2, 2]: slip 80% and slip 50% when shared, in episodes 2 to 9",
        "&  visitor round [0, 1], [3, 2]; it stays put in 30% of ticks",
        "&  visitor whose cell is reported live",
    ]


def one_way(cells):
    return f"[[one_way]]\ncells = {cells}\n"


FAULTS = [
    (one_way("[[0, 0]]"), 7, "two or more cells in driving order"),
    (one_way("[[0, 0], [3, 2]]"), 7, "no straight line leads from [0, 0] to [3, 2]"),
    (one_way("[[0, 0], [99999999999, 0]]"), 7, "outside the 4 x 3 map"),
    (one_way("[[1, 0], [1, 2]]"), 7, "no robot can drive from [1, 0] to [1, 1]"),
    ("walls = [[[0, 0], [1, 0]]]\n" + one_way("[[1, 0], [0, 0]]"), 8, "no robot can drive"),
    (one_way("[[0, 0], [2, 0]]") + one_way("[[1, 0], [3, 0]]"), 9, "in a one-way passage already"),
    (one_way("[[1, 0], [2, 0]]") + one_way("[[3, 0], [1, 0]]"), 7, "also the other way"),
    (one_way("[[0, 0], [1, 0]]") + one_way("[[0, 2], [1, 2]]"), 7, "can never come back"),
    (one_way("[[0, 0], [1, 0]]") + "[[changes]]\nepisode=3\nclose=[1, 2]", 8, "no way leads back"),
    (one_way("[[1, 0], [0, 0]]") + "[[changes]]\nepisode=3\nclose=[1, 2]", 8, "cannot be reached"),
    (DOCK + DOCK.replace("dock", "Dock"), 10, "two stations are called 'Dock'"),
    (DOCK + DOCK.replace("dock", "bay"), 11, "both on [0, 1]"),
    (DOCK.replace("dock", "None"), 7, "means something else"),
    (DOCK.replace("dock", "\\u001b"), 7, "printable"),
    (DOCK.replace("0, 1", "1, 1"), 8, "'dock' on [1, 1] is in a wall"),
    (DOCK + "load_s = -1", 9, "in seconds"),
    (DOCK + '[[robots]]\nstart = [0, 2]\ngoal = "dok"', 11, "Did you mean dock?"),
    (DOCK + "parking = [[0, 2]]", 9, "above the first [table]"),
    ("parking = [[0, 1]]\n" + DOCK, 6, "a parked robot would block"),
    ("parking = [[0, 1], [0, 1]]", 6, "listed twice"),
    ("[[zones]]\nslip = 0.5", 6, "cells is missing"),
    ("[[zones]]\ncells = []", 7, "has no cells"),
    ("[[zones]]\ncells = [[1, 1]]", 7, "zone's cell [1, 1] is in a wall"),
    ("[[zones]]\ncells = [[1, 0]]\nslip = 80", 8, "For 80%, write 0.8"),
    ("[[zones]]\ncells = [[1, 0]]\nshared_slip = nan", 8, "shared_slip must be a probability"),
    ("[[zones]]\ncells = [[1, 0]]\nepisodes = [5, 5]", 8, "exists in no episode"),
    ('[[robots]]\nname = "A"\nslip = 1', 8, "below 1"),
    ("[[visitors]]\nloop = [[0, 1], [0, 2], [0, 1]]", 7, "twice in a row"),
    ("[[visitors]]\nloop = [[0, 1], [0, 2]]\ndawdle = 1.0", 8, "dawdle must be a probability"),
    (
        "walls = [[[0,0],[0,1]], [[0,1],[0,2]]]\n[[visitors]]\nloop = [[0,1],[3,1]]",
        8,
        "cannot walk",
    ),
    ("[[visitors]]\n" * 10, 6, "do not fit on 10 free cells"),
    ("[[visitors]]\n" * 33, 6, "over the limit of 32"),
]


@pytest.mark.parametrize(("text", "line", "cause"), FAULTS, ids=[fault[2] for fault in FAULTS])
def test_faults_are_named_with_their_line(text, line, cause):
    with pytest.raises(InputError) as caught:
        parse_world(RING + text, "w.toml")
    assert str(caught.value).startswith(f"w.toml, line {line}, ")
    assert cause in str(caught.value)


def test_random_one_way_rules_agree_with_an_independent_search():
    chance, worlds = random.Random(0), 0
    for _ in range(60):
        rows = tuple("".join(chance.choices(".#", [9, 1], k=5)) for _ in range(4))
        plain = Floor("random", rows, frozenset())
        cells = plain.positions
        pairs = [((x, y), (x + dx, y + dy)) for x, y in cells for dx, dy in STEPS[1:3]]
        pairs = [pair for pair in pairs if pair[1] in cells]
        rules = {pair[:: chance.choice([1, -1])] for pair in pairs if chance.random() < 0.4}
        floor, closed = replace(plain, one_way=frozenset(rules)), chance.choice(cells)
        allowed = np.zeros((len(cells),) * 2)
        for here, there in (*pairs, *(pair[::-1] for pair in pairs)):
            if (there, here) not in rules and closed not in (here, there):
                allowed[cells.index(here), cells.index(there)] = 1
        steps, regions = np.nan_to_num(shortest_path(allowed), posinf=-1), floor.regions([closed])
        for cell in set(range(len(cells))) - {cells.index(closed)}:
            assert floor.distances(cell, [closed]).tolist() == steps[:, cell].tolist()
            assert regions[cell] == np.argmax((steps[cell] >= 0) & (steps[:, cell] >= 0))
            assert floor.distances(cell, is_two_way=True).tolist() == plain.distances(cell).tolist()
        written = [move for corners in passages(rules) for move in moves_along(corners)]
        assert sorted(written) == sorted(rules)
        with suppress(InputError):
            world = with_random_tasks(floor, 1)
            assert (world.regions() == plain.regions()).all()
            worlds += 1
    assert 0 < worlds < 60


@pytest.mark.parametrize(
    ("part", "named"),
    [
        ({"one_way": frozenset({((0, 0), (1, 0))})}, "one-way passages"),
        ({"stations": (Station("dock", (0, 1)),)}, "named stations"),
        ({"parking": ((0, 1),)}, "parking places"),
        ({"zones": (Zone(((0, 1),), 0.5),)}, "zones"),
        ({"visitors": (Visitor(),)}, "visitors"),
        ({"tasks": (Task((0, 0), (1, 1), slip=0.5),)}, "has a slip"),
    ],
)
def test_a_scenario_refuses_what_it_cannot_hold(part, named):
    world = World("open", ("..", ".."), frozenset(), (Task((0, 0), (1, 1)),))
    with pytest.raises(InputError, match=named):
        file_text(replace(world, **part), PurePath("open.scen"))
