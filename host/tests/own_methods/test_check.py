"""`giveway check` passes the manual's methods, and finds each kind of fault that it claims to."""

import json
from pathlib import Path

import pytest

from giveway import Spec, check_method, load_world

ASKS_THE_HOST = """
from giveway.methods.policy import PolicyMethod
import random
class Own(PolicyMethod):
    calls = 0
    def attend(self, state):
        self.calls += 1
        {}
METHOD = Own
"""


def failed(method, **options):
    spec = Spec(load_world("tunnel-to-goal"), method, episodes=3, max_ticks=20, **options)
    return {name.split()[0]: fault for name, fault in check_method(spec, "twin")[::-1] if fault}


@pytest.mark.parametrize(
    ("line", "check", "advice"),
    [
        ("self.memory[:] = [random.randrange(4), random.randrange(4)]", "gives", "spec.seed"),
        ("self.memory[:] = self.calls % 4", "resumes", "state_dict"),
        ("state.learners[0, -1] += 1", "learns", "is_frozen"),
    ],
)
def test_it_finds_faults_on_the_host(line, check, advice):
    Path("own.py").write_text(ASKS_THE_HOST.format(line))
    assert advice in failed("own.py")[check]


def test_state_that_is_checkpointed_passes():
    saves = """self.memory[:] = self.calls % 4
    def state_dict(self): return {"calls": self.calls}
    def load_state_dict(self, saved): self.calls = saved["calls"]"""
    Path("own.py").write_text(ASKS_THE_HOST.format(saves))
    assert not failed("own.py")


@pytest.mark.long
def test_it_finds_an_index_beyond_an_array():
    text = Path("wary.py").read_text()
    Path("wary.py").write_text(text.replace("robot.is_vetoed", "state.moves[0, 5] < -1"))
    assert "wary.py, line 15: IndexError" in failed("wary.py")["gives"]


@pytest.mark.long
@pytest.mark.parametrize("method", ["wary.py", "hopeful.py", "greedy.py"])
def test_the_manuals_examples_pass_on_boards(method, giveway):
    code, text, _ = giveway("check", method, "--episodes", 20, "--max-ticks", 30, "--json")
    assert [check["fault"] for check in json.loads(text)["checks"]] == [None] * 5
    assert code == 0
