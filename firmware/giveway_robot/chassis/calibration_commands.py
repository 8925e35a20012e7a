"""The orders with which `giveway calibrate` measures a robot."""

from collections.abc import Iterator, Sequence

from giveway_core.driving import (
    CALIBRATION,
    LATE,
    MEASUREMENTS,
    PULSE,
    READINGS,
    SET_CALIBRATION,
    TRAVEL,
    UNPLACED,
)
from giveway_core.messages import MALFORMED
from giveway_robot.chassis.calibration import (
    Calibration,
    load_calibration,
    save_calibration,
    signed,
)
from giveway_robot.chassis.drive_server import DriveServer, is_late
from giveway_robot.chassis.motion import REST_S
from giveway_robot.chassis.rolling import RollingMotion
from giveway_robot.tables import RefusalError

_MAX_POWER = 1000
_MAX_DISTANCE_MM, _MAX_DEGREES = 2000, 1080


class CalibrationCommands:
    def __init__(self, server: DriveServer) -> None:
        self._server = server
        self._supervisor = server.supervisor
        server.session.services.update(
            {
                PULSE: self.pulse,
                TRAVEL: self.travel,
                MEASUREMENTS: self.measurements,
                CALIBRATION: self.calibration,
                SET_CALIBRATION: self.set_calibration,
            }
        )

    def pulse(self, words: int) -> int:
        order, left, right = self._order(words, _MAX_POWER, _MAX_POWER)
        return self._begin(order, self._supervisor.motion.pulse(left / 1000, right / 1000), 0, 0)

    def travel(self, words: int) -> int:
        order, distance, degrees = self._order(words, _MAX_DISTANCE_MM, _MAX_DEGREES)
        steps = self._supervisor.motion.travel(distance, degrees)
        return self._begin(order, steps, distance, degrees)

    def measurements(self, words: int) -> int:
        self._server.operands(words, 0)
        motion = self._supervisor.motion
        figures = [round(1000 * turns) for turns in motion.wheel_turns()]
        figures.append(round(10 * motion.wheels.gyro_degrees))
        return self._reply(figures + [reading for pair in motion.extremes for reading in pair])

    def calibration(self, words: int) -> int:
        self._server.operands(words, 0)
        stored = load_calibration(self._server.settings)
        self._use(stored)
        return self._reply(stored.words)

    def set_calibration(self, words: int) -> int:
        server = self._server
        should_store, *given = server.operands(words, max(words, 1 + READINGS))
        calibration = Calibration(server.settings, given)
        if not calibration.fits(server.settings):
            raise RefusalError(MALFORMED)
        if should_store:
            save_calibration(server.settings, calibration)
        self._use(calibration)
        return 0

    def _use(self, calibration: Calibration) -> None:
        server = self._server
        self._supervisor.motion = RollingMotion(server.adapter, server.settings, calibration)
        self._supervisor.steps, self._supervisor.outcome = None, UNPLACED

    def _order(self, words: int, max_first: int, max_second: int) -> "tuple[int, int, int]":
        order, first, second = self._server.operands(words, 3)
        if abs(signed(first)) > max_first or abs(signed(second)) > max_second:
            raise RefusalError(MALFORMED)
        return order, signed(first), signed(second)

    def _begin(self, order: int, steps: "Iterator[None]", distance_mm: int, degrees: int) -> int:
        if is_late(order):
            return self._server.reply_with(LATE)
        seconds = REST_S + self._supervisor.motion.time_s(distance_mm, degrees)
        return self._server.begin(steps, seconds)

    def _reply(self, figures: "Sequence[int]") -> int:
        for at, figure in enumerate(figures):
            self._server.session.reply[at] = figure & 0xFFFF
        return len(figures)
