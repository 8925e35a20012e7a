"""A run's default file, and the forms in which its placement and its robots' tasks are stored."""

import logging
import os
import shlex
import subprocess
import time
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from giveway.engine.method_name import BoundName
from giveway.engine.simulation import Simulation
from giveway.links.faults import Faults
from giveway.methods import METHODS
from giveway.runs.placement import Placement

_log = logging.getLogger(__name__)


def default_file(label: str = "") -> Path:
    """Return a new path in the user's data folder, for a run that must be kept and has no file."""
    folder = user_data_path("giveway", ensure_exists=True)
    stem, number = time.strftime("%Y-%m-%d-%H%M%S"), 1
    suffix = f"-{label}.run" if label else ".run"
    while (path := folder / f"{stem}-{number}{suffix}").exists():
        number += 1
    _log.warning(f"Recording to {path}.")
    return path


def how_to_resume(path: Path, method: str, is_served: bool = False) -> str:
    """Return a sentence that says how to continue the run in this file."""
    if isinstance(method, BoundName) and callable(method.code):
        return f"Continue with giveway.resume({str(path)!r}, method={method})."
    words = ["giveway", "serve" if is_served else "run", "--resume", str(path)]
    words += [] if method in METHODS else ["--method", method]
    command = subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
    return f"Continue with: {command}"


def stored_placement(place: Placement) -> dict[str, Any]:
    """Convert a placement to JSON values that hold in any working folder."""
    return asdict(place) | ({"on": str(Path(place.on).resolve())} if place.is_lab else {})


def restored_placement(stored: dict[str, Any]) -> Placement:
    """Convert back what `stored_placement` returned."""
    if stored["faults"]:
        stored = stored | {"faults": Faults(**stored["faults"])}
    return Placement(**stored)


def task_labels(simulation: Simulation) -> list[int]:
    """Return a checksum of each robot's map and goal, to be saved with its tables."""
    world = simulation.spec.world
    floor = (world.rows, sorted(world.walls), simulation.method.scale)
    return [
        zlib.crc32(repr((floor, robot, task.goal)).encode())
        for robot, task in enumerate(world.tasks)
    ]
