"""The simulated room: one clock for all bodies, their true poses and contacts, and mishaps."""

import math
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

from giveway.emulation.simulator.body_link import BodyLink
from giveway.emulation.simulator.contacts import ContactJudge, Disc, walls_near
from giveway.emulation.simulator.parameters import Parameters
from giveway.emulation.simulator.slow_cells import speed_shares
from giveway.fleet.driving.site import Site, bearing
from giveway.worlds import Position

Mishap = Literal["blocked", "lifted", "flat", "broken"]

_BY_HAND_MM, _BY_HAND_RADIANS = 2.0, math.radians(1.5)
_LONGEST_STEP_MS = 250  # A body's sensors see the others where they were at most so long ago.
_PACED_STEP_MS = 10
_JUDGE_EVERY_MS = 5000
_SEEN_CELLS, _SEEN_WALL_CELLS = 2.2, 1.6


class Room:
    """A `Clock` whose time passes only in `sleep`, for all bodies together. Thread-safe."""

    def __init__(
        self, site: Site, parameters: Sequence[Parameters], random: np.random.Generator
    ) -> None:
        self.site, self.parameters, self.random = site, parameters, random
        self.pace: float | None = None  # Simulated seconds in a real one; by default, all it can.
        self.episode = 0  # For the zones that come and go.
        self.obstacles: list[Disc] = []
        self.folders: Sequence[Path] = ()  # The boards' files.
        self._robots = robots = range(len(parameters))
        self.poses = np.array([(-1e6 * (1 + robot), 0.0, 0.0) for robot in robots])
        self._now_ms = 0
        self._lock = threading.RLock()
        self._sockets = tempfile.TemporaryDirectory(prefix="giveway-")
        self._links = [BodyLink(Path(self._sockets.name, str(robot))) for robot in robots]
        self._changes: list[dict[str, Any]] = [{} for _ in robots]  # Yet to be sent to each.
        self._surroundings: list[object] = [None for _ in robots]  # What decided its last ones.
        self._mishaps: dict[int, tuple[Mishap, int]] = {}
        self._radii = [body["radius_mm"] for body in parameters]
        self._walls = site.walls_mm()
        self._judge = ContactJudge(self._radii, self.poses[:, :2], self._walls)
        self._judged_obstacles: list[Disc] = []
        self.reset_statistics()

    @property
    def contacts(self) -> int:
        return self._judged().contacts

    @property
    def least_gap_mm(self) -> float:
        return self._judged().least_gap_mm

    def address(self, robot: int) -> str:
        """Return the socket through which a robot's body joins the room."""
        return self._links[robot].address

    def now(self) -> float:
        return self._now_ms / 1000

    def sleep(self, seconds: float) -> None:
        """Let every body move on for so long."""
        left_ms = math.ceil(1000 * max(0, seconds))
        active: Sequence[int] = self._robots
        while left_ms:
            began, pace = time.monotonic(), self.pace
            step_ms = min(left_ms, _PACED_STEP_MS if pace else _LONGEST_STEP_MS)
            left_ms -= step_ms
            with self._lock:  # Only an order ends idleness, so the idle can catch up at the end.
                active = self._step(step_ms, active if left_ms and not pace else self._robots)
            if pace:
                time.sleep(max(0, began + step_ms / 1000 / pace - time.monotonic()))

    def reset_statistics(self) -> None:
        judge = self._judged()
        judge.contacts, judge.least_gap_mm = 0, math.inf
        self.misplaced = 0
        self.worst_offset_mm = 0.0

    def put(self, robot: int, position: Position, heading: int) -> None:
        """Place a robot about as exactly as a person would, and end any mishap."""
        with self._lock:
            error = self.random.normal(size=3) * (_BY_HAND_MM, _BY_HAND_MM, _BY_HAND_RADIANS)
            self._receive(robot)
            self.poses[robot] = np.add((*self.site.middle_mm(position), bearing(heading)), error)
            self._judged().put(robot, *self.poses[robot, :2])
            self._mishaps.pop(robot, None)
            self._introduce(robot)

    def befall(self, robot: int, mishap: Mishap, after_ms: int = 0) -> None:
        """Inject a mishap at once, or when the robot's motors have been on for so much longer."""
        with self._lock:
            self._mishaps[robot] = self._changes[robot]["mishap"] = mishap, after_ms

    def switch_times(self, robot: int, is_simulated: bool = False) -> list[float]:
        """Return when a robot's motors went on, off, on and so forth, by `time.time` or `now`."""
        log = (self.folders[robot] / "switches").read_text(encoding="ascii")
        times: list[float] = []
        for line in log.split("\n")[:-1]:
            is_on, real_ns, simulated_ms = map(int, line.split())
            if is_on != len(times) % 2:
                # A board that has just started does not know the room's time.
                times.append(
                    max([simulated_ms / 1e3, *times[-1:]]) if is_simulated else real_ns / 1e9
                )
        return times

    def check_arrivals(self, positions: Mapping[int, Position]) -> None:
        """Compare where these robots say that they stand with where they are."""
        for robot, position in positions.items():
            offset = np.abs(self.poses[robot, :2] - self.site.middle_mm(position)).max()
            self.misplaced += bool(offset > self.site.cell_mm / 2)
            self.worst_offset_mm = max(self.worst_offset_mm, float(offset))

    def close(self) -> None:
        for link in self._links:
            link.close()
        self._sockets.cleanup()

    def _step(self, step_ms: int, robots: Sequence[int]) -> list[int]:
        """Let these robots run side by side for so long. Return those that are not idle."""
        if self.obstacles != self._judged_obstacles:
            self._judged()
            self._judged_obstacles = self.obstacles.copy()
        places, cell_mm = self.poses[:, :2].tolist(), self.site.cell_mm
        positions = [(round(x / cell_mm), round(-y / cell_mm)) for x, y in places]
        discs = [(round(x), round(y), r) for (x, y), r in zip(places, self._radii, strict=True)]
        for robot in robots:
            self._receive(robot)  # An interrupted step may have left an answer.
            if self._links[robot].accept():
                self._introduce(robot)
            self._survey(robot, positions)
            seen = [
                disc
                for disc in (*discs[:robot], *discs[robot + 1 :], *self._judged_obstacles)
                if math.dist(disc[:2], places[robot]) < _SEEN_CELLS * cell_mm
            ]
            changes, self._changes[robot] = self._changes[robot], {}
            self._links[robot].send([self._now_ms, self._now_ms + step_ms, seen, changes])
        self._now_ms += step_ms
        active = [robot for robot in robots if self._receive(robot)]
        if self._now_ms - self._judge.judged_ms >= _JUDGE_EVERY_MS:
            self._judged()
        return active

    def _receive(self, robot: int) -> bool:
        """Take a body's path, if one is due. Return whether its firmware is in a manoeuvre."""
        if not (answer := self._links[robot].receive()):
            return False
        is_idle, path = answer
        self.poses[robot] = path[-3:]
        self._judge.paths[robot] += path[:-1]
        return not is_idle

    def _introduce(self, robot: int) -> None:
        """Tell a body everything, as it has been placed or its board has restarted."""
        self._changes[robot] = {"pose": self.poses[robot].tolist(), "cell_mm": self.site.cell_mm}
        self._surroundings[robot] = None
        if robot in self._mishaps:
            self._changes[robot]["mishap"] = self._mishaps[robot]

    def _survey(self, robot: int, positions: Sequence[Position]) -> None:
        """Tell a body of the walls and slow cells round it, when they have changed."""
        site, position = self.site, positions[robot]
        shares = speed_shares(site.world, self.episode, positions, robot)
        if self._surroundings[robot] != (position, shares):
            self._surroundings[robot] = position, shares
            reach = _SEEN_WALL_CELLS * site.cell_mm
            self._changes[robot] |= {
                "walls": walls_near(self._walls, site.middle_mm(position), reach).tolist(),
                "speed_shares": {f"{x} {y}": share for (x, y), share in shares.items()},
            }

    def _judged(self) -> ContactJudge:
        with self._lock:
            self._judge.judge(self._now_ms, self._judged_obstacles)
            return self._judge
