"""A live run as a source. It asks the run only for what someone is looking at."""

import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from giveway.console.source import Source
from giveway.engine.spec import Spec
from giveway.engine.tables import Tables
from giveway.runs.curves import Curves
from giveway.runs.edits import ListEdit
from giveway.runs.live.client import GoneError, RunClient, SilentError, order
from giveway.runs.live.registry import Endpoint
from giveway.runs.trajectories import MOST_MOVES, Trajectory
from giveway.worlds.load import restore_world
from giveway_core.layout import is_sound
from giveway_core.viper import ptr16

MOST_FILMS = 200
MOST_MOVES_KEPT = 4 * MOST_MOVES
PULSE_S = 0.03
ANSWER_S = 0.2  # For so long, an answer serves every page that asks.
SILENT_S = 3.0
RATE_S = 1.0


class Attachment(Source):
    tables_note = "now"

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._line = RunClient(endpoint)
        profile = self._line.ask("profile")
        options = profile["options"]
        options["world"] = restore_world(options["world"], endpoint.title)
        options["order"] = options["order"] and tuple(options["order"])
        super().__init__(Spec(**options), profile["on"], endpoint.title, None)
        self.mode, self.is_live = "running", True
        self._scale = profile["scale"]
        self._films: dict[int, Trajectory] = {}
        self._answers: dict[tuple[object, ...], tuple[float, Any]] = {}
        self._tables = [Tables(words, self._scale) for words in profile["learners"]]
        self._counts: deque[tuple[float, int]] = deque()
        self._turn = threading.Lock()
        self._asked_at = -PULSE_S
        self._no_curves = Curves(self.spec).points

    @property
    def label(self) -> str:
        return f"{self.spec.method} (live)"

    def refresh(self) -> None:
        with self._turn:
            if self.is_live and time.monotonic() - self._asked_at >= PULSE_S:
                self._asked_at = time.monotonic()
                try:
                    self._take(self._line.ask("pulse", self.ticks, timeout_s=SILENT_S))
                except SilentError:
                    self.mode = "silent"
                except GoneError:
                    self.mode, self.is_live = "ended", False

    def order(self, name: str, *arguments: object) -> Any:
        """Pause, resume, step, pace, save, stop or clear."""
        return order(self.endpoint, name, *arguments)

    def film(self, episode: int) -> Trajectory:
        films = self._films
        return films.get(episode) or films[min(films)]

    def tables(self, robot: int, episode: int) -> Tables:
        words = self._answer(None, "tables", robot)
        if words is not None and is_sound(ptr16(words)):
            self._tables[robot] = Tables(words, self._scale)
        return self._tables[robot]

    def edits(self, robot: int, cell: int) -> list[ListEdit]:
        return list(map(ListEdit._make, self._answer([], "edits", robot, cell)))

    def curves(self) -> NDArray[Any]:
        points: NDArray[Any] = self._answer(self._no_curves, "curves")
        return points

    def health(self) -> list[dict[str, Any]]:
        return list(self._answer([], "health"))

    def _answer(self, nothing: object, name: str, *arguments: int) -> Any:
        """A fresh one if the run gives it, and otherwise the last."""
        asked_at, answer = self._answers.get((name, *arguments), (-ANSWER_S, nothing))
        if self.is_live and self.mode != "silent" and time.monotonic() - asked_at >= ANSWER_S:
            with suppress(GoneError, SilentError):
                answer = self._line.ask(name, *arguments, timeout_s=SILENT_S)
                self._answers[name, *arguments] = time.monotonic(), answer
        return answer

    def _take(self, pulse: dict[str, Any]) -> None:
        self.cause, self.pace = pulse["cause"], pulse["pace"]
        positions = self.spec.world.positions
        self.standing = [positions[cell] if cell >= 0 else None for cell in pulse["cells"]]
        self.file = pulse["file"] and Path(pulse["file"])
        self._keep([Trajectory(*parts) for parts in pulse["films"]])
        self.ticks, self.mode = pulse["ticks"], pulse["mode"]
        now, counts = time.monotonic(), self._counts
        counts.append((now, self.ticks))
        while len(counts) > 2 and counts[1][0] < now - RATE_S:
            counts.popleft()
        self.rate = (self.ticks - counts[0][1]) / max(RATE_S, now - counts[0][0])
        if pulse["is_over"]:
            for name in "curves", "health":
                self._answers[name,] = 0, self._line.ask(name)
            self.mode = "finished" if self.mode == "finished" else "ended"
            self.is_live = False
            self._line.close()

    def _keep(self, fresh: list[Trajectory]) -> None:
        films = dict(self._films)  # Pages read the old one meanwhile.
        for film in fresh:
            films[film.episode] = _continued(films.get(film.episode), film)
        moves = sum(film.moves.size for film in films.values())
        while len(films) > MOST_FILMS or moves > MOST_MOVES_KEPT:
            moves -= films.pop(min(films)).moves.size
        self._films, self.traced_episodes = films, sorted(films)


def _continued(earlier: Trajectory | None, later: Trajectory) -> Trajectory:
    """One film, if no tick lies between the two. A long one loses its beginning."""
    if earlier is None or earlier.moves["tick"][-1, 0] + 1 != later.moves["tick"][0, 0]:
        return later
    moves = np.concatenate([earlier.moves, later.moves])
    film = Trajectory(later.episode, moves, np.concatenate([earlier.entries, later.entries]))
    return film.cut(max(0, len(moves) - MOST_MOVES // moves.shape[1]), len(moves))
