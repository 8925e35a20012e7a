"""Continuing a run from its file's checkpoint, to the end that it would have had."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from giveway.engine.control import check_pace
from giveway.engine.simulation import Simulation
from giveway.errors import InputError
from giveway.methods.registry import create_method
from giveway.runs import checkpoint
from giveway.runs.placement import Placement, RunOptions
from giveway.runs.recorder import sole_writer
from giveway.runs.running import Result, Run, launched, recording
from giveway.runs.storage import recalled
from giveway.runs.stored import DAMAGE, StoredRun, read_run


@contextmanager
def resumed(
    path: str | Path,
    on: str | Path | None = None,
    *,
    pace: float | None = None,
    attachable: bool = False,
    **options: Unpack[RunOptions],
) -> Iterator[Run]:
    """Like `started`. Without `on`, the run goes on where it ran before."""
    check_pace(pace)
    with sole_writer(Path(path)):
        stored = read_run(path)
        if stored.status == "finished":
            raise InputError(f"{path}: its run has finished. To learn more, use --from {path}.")
        place = recalled(stored.facts["place"]) if on is None else Placement(str(on))
        given: dict[str, Any] = {name: value for name, value in options.items() if value}
        place = replace(place, **given)
        place.check(stored.spec)
        simulation = _restored(stored)
        with launched(simulation, place, pace) as run:
            run.episodes.append(stored.episodes[: simulation.episode])
            run.closing.enter_context(recording(run, stored.path)).rewind()
            if attachable:
                run.try_to_start_server()
            yield run


def resume(
    path: str | Path, on: str | Path | None = None, *, watch: Callable[[Run], None] | None = None
) -> Result:
    """Continue an interrupted run to its planned end. One that got there gives its result."""
    if result := finished_result(path):
        return result
    with resumed(path, on) as running:
        return running.finish(watch)


def finished_result(path: str | Path) -> Result | None:
    run = read_run(path)
    if run.summary is None:
        return None
    return Result(run.name, run.spec, run.tables, run.knowledge, run.summary, run.episodes)


def _restored(stored: StoredRun) -> Simulation:
    settings = stored.facts["settings_given"]
    simulation = Simulation(
        create_method(replace(stored.spec, settings=settings, start=stored.start()))
    )
    try:
        if archive := stored.checkpoint():
            checkpoint.restore(simulation, archive)
    except DAMAGE as error:
        raise InputError(
            f"{stored.name}: its checkpoint is damaged, or does not suit this giveway ({error}). "
            f"Resume it with giveway {stored.facts['release']}, or start a new run from its "
            f"tables with --from {stored.name}."
        ) from None
    return simulation
