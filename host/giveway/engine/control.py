"""Pausing, stepping, pacing and stopping a run. Requests take effect between slices."""

import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, Literal, TypeVar

from giveway.errors import GivewayError, InputError, option

Mode = Literal["running", "paused", "stopped"]
Outcome = TypeVar("Outcome")

SLOWEST_PACE, FASTEST_PACE = 0.1, 1_000_000
SLICE_S = 0.03
_POLL_S = 0.2  # On Windows only a wait that ends lets Ctrl-C in.


def check_pace(pace: float | None) -> None:
    if pace is not None and not (
        isinstance(pace, int | float) and SLOWEST_PACE <= pace <= FASTEST_PACE
    ):
        raise InputError(
            f"{option('pace', pace)} is out of range.",
            f"Give {SLOWEST_PACE} to {FASTEST_PACE:,} ticks a second.",
        )


class Control:
    """A run's mode and pace, shared between its own thread and those that command it."""

    def __init__(self) -> None:
        self.mode: Mode = "running"
        self.cause: str | None = None  # Of the stop.
        self.pace: float | None = None  # Ticks a second, at most.
        self.before_hold: Callable[[], None] = lambda: None  # Called while it may not move.
        self._changed = threading.Condition()
        self._steps = 0
        self._is_woken = self._is_interrupted = False
        self._tasks: deque[tuple[Callable[[], Any], Future[Any]]] = deque()
        self._last_began = self._last_ticks = 0.0

    @property
    def may_move(self) -> bool:
        """Whether the run is running, or has been asked for a step that it has not made yet."""
        return self.mode == "running" or self._steps > 0

    @property
    def has_tasks(self) -> bool:
        """Whether something waits for the slice to end."""
        return self._is_woken or bool(self._tasks)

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
            was_going = self.mode != "stopped"
            if was_going:
                self.cause = cause
                self._switch("stopped")
            return was_going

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

    def between_slices(self, task: Callable[[], Outcome]) -> Future[Outcome]:
        """Have the run's own thread do something, even while it is held."""
        future: Future[Outcome] = Future()
        with self._changed:
            self._tasks.append((task, future))
            self._changed.notify()
        return future

    def wake(self) -> None:
        """End the run's present wait, or its next, so that it takes in new orders."""
        with self._changed:
            self._is_woken = True
            self._changed.notify()

    def interrupt(self) -> None:
        """Do to a run in another thread what Ctrl-C would, if it waits for a person."""
        self._is_interrupted = True
        self.wake()

    def sleep(self, seconds: float) -> None:
        """Let time pass within a slice, while a person is awaited."""
        if self._is_interrupted:
            raise KeyboardInterrupt
        time.sleep(seconds)

    def wait(self) -> None:
        """Wait a moment with nothing to do, or until any request comes."""
        self._run_tasks()
        with self._changed:
            if not (self._is_woken or self._tasks):
                self._changed.wait(_POLL_S)
            self._is_woken = False

    def admit(self, ticks: int) -> int:
        """Wait until the run may go on, and say for how many of these ticks: 0 if only woken."""
        while True:
            if not self.may_move:
                self.before_hold()
            self._run_tasks()
            with self._changed:
                now = time.monotonic()
                due = self._last_began + self._last_ticks / self.pace if self.pace else now
                is_woken, self._is_woken = self._is_woken, False
                if self._steps:
                    return 1
                if self.mode == "running" and due <= now:
                    if self.pace:
                        ticks = min(ticks, max(1, round(self.pace * SLICE_S)))
                    self._last_began, self._last_ticks = max(due, now - SLICE_S), ticks
                    return ticks
                if is_woken:
                    return 0
                if not self._tasks:
                    self._changed.wait(min(_POLL_S, due - now) if due > now else _POLL_S)

    def report(self, ticks: int, has_moved: bool) -> None:
        """Note what the admitted slice did. The tick that closes an episode is no step."""
        with self._changed:
            self._last_ticks = ticks
            self._steps = max(0, self._steps - has_moved)

    def _switch(self, mode: Mode, unless: Mode | None = None) -> None:
        with self._changed:
            if self.mode != unless:
                self.mode, self._steps = mode, 0
                self._last_ticks = 0
                self._changed.notify()

    def _run_tasks(self) -> None:
        while self._tasks:
            task, future = self._tasks.popleft()
            try:
                future.set_result(task())
            except GivewayError as error:
                future.set_exception(error)
