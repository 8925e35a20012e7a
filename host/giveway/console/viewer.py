"""Where in a run one person is looking, in a page or a terminal."""

import bisect
from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import NDArray

from giveway.console.source import Source
from giveway.runs.trajectories import Trajectory

MOST_LEGIBLE_RATE = 9
RACING_RATE = 120


class Moment(NamedTuple):
    """The floor after so many of a film's ticks."""

    film: Trajectory
    played: int

    @property
    def tick(self) -> int:
        return int(self.film.moves["tick"][0, 0]) - 1 + self.played

    @property
    def moves(self) -> NDArray[Any] | None:
        """Each robot's last, if there has been one."""
        return self.film.moves[self.played - 1] if self.played else None


@dataclass
class Viewer:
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
    def moment(self) -> Moment | None:
        if not (traced_episodes := self.source.traced_episodes):
            return None
        if self.episode is None:
            film = self.source.film(traced_episodes[-1])
            return Moment(film, len(film.moves))
        film = self.source.film(traced_episodes[self.place])
        played = self.tick - Moment(film, 0).tick
        return Moment(film, min(max(played, 0), len(film.moves)))

    @property
    def place(self) -> int:
        """Among the traced_episodes episodes."""
        traced_episodes = self.source.traced_episodes
        wanted = (
            len(traced_episodes)
            if self.episode is None
            else bisect.bisect_left(traced_episodes, self.episode)
        )
        return max(0, min(wanted, len(traced_episodes) - 1))

    @property
    def is_legible(self) -> bool:
        """Whether the floor moves slowly enough for its moves to be explained."""
        source = self.source
        is_held = self.episode is not None or source.mode != "running"
        return is_held or min(source.rate, source.pace or source.rate) <= MOST_LEGIBLE_RATE

    @property
    def is_racing(self) -> bool:
        """Whether robots get further between two frames than a trail is long."""
        return not self.is_legible and self.source.rate > RACING_RATE

    def go(self, episode: int, tick: int = 0) -> None:
        self.episode, self.tick = episode, tick

    def follow(self) -> None:
        self.episode, self.is_playing = None, False

    def go_to_place(self, place: int) -> None:
        if traced_episodes := self.source.traced_episodes:
            self.go(traced_episodes[min(max(place, 0), len(traced_episodes) - 1)])

    def advance(self, ticks: int) -> None:
        """Back or forth, into the next film at an end of this one."""
        if not (moment := self.moment):
            return
        traced_episodes, place = self.source.traced_episodes, self.place
        if ticks > 0 and moment.played == len(moment.film.moves):
            if place + 1 < len(traced_episodes):
                self.go(traced_episodes[place + 1])
            elif self.source.is_live:
                self.follow()
            else:
                self.is_playing = False
        elif ticks < 0 and moment.played == 0 and place:
            film = self.source.film(traced_episodes[place - 1])
            self.go(film.episode, Moment(film, len(film.moves)).tick)
        else:
            self.go(moment.film.episode, moment.tick + ticks)

    def clock(self, moment: Moment | None) -> str:
        if not moment:
            return "No move yet"
        spec, episode = self.source.spec, moment.film.episode
        if episode < spec.episodes:
            return f"Episode {episode + 1:,} of {spec.episodes:,}, tick {moment.tick:,}"
        number = episode - spec.episodes + 1
        return f"Evaluation {number:,} of {spec.evaluate:,}, tick {moment.tick:,}"
