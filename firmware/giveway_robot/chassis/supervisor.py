"""The control loop: it steps the current manoeuvre, and aborts it when it must not go on."""

import sys
import time
from collections.abc import Iterator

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
from giveway_robot.chassis.clock import sleep_ms, ticks_diff, ticks_ms
from giveway_robot.chassis.motion import Motion, MoveError
from giveway_robot.latch import Latch

STEP_MS = 10
IDLE_MS = 100
HANG_MS = 300


class Supervisor:
    """Runs one manoeuvre at a time.

    Silence is timed by `time`, and manoeuvres by `clock`. They differ only in simulation.
    """

    def __init__(self, motion: Motion, latch: Latch) -> None:
        self.motion = motion
        self.latch = latch
        self.outcome = UNPLACED  # Of the last manoeuvre, or of this one unless it fails.
        self.steps: Iterator[None] | None = None
        self.silence_ms = 0  # At 0, only a manoeuvre's own time limit applies.
        self.heard_at = self._checked_at = time.ticks_ms()
        self._began_at = self._stepped_at = ticks_ms()
        self.longest_period_ms = 0  # Between two control steps, with the motors on.
        self._limit_ms = 0
        self._was_all_dark = False

    def begin(self, steps: "Iterator[None]", limit_s: float) -> None:
        """Start a manoeuvre. A limit of 0 is for one with the motors off, which nothing aborts."""
        self.steps, self.outcome = steps, ARRIVED
        self._limit_ms = int(1000 * limit_s)
        self._began_at = self._stepped_at = ticks_ms()
        self.heard_at = time.ticks_ms()

    def step(self) -> None:
        """Run one control step and wait out its period or, when idle, check the sensors."""
        if not self.steps and time.ticks_diff(time.ticks_ms(), self._checked_at) < IDLE_MS:
            return
        now = ticks_ms()
        period_ms = ticks_diff(now, self._stepped_at)
        if self.motion.wheels.is_driving:
            self.longest_period_ms = max(self.longest_period_ms, period_ms)
        self.motion.seconds = period_ms / 1000
        self._stepped_at, self._checked_at = now, time.ticks_ms()
        try:
            if self.steps:
                self._advance(self.steps, ticks_diff(now, self._began_at))
            else:
                self._check_idle()
        except MoveError as failure:
            self._abort(failure.args[0])
        except Exception as error:  # Such as a sensor's bus failing. The link must outlive it.
            self.motion.wheels.halt()
            if not self.latch.cause:
                sys.print_exception(error)
            self.latch.trip(BY_EXCEPTION)
            self.steps, self.outcome = None, UNPLACED
        # On an ESP32 a sleep of 1 to 10 ms spins while it holds the interpreter's lock, which
        # starves the thread that reads an Alvik's sensors. A sleep of 0 gives that thread a turn.
        while self.steps and ticks_diff(ticks_ms(), now) < STEP_MS:
            sleep_ms(0)

    def check_for_hang(self, _timer: object) -> None:
        """Stop the motors if control steps have ceased. A timer calls it.

        The chip's watchdog will not do: once armed, it would reset the board in mid-flash.
        """
        if self.steps and self._limit_ms and ticks_diff(ticks_ms(), self._stepped_at) > HANG_MS:
            self.latch.trip(BY_HANG)
            self.motion.wheels.halt()

    def _advance(self, steps: "Iterator[None]", taken_ms: int) -> None:
        if self._limit_ms:
            if self.latch.cause:
                raise MoveError(STOPPED)
            if 0 < self.silence_ms < time.ticks_diff(time.ticks_ms(), self.heard_at):
                raise MoveError(SILENCED)
            if taken_ms > self._limit_ms:
                raise MoveError(FLAT if self.motion.is_flat() else TIMED_OUT)
        try:
            next(steps)
        except StopIteration:
            self.steps = None
            self._was_all_dark = self.motion.is_all_dark()  # It may stand over a line.

    def _abort(self, outcome: int) -> None:
        self.motion.wheels.halt()
        self.steps, self.outcome, self._limit_ms = self.motion.coast(), outcome, 0

    def _check_idle(self) -> None:
        self.motion.is_flat()
        is_all_dark = self.motion.is_all_dark()
        if is_all_dark and not self._was_all_dark and self.outcome < STALLED:
            self.outcome = LIFTED
        self._was_all_dark = is_all_dark
