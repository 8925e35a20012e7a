"""The robot's end of driving: it answers the orders in `giveway_core.driving`."""

from collections.abc import Callable, Iterator
from typing import Any

from giveway_core.driving import (
    ARRIVED,
    BATTERY_SHIFT,
    CAUSE_SHIFT,
    CLOCK_MASK,
    CLOCK_SHIFT,
    CONTROL_PERIOD,
    CORRECT,
    DUE_MASK,
    DUE_SHIFT,
    DUE_STEP_MS,
    FINISHED_SHIFT,
    FLAT,
    GO,
    HEADING_SHIFT,
    LATE,
    LONGEST_DEADLINE,
    OBSTRUCTED,
    PLACE,
    REPORT_WORDS,
    RETREAT,
    STALLED,
    UNDER_WAY,
    UNPLACED,
)
from giveway_core.messages import MALFORMED, STALE
from giveway_core.saving import RESTORE, SAVE
from giveway_robot import heap
from giveway_robot.chassis.adapter import Adapter
from giveway_robot.chassis.calibration import load_calibration, signed
from giveway_robot.chassis.clock import collect_garbage, listen, ticks_ms
from giveway_robot.chassis.motion import REST_S
from giveway_robot.chassis.pose import Pose
from giveway_robot.chassis.rolling import RollingMotion
from giveway_robot.chassis.supervisor import IDLE_MS, Supervisor
from giveway_robot.latch import Latch
from giveway_robot.links import Links
from giveway_robot.session import Session
from giveway_robot.tables import RefusalError

_FRAMES_PER_STEP = 6  # Wi-Fi delivers in bursts, and a stop may be the last of one.
_SPARE_STEPS = 2  # Added to an estimate, so that the host seldom has to ask twice.


class DriveServer:
    """Each service answers the request of its name, and returns its reply's length."""

    def __init__(
        self, adapter: Adapter, settings: "dict[str, Any]", session: Session, latch: Latch
    ) -> None:
        self.adapter, self.settings, self.session = adapter, settings, session
        motion = RollingMotion(adapter, settings, load_calibration(settings))
        self.supervisor = Supervisor(motion, latch)
        session.calls[CONTROL_PERIOD] = self.control_period
        session.services.update(
            {PLACE: self.place, GO: self.go, RETREAT: self.retreat, CORRECT: self.correct}
        )
        for kind in SAVE, RESTORE:  # No control step runs while a chip works on its flash.
            session.services[kind] = self._with_motors_off(session.services[kind])

    def serve(self, links: Links) -> None:
        """Answer the frames that have arrived, and run one control step."""
        supervisor = self.supervisor
        for _ in range(_FRAMES_PER_STEP if supervisor.steps else 1):
            if not listen(links.serve, 0 if supervisor.steps else IDLE_MS):
                break
            supervisor.heard_at = ticks_ms()
        supervisor.step()
        self._set_out()
        heap.is_moving = supervisor.steps is not None

    def place(self, words: int) -> int:
        motion = self.supervisor.motion
        heading, motion.cell_mm, self.supervisor.silence_ms = self.operands(words, 3)
        motion.pose = Pose(heading & 3)
        return self.begin(motion.rest(), REST_S, is_powered=False)

    def go(self, words: int) -> int:
        if words != 2:
            raise RefusalError(MALFORMED)
        request, motion = self.session.request, self.supervisor.motion
        motion.permission.renew(request[1], motion.firm_moves(), not is_late(request[0]))
        self._set_out()
        return self.report()

    def retreat(self, words: int) -> int:
        supervisor, motion = self.supervisor, self.supervisor.motion
        if words != 1:
            raise RefusalError(MALFORMED)
        if supervisor.steps or not OBSTRUCTED <= supervisor.outcome < STALLED:
            return self.report()
        if is_late(self.session.request[0]):
            return self.reply_with(LATE)
        return self.begin(motion.retreat(), motion.time_s(motion.pose.ahead, 0))

    def correct(self, words: int) -> int:
        ahead, left, angle = map(signed, self.operands(words, 3))
        pose = self.supervisor.motion.pose
        pose.ahead, pose.left, pose.angle = ahead / 10, left / 10, angle / 1000
        return self.report()

    def control_period(self, _body: "tuple[int, ...]") -> "tuple[int, ...]":
        return (min(self.supervisor.longest_period_ms, 0xFFFF),)

    def operands(self, words: int, wanted: int) -> "list[int]":
        """Return a request's words. Refuse it if their number is wrong, or a move is under way."""
        if words != wanted:
            raise RefusalError(MALFORMED)
        if self.supervisor.is_powered:
            raise RefusalError(STALE)
        return list(self.session.request[:words])

    def begin(self, steps: "Iterator[None]", seconds: float, is_powered: bool = True) -> int:
        """Start a manoeuvre that takes about so long, in place of any permission."""
        self.supervisor.motion.permission.headings.clear()
        collect_garbage()  # So that it starts with the whole heap.
        self.supervisor.begin(steps, seconds, is_powered)
        return self.report()

    def report(self) -> int:
        return self.reply_with(UNDER_WAY if self.supervisor.steps else self.supervisor.outcome)

    def reply_with(self, outcome: int) -> int:
        """Write a report with this outcome into the reply, and return its length."""
        supervisor, motion, reply = self.supervisor, self.supervisor.motion, self.session.reply
        permission, headings = motion.permission, motion.permission.headings
        reply[0] = outcome | motion.pose.heading << HEADING_SHIFT | motion.battery << BATTERY_SHIFT
        reply[0] |= permission.finished << FINISHED_SHIFT
        if headings and supervisor.is_powered:
            due_s = motion.time_left_s()
        else:
            due_s = supervisor.time_left_s()
        due = min(int(1000 * due_s / DUE_STEP_MS) + _SPARE_STEPS, DUE_MASK)
        reply[1] = len(headings) | supervisor.latch.cause << CAUSE_SHIFT | due << DUE_SHIFT
        reply[2] = _clock()
        for at, time_ms in enumerate(permission.times_ms):
            reply[REPORT_WORDS + at] = time_ms
        return REPORT_WORDS + len(permission.times_ms)

    def _set_out(self) -> None:
        """If it stands and has a permission, begin to drive, or else give the permission up."""
        supervisor, motion = self.supervisor, self.supervisor.motion
        if supervisor.steps or not motion.permission.headings:
            return
        if supervisor.outcome == ARRIVED:
            if self.settings["lines"] and not motion.tape:
                supervisor.outcome = UNPLACED
            elif motion.is_flat():
                supervisor.outcome = FLAT
            else:
                supervisor.begin(motion.go(), 0, True, motion.time_s(motion.cell_mm, 180))
                return
        motion.permission.headings.clear()

    def _with_motors_off(self, service: "Callable[[int], int]") -> "Callable[[int], int]":
        def guarded(words: int) -> int:
            if self.supervisor.is_powered:
                raise RefusalError(STALE)
            return service(words)

        return guarded


def is_late(deadline: int) -> bool:
    return (deadline - _clock()) & CLOCK_MASK > LONGEST_DEADLINE


def _clock() -> int:
    now: Any = ticks_ms()  # It wraps at a multiple of this clock's period.
    return int(now >> CLOCK_SHIFT & CLOCK_MASK)
