"""The robot's end of driving: it answers the orders in `giveway_core.driving`."""

import time
from collections.abc import Iterator
from typing import Any

from giveway_core.driving import (
    ARRIVED,
    BATTERY_SHIFT,
    BEGUN_MASK,
    BEGUN_SHIFT,
    CLOCK_MASK,
    CLOCK_SHIFT,
    CONTROL_PERIOD,
    CORRECT,
    DEADLINE_SHIFT,
    FLAT,
    GO,
    HEADING_SHIFT,
    LATE,
    LONGEST_DEADLINE,
    OBSTRUCTED,
    PLACE,
    REPORT,
    RETREAT,
    STALLED,
    UNDER_WAY,
    UNPLACED,
)
from giveway_core.messages import MALFORMED, STALE
from giveway_robot import heap
from giveway_robot.chassis.adapter import Adapter
from giveway_robot.chassis.calibration import load_calibration, signed
from giveway_robot.chassis.motion import Motion
from giveway_robot.chassis.pose import Pose
from giveway_robot.chassis.supervisor import IDLE_MS, Supervisor
from giveway_robot.latch import Latch
from giveway_robot.links import Links
from giveway_robot.session import Session
from giveway_robot.tables import RefusalError

_FRAMES_PER_STEP = 6  # Wi-Fi delivers in bursts, and a stop may be the last of one.


class DriveServer:
    """Each service answers the request of its name, and returns its reply's length."""

    def __init__(
        self, adapter: Adapter, settings: "dict[str, Any]", session: Session, latch: Latch
    ) -> None:
        self.adapter, self.settings, self.session = adapter, settings, session
        self.supervisor = Supervisor(Motion(adapter, settings, load_calibration(settings)), latch)
        self._cell_mm = self._begun = 0
        session.calls[CONTROL_PERIOD] = self.control_period
        session.services.update(
            {
                PLACE: self.place,
                GO: self.go,
                RETREAT: self.retreat,
                REPORT: self.report,
                CORRECT: self.correct,
            }
        )

    def serve(self, links: Links) -> None:
        """Answer the frames that have arrived, and run one control step."""
        supervisor = self.supervisor
        for _ in range(_FRAMES_PER_STEP if supervisor.steps else 1):
            if not links.serve(0 if supervisor.steps else IDLE_MS):
                break
            supervisor.heard_at = time.ticks_ms()
        was_busy = supervisor.steps
        supervisor.step()
        heap.is_moving = supervisor.steps is not None
        if was_busy and not supervisor.steps:
            links.amend(self.report(0))

    def place(self, words: int) -> int:
        heading, self._cell_mm, self.supervisor.silence_ms = self.operands(words, 3)
        motion = self.supervisor.motion
        motion.pose = Pose(heading & 3)
        return self.begin(motion.rest(), 0)

    def go(self, words: int) -> int:
        order, motion = self.operands(words, 1)[0], self.supervisor.motion
        if is_late(order):
            return self.reply_with(LATE)
        if self.supervisor.outcome == ARRIVED:
            if self.settings["lines"] and not motion.tape:
                self.supervisor.outcome = UNPLACED
            elif motion.is_flat():
                self.supervisor.outcome = FLAT
            else:
                motion.pose.face(order & 3)
                return self.begin(motion.go(self._cell_mm), self._move_limit_s())
        return self.report(0)

    def retreat(self, words: int) -> int:
        if is_late(self.operands(words, 1)[0]):
            return self.reply_with(LATE)
        if OBSTRUCTED <= self.supervisor.outcome < STALLED:
            return self.begin(self.supervisor.motion.retreat(), self._move_limit_s())
        return self.report(0)

    def report(self, _words: int) -> int:
        return self.reply_with(UNDER_WAY if self.supervisor.steps else self.supervisor.outcome)

    def correct(self, words: int) -> int:
        ahead, left, angle = map(signed, self.operands(words, 3))
        pose = self.supervisor.motion.pose
        pose.ahead, pose.left, pose.angle = ahead / 10, left / 10, angle / 1000
        return self.report(0)

    def control_period(self, _body: "tuple[int, ...]") -> "tuple[int, ...]":
        return (min(self.supervisor.longest_period_ms, 0xFFFF),)

    def operands(self, words: int, wanted: int) -> "list[int]":
        """Return a request's words. Refuse it if their number is wrong, or a move is under way."""
        if words != wanted:
            raise RefusalError(MALFORMED)
        if self.supervisor.steps:
            raise RefusalError(STALE)
        return list(self.session.request[:words])

    def begin(self, steps: "Iterator[None]", limit_s: float) -> int:
        """Start a manoeuvre. The reply waits for its end, unless the host asks again."""
        heap.free_bytes()  # Collect now, so that the move starts with the whole heap.
        heap.is_moving = True
        self.supervisor.begin(steps, limit_s)
        self._begun = (self._begun + 1) & BEGUN_MASK
        self.session.is_quiet = True
        return self.report(0)

    def reply_with(self, outcome: int) -> int:
        """Write a report with this outcome into the reply, and return its length."""
        motion, reply = self.supervisor.motion, self.session.reply
        reply[0] = outcome | motion.pose.heading << HEADING_SHIFT | motion.battery << BATTERY_SHIFT
        reply[0] |= self._begun << BEGUN_SHIFT
        reply[1], reply[2] = _clock(), self.supervisor.latch.cause
        return 3 if reply[2] else 2

    def _move_limit_s(self) -> float:
        return self.supervisor.motion.time_limit_s(self._cell_mm, 180)


def is_late(order: int) -> bool:
    """Return whether an order's deadline has passed."""
    return ((order >> DEADLINE_SHIFT) - _clock()) & CLOCK_MASK > LONGEST_DEADLINE


def _clock() -> int:
    now: Any = time.ticks_ms()  # It wraps at a multiple of this clock's period.
    return int(now >> CLOCK_SHIFT & CLOCK_MASK)
