"""A policy is played as the PettingZoo environment would play it."""

import json
import re
import zlib
from pathlib import Path

import numpy as np
import pytest

from giveway import Spec, check_method, load_world, policy_method, run
from giveway.environment import parallel_env

WORLDS = {
    "leaving": 'map = """\nA..B\nb..a\n"""\n',
    "routes": 'map = """\n....\n....\n"""\n'
    "[[robots]]\nstart = [0, 0]\nroute = [[1, 0], [0, 1]]\n"
    "[[robots]]\nstart = [3, 0]\nroute = [[2, 1], [1, 0]]\n",
    "changing": 'map = """\nA..B\nb..a\n"""\n[[changes]]\nepisode = 1\nclose = [[1, 0]]\n',
}


class Recording:
    """A policy that depends on all that it has seen."""

    def __init__(self):
        self.seen, self.hash = [], 0

    def __call__(self, observations):
        self.seen.append({agent: each.tolist() for agent, each in observations.items()})
        self.hash = zlib.crc32(repr(self.seen[-1]).encode(), self.hash)
        return {a: np.int64((self.hash >> 4 * n) % 4) for n, a in enumerate(observations)}


@pytest.mark.parametrize("name", WORLDS)
@pytest.mark.parametrize("view", [{}, {"view": "own", "goal": True}, {"view": "grid", "radius": 2}])
def test_a_policy_observes_what_it_would_in_the_environment(name, view):
    Path("w.toml").write_text(WORLDS[name])
    rules = {"max_ticks": 40, "seed": 3, "slip": 0.1}
    rules["arrival"] = "leave" if name == "leaving" else None
    there, env, conflicts = Recording(), parallel_env("w.toml", **view, **rules), 0
    for _ in range(3):
        observations, _ = env.reset()
        while env.agents:
            observations, *_, infos = env.step(there({a: observations[a] for a in env.agents}))
            conflicts += any(info["vetoed"] for info in infos.values())
    here = Recording()
    result = run(Spec(load_world("w.toml"), policy_method(here, **view), episodes=3, **rules))
    assert here.seen == there.seen
    assert result.summary["total_conflicts"] == conflicts > 0


def test_the_manuals_policy_is_compared_and_never_cached(giveway):
    options = "--methods greedy.py --episodes 2 --max-ticks 9 --seeds 2 --workers 1 --json"
    code, text, _ = giveway("compare", "tunnel-to-goal", *options.split())
    assert code == 0
    assert "greedy.py" in json.dumps(json.loads(text))
    assert not list(Path("kept").iterdir())


def test_the_manuals_policy_takes_shortest_paths():
    result = run(Spec(load_world("crossing.toml"), "greedy.py", episodes=0, evaluate=2))
    assert result.summary["steps"] == result.summary["lower_bound"]


def test_a_policy_resumes_and_repeats():
    spec = Spec(load_world("isr"), "greedy.py", episodes=3, max_ticks=9, slip=0.3)
    assert [verdict.fault for verdict in check_method(spec, "twin")] == [None] * 4


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ("[0, 1]", r"line 1: it returned \[0, 1\]"),
        ("{'robot_0': 1}", "line 1: its action for robot_1 is None"),
        ("dict.fromkeys(seen, 5)", "line 1: its action for robot_0 is 5"),
        ("seen", "line 1: its action for robot_0 is array"),
        ("seen['robot_9']", "line 2: KeyError"),
    ],
)
def test_a_wrong_answer_is_named_with_its_place(answer, message, giveway):
    Path("bad.py").write_text(f"def act(seen):\n    return {answer}\n")
    code, _, error = giveway("run", "isr", "--method", "bad.py:act")
    assert code
    assert re.search(f"bad.py, {message}", error)


def test_a_run_that_fails_says_how_to_resume_it(giveway):
    Path("tires.py").write_text(
        "import os\nleft = [0] * 5\ndef METHOD(seen):\n"
        "    os.path.exists('rested') or left.pop()\n    return dict.fromkeys(seen, 4)\n"
    )
    given = "isr --method tires.py --episodes 1 --max-ticks 9 --out a.run"
    code, _, error = giveway("run", *given.split())
    assert code == 1
    Path("rested").touch()
    assert giveway(*error.partition("Continue with: giveway ")[2].split())[0] == 0
