"""What a console shows: a run, live or from its file. Any of these calls may block."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from giveway.engine.bodies import BodyPose
from giveway.engine.spec import Spec
from giveway.engine.tables import Tables
from giveway.files.text import counted, printable
from giveway.fleet.dialogue import Request
from giveway.reports.floor_time import latest_figures
from giveway.reports.health import RobotHealth, robot_health
from giveway.runs.curves import Bound, bounds_of, curve_points
from giveway.runs.edits import ListEdit
from giveway.runs.storage import how_to_resume
from giveway.runs.stored import StoredRun, read_run
from giveway.runs.trajectories import Trajectory
from giveway.worlds import Position

MODES = {
    "replay": "↺ Replay",
    "running": "▶ Running",
    "paused": "II Paused",
    "stopped": "■ Stopped",
    "silent": "▲ No answer",
    "finished": "✓ Finished",
    "ended": "✕ Ended early",
}
_PLACES = {"twin": "in the twin", "emulated": "on emulated boards"}


class Source(ABC):
    """A run's settings, trajectories, tables, curves and health."""

    mode = "replay"
    is_live = False
    takes_orders = False  # About jobs, robots' service and closed cells.
    failure: str | None = None
    save_failure: str | None = None
    how_to_resume: str | None = None  # For a run that ended early.
    request: Request | None = None  # What the operator has to do.
    poses: Sequence[BodyPose] = ()  # Of robots that drive: where they are, or are to be put.
    closed: Sequence[Position] = ()  # By request or by an obstacle, while the run goes on.
    retired: Sequence[int] = ()
    floor_s: float | None = None  # The present floor time, if the robots have chassis.
    cause: str | None = None  # Of a stop.
    file: Path | None = None
    pace: float | None = None
    rate = 0.0  # Ticks a second, lately.
    ticks = 0  # That a live run had made, when it was last asked.
    traced_episodes: Sequence[int] = ()  # The episodes that can be shown.
    edits_kept_until: tuple[int, int] | None = None  # After this episode and tick, some are not.
    tables_note: str  # When `tables` held, in words.

    def __init__(self, spec: Spec, on: str, name: str, summary: dict[str, Any] | None) -> None:
        self.spec = spec
        self.on = on
        self.name = printable(name)
        # In a live run, the present ones.
        self.positions = [task.start for task in spec.world.tasks]
        self.goals = [task.goal for task in spec.world.tasks]
        self.visitors: list[Position | None] = []
        self.bounds: list[Bound] = []  # They come when a search has found them.
        threading.Thread(target=self._find_bounds, args=(summary,), daemon=True).start()

    @property
    def title(self) -> str:
        return f"{self.spec.method} on {self.spec.world.name}"

    @property
    def label(self) -> str:
        """The run's name in a legend."""
        method = self.spec.method
        return method if self.name == f"{method}.run" else f"{method} ({self.name})"

    @property
    def subtitle(self) -> str:
        spec, where = self.spec, _PLACES.get(self.on) or f"on {printable(Path(self.on).name)}"
        plan = "" if spec.plan else ", no planning"
        return f"{counted(spec.robots, 'robot')} {where}, seed {spec.seed}{plan}"

    @abstractmethod
    def trajectory(self, episode: int) -> Trajectory: ...
    @abstractmethod
    def tables(self, robot: int, episode: int) -> Tables: ...
    @abstractmethod
    def edits(self, robot: int, cell: int) -> list[ListEdit]: ...
    @abstractmethod
    def curves(self) -> NDArray[Any]: ...
    @abstractmethod
    def health(self) -> list[dict[str, Any]]: ...

    @abstractmethod
    def figures(self) -> dict[str, Any]:
        """Return the summary's keys about floor time and learned times, if it has them."""

    def fleet(self) -> list[RobotHealth]:
        return [robot_health(report, self.is_live) for report in self.health()]

    def _find_bounds(self, summary: dict[str, Any] | None) -> None:
        self.bounds = bounds_of(self.spec, summary)


class Replay(Source):
    """A run that is read from its file."""

    tables_note = "at the end of this episode"

    def __init__(self, path: Path) -> None:
        self.run = run = read_run(path)
        super().__init__(run.spec, run.facts["on"], path.name, run.summary)
        self.file, self.traced_episodes = path.resolve(), run.traced_episodes
        self.failure = run.facts.get("failure")
        if run.status in ("failed", "interrupted"):
            self.how_to_resume = printable(
                how_to_resume(self.file, run.spec.method, run.spec.serves)
            )
        self.edits_kept_until = run.edits_gap[0] if run.edits_gap else None
        self._trajectory = lru_cache(1024)(run.trajectory)
        self._tables_after = lru_cache(4)(run.tables_after)
        self._edits_where = lru_cache(256)(run.edits_where)
        self._curves = cache(lambda: curve_points(run.spec, run.episodes))
        self._figures = cache(lambda: latest_figures(run) or _job_count(run))

    @property
    def subtitle(self) -> str:
        status = "" if self.run.status == "finished" else f" ({printable(self.run.status)})"
        return f"{super().subtitle}. {self.name}{status}"

    def trajectory(self, episode: int) -> Trajectory:
        return self._trajectory(episode)

    def tables(self, robot: int, episode: int) -> Tables:
        return (
            self._tables_after(episode) if episode in self.traced_episodes else self.run.tables
        )[robot]

    def edits(self, robot: int, cell: int) -> list[ListEdit]:
        return self._edits_where(robot=robot, cell=cell)

    def curves(self) -> NDArray[Any]:
        return self._curves()

    def health(self) -> list[dict[str, Any]]:
        return list(self.run.facts.get("health", ()))

    def figures(self) -> dict[str, Any]:
        return self._figures()


def _job_count(run: StoredRun) -> dict[str, Any]:
    """Return what can be said of a run without a summary, such as a served one."""
    return {"jobs_done": len(run.jobs(["done"]))} if run.spec.takes_jobs else {}
