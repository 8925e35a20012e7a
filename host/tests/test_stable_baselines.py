"""The manual's Stable-Baselines3 recipe, as it stands there."""

import json
import os
import re
import shlex
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

MANUAL = Path(__file__).parents[2] / "docs/environment.md"


@pytest.mark.long
@pytest.mark.skipif(
    not (find_spec("stable_baselines3") and find_spec("supersuit")),
    reason="It needs stable-baselines3 and supersuit.",
)
def test_the_trained_policy_is_optimal_in_a_run(tmp_path):
    recipe = MANUAL.read_text(encoding="utf-8").partition("## Training with Stable-Baselines3")[2]
    blocks = dict(re.findall(r"```\w+ (\S+)\n(.*?)```", recipe, re.DOTALL))
    training, running = map(shlex.split, blocks.pop("unchecked").splitlines())
    for name, text in blocks.items():
        (tmp_path / name).write_text(text, encoding="utf-8")

    def python(*arguments):
        environment = os.environ | {"OMP_NUM_THREADS": "1"}
        return subprocess.check_output([sys.executable, *arguments], cwd=tmp_path, env=environment)

    python(*training[1:])
    summary = json.loads(python("-m", *running, "--json"))
    assert (summary["steps"], summary["optimum"], summary["conflicts"]) == (3.5, 3.5, 0)
