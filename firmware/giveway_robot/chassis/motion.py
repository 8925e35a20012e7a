"""Manoeuvres. Each is a generator that yields once a control step, so none holds up the link."""

from collections.abc import Iterator
from math import cos, radians, sin
from typing import Any

from giveway_core.driving import (
    BUMPED,
    FLAT,
    FLAT_PERCENT,
    LIFTED,
    OBSTRUCTED,
    SKIDDED,
    STALLED,
    TAPE_MM,
    UNKNOWN_BATTERY,
)
from giveway_robot.chassis.adapter import Adapter
from giveway_robot.chassis.calibration import Calibration
from giveway_robot.chassis.pose import Pose
from giveway_robot.chassis.tape import Tape
from giveway_robot.chassis.wheels import Wheels

TOLERANCE_MM = 1
BEYOND_MM = 10  # Past the place where it will stop, an obstacle still counts.
REST_S, COAST_S = 0.6, 0.3
RAMP_S, SETTLE_S = 0.15, 0.1
_CREEP_MM_S, _APPROACH_GAIN = 12, 10  # It slows to the first, plus the second for each mm left.
_TOLERANCE_RADIANS = 0.04
_CALIBRATING_SHARE = 0.6  # Of the speed of turns, for a robot whose track is not yet known.
_LOOKAHEAD_S = 0.4
_MOST_DRIFT_MM = 8  # That it makes up for as it turns.
_HEADING_GAIN, _POSITION_GAIN = 5, 8  # Per second.
_MAX_STEER_RADIANS = 0.25  # The steepest angle at which it heads back to the line.
_RANGE_EVERY_S = 0.08
_KEEP_CLEAR_MM = 120
_LIFTED_MM = 2.5 * TAPE_MM  # All dark for longer than this is no crossing.
_PULSE_S, _PULSE_TURNS = 0.5, 0.3


def _within(value: float, limit: float) -> float:
    return max(-limit, min(limit, value))


class MoveError(Exception):
    """Ends a manoeuvre early. Its argument is the outcome."""


class Motion:
    """The motion controller: turns and straight lines, and the manoeuvres of calibration."""

    def __init__(
        self, adapter: Adapter, settings: "dict[str, Any]", calibration: Calibration
    ) -> None:
        self._adapter = adapter
        self.calibration = calibration
        self.speed: float = settings["speed_mm_s"]
        self._acceleration = self.speed / RAMP_S
        self._lookahead_mm = max(calibration.sensors_ahead_mm, self.speed * _LOOKAHEAD_S)
        self.wheels = Wheels(adapter, settings, calibration)
        self.pose = Pose(0)
        has_tape = settings["lines"] and calibration.floor_and_tape
        self.tape = (
            Tape(settings["sensors_left_mm"], calibration.floor_and_tape) if has_tape else None
        )
        self.seconds = 0.0  # Since the last step.
        self.battery = UNKNOWN_BATTERY
        self.extremes: list[list[int]] = []  # Each sensor's extremes during `travel`.
        self._dark_mm = self._since_ranging_s = 0.0
        self._detections = 0

    def time_s(self, distance_mm: float, turn_degrees: float) -> float:
        """Return the least time that a turn and a straight line take."""
        turning_mm = radians(abs(turn_degrees)) * self.calibration.track_mm / 2
        return (abs(distance_mm) + turning_mm) / self.speed

    def retreat(self) -> "Iterator[None]":
        """Drive back to the cell in which a failed move began, which is the pose's origin."""
        self._begin()
        yield from self._turn(self.speed)
        yield from self._straight(0)
        yield from self._wait(SETTLE_S)
        self._require_floor()

    def rest(self) -> "Iterator[None]":
        """Stand still, and measure the gyro's bias."""
        self._begin()
        seconds = 0.0
        while seconds < REST_S:
            yield
            self.wheels.sense(self.seconds)
            seconds += self.seconds
        self.wheels.gyro_bias += self.wheels.gyro_degrees / seconds

    def pulse(self, left: float, right: float) -> "Iterator[None]":
        """Power the motors briefly, just as they are wired."""
        yield from self.rest()
        self._begin()
        self._adapter.drive(left, right)
        seconds = 0.0
        while seconds < _PULSE_S and max(map(abs, self.wheel_turns())) < _PULSE_TURNS:
            yield
            self.wheels.sense(self.seconds)
            seconds += self.seconds
        yield from self.coast()

    def travel(self, distance_mm: int, turn_degrees: int) -> "Iterator[None]":
        """Turn and then drive straight, ignoring the tape, for calibration."""
        yield from self.rest()
        self._begin()
        self.pose = Pose(0)
        self.pose.angle = -radians(turn_degrees)
        self.extremes = [[reading, reading] for reading in self._adapter.floor()]
        for _ in self._turn(_CALIBRATING_SHARE * self.speed):
            yield
            for at, reading in enumerate(self._adapter.floor()):
                self.extremes[at] = [
                    min(self.extremes[at][0], reading),
                    max(self.extremes[at][1], reading),
                ]
        if distance_mm:
            yield from self._straight(distance_mm)
        yield from self.coast()

    def coast(self) -> "Iterator[None]":
        """Follow the body to a standstill with the motors off."""
        yield from self._wait(COAST_S)

    def wheel_turns(self) -> "tuple[float, float]":
        """Return each wheel's turns since the manoeuvre began."""
        now, first = self._adapter.wheels(), self.wheels.first_turns
        return now[0] - first[0], now[1] - first[1]

    def is_all_dark(self) -> bool:
        """Read the line sensors. All are dark over a crossing, and when the robot is lifted."""
        if self.tape:
            self.tape.read(self._adapter.floor())
        return bool(self.tape and self.tape.is_all_dark)

    def is_flat(self) -> bool:
        """Read the battery, and return whether it is too low to drive."""
        charge = self._adapter.battery()
        self.battery = UNKNOWN_BATTERY if charge is None else max(0, min(100, int(100 * charge)))
        return self.battery < FLAT_PERCENT

    def _begin(self) -> None:
        self.wheels.begin()
        self._dark_mm = 0
        self._begin_ranging()

    def _turn(self, cruise: float) -> "Iterator[None]":
        pose, half_track = self.pose, self.calibration.track_mm / 2
        if abs(pose.angle) < _MAX_STEER_RADIANS / 2:
            return
        direction, speed = -1 if pose.angle > 0 else 1, 0.0
        drift_mm = _within(
            pose.ahead * cos(pose.angle) + pose.left * sin(pose.angle), _MOST_DRIFT_MM
        )
        self.wheels.forget_lag()
        while (angle := -direction * pose.angle) > _TOLERANCE_RADIANS:
            speed = self._ramped(speed, cruise, angle * half_track)
            # Hold its place: with a blocked wheel it would swing towards its neighbours.
            self.wheels.drive(-_POSITION_GAIN * drift_mm, direction * speed / half_track)
            yield
            drift_mm += self._sense()
        self.wheels.forget_lag()

    def _straight(self, goal: float) -> "Iterator[None]":
        """Drive forwards or backwards by dead reckoning."""
        direction, speed = 1 if goal > self.pose.ahead else -1, 0.0
        while (remaining := direction * (goal - self.pose.ahead)) > TOLERANCE_MM:
            speed = self._steer(speed, direction, remaining)
            if direction > 0 and self._obstacle_mm(remaining) is not None:
                raise MoveError(OBSTRUCTED)
            yield
            self._sense()
            if direction > 0 and self._adapter.is_bumped():
                raise MoveError(BUMPED)

    def _begin_ranging(self) -> None:
        self._detections, self._since_ranging_s = 0, _RANGE_EVERY_S

    def _steer(self, speed: float, direction: int, remaining: float) -> float:
        """Command the next speed, and a turn towards the line. Return that speed."""
        pose, speed = self.pose, self._ramped(speed, self.speed, remaining)
        wanted = _within(-direction * pose.left / self._lookahead_mm, _MAX_STEER_RADIANS)
        self.wheels.drive(direction * speed, _HEADING_GAIN * (wanted - pose.angle))
        return speed

    def _obstacle_mm(self, remaining: float) -> "float | None":
        """Now and then, read battery and range. Return the range, if something is in the way.

        Only what lies short of the place where it will stop counts. No other robot is there.
        """
        self._since_ranging_s += self.seconds
        if self._since_ranging_s < _RANGE_EVERY_S:
            return None
        self._since_ranging_s = 0
        if self.is_flat():
            raise MoveError(FLAT)
        clearance = self._adapter.clearance_mm()
        is_near = clearance is not None and clearance < min(remaining + BEYOND_MM, _KEEP_CLEAR_MM)
        self._detections = self._detections + 1 if is_near else 0
        return clearance if self._detections > 1 else None  # One echo may be another robot's.

    def _ramped(self, speed: float, cruise: float, remaining: float) -> float:
        """Return the next speed of a trapezoidal profile that ends in a creep."""
        speed = min(cruise, speed + self._acceleration * max(self.seconds, 0.01))
        return min(speed, _CREEP_MM_S + _APPROACH_GAIN * remaining)

    def _require_floor(self) -> None:
        if self.is_all_dark():
            raise MoveError(LIFTED)

    def _wait(self, seconds: float) -> "Iterator[None]":
        self.wheels.halt()
        while seconds > 0:
            yield
            self.pose.advance(*self.wheels.sense(self.seconds))
            seconds -= self.seconds

    def _sense(self) -> float:
        """Update the pose, raise on any fault, and return the mm driven since the last step."""
        distance, turn = self.wheels.sense(self.seconds)
        self.pose.advance(distance, turn)
        is_dark = self.is_all_dark()
        self._dark_mm = self._dark_mm + abs(distance) if is_dark else 0
        is_skidding = self.wheels.is_skidding
        if is_dark and (is_skidding or self._dark_mm > _LIFTED_MM):
            raise MoveError(LIFTED)
        if self.wheels.is_stalled:
            raise MoveError(FLAT if self.is_flat() else STALLED)
        if is_skidding:
            raise MoveError(SKIDDED)
        return distance
