"""Starting from the tables that a lab's robots have saved, when the run file is gone."""

from dataclasses import replace
from pathlib import Path

from giveway.engine.spec import Spec, Trained
from giveway.engine.tables import Tables
from giveway.runs.placement import Placement
from giveway.runs.running import new_simulation
from giveway.runs.storage import task_labels


def read_robots(fleet_file: str | Path, spec: Spec) -> Trained:
    """Read what the robots last saved for this task. The host's samples are not among it."""
    simulation = new_simulation(replace(spec, start=None, plan=False))
    with Placement(str(fleet_file)).opened(spec) as fleet:
        assert fleet
        states = fleet.saved_states(task_labels(simulation))
    tables = [Tables(words, simulation.method.scale) for words in states]
    return Trained(str(fleet_file), spec, tables, {})
