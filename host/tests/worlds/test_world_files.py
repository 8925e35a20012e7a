"""World files as people type and save them, and the messages for broken ones."""

import pytest

from giveway.errors import InputError
from giveway.worlds import Change, Task, World, load_world, parse_world

LAB = '''\
name = "lab"
map = """
A...#..b
....#...
 --
........
B...#..a
"""
walls = [[[2, 2], [1, 2]]]

[[robots]]
start = "random"
route = [[0, 1], [7, 2]]

[[changes]]
episode = 50
close = [[3, 0]]

[[changes]]
episode = 20
robot = "B"
goal = [6, 0]

[settings.cq]
epsilon = 0.2
'''
LAB_WORLD = World(
    "lab",
    ("....#...", "....#...", "........", "....#..."),
    frozenset({((1, 1), (1, 2)), ((2, 1), (2, 2)), ((1, 2), (2, 2))}),
    (Task((0, 0), (7, 3)), Task((0, 3), (7, 0)), Task(None, (0, 1), ((0, 1), (7, 2)))),
    (Change(20, robot=1, goal=(6, 0)), Change(50, close=((3, 0),))),
    settings={"cq": {"epsilon": 0.2}},
)
VARIANTS = {
    "clean": LAB,
    "stored": LAB_WORLD.to_toml(),
    "crlf": LAB.replace("\n", "\r\n"),
    "bom": "\ufeff" + LAB,
    "trailing spaces": LAB.replace("\n", " \t\n"),
    "blank lines": LAB.replace("\n", "\n\n"),
    "indented": LAB.replace("\n", "\n    "),
    "tabs": LAB.replace("\n", "\n\t").replace(" = ", "\t=\t"),
    "no last newline": LAB.rstrip(),
    "tight quotes": LAB.replace('"""\nA', '"""A').replace('a\n"""', 'a"""'),
    "single quotes": LAB.replace('"', "'"),
    "letter case": LAB.replace("map", "Map").replace("random", "RANDOM").replace("cq", "CQ"),
    "robot by number": LAB.replace('"B"', "1"),
    "one cell": LAB.replace("[[3, 0]]", "[3, 0]"),
}


def drawn(*rows, then=""):
    return 'map = """\n' + "\n".join(rows) + '\n"""\n' + then


def robot(*lines):
    return "\n".join(["[[robots]]", *lines, ""])


def change(*lines, episode=1):
    return "\n".join(["[[changes]]", f"episode = {episode}", *lines, ""])


@pytest.mark.parametrize("variant", VARIANTS)
def test_ordinary_variants_give_the_same_world(variant, tmp_path):
    path = tmp_path / "salle d'été.TOML"
    path.write_bytes(VARIANTS[variant].encode())
    assert load_world(path) == LAB_WORLD
    assert parse_world(VARIANTS[variant], "text") == LAB_WORLD


@pytest.mark.parametrize(
    ("text", "tasks"),
    [
        (drawn("A.B"), [((0, 0), (2, 0)), ((2, 0), (0, 0))]),
        (drawn("AGBb"), [((0, 0), (1, 0)), ((2, 0), (3, 0))]),
        (drawn("..a", then=robot('start = "random"')), [(None, (2, 0))]),
        (drawn("A..", then=robot('name = "A"', 'goal = "none"')), [((0, 0), None)]),
        (drawn("A.G", then=robot("start = [1, 0]")), [((0, 0), (2, 0)), ((1, 0), (2, 0))]),
        ('map = "A.\\n.a"', [((0, 0), (1, 1))]),
    ],
)
def test_ways_to_give_tasks(text, tasks):
    assert parse_world(text, "w.toml").tasks == tuple(Task(*task) for task in tasks)


GOAL = "goal = [1, 0]"
FAULTS = [
    (drawn("A..", "  .a"), "3, column 5", "ragged"),
    (drawn("  A..", "  .*a"), "3, column 4", "unknown symbol '*'"),
    (drawn("A..", ".\u200ba"), "3, column 2", "unknown symbol '\\u200b'"),
    ('map = """A|a"""', "1, column 11", "between columns"),
    (drawn("A.a", "..A"), "3, column 3", "drawn twice"),
    (drawn("A.C", "a.c"), "2, column 3", "C is drawn, but B is not"),
    (drawn("A.a", "b.."), "3, column 1", "goal b has no robot"),
    (drawn("AGa"), "2, column 2", "all have one"),
    (drawn("AaB"), "2, column 3", "robot B has no goal"),
    (drawn("A#a"), "2, column 3", "goal [2, 0] cannot be reached from its start [0, 0]"),
    (drawn("A", "-", "a"), "4, column 1", "cannot be reached"),
    (drawn("-", "Aa"), "2, column 1", "between two rows"),
    (drawn("A.", " --", ".a"), "3, column 3", "beside the map"),
    (drawn("A.", "-", "  .a"), "3, column 1", "unclear which cells"),
    (drawn("..."), "1, column 1", "no robots"),
    (drawn("A.a", then="walls = [[[0, 0], [2, 0]]]"), "4, column 1", "share a side"),
    (drawn("A.a", then="wall = []"), "4, column 1", "Did you mean walls?"),
    (drawn("A.a", then="Map = 'Aa'"), "1, column 1", "two letter cases"),
    (drawn("A.a", then='name = "\\u001b[2J"'), "4, column 1", "printable"),
    (drawn("A.a", then="name = lab"), "4, column 8", "not valid TOML"),
    (drawn("A.a", then='name =\u00a0"lab"'), "4, column 7", "no-break space"),
    (drawn("A.#a", then=robot("strat = [1, 0]")), "5, column 1", "Did you mean start?"),
    (drawn("A.a", then=robot("start = [1]")), "5, column 1", "start must be a cell"),
    (drawn("A.a", then=robot("walls = []")), "5, column 1", "above the first [table]"),
    (drawn("A.a", then=robot(GOAL)), "4, column 1", "robot B has no start"),
    (drawn("A.a", then=robot('name = "A"', GOAL)), "2, column 3", "two different goals"),
    (drawn("A.a", then=robot('name = "Z"')), "5, column 1", "no start 'Z'"),
    (drawn("A.a#", then=robot("start = [3, 0]", GOAL)), "5, column 1", "[3, 0] is in a wall"),
    (drawn("A.a", then=robot("start = [0, 2]", GOAL)), "5, column 1", "swapped? [2, 0] is free"),
    (drawn("A.a", then=robot("start = [-1, 0]", GOAL)), "5, column 1", "outside the 3 x 1 map"),
    (drawn("A.a", then=robot("start = [0, 0]", GOAL)), "5, column 1", "A and B both start"),
    (drawn("..#.", then=robot('start = "random"', GOAL)), "6, column 1", "from [3, 0], where"),
    (drawn("A..", then=robot('name="A"', "route = [[1, 0]]")), "6, column 1", "2 to 100 stations"),
    (drawn("A..", then=robot('name="A"', "route = [[1,0],[1,0]]")), "6, column 1", "twice in a"),
    (drawn("A.a", then=change("close = [[1, 0]]")), "4, column 1", "episode 1, robot A's goal"),
    (drawn("A.a", then=change("close = [[0, 0]]")), "4, column 1", "start [0, 0] is closed"),
    (drawn("A.a#", then=change("open = [[3, 0]]")), "6, column 1", "no earlier change closed"),
    (drawn("A.a", then=change(GOAL)), "4, column 1", "which robot"),
    (drawn("A.a", then=change()), "4, column 1", "does nothing"),
    (drawn("A.a", then=change('robot = "B"', GOAL)), "6, column 1", "no robot 'B'"),
    (drawn("A.a", then=change("robot = 0", "present = false")), "4, column 1", "no robot is left"),
    (drawn("A.a", then=change("robot = 0", "present = true")), "4, column 1", "starts empty"),
    (drawn("A.a", then=change(GOAL, episode=-1)), "5, column 1", "count from 0"),
    (drawn("A.a", then="[[changes]]\nclose = []"), "4, column 1", "episode is missing"),
    (
        drawn("Aa..", then=change("robot=0", "goal=[3,0]", episode=9) + change("close=[2,0]")),
        "4, column 1",
        "from episode 9, robot A's goal [3, 0] cannot be reached",
    ),
    (drawn("A.a", then="[settings.cq]\nalpha = 'big'"), "5, column 1", "must be numbers"),
    (drawn("A.a", then="[settings.cq]\nalpha = nan"), "5, column 1", "finite"),
]


@pytest.mark.parametrize(("text", "place", "cause"), FAULTS, ids=[fault[2] for fault in FAULTS])
def test_faults_are_named_with_their_place(text, place, cause):
    with pytest.raises(InputError) as caught:
        parse_world(text, "w.toml")
    assert str(caught.value).startswith(f"w.toml, line {place}: ")
    assert cause in str(caught.value)


def test_changes_of_one_episode_are_judged_together():
    moves = change("close = [[1, 0]]") + change('robot = "a"', "goal = [0, 1]")
    assert len(parse_world(drawn("A.a", ".##", then=moves), "w").changes) == 2


def test_random_tasks_keep_clear_of_cells_that_will_close(tmp_path):
    path = tmp_path / "bare.toml"
    path.write_text(drawn("......", then=change("close = [[2, 0]]")))
    world = load_world(path, robots=3, seed=4)
    assert {task.start for task in world.tasks} == {(3, 0), (4, 0), (5, 0)}
    assert world.changes == (Change(1, close=((2, 0),)),)


OVERSIZED = {
    "2,000 a side": drawn("Aa" + "#" * 1999),
    "65,000": drawn("A" + "." * 299, *["." * 300] * 299),
    "1 to 1,000 robots": drawn("...", then=robot('start = "random"') * 1001),
    "limit of 1,000": drawn("Aa.", then=change("close = [[2, 0]]") * 1001),
    "200,000 lines": "\n" * 200_001,
    "16,777,216 bytes": "#" * (16 * 2**20 + 1),
}


@pytest.mark.parametrize("limit", OVERSIZED)
def test_limits_are_named(limit, tmp_path):
    path = tmp_path / "big.toml"
    path.write_text(OVERSIZED[limit])
    with pytest.raises(InputError, match=limit):
        load_world(path)


@pytest.mark.parametrize(
    "text",
    ["a = " + "[" * 9999, "a = " + "[" * 101 + "]" * 101, "a" + ".a" * 99_999 + " = 1"],
    ids=["unclosed", "closed", "dotted"],
)
def test_deep_nesting_is_refused(text):
    with pytest.raises(InputError, match="more than 100 deep"):
        parse_world(text, "w")


def test_unreadable_files_are_named(tmp_path):
    path = tmp_path / "lab.toml"
    with pytest.raises(InputError, match=r"lab\.toml: cannot be read"):
        load_world(path)
    path.write_text(LAB, encoding="utf-16")
    with pytest.raises(InputError, match="Save it as UTF-8"):
        load_world(path)
