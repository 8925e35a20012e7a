"""The PettingZoo environment: the interface's contract, and the rules of every other run."""

import subprocess
import sys

import numpy as np
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test

from giveway import InputError, Spec, load_world, started
from giveway.environment import parallel_env
from giveway.worlds import parse_world

NORTH, EAST, SOUTH, WEST, WAIT = range(5)
RANDOM_STARTS = """
map = "...\\n..."
robots = [{start = "random", goal = [0, 0]}, {start = "random", goal = [2, 1]}]
"""
CASES = [
    ("tunnel-to-goal-3", {"rules": "thesis", "order": (2, 1, 0)}),
    ("isr", {"slip": 0.2, "max_ticks": 40}),
    ("grid-game-2", {"view": "own"}),
    ("tunnel-to-goal", {"view": "grid", "max_ticks": 40}),
    ("isr", {"goal": True, "robots": 3, "max_ticks": 40}),
    (parse_world(RANDOM_STARTS, "random.toml"), {"arrival": "leave", "slip": 0.3}),
]


def drawn(rows, rest="", **options):
    env = parallel_env(parse_world(f"map = '''\n{rows}\n'''\n{rest}", "drawn.toml"), **options)
    env.reset()
    return env


def step(env, *actions):
    outcome = env.step(dict(zip(env.agents, actions, strict=True)))
    return [list(part.values()) for part in outcome]


def history(env, seed, episodes=4):
    """Whole episodes under actions that do not depend on `seed`."""
    actions, events = np.random.default_rng(0), []
    for episode in range(episodes):
        observations, _ = env.reset(seed=None if episode else seed)
        while env.agents:
            assert all(env.observation_space(a).contains(seen) for a, seen in observations.items())
            assert env.state_space.contains(env.state())
            observations, *rest = env.step({agent: actions.integers(4) for agent in env.agents})
            events.append(({agent: seen.tolist() for agent, seen in observations.items()}, rest))
    return events


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("world", "options"), CASES)
def test_pettingzoos_own_checks_pass(world, options):
    parallel_api_test(parallel_env(world, **options), num_cycles=1000)
    parallel_seed_test(lambda: parallel_env(world, **options))


@pytest.mark.parametrize(("world", "options"), CASES)
def test_a_seed_decides_whole_episodes(world, options):
    used = parallel_env(world, **options)
    other = history(used, seed=1)
    again = history(used, seed=2)
    assert again == history(parallel_env(world, **options), seed=2)
    assert (again != other) == ("slip" in options)


@pytest.mark.parametrize("options", [{"slip": 0.2}, {"rules": "thesis", "order": (1, 0)}])
def test_a_runs_actions_earn_the_same_here(options):
    spec = Spec(load_world("two-robot"), "independent", episodes=3, seed=5, **options)
    env = parallel_env(spec.world, seed=5, **options)
    totals = []
    with started(spec) as run:
        for _ in range(spec.episodes):
            env.reset()
            reward = conflicts = ticks = 0
            while env.agents:
                run.advance(1)
                robots = run.simulation.state.robots
                _, rewards, _, _, infos = env.step(
                    {a: robots[int(a[-1])].action for a in env.agents}
                )
                reward += sum(rewards.values()) / 2
                conflicts += any(info["vetoed"] for info in infos.values())
                ticks += 1
            run.advance(1)
            totals.append((reward, conflicts, ticks))
        assert totals == run.finish().episodes[["reward", "conflicts", "makespan"]].tolist()


def test_one_that_leaves_terminates_and_the_rest_are_truncated():
    env = drawn("Aa.B..b", arrival="leave", max_ticks=2)
    assert step(env, EAST, WAIT)[1:4] == [[20, 0], [True, False], [False, False]]
    assert env.agents == ["robot_1"]
    seen, *rest = step(env, NORTH)
    assert (seen[0].tolist(), *rest[:3]) == ([3, 0, -1, -1], [-1], [False], [True])
    assert env.agents == []
    env.reset()
    assert env.agents == env.possible_agents


def test_a_parked_robot_still_decides_and_is_paid_once():
    env = drawn("Aa.B.b", max_ticks=3, render_mode="ansi")
    assert step(env, EAST, EAST)[1:3] == [[20, 0], [False, False]]
    assert step(env, WAIT, WAIT)[1] == [0, 0]
    assert "A" in env.render()
    assert step(env, WAIT, EAST)[1:4] == [[0, 20], [True, True], [False, False]]


def test_continuous_work_pays_each_delivery_and_is_only_truncated():
    env = drawn("A..", "robots = [{name = 'A', route = [[1, 0], [0, 0]]}]", max_ticks=2)
    assert step(env, EAST)[1:4] == [[20], [False], [False]]
    assert step(env, WEST)[1:4] == [[20], [False], [True]]


def test_a_robot_joins_at_its_episode():
    env = drawn("Aa.B.b", "changes = [{episode = 1, robot = 'B', present = true}]")
    assert env.agents == ["robot_0"]
    assert list(env.reset()[0]) == ["robot_0", "robot_1"]
    assert list(env.reset(seed=0)[0]) == ["robot_0"]


@pytest.mark.parametrize("action", [None, -1, 4, 1.5, "east", np.array([1, 2])])
def test_a_bad_action_is_refused(action):
    with pytest.raises(InputError, match=r"robot_1.*0 to 3"):
        step(drawn("A.B", rules="thesis"), 0, action)


def test_a_missing_extra_is_named():
    script = "import sys; sys.modules['pettingzoo'] = None; import giveway.environment"
    failure = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "pip install '.[pettingzoo]'" in failure.stderr


def test_the_goal_follows_the_positions_and_moves_on_with_the_route():
    rest = "robots = [{name = 'A', route = [[1, 0], [0, 1]]}, {name = 'B', goal = 'none'}]"
    env = drawn("A.B\n...", rest, goal=True)
    assert [seen.tolist() for seen in env.reset(seed=0)[0].values()] == [
        [0, 0, 2, 0, 1, 0],
        [2, 0, 0, 0, -1, -1],
    ]
    assert step(env, EAST, WAIT)[0][0].tolist() == [1, 0, 2, 0, 0, 1]
    own = drawn("A.B\n...", rest, goal=True, view="own")
    assert step(own, EAST, WAIT)[0][0].tolist() == [1, 0, 0, 1]


def test_the_grid_view_shows_what_is_around_the_agent():
    rest = "walls = [[[1, 0], [2, 0]]]"
    env = drawn(".A..\n -\n..B.\nb#.a", rest, view="grid", radius=1)

    def marked(view):
        return [np.argwhere(channel).tolist() for channel in view]

    above = [[0, 0], [0, 1], [0, 2]]
    first = env.reset(seed=0)[0]["robot_0"]
    assert marked(first) == [above, [[2, 2]], [[2, 2]], [[1, 1]], [[1, 1]]]
    assert marked(step(env, WAIT, SOUTH)[0][0])[1] == []
    assert marked(first)[1] == [[2, 2]]


def test_the_grid_view_follows_cells_that_close():
    env = drawn("A.a\n...", "changes = [{episode = 1, close = [1, 0]}]", view="grid", radius=1)
    assert env.reset()[0]["robot_0"][0, 1, 2] == 1
    assert env.reset(seed=0)[0]["robot_0"][0, 1, 2] == 0


def test_rgb_frames_show_the_robots_where_they_are():
    env = drawn("A.a\n#..", render_mode="rgb_array")

    def middles():
        frame = env.render()
        assert (frame.shape, frame.dtype) == ((64, 96, 3), np.uint8)
        return frame[16::32, 16::32].tolist()

    (robot, free, _), (blocked, *_) = middles()
    assert len({tuple(robot), tuple(free), tuple(blocked)}) == 3
    step(env, EAST)
    assert middles()[0] == [free, robot, free]


def test_tasks_are_chosen_as_in_a_run(tmp_path):
    path = tmp_path / "hall.map"
    path.write_text("height 3\nwidth 4\nmap\n....\n.@..\n....\n")
    (tmp_path / "hall.scen").write_text("0 hall.map 4 3 3 2 0 1 4\n")

    def starts(world, **options):
        env = parallel_env(world, **options)
        env.reset()
        return [tuple(position) for position in env.state().reshape(-1, 2).tolist()]

    expected = [task.start for task in load_world(path, robots=4, seed=3).tasks]
    assert starts(path, robots=4, seed=3) == starts(load_world(path), robots=4, seed=3) == expected
    assert starts(path, scen=tmp_path / "hall.scen") == [(3, 2)]
    assert starts(path, seed=3) == starts(path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"robot": 4}, "Did you mean robots"),
        ({"view": "local"}, "'grid'"),
        ({"radius": 0}, "1 to 50"),
        ({"render_mode": "human"}, "'rgb_array'"),
        ({"robots": 0}, "1 to 1,000"),
    ],
)
def test_a_bad_option_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        parallel_env("isr", **options)


HIDDEN = """
[[visitors]]
loop = [[3, 1], [1, 1]]
[[zones]]
cells = [[0, 0]]
slip = 0.5
"""


def test_agents_see_visitors_and_are_vetoed_by_them():
    env = drawn("A..a\n....", HIDDEN, render_mode="ansi")
    parallel_api_test(env, num_cycles=50)
    env.reset(seed=0)
    vetoes = 0
    for action in [SOUTH] * 9 + [EAST] + [WAIT] * 6:
        [seen], [reward], *_, [info] = step(env, action)
        assert seen.tolist() == env.state().tolist()
        assert seen[3] == 1
        assert reward == -10 or not info["vetoed"]
        vetoes += info["vetoed"]
    assert vetoes
    assert "@" in env.render()

    env = drawn("A..a\n....", HIDDEN, view="grid", radius=3)
    [seen], *_ = step(env, WAIT)
    x, y = env.state()[2:]
    assert np.argwhere(seen[1]).tolist() == [[3 + y, 3 + x]]


@pytest.mark.parametrize(
    "rest",
    [
        "zones = [{cells = [[0, 0]], slip = 0.7}]",
        "robots = [{start = [0, 0], goal = [2, 0], slip = 0.7}]",
    ],
)
def test_zones_and_slow_robots_make_moves_fail(rest):
    env, failures = drawn("..." if "robots" in rest else "A.a", rest), 0
    for _ in range(300):
        env.reset()
        [seen], *_ = step(env, EAST)
        failures += seen[0] == 0
    assert failures == pytest.approx(210, abs=25)
