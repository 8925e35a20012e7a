"""A simulation between two slices, as a NumPy archive: data only, so opening one runs no code."""

import io
import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from giveway.engine.bodies import Layout
from giveway.engine.execution.executor import Executor
from giveway.engine.execution.kinematic_model import KinematicModel
from giveway.engine.simulation import Simulation
from giveway.engine.state import State
from giveway.engine.tables import without_times
from giveway.runs.json_values import to_json
from giveway_core.layout import VERSION, WITHOUT_TIMES

_METHOD_STATE = "deliberations"  # The key that released run files use.
_STATE, _MEMORY = "run.0", "run.1"
_DROPPED_FIELDS = ("was_driven",)  # The first release's clock had it.
_LOGS = "edits", "traced_moves", "traced_entries", "traced_visitors"


def capture(simulation: Simulation) -> bytes:
    """Return an archive of all that a simulation needs in order to go on."""
    method = simulation.method
    notes = {
        "seconds": [simulation.learn_seconds, method.plan_seconds],
        "executor": simulation.executor and simulation.executor.state_dict(),
        "inputs": simulation.inputs.state_dict(),
        "dispatcher": simulation.dispatcher and simulation.dispatcher.state_dict(),
        _METHOD_STATE: method.state_dict(),
    }
    arrays: dict[str, Any] = dict(_arrays("run", (_lasting(simulation.state), method.memory)))
    arrays["notes"] = to_json(notes).encode()
    archive = io.BytesIO()
    np.savez_compressed(archive, **arrays)
    return archive.getvalue()


def restore(simulation: Simulation, archive: bytes) -> None:
    """Bring a new simulation of the same spec to the captured moment."""
    method = simulation.method
    simulation.collect()  # What it did to prepare the first episode is on record already.
    with np.load(io.BytesIO(archive), allow_pickle=False) as arrays:
        if arrays[f"{_STATE}.learners"][0, VERSION] == WITHOUT_TIMES:  # It ends as it began.
            learners = without_times(simulation.state.learners)
            simulation.state = simulation.state._replace(learners=learners)
        state = _lasting(simulation.state)
        # Arrays that were added since the checkpoint's release keep their initial values.
        _filled(_STATE, state, {**dict(_arrays(_STATE, state)), **arrays}, may_grow=False)
        prefix = f"{_MEMORY}."
        memory = {key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)}
        method.migrate_memory(memory)
        migrated = {**arrays, **{prefix + key: array for key, array in memory.items()}}
        method.memory = _filled(_MEMORY, method.memory, migrated, may_grow=True)
        notes = json.loads(arrays["notes"].item())
    simulation.learn_seconds, method.plan_seconds = notes["seconds"]
    simulation.state.clock[0].has_bodies = bool(executor := notes.get("executor"))
    if executor:
        layout, state = Layout.from_json(executor["layout"]), simulation.state
        simulation.executor = Executor(method, state, layout, KinematicModel(layout, state))
        simulation.executor.load_state_dict(executor)
    if inputs := notes.get("inputs"):
        simulation.inputs.load_state_dict(inputs)
    if simulation.dispatcher and notes.get("dispatcher"):
        simulation.dispatcher.load_state_dict(notes["dispatcher"])
    method.load_state_dict(notes[_METHOD_STATE])


def _lasting(state: State) -> State:
    """Leave out the logs that every slice empties. The first episode is the one under way."""
    logs: dict[str, Any] = dict.fromkeys(_LOGS, ())
    return state._replace(episodes=np.asarray(state.episodes)[:1], **logs)


def _parts(name: str, whole: tuple[Any, ...]) -> Iterator[tuple[str, Any]]:
    for field, part in zip(getattr(whole, "_fields", range(len(whole))), whole, strict=True):
        yield f"{name}.{field}", part


def _arrays(name: str, value: Any) -> Iterator[tuple[str, NDArray[Any]]]:
    if not isinstance(value, tuple):
        yield name, np.asarray(value)
        return
    for part in _parts(name, value):
        yield from _arrays(*part)


def _filled(name: str, blank: Any, arrays: Mapping[str, NDArray[Any]], may_grow: bool) -> Any:
    """Return `blank`, a new simulation's array or tuple of arrays, with the stored contents."""
    if isinstance(blank, tuple):
        parts = [_filled(*part, arrays, may_grow) for part in _parts(name, blank)]
        return getattr(blank, "_make", tuple)(parts)
    stored, expected = arrays[name], np.asarray(blank)
    if stored.dtype.names and stored.dtype != expected.dtype and stored.shape == expected.shape:
        stored = _with_fields_of(expected, stored)
    has_grown = may_grow and stored.shape != expected.shape and stored.ndim == expected.ndim
    if stored.dtype != expected.dtype or (stored.shape != expected.shape and not has_grown):
        raise ValueError(f"{name} has another layout")
    if not isinstance(blank, np.ndarray):
        return type(blank)(stored)
    if has_grown:
        return stored.view(expected.dtype).view(type(blank))
    expected[...] = stored
    return blank


def _with_fields_of(blank: NDArray[Any], stored: NDArray[Any]) -> NDArray[Any]:
    """Convert records by field name. A field that was added since keeps its initial value.

    A stored field that has no place is refused, since it may have been renamed. A method's
    `migrate_memory` renames or removes it.
    """
    records = blank.copy()
    for field in stored.dtype.names or ():
        if field not in _DROPPED_FIELDS:
            records[field] = stored[field]
    return records
