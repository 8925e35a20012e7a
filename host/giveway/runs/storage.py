"""Where a run is kept when nobody has said, and how its place and task are known again."""

import logging
import time
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from giveway.engine.simulation import Simulation
from giveway.runs.placement import Placement

_log = logging.getLogger(__name__)


def default_file(place: Placement) -> Path | None:
    """Floor time is too dear to depend on someone's remembering `--out`."""
    if not place.is_lab:
        return None
    folder = user_data_path("giveway", ensure_exists=True)
    stem, number = time.strftime("%Y-%m-%d-%H%M%S"), 1
    while (path := folder / f"{stem}-{number}.run").exists():
        number += 1
    _log.warning(f"Recording to {path}. Choose another file with --out.")
    return path


def remembered(place: Placement) -> dict[str, Any]:
    """As JSON values that hold in any working folder."""
    return asdict(place) | ({"on": str(Path(place.on).resolve())} if place.is_lab else {})


def recalled(stored: dict[str, Any]) -> Placement:
    if stored["faults"]:
        from giveway.links.faults import Faults

        stored = stored | {"faults": Faults(**stored["faults"])}
    return Placement(**stored)


def task_labels(simulation: Simulation) -> list[int]:
    """Saved with each robot's tables, which mean nothing on another map or with another goal."""
    world = simulation.spec.world
    floor = (world.rows, sorted(world.walls), simulation.method.scale)
    return [
        zlib.crc32(repr((floor, robot, task.goal)).encode())
        for robot, task in enumerate(world.tasks)
    ]
