"""Converting what `pcq` stored in run files of format 1 to today's layout."""

from collections.abc import Mapping
from typing import Any, cast

import numpy as np

from giveway.engine.records import columns
from giveway.methods.pcq.kernels import Memory

_RENAMED_ARRAYS = {
    "landings": "successors",
    "patience": "loss_limits",
    "shapes": "patterns",
    "trace": "history",
}
_RENAMED_FIELDS = {
    "review_episode": "retry_episode",
    "finds_range": "uses_automata",
    "starts_afresh": "needs_restart",
    "lessons": "changes",
    "trace_start": "history_start",
    "averted": "averted_conflicts",
}


def upgraded_state_dict(saved: Mapping[str, Any], blank: dict[str, Any]) -> dict[str, Any]:
    """Convert a checkpoint's state, or a run's knowledge. `blank` supplies what neither has."""
    planned: dict[str, Any] = {"is_staged": None}  # Not recorded.
    learned: dict[str, Any] = {"goals": saved["learned_goals"]}
    if "plan_seed" in saved:
        planned["seed"] = saved["plan_seed"]
        arrays = {
            _RENAMED_ARRAYS.get(key, key): saved[key] for key in ("yields", "losses", "shapes")
        }
        learned |= {"walls": saved["walls"], "arrays": arrays}
        own = {"walls": [(wall, -1) for wall in saved["walls"]], "order": saved["order"]}
    else:
        latest = saved["foresight"]
        planned |= {"failures": saved["failures"], "paths": latest["routes"]}
        planned |= {"present": latest["present"], "stays": latest["stays"]}
        learned |= {"walls": saved["learned_walls"], "arrays": {}}
        own = {key: saved[key] for key in ("walls", "order", "guess", "retry_after")}
    parts = {"planned": blank["planned"] | planned, "learned": blank["learned"] | learned}
    return blank | own | parts


def upgraded_arrays(stored: Mapping[str, Any], memory: Memory) -> dict[str, Any]:
    """Convert a checkpoint's arrays. `memory` supplies those that are new."""
    monitor, planned, learned = memory.monitor, memory.planned, memory.learned
    for name, array in stored.items():
        name = _RENAMED_ARRAYS.get(name, name)
        for part in monitor, learned:
            if name in part._fields:
                getattr(part, name)[:] = array
    targets: dict[str, tuple[Any, ...]] = {
        "mind": (monitor.fleet, learned.progress),
        "pupils": (monitor.robots, learned.robots),
    }
    for name, records in targets.items():
        for field in stored[name].dtype.names:
            new = _RENAMED_FIELDS.get(field, field)
            for table in map(columns, records):
                if new in (table.dtype.names or ()):
                    table[new] = stored[name][field]
    planned.stage_ends[:] = stored["pupils"]["stage_end"]
    return named_arrays(memory)


def named_arrays(memory: Memory) -> dict[str, Any]:
    """Return copies of all arrays, by the names that a checkpoint gives them."""
    return {
        f"{part}.{name}": np.array(array)
        for part, arrays in zip(memory._fields, memory, strict=True)
        if arrays
        for name, array in cast("Any", arrays)._asdict().items()
    }
