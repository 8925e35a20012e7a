"""Where in a run one person is looking, in a page or a terminal."""

import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import NDArray

from giveway.console.source import Source
from giveway.fleet.dialogue import Pose
from giveway.reports.labels import episode_label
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
    def poses(self) -> Sequence[Pose]:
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
        """Say which episode and tick are on show."""
        if not snapshot:
            return "No move yet"
        spec, episode = self.source.spec, snapshot.trajectory.episode
        total = spec.episodes if episode < spec.episodes else spec.evaluate
        return f"{episode_label(spec, episode)} of {total:,}, tick {snapshot.tick:,}"
