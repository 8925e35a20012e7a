"""The simulated room: the bodies' true poses, their contacts, and mishaps to inject."""

import json
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import numpy as np

from giveway.emulation.simulator.contacts import Floats, least_gaps, walls_near
from giveway.emulation.simulator.parameters import Parameters
from giveway.fleet.driving.move_executor import GroundTruth
from giveway.fleet.driving.site import Site, bearing
from giveway.worlds import Position

Mishap = Literal["blocked", "lifted", "flat", "broken"]

_BY_HAND_MM, _BY_HAND_RADIANS = 2.0, math.radians(1.5)


class Room(GroundTruth):
    """Exchanges files with each board: the scene before an order, and the true path after it."""

    def __init__(
        self,
        site: Site,
        parameters: Sequence[Parameters],
        folders: Sequence[Path],
        random: np.random.Generator,
    ) -> None:
        self.site, self.parameters, self.random = site, parameters, random
        self.pace: float | None = None  # Simulated seconds in a real one; by default, all it can.
        self.obstacles: list[tuple[float, float, float]] = []  # x, y and radius.
        self.poses = np.array([(-1e6 * (1 + robot), 0.0, 0.0) for robot in range(len(parameters))])
        self.folders = folders
        self._walls = site.walls_mm()
        self._placement_counts = [0] * len(parameters)
        self._mishaps: dict[int, tuple[Mishap, int]] = {}
        self._read_bytes = [0] * len(parameters)
        self.reset_statistics()

    def reset_statistics(self) -> None:
        self.contacts = self.misplaced = 0
        self.least_gap_mm = math.inf
        self.worst_offset_mm = 0.0
        self.seconds = 0.0  # Simulated, with a motor on.

    def put(self, robot: int, position: Position, heading: int) -> None:
        """Place a robot about as exactly as a person would, and end any mishap."""
        error = self.random.normal(size=3) * (_BY_HAND_MM, _BY_HAND_MM, _BY_HAND_RADIANS)
        self.poses[robot] = np.add((*self.site.middle_mm(position), bearing(heading)), error)
        self._placement_counts[robot] += 1
        self._mishaps.pop(robot, None)
        self._write_scene(robot, ())

    def befall(self, robot: int, mishap: Mishap, after_ms: int = 0) -> None:
        """Inject a mishap at once, or so long into the next move that lasts that long."""
        self._mishaps[robot] = mishap, after_ms
        self._write_scene(robot, ())

    def switch_times(self, robot: int) -> list[float]:
        """Return when a robot's motors went on, off, on and so forth, by `time.time`."""
        events = map(json.loads, self._lines(robot, 0))
        return [event[key] / 1e9 for event in events for key in ("on", "off") if key in event]

    @contextmanager
    def recording(self, robots: Collection[int]) -> Iterator[None]:
        """Judge contacts for the orders that these robots carry out together in the block."""
        for robot in robots:
            self._write_scene(robot, robots)
        yield
        tracks = {robot: track for robot in robots if len(track := self._track(robot)) > 1}
        if tracks:
            gaps = least_gaps(tracks, self._discs(), self._walls).values()
            self.contacts += sum(gap < 0 for gap in gaps)
            self.least_gap_mm = min([self.least_gap_mm, *gaps])
            self.seconds += max(float(track[-1, 0]) for track in tracks.values()) / 1000
        for robot, track in tracks.items():
            self.poses[robot] = track[-1, 1:]

    def check_arrivals(self, positions: Mapping[int, Position]) -> None:
        """Compare where these robots say that they have arrived with where they are."""
        for robot, position in positions.items():
            offset = np.abs(self.poses[robot, :2] - self.site.middle_mm(position)).max()
            self.misplaced += bool(offset > self.site.cell_mm / 2)
            self.worst_offset_mm = max(self.worst_offset_mm, float(offset))

    def _discs(self) -> Floats:
        radii = [body["radius_mm"] for body in self.parameters]
        return np.vstack([np.column_stack([self.poses[:, :2], radii]), *self.obstacles])

    def _write_scene(self, robot: int, moving: Collection[int]) -> None:
        place, reach, discs = self.poses[robot, :2], 2.2 * self.site.cell_mm, self._discs()
        is_seen = np.linalg.norm(discs[:, :2] - place, axis=1) < reach
        is_seen[[robot, *moving]] = False
        scene = {
            "placing": self._placement_counts[robot],
            "pose": self.poses[robot].tolist(),
            "cell_mm": self.site.cell_mm,
            "circles": discs[is_seen].tolist(),
            "walls": walls_near(self._walls, place, 0.75 * reach).tolist(),
            "mishap": self._mishaps.get(robot),
            "pace": self.pace,
        }
        draft = self.folders[robot] / "scene.part"
        draft.write_text(json.dumps(scene), encoding="utf-8")
        draft.replace(draft.with_suffix(".json"))

    def _track(self, robot: int) -> Floats:
        """Return rows of ms, x, y and angle, since the last call."""
        lines = self._lines(robot, self._read_bytes[robot])
        self._read_bytes[robot] += sum(map(len, lines))
        rows = [[0, *self.poses[robot]]]
        began = 0
        for event in map(json.loads, lines):
            began = rows[-1][0] if "on" in event else began
            rows += [[began + ms, *pose] for ms, *pose in event.get("path", ())]
        return np.array(rows)

    def _lines(self, robot: int, start: int) -> list[bytes]:
        log = self.folders[robot] / "track.jsonl"
        if not log.exists():
            return []
        with log.open("rb") as file:
            file.seek(start)
            return [line for line in file if line.endswith(b"\n")]
