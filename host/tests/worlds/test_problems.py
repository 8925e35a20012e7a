"""The problem files of the League of Robot Runners, libMultiRobotPlanning and POGEMA."""

import json

import pytest

from giveway.errors import InputError
from giveway.worlds import Task, load_world

PROBLEM = {
    "mapFile": "maps/yard.map",
    "agentFile": "yard.agents",
    "teamSize": 2,
    "taskFile": "yard.tasks",
    "numTasksReveal": 1.5,
}
FILES = {
    "lorr.json": json.dumps(PROBLEM, indent=2),
    "maps/yard.map": "type octile\nheight 2\nwidth 4\nmap\nE.@S\n....\n",
    "yard.agents": "# a comment\n3\n1\n7\n4\n",
    "yard.tasks": "4\n3,0\n4\n0,5,6\n5,4\n",
    "cbs.yaml": (
        "map:\n  dimensions: [3, 2]\n  obstacles:\n    - [0, 1]\n    - [2, 1]\n"
        "agents:\n  - {name: left, start: [0, 0], goal: [2, 0]}\n"
        "  - name: right\n    start: [2, 0]\n    goal: [0, 0]\n"
    ),
    "pogema.yaml": '"bays": |-\n  @!!$\n  @##$\nlettered: |-\n  b.#A\n  B..a\nbare: "..#\\n..."\n',
}
SAVED = {
    "clean": str,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n").replace("s/y", "s\\\\y"),
    "trailing spaces": lambda text: text.replace("\n", " \t\n"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "no last newline": str.rstrip,
    "spaced commas": lambda text: text.replace(",", " , "),
}


@pytest.fixture
def load(tmp_path):
    def load(source, old="", new="", saved=str, **options):
        (tmp_path / "maps").mkdir(exist_ok=True)
        assert any(old in text for text in FILES.values())
        for name, text in FILES.items():
            (tmp_path / name).write_bytes(saved(text.replace(old, new)).encode())
        return load_world(tmp_path / source, **options)

    return load


def on_route(start, *stations):
    return Task(start, stations[0], stations)


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_the_leagues_tasks_are_dealt_in_turn(load, saved, caplog):
    world = load("lorr.json", saved=saved)
    assert world.rows == ("..#.", "....")
    assert world.tasks == (
        on_route((1, 0), (3, 0), (0, 0), (1, 1), (2, 1)),
        on_route((3, 1), (0, 1), (1, 1)),
    )
    assert "dealt to the robots in turn" in caplog.text


def test_fewer_robots_keep_their_own_share_of_the_tasks(load):
    assert load("lorr.json", robots=1).tasks == load("lorr.json").tasks[:1]


def test_a_pool_of_tasks_repeats_and_a_single_cell_is_a_goal(load):
    tasks = load("lorr.json", FILES["yard.tasks"], "3\n0\n3\n5\n").tasks
    assert [task.route for task in tasks] == [((0, 0), (1, 1), (3, 0)), ((3, 0), (0, 0), (1, 1))]
    assert load("lorr.json", FILES["yard.tasks"], "2\n0\n3\n").tasks[1] == Task((3, 1), (3, 0))


def test_a_route_takes_only_whole_tasks(load):
    world = load("lorr.json", FILES["yard.tasks"], "200\n" + "0,3,5\n" * 200)
    assert world.tasks[0].route == ((0, 0), (3, 0), (1, 1)) * 33


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_a_cbs_instance(load, saved):
    world = load("cbs.yaml", saved=saved)
    assert world.rows == ("...", "#.#")
    assert world.tasks == (Task((0, 0), (2, 0)), Task((2, 0), (0, 0)))
    assert load("cbs.yaml", saved=saved, robots=1).tasks == world.tasks[:1]


def test_a_cbs_instance_as_python_dumps_it(load):
    text = "map: {dimensions: !!python/tuple [2, 1], obstacles: }\n"
    text += "agents: [{start: &a [0, 0], goal: &b [1, 0]}, {start: *b, goal: *a}]"
    assert load("cbs.yaml", FILES["cbs.yaml"], text).tasks[1] == Task((1, 0), (0, 0))


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_pogemas_small_letters_are_starts(load, saved):
    world = load("pogema.yaml", saved=saved, map_name="lettered")
    assert (world.name, world.rows) == ("lettered", ("..#.", "...."))
    assert world.tasks == (Task((3, 1), (3, 0)), Task((0, 0), (0, 1)))


@pytest.mark.parametrize("seed", range(5))
def test_random_tasks_keep_to_pogemas_marks(load, seed):
    tasks = load("pogema.yaml", map_name="bays", seed=seed).tasks
    assert {task.start for task in tasks} == {(0, 0), (0, 1)}
    assert {task.goal for task in tasks} == {(3, 0), (3, 1)}
    only_goal = load("pogema.yaml", FILES["pogema.yaml"], "one: '.!@'", robots=1, seed=seed)
    assert only_goal.tasks == (Task((2, 0), (0, 0)),)


BAYS, LETTERED = {"map_name": "bays"}, {"map_name": "lettered"}
FAULTS = [
    ("lorr.json", '"teamSize": 2', '"teamSize": 4', {}, "teamSize is 4, but .* has 3 agents"),
    ("lorr.json", '"teamSize": 2', '"teamSize": 0', {}, "teamSize must be"),
    ("lorr.json", '"teamSize": 2,', '"teamSize": 2', {}, "line 5, column 3: .* not valid JSON"),
    ("lorr.json", "taskFile", "tasks", {}, "taskFile is missing.*League of Robot Runners"),
    ("lorr.json", "maps/yard", "yard", {}, "mapFile names 'yard.map', and there is no such"),
    ("lorr.json", "0,5,6", "0,2", {}, r"tasks, line 4.* 2 is the cell \[2, 0\], which is blocked"),
    ("lorr.json", "0,5,6", "8", {}, "tasks, line 4.* outside the map"),
    ("lorr.json", "0,5,6", "0;5", {}, "tasks, line 4.* '0;5' is not a cell"),
    ("lorr.json", "0,5,6", "0,5," * 51, {}, "tasks, line 4.* limit of 100"),
    ("lorr.json", "4\n3,0", "5\n3,0", {}, "tasks, line 1.* cut short"),
    ("lorr.json", "4\n3,0", "3,0", {}, "tasks, line 1.* begin with the number of tasks"),
    ("lorr.json", "4\n3,0", "900000\n3,0", {}, "limit of 500,000"),
    ("lorr.json", "1\n7", "1\n1", {}, "agents, line 4.* A and B both start"),
    ("lorr.json", "1\n7", "1\n1,3", {}, "agents, line 4.* one start"),
    ("lorr.json", "", "", {"robots": 3}, "only 2 tasks"),
    ("cbs.yaml", "obstacles", "obstacle", {}, "line 3, column 3: .*Did you mean obstacles"),
    ("cbs.yaml", "[2, 1]", "[2, 1.5]", {}, "line 5, column 7: an obstacle must be two whole"),
    ("cbs.yaml", "[2, 1]", "[2, 0]", {}, r"line 7, column 5: robot A's goal \[2, 0\] is in a wall"),
    ("cbs.yaml", "[3, 2]", "[3, 90000]", {}, "line 2, .* limit of 2,000"),
    ("cbs.yaml", "[3, 2]", "[3, 0]", {}, "line 2, .* no free cell"),
    ("cbs.yaml", "    goal: [0, 0]\n", "", {}, "line 8, column 5: goal is missing"),
    ("cbs.yaml", "    goal:", "    potentialGoals:", {}, "line 10, .* choice of goals"),
    ("cbs.yaml", "map:\n", "roadmap:\n", {}, "a graph and not a grid"),
    ("cbs.yaml", "", "", BAYS, "only a POGEMA map file"),
    ("cbs.yaml", FILES["cbs.yaml"], "version: 1.2", {}, "ROS map.*libMultiRobotPlanning.*POGEMA"),
    ("cbs.yaml", FILES["cbs.yaml"], "", {}, "no known format"),
    ("pogema.yaml", "", "", {}, "holds 3 maps.*bays, lettered, bare"),
    ("pogema.yaml", "", "", {"map_name": "bay"}, "Did you mean bays"),
    ("pogema.yaml", "bare", "bays", BAYS, "line 7, .* two maps are called"),
    ("pogema.yaml", "", "", BAYS | {"robots": 3}, "2 cells for starts and 2 for goals"),
    ("pogema.yaml", "@##$", "@#*$", BAYS, r"unknown symbol '\*' at \[2, 1\]"),
    ("pogema.yaml", "@##$", "@#$", BAYS, "row 1 has 3 cells"),
    ("pogema.yaml", "B..a", "...a", LETTERED, "line 4, .* b is drawn .* but B is not"),
    ("pogema.yaml", "B..a", "B.aa", LETTERED, "a is drawn twice"),
    ("pogema.yaml", "B..a", "B.@a", LETTERED, "both letters and the marks"),
]


@pytest.mark.parametrize("fault", FAULTS, ids=[fault[-1] for fault in FAULTS])
def test_faults_are_named_with_their_place(load, fault):
    source, old, new, options, message = fault
    with pytest.raises(InputError, match=message):
        load(source, old, new, **options)
