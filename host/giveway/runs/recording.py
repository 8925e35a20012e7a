"""Keeping a recorder on a run, and noting in its file how the run ended."""

import logging
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from giveway.engine.simulation import Simulation
from giveway.errors import RunError
from giveway.jobs.manager import FleetManager
from giveway.runs.recorder import Recorder
from giveway.runs.storage import how_to_resume
from giveway.runs.summary import floor_figures

if TYPE_CHECKING:
    from giveway.fleet.fleet import Fleet

_log = logging.getLogger(__name__)


class RecordedRun(Protocol):
    """The part of a run that its recording uses."""

    simulation: Simulation
    fleet: "Fleet | None"
    manager: FleetManager
    recorder: Recorder | None

    def diagnosed(self) -> AbstractContextManager[None]: ...
    def finish(self) -> Any: ...


@contextmanager
def recording(run: RecordedRun, path: Path) -> Iterator[Recorder]:
    """Record a run in an existing run file. If it ends early, say how to resume it."""
    spec = run.simulation.spec
    advice = how_to_resume(path, spec.method, spec.serves)
    try:
        with _recording(run, path) as recorder:
            yield recorder
    except RunError as error:
        error.add_note(advice)
        raise
    except KeyboardInterrupt:
        _log.warning(f"Interrupted. {advice}")
        raise


@contextmanager
def _recording(run: RecordedRun, path: Path) -> Iterator[Recorder]:
    run.recorder = Recorder(path, run.simulation, run.manager.journal)
    facts: dict[str, object] = {"status": "interrupted"}
    try:
        yield run.recorder
        if run.simulation.is_finished:
            facts = {"status": "finished", "summary": run.finish().summary}
    except RunError as error:
        facts = {"status": "failed", "failure": str(error)}
        raise
    finally:
        if run.simulation.spec.serves:  # It never finishes, and so has no summary.
            facts["figures"] = _figures_so_far(run)
        run.manager.close()
        with run.diagnosed():
            run.recorder.close(health=run.fleet.health() if run.fleet else [], **facts)


def _figures_so_far(run: RecordedRun) -> dict[str, Any]:
    simulation = run.simulation
    findings = simulation.method.findings(simulation.tables)
    return floor_figures(simulation) | findings | run.manager.figures()
