"""Where in a run one person is looking, in a page or a terminal."""

import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import NDArray

from giveway.console.source import Source
from giveway.engine.bodies import BodyPose
from giveway.reports.floor_time import clock_time
from giveway.reports.labels import episode_label
from giveway.reports.learned_times import Found
from giveway.runs.trajectories import Trajectory

SLOW_RATE = 9
FAST_RATE = 120


class Snapshot(NamedTuple):
    """The floor after so many of a trajectory's ticks."""

    trajectory: Trajectory
    played: int

    @property
    def tick(self) -> int:
        return int(self.trajectory.moves["tick"][0, 0]) - 1 + self.played

    @property
    def moves(self) -> NDArray[Any] | None:
        """Each robot's last move, or None before the first tick."""
        return self.trajectory.moves[self.played - 1] if self.played else None

    @property
    def floor_s(self) -> float | None:
        """The floor time, if the robots have chassis."""
        bodies = self.trajectory.bodies
        return int(bodies["floor_ms"][max(0, self.played - 1), 0]) / 1000 if len(bodies) else None


@dataclass
class Viewer:
    """The chosen robot, cell, episode, tick and overlay."""

    source: Source
    robot: int = 0
    cell: int | None = None  # Explain this, and not the robot's move.
    episode: int | None = None  # None follows a live run.
    tick: int = 0
    is_playing: bool = False
    overlay: str = "Plain"

    def __post_init__(self) -> None:
        if not self.source.is_live and self.source.traced_episodes:
            self.episode = self.source.traced_episodes[0]

    @property
    def snapshot(self) -> Snapshot | None:
        if not (traced_episodes := self.source.traced_episodes):
            return None
        if self.episode is None:
            trajectory = self.source.trajectory(traced_episodes[-1])
            return Snapshot(trajectory, len(trajectory.moves))
        trajectory = self.source.trajectory(traced_episodes[self.index])
        played = self.tick - Snapshot(trajectory, 0).tick
        return Snapshot(trajectory, min(max(played, 0), len(trajectory.moves)))

    @property
    def poses(self) -> Sequence[BodyPose]:
        """Where robots that drive are now, if the present is on show. Between episodes too."""
        return self.source.poses if self.episode is None else ()

    @property
    def index(self) -> int:
        """The index of the episode on show, among the traced episodes."""
        traced_episodes = self.source.traced_episodes
        wanted = (
            len(traced_episodes)
            if self.episode is None
            else bisect.bisect_left(traced_episodes, self.episode)
        )
        return max(0, min(wanted, len(traced_episodes) - 1))

    @property
    def is_slow(self) -> bool:
        """Whether the floor moves slowly enough for its moves to be explained."""
        source = self.source
        is_held = self.episode is not None or source.mode != "running"
        return is_held or min(source.rate, source.pace or source.rate) <= SLOW_RATE

    @property
    def is_fast(self) -> bool:
        """Whether robots get further between two frames than a trail is long."""
        return not self.is_slow and self.source.rate > FAST_RATE

    def go(self, episode: int, tick: int = 0) -> None:
        self.episode, self.tick = episode, tick

    def follow(self) -> None:
        """Keep showing a live run's latest tick."""
        self.episode, self.is_playing = None, False

    def go_to_index(self, index: int) -> None:
        if traced_episodes := self.source.traced_episodes:
            self.go(traced_episodes[min(max(index, 0), len(traced_episodes) - 1)])

    def advance(self, ticks: int) -> None:
        """Go forwards or back by so many ticks, or into the adjacent traced episode."""
        if not (snapshot := self.snapshot):
            return
        traced_episodes, index = self.source.traced_episodes, self.index
        if ticks > 0 and snapshot.played == len(snapshot.trajectory.moves):
            if index + 1 < len(traced_episodes):
                self.go(traced_episodes[index + 1])
            elif self.source.is_live:
                self.follow()
            else:
                self.is_playing = False
        elif ticks < 0 and snapshot.played == 0 and index:
            trajectory = self.source.trajectory(traced_episodes[index - 1])
            self.go(trajectory.episode, Snapshot(trajectory, len(trajectory.moves)).tick)
        else:
            self.go(snapshot.trajectory.episode, snapshot.tick + ticks)

    def clock(self, snapshot: Snapshot | None) -> str:
        """Say which episode and tick are on show, and with chassis the floor time."""
        if not snapshot:
            return "No move yet"
        seconds = self.source.floor_s if self.episode is None else snapshot.floor_s
        time = "" if seconds is None else f", at {clock_time(seconds)}"
        spec, episode = self.source.spec, snapshot.trajectory.episode
        total = spec.episodes if episode < spec.episodes else spec.evaluate
        if spec.is_one_episode:
            return f"Tick {snapshot.tick:,}{time}"
        return f"{episode_label(spec, episode)} of {total:,}, tick {snapshot.tick:,}{time}"

    def learned_times(self, snapshot: Snapshot | None) -> Found | None:
        """Return what had been found slow by the tick on show. Only `pcq` learns that."""
        from giveway.methods.pcq.costs.explanation import as_of  # It would slow the page's start.

        found: Found | None = self.source.figures().get("learned_times")
        if found is None or snapshot is None or self.episode is None:
            return found
        is_end = snapshot.played == len(snapshot.trajectory.moves)
        if is_end and self.index == len(self.source.traced_episodes) - 1:
            return found
        return as_of(found, snapshot.trajectory.episode, snapshot.tick)
