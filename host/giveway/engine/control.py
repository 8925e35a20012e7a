"""Pausing, stepping, pacing and stopping a run. Any thread may ask; it obeys between slices."""

import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, Literal, TypeVar

from giveway.errors import GivewayError, InputError

Mode = Literal["running", "paused", "stopped"]
Outcome = TypeVar("Outcome")

SLOWEST_PACE, FASTEST_PACE = 0.1, 1_000_000
SLICE_S = 0.03
_NAP_S = 0.2  # On Windows only a wait that ends lets Ctrl-C in.


def check_pace(pace: float | None) -> None:
    if pace is not None and not SLOWEST_PACE <= pace <= FASTEST_PACE:
        raise InputError(
            f"--pace {pace:g}: give {SLOWEST_PACE} to {FASTEST_PACE:,} ticks a second."
        )


class Control:
    def __init__(self) -> None:
        self.mode: Mode = "running"
        self.cause: str | None = None  # Of the stop.
        self.pace: float | None = None  # Ticks a second, at most.
        self._changed = threading.Condition()
        self._steps = 0
        self._chores: deque[tuple[Callable[[], Any], Future[Any]]] = deque()
        self._last_began = self._last_ticks = 0.0

    def pause(self) -> None:
        self._switch("paused", unless="stopped")

    def resume(self) -> None:
        self._switch("running", unless="stopped")

    def step(self) -> None:
        """Pause, after one more move."""
        with self._changed:
            if self.mode != "stopped":
                self.mode = "paused"
                self._steps += 1
                self._changed.notify()

    def stop(self, cause: str) -> bool:
        """Hold the run until `clear`, whatever else is asked. False if it was stopped already."""
        with self._changed:
            is_news = self.mode != "stopped"
            if is_news:
                self.cause = cause
                self._switch("stopped")
            return is_news

    def clear(self) -> None:
        """Lift a stop. The run stays paused."""
        with self._changed:
            self.cause = None
            self._switch("paused", unless="running")

    def set_pace(self, pace: float | None) -> None:
        check_pace(pace)
        with self._changed:
            self.pace = pace
            self._changed.notify()

    def between_slices(self, chore: Callable[[], Outcome]) -> Future[Outcome]:
        """Have the run's own thread do something, even while it is held."""
        future: Future[Outcome] = Future()
        with self._changed:
            self._chores.append((chore, future))
            self._changed.notify()
        return future

    def admit(self, ticks: int) -> int:
        """Wait until the run may go on, and say for how many of these ticks."""
        while True:
            self._do_chores()
            with self._changed:
                now = time.monotonic()
                due = self._last_began + self._last_ticks / self.pace if self.pace else now
                if self._steps:
                    return 1
                if self.mode == "running" and due <= now:
                    if self.pace:
                        ticks = min(ticks, max(1, round(self.pace * SLICE_S)))
                    self._last_began, self._last_ticks = max(due, now - SLICE_S), ticks
                    return ticks
                if not self._chores:
                    self._changed.wait(min(_NAP_S, due - now) if due > now else _NAP_S)

    def report(self, ticks: int, has_moved: bool) -> None:
        """What the admitted slice did. The tick that closes an episode is no step."""
        with self._changed:
            self._last_ticks = ticks
            self._steps = max(0, self._steps - has_moved)

    def _switch(self, mode: Mode, unless: Mode | None = None) -> None:
        with self._changed:
            if self.mode != unless:
                self.mode, self._steps = mode, 0
                self._last_ticks = 0
                self._changed.notify()

    def _do_chores(self) -> None:
        while self._chores:
            chore, future = self._chores.popleft()
            try:
                future.set_result(chore())
            except GivewayError as error:
                future.set_exception(error)
