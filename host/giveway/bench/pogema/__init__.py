"""POGEMA, the grid world that the twin is measured against. Its pins need their own environment."""

import json
import os
import subprocess
import sys
import venv
from pathlib import Path

from giveway.errors import RunError
from giveway.files.cache import cached
from giveway.worlds import World

REQUIREMENT = "pogema==1.4.0"
_STEPPING = Path(__file__).with_name("stepping.py")


def step_rate(world: World, agent_steps: int) -> float:
    """Return POGEMA's agent-steps a second on this map with these tasks, installing it once."""
    task = {
        "map": "\n".join(world.rows),
        "agents_xy": [task.start[::-1] for task in world.tasks if task.start],
        "targets_xy": [task.goal[::-1] for task in world.tasks if task.goal],
    }
    command = [_interpreter(cached("pogema-1.4.0", _install)), "-I", str(_STEPPING)]
    return float(_output([*command, str(agent_steps)], json.dumps(task)))


def _install(folder: Path) -> None:
    venv.create(folder)
    pip = [sys.executable, "-m", "pip", "--python", _interpreter(folder)]
    _output([*pip, "install", "--quiet", REQUIREMENT])


def _interpreter(folder: Path) -> str:
    return str(folder / ("Scripts" if os.name == "nt" else "bin") / "python")


def _output(command: list[str], stdin: str = "") -> str:
    done = subprocess.run(command, input=stdin, capture_output=True, text=True)
    if done.returncode:
        last_line = done.stderr.strip().rpartition("\n")[2]
        raise RunError(
            f"{REQUIREMENT} could not be installed or run ({last_line}).",
            "Check that pip can reach its index.",
        )
    return done.stdout
