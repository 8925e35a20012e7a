"""Repeating a recorded run in the twin, bit for bit."""

from pathlib import Path

from giveway.engine.method_name import MethodChoice
from giveway.engine.replay import replayed_slices
from giveway.engine.simulation import Simulation
from giveway.errors import RunError
from giveway.jobs.relay import dispatcher_of, taken_orders
from giveway.runs.resuming import restored_simulation, stored_spec
from giveway.runs.running import new_simulation
from giveway.runs.stored import read_run


def replay(path: str | Path, *, method: MethodChoice | None = None) -> Simulation:
    """Repeat a run up to its end or its last checkpoint, and check that the tables are the same.

    It gets its jobs, its operators' orders and its bodies' reports from the file.
    """
    stored = read_run(path)
    spec = stored_spec(stored, method)
    expected, until = stored.tables, None
    if stored.status != "finished":
        checkpoint = restored_simulation(stored, spec)
        expected, until = checkpoint.tables, checkpoint.moment
    simulation = new_simulation(spec)
    dispatcher = dispatcher_of(simulation)
    dispatcher.replay(taken_orders(stored.inputs()))
    for _ in replayed_slices(simulation, stored.inputs(), until):
        dispatcher.workload.changes.clear()
    if any((a.words != b.words).any() for a, b in zip(simulation.tables, expected, strict=True)):
        raise RunError(
            f"{stored.name} does not repeat: its robots end with other tables.",
            f"Use an undamaged copy, and giveway {stored.facts['release']}, which made it.",
        )
    return simulation
