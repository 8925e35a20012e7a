"""Continuing a run from its file's checkpoint, to the end that it would have had."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from giveway.engine.control import check_pace
from giveway.engine.method_name import MethodChoice
from giveway.engine.simulation import Simulation
from giveway.engine.spec import Spec
from giveway.errors import InputError, option
from giveway.methods.diagnosis import diagnosed
from giveway.methods.registry import Identity, method_identity, with_pinned_method
from giveway.runs import checkpoint
from giveway.runs.placement import Placement, RunOptions
from giveway.runs.recorder import sole_writer
from giveway.runs.recording import recording
from giveway.runs.running import Result, Run, launched, new_simulation
from giveway.runs.storage import restored_placement
from giveway.runs.stored import DAMAGE, StoredRun, read_run


@contextmanager
def resumed(
    path: str | Path,
    on: str | Path | None = None,
    *,
    method: MethodChoice | None = None,
    pace: float | None = None,
    attachable: bool = False,
    **options: Unpack[RunOptions],
) -> Iterator[Run]:
    """Set an interrupted run up, as `started` does. Without `on`, it goes on where it ran.

    A run whose method is not built in needs that `method` again, since a file cannot load code.
    """
    check_pace(pace)
    with sole_writer(Path(path)):
        stored = read_run(path)
        if stored.status == "finished":
            raise InputError(
                f"{path}: its run has finished.",
                f"To learn more, use {option('start', str(path))}.",
            )
        place = restored_placement(stored.facts["place"]) if on is None else Placement(str(on))
        given: dict[str, Any] = {name: value for name, value in options.items() if value}
        place = replace(place, **given)
        spec = stored_spec(stored, method)
        place.check(spec)
        simulation = restored_simulation(stored, spec)
        with launched(simulation, place, pace) as run:
            run.episodes.append(stored.episodes[: simulation.episode])
            run.closing.enter_context(recording(run, stored.path)).rewind()
            if attachable:
                run.try_to_start_server()
            yield run


def resume(
    path: str | Path,
    on: str | Path | None = None,
    *,
    method: MethodChoice | None = None,
    watch: Callable[[Run], None] | None = None,
) -> Result:
    """Continue an interrupted run to its planned end. For a finished one, return its result."""
    if result := finished_result(path):
        return result
    with resumed(path, on, method=method) as running:
        return running.finish(watch)


def finished_result(path: str | Path) -> Result | None:
    """Return the result in a run file, or None if its run has not finished."""
    run = read_run(path)
    if run.summary is None:
        return None
    run.check_rows(run.spec.episodes + run.spec.evaluate)
    spec = replace(run.spec, settings=run.given_settings)
    return Result(run.name, spec, run.tables, run.knowledge, run.summary, run.episodes)


def stored_spec(stored: StoredRun, method: MethodChoice | None) -> Spec:
    made_with = stored.spec.method
    spec = replace(stored.spec, settings=stored.given_settings, start=stored.start())
    spec = with_pinned_method(replace(spec, method=method or made_with))
    recorded = Identity(*stored.facts.get("method_identity", [made_with]))
    if not method_identity(spec.method).matches(recorded):
        has_changed = spec.method == made_with
        raise InputError(
            f"{stored.name} was made with "
            + (f"another version of {made_with}." if has_changed else f"other code: {made_with}."),
            "A resumed run keeps its method, so name that as it was then. Or start a new run from "
            f"the tables, with {option('start', stored.name)}.",
        )
    return spec


def restored_simulation(stored: StoredRun, spec: Spec) -> Simulation:
    simulation = new_simulation(spec)
    try:
        if archive := stored.checkpoint():
            with diagnosed(spec.method, InputError):
                checkpoint.restore(simulation, archive)
    except DAMAGE as error:
        raise InputError(
            f"{stored.name}: its checkpoint is damaged, or does not suit this giveway ({error}).",
            f"Resume it with giveway {stored.facts['release']}, or start a new run from its "
            f"tables with {option('start', stored.name)}.",
        ) from None
    stored.check_rows(simulation.episode)
    return simulation
