"""The control loop: it steps the current manoeuvre, and aborts it when it must not go on."""

import sys
from collections.abc import Iterator
from typing import Any

from giveway_core.driving import (
    ARRIVED,
    BY_EXCEPTION,
    BY_HANG,
    FLAT,
    LIFTED,
    SILENCED,
    STALLED,
    STOPPED,
    TIMED_OUT,
    UNPLACED,
)
from giveway_robot.chassis.clock import ticks_diff, ticks_ms, wait
from giveway_robot.chassis.motion import COAST_S, MoveError
from giveway_robot.chassis.rolling import RollingMotion
from giveway_robot.latch import Latch

STEP_MS = 10
IDLE_MS = 100
HANG_MS = 300
_LIMIT_S, _SLOWEST = 3, 30  # A move may take the first, plus the second times its least time.
_LEAST_LEFT_S = 0.1


class Supervisor:
    """Runs one manoeuvre at a time."""

    def __init__(self, motion: RollingMotion, latch: Latch) -> None:
        self.motion = motion
        self.latch = latch
        self.outcome = UNPLACED  # Of the last manoeuvre, or of this one unless it fails.
        self.steps: Iterator[None] | None = None
        self.is_powered = False  # Nothing aborts a manoeuvre that leaves the motors off.
        self.silence_ms = 0  # At 0, only the permission and the time limit end a manoeuvre.
        self.heard_at = self._began_at = self._stepped_at = ticks_ms()
        self.longest_period_ms = 0  # Between two control steps, with the motors on.
        self._expected_s = self._limit_ms = 0.0
        self._was_all_dark = False
        latch.on_stop = self._stop

    def begin(
        self, steps: "Iterator[None]", expected_s: float, is_powered: bool, move_s: float = 0
    ) -> None:
        """Start a manoeuvre that takes about so long, or whose moves take up to `move_s` each."""
        self.heard_at = self._began_at = self._stepped_at = ticks_ms()
        self.steps, self.outcome, self.is_powered = steps, ARRIVED, is_powered
        self._expected_s = expected_s
        self._limit_ms = 1000 * (_LIMIT_S + _SLOWEST * (expected_s + move_s))

    def time_left_s(self) -> float:
        return max(_LEAST_LEFT_S, self._expected_s - ticks_diff(ticks_ms(), self._began_at) / 1000)

    def step(self) -> None:
        """Run one control step and wait out its period or, when idle, check the sensors."""
        now = ticks_ms()
        period_ms = ticks_diff(now, self._stepped_at)
        if not self.steps and period_ms < IDLE_MS:
            return
        if period_ms > self.longest_period_ms and self.motion.wheels.is_driving:
            self.longest_period_ms = period_ms
        self.motion.seconds, self._stepped_at = period_ms / 1000, now
        try:
            if self.steps:
                self._advance(self.steps, now)
            else:
                self._check_idle()
        except MoveError as failure:
            self._abort(failure.args[0])
        except Exception as error:  # Such as a sensor's bus failing. The link must outlive it.
            self.motion.wheels.halt()
            if not self.latch.cause:
                sys.print_exception(error)
            self.latch.trip(BY_EXCEPTION)
            self.steps, self.outcome, self.is_powered = None, UNPLACED, False
        if self.steps:
            wait(now, STEP_MS)

    def check_for_hang(self, _timer: object) -> None:
        """Stop the motors if control steps have ceased. A timer calls it.

        The chip's watchdog will not do: once armed, it would reset the board in mid-flash.
        """
        if self.is_powered and ticks_diff(ticks_ms(), self._stepped_at) > HANG_MS:
            self.latch.trip(BY_HANG)
            self.motion.wheels.halt()

    def _advance(self, steps: "Iterator[None]", now: "Any") -> None:
        if self.is_powered:
            if self.latch.cause:
                raise MoveError(STOPPED)
            if 0 < self.silence_ms < ticks_diff(now, self.heard_at):
                raise MoveError(SILENCED)
            if ticks_diff(now, self._began_at) > self._limit_ms:
                raise MoveError(FLAT if self.motion.is_flat() else TIMED_OUT)
        finished = self.motion.permission.finished
        try:
            next(steps)
        except StopIteration:
            self.steps, self.is_powered = None, False
            self._was_all_dark = self.motion.is_all_dark()  # It may stand over a line.
        if self.motion.permission.finished != finished:
            self._began_at = now

    def _stop(self) -> None:
        if self.is_powered:
            self._abort(STOPPED)

    def _abort(self, outcome: int) -> None:
        self.motion.wheels.halt()
        self.steps, self.outcome, self.is_powered = self.motion.coast(), outcome, False
        self._began_at, self._expected_s = ticks_ms(), COAST_S

    def _check_idle(self) -> None:
        self.motion.is_flat()
        is_all_dark = self.motion.is_all_dark()
        if is_all_dark and not self._was_all_dark and self.outcome < STALLED:
            self.outcome = LIFTED
        self._was_all_dark = is_all_dark
