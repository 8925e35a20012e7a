"""Reading a live run from the console's process."""

import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveway.console.source import Source
from giveway.engine.bodies import BodyPose
from giveway.engine.spec import Spec
from giveway.engine.tables import Tables
from giveway.fleet.dialogue import Request
from giveway.jobs.models import Job, RobotStatus
from giveway.runs.curves import Curves
from giveway.runs.edits import ListEdit
from giveway.runs.live.arrays import unpacked
from giveway.runs.live.failures import BusyError, GoneError, SilentError
from giveway.runs.live.registry import Endpoint
from giveway.runs.live.transport import TIMEOUT_S
from giveway.runs.trajectories import MOST_MOVES, Trajectory
from giveway.worlds.load import restore_world
from giveway_core.layout import is_valid_state
from giveway_core.viper import ptr16

MOST_TRAJECTORIES = 200
MOST_MOVES_KEPT = 4 * MOST_MOVES
POLL_S = 0.03
CACHE_S = 0.2  # For so long, an answer serves every page that asks.
SILENT_S = 3.0
RATE_WINDOW_S = 1.0


class Workload(NamedTuple):
    jobs: list[Job]  # The oldest open ones, and then the newest that have ended.
    counts: dict[str, int]  # Of all jobs, by state.
    robots: list[RobotStatus]


class LiveSource(Source):
    """A run that is going on. It is asked only for what someone is looking at."""

    tables_note = "now"

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.client = endpoint.client()
        profile = self._ask("profile", TIMEOUT_S)
        options = profile["options"]
        options["world"] = restore_world(options["world"], endpoint.title)
        options["order"] = options["order"] and tuple(options["order"])
        super().__init__(Spec(**options), profile["on"], endpoint.title, None)
        self.mode, self.is_live = "running", True
        self._scale, self.takes_orders = profile["scale"], profile["takes_orders"]
        self._trajectories: dict[int, Trajectory] = {}
        self._cache: dict[tuple[object, ...], tuple[float, Any]] = {}
        self._tables = [Tables(words, self._scale) for words in profile["learners"]]
        self._tick_counts: deque[tuple[float, int]] = deque()
        self._lock = threading.Lock()
        self._asked_at = -POLL_S
        self._no_curves = Curves(self.spec).points

    @property
    def label(self) -> str:
        return f"{self.spec.method} (live)"

    def refresh(self) -> None:
        """Fetch the run's mode and its latest moves."""
        with self._lock:
            if self.is_live and time.monotonic() - self._asked_at >= POLL_S:
                self._asked_at = time.monotonic()
                try:
                    self._apply_update(self._ask("status", ticks_seen=self.ticks))
                except (SilentError, BusyError):
                    self.mode = "silent"
                except GoneError:
                    self.mode, self.is_live, self.takes_orders = "ended", False, False
                    self.request = None

    def order(self, name: str, *arguments: object, **options: object) -> str | None:
        """Call a method of the run's client, and return its message for a person, if it has one."""
        answer = getattr(self.client, name)(*arguments, **options)
        return answer if isinstance(answer, str) else None

    def trajectory(self, episode: int) -> Trajectory:
        trajectories = self._trajectories
        return trajectories.get(episode) or trajectories[min(trajectories)]

    def tables(self, robot: int, episode: int) -> Tables:
        words = self._ask_cached(None, "tables", robot=robot)
        if words is not None and is_valid_state(ptr16(words)):
            self._tables[robot] = Tables(words, self._scale)
        return self._tables[robot]

    def edits(self, robot: int, cell: int) -> list[ListEdit]:
        return list(map(ListEdit._make, self._ask_cached([], "edits", robot=robot, cell=cell)))

    def curves(self) -> NDArray[Any]:
        points: NDArray[Any] = self._ask_cached(self._no_curves, "curves")
        return points

    def health(self) -> list[dict[str, Any]]:
        return list(self._ask_cached([], "health"))

    def figures(self) -> dict[str, Any]:
        figures = dict(self._ask_cached({}, "figures"))
        if self.spec.takes_jobs:
            figures["jobs_done"] = self.workload().counts.get("done", 0)
        return figures

    def workload(self) -> Workload:
        found = self._ask_cached({"jobs": [], "counts": {}, "robots": []}, "workload")
        jobs, robots = map(Job.model_validate, found["jobs"]), found["robots"]
        return Workload(list(jobs), found["counts"], list(map(RobotStatus.model_validate, robots)))

    def _ask(self, name: str, timeout_s: float = SILENT_S, **query: int) -> Any:
        """Call a method of the run's `ConsoleFeed`."""
        path = f"/console/{name}"
        return unpacked(self.client.transport.request("GET", path, None, query, timeout_s))

    def _ask_cached(self, default: object, name: str, **query: int) -> Any:
        """Return the run's answer, or its last one if that is recent or the run is silent."""
        key = name, *query.values()
        asked_at, answer = self._cache.get(key, (-CACHE_S, default))
        if self.is_live and self.mode != "silent" and time.monotonic() - asked_at >= CACHE_S:
            with suppress(GoneError, SilentError, BusyError):
                answer = self._ask(name, SILENT_S, **query)
                self._cache[key] = time.monotonic(), answer
        return answer

    def _apply_update(self, status: dict[str, Any]) -> None:
        self.cause, self.pace = status["cause"], status["pace"]
        positions = self.spec.world.positions
        self.positions, self.goals, self.visitors = (
            [positions[cell] if 0 <= cell < len(positions) else None for cell in status[key]]
            for key in ("cells", "goals", "visitors")
        )
        self.closed = [positions[cell] for cell in status["closed"]]
        self.retired = status["retired"]
        self.floor_s = None if status["floor_ms"] is None else status["floor_ms"] / 1000
        self.save_failure = status["save_failure"]
        is_asking = status["request"] and not status["is_over"]
        self.request = request = Request.from_json(status["request"]) if is_asking else None
        poses = [BodyPose(*pose) for pose in status["poses"]]
        poses += [BodyPose(*pose, granted=()) for pose in (request.poses if request else ())]
        self.poses = list({pose.robot: pose for pose in poses}.values())
        self.file = status["file"] and Path(status["file"])
        self._add_trajectories([Trajectory(*parts) for parts in status["trajectories"]])
        self.ticks, self.mode = status["ticks"], status["mode"]
        now, counts = time.monotonic(), self._tick_counts
        counts.append((now, self.ticks))
        while len(counts) > 2 and counts[1][0] < now - RATE_WINDOW_S:
            counts.popleft()
        self.rate = (self.ticks - counts[0][1]) / max(RATE_WINDOW_S, now - counts[0][0])
        if status["is_over"]:
            for name in "curves", "health":
                self._cache[name,] = 0, self._ask(name, TIMEOUT_S)
            self.mode = "finished" if self.mode == "finished" else "ended"
            self.is_live = self.takes_orders = False
            self.client.close()

    def _add_trajectories(self, fresh: list[Trajectory]) -> None:
        trajectories = dict(self._trajectories)  # Pages read the old one meanwhile.
        for trajectory in fresh:
            trajectories[trajectory.episode] = _joined(
                trajectories.get(trajectory.episode), trajectory
            )
        moves = sum(trajectory.moves.size for trajectory in trajectories.values())
        while len(trajectories) > MOST_TRAJECTORIES or moves > MOST_MOVES_KEPT:
            moves -= trajectories.pop(min(trajectories)).moves.size
        self._trajectories, self.traced_episodes = trajectories, sorted(trajectories)


def _joined(earlier: Trajectory | None, later: Trajectory) -> Trajectory:
    """Join two trajectories if no tick lies between them. A long one loses its beginning."""
    if earlier is None or earlier.moves["tick"][-1, 0] + 1 != later.moves["tick"][0, 0]:
        return later
    arrays = (np.concatenate(pair) for pair in zip(earlier[1:], later[1:], strict=True))
    trajectory = Trajectory(later.episode, *arrays)
    moves = trajectory.moves
    return trajectory.cut(max(0, len(moves) - MOST_MOVES // moves.shape[1]), len(moves))
