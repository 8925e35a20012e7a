"""Manoeuvres. Each is a generator that yields once a control step, so none holds up the link."""

from collections.abc import Iterator
from math import radians, sqrt
from typing import Any

from giveway_core.driving import (
    BUMPED,
    FLAT,
    FLAT_PERCENT,
    LIFTED,
    LOST,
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

_RAMP_S = 0.4
_TURN_SPEED_SHARE = 0.6  # Of the cruising speed.
_CREEP_MM_S, _APPROACH_GAIN = 6, 5  # A move slows to the first, plus the second for each mm left.
_TOLERANCE_MM = 0.5
_SETTLE_S, _REST_S = 0.15, 0.6
_HEADING_GAIN, _POSITION_GAIN = 5, 8  # Per second.
_MAX_STEER_RADIANS = 0.25  # The steepest angle at which it heads back to the line.
_RANGE_EVERY_S = 0.08
_KEEP_CLEAR_MM, _BEYOND_MM = 120, 10
_BLIND_MM = 80
_LIFTED_MM = 2.5 * TAPE_MM  # All dark for longer than this is no crossing.
_PULSE_S, _PULSE_TURNS = 0.5, 0.3


class MoveError(Exception):
    """Ends a manoeuvre early. Its argument is the outcome."""


class Motion:
    """The motion controller: turns, straight lines along the tape, and calibration moves."""

    def __init__(
        self, adapter: Adapter, settings: "dict[str, Any]", calibration: Calibration
    ) -> None:
        self._adapter = adapter
        self.calibration = calibration
        self.speed: float = settings["speed_mm_s"]
        self._acceleration = self.speed / _RAMP_S
        self.wheels = Wheels(adapter, settings, calibration)
        self.pose = Pose(0)
        has_tape = settings["lines"] and calibration.floor_and_tape
        self.tape = (
            Tape(settings["sensors_left_mm"], calibration.floor_and_tape) if has_tape else None
        )
        self.seconds = 0.0  # Since the last step.
        self.battery = UNKNOWN_BATTERY
        self.extremes: list[list[int]] = []  # Each sensor's extremes during `travel`.
        self._dark_mm = 0.0

    def time_limit_s(self, distance_mm: int, degrees: int) -> float:
        turning_mm = radians(abs(degrees)) * self.calibration.track_mm / 2 / _TURN_SPEED_SHARE
        return 3 + 1.5 * (abs(distance_mm) + turning_mm) / self.speed

    def go(self, cell_mm: int) -> "Iterator[None]":
        """Drive one cell along the pose's heading."""
        self._begin()
        yield from self._turn()
        yield from self._straight(cell_mm, self.tape)
        yield from self._settle()
        if self.tape and not self.pose.has_crossed:
            raise MoveError(LOST)
        self.pose.ahead -= cell_mm

    def retreat(self) -> "Iterator[None]":
        """Drive back to the cell in which a failed move began, which is the pose's origin."""
        self._begin()
        yield from self._turn()
        yield from self._straight(0, None)
        yield from self._settle()

    def rest(self) -> "Iterator[None]":
        """Stand still, and measure the gyro's bias."""
        self._begin()
        seconds = 0.0
        while seconds < _REST_S:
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
        yield from self._wait(2 * _SETTLE_S)

    def travel(self, distance_mm: int, degrees: int) -> "Iterator[None]":
        """Turn and then drive straight, ignoring the tape, for calibration."""
        yield from self.rest()
        self._begin()
        self.pose = Pose(0)
        self.pose.angle = -radians(degrees)
        self.extremes = [[reading, reading] for reading in self._adapter.floor()]
        for _ in self._turn():
            yield
            for at, reading in enumerate(self._adapter.floor()):
                self.extremes[at] = [
                    min(self.extremes[at][0], reading),
                    max(self.extremes[at][1], reading),
                ]
        if distance_mm:
            yield from self._straight(distance_mm, None)
        yield from self._wait(_SETTLE_S)

    def coast(self) -> "Iterator[None]":
        """Follow the body to a standstill after a move has been broken off."""
        yield from self._wait(2 * _SETTLE_S)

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

    def _turn(self) -> "Iterator[None]":
        pose, half_track = self.pose, self.calibration.track_mm / 2
        direction = -1 if pose.angle > 0 else 1
        speed = drift_mm = 0.0
        if abs(pose.angle) < _MAX_STEER_RADIANS / 2:
            return
        while (arc := -direction * pose.angle * half_track) > _TOLERANCE_MM:
            speed = self._ramped(speed, _TURN_SPEED_SHARE * self.speed, arc)
            # Hold its place: with a blocked wheel it would swing towards its neighbours.
            self.wheels.drive(-_POSITION_GAIN * drift_mm, direction * speed / half_track)
            yield
            drift_mm += self._sense()

    def _straight(self, goal: float, tape: "Tape | None") -> "Iterator[None]":
        pose, reach = self.pose, self.calibration.sensors_ahead_mm
        direction = 1 if goal > pose.ahead else -1
        lookahead_mm = max(reach, self.speed * _RAMP_S)
        speed = since_ranging_s = 0.0
        detections = 0
        while (remaining := direction * (goal - pose.ahead)) > _TOLERANCE_MM:
            speed = self._ramped(speed, self.speed, remaining)
            wanted = max(
                -_MAX_STEER_RADIANS, min(_MAX_STEER_RADIANS, -direction * pose.left / lookahead_mm)
            )
            self.wheels.drive(direction * speed, _HEADING_GAIN * (wanted - pose.angle))
            # Ranging blocks, so it comes after the command and takes the place of the wait.
            since_ranging_s += self.seconds
            if since_ranging_s >= _RANGE_EVERY_S:
                since_ranging_s = 0
                if self.is_flat():
                    raise MoveError(FLAT)
                is_obstructed = direction > 0 and self._is_obstructed(remaining)
                detections = detections + 1 if is_obstructed else 0
                if detections > 1:  # One echo may be another robot's.
                    raise MoveError(OBSTRUCTED)
            yield
            distance = self._sense()
            if tape:
                pose.follow(tape, distance, reach, goal)
                if pose.blind_mm > _BLIND_MM:
                    raise MoveError(LOST)
            if direction > 0 and self._adapter.is_bumped():
                raise MoveError(BUMPED)

    def _is_obstructed(self, remaining: float) -> bool:
        """Return whether something is close ahead, and short of the end of the move."""
        clearance = self._adapter.clearance_mm()
        return clearance is not None and clearance < min(remaining + _BEYOND_MM, _KEEP_CLEAR_MM)

    def _ramped(self, speed: float, cruise: float, remaining: float) -> float:
        """Return the next speed of a trapezoidal profile that ends in a creep."""
        braking = min(
            sqrt(2 * self._acceleration * remaining), _CREEP_MM_S + _APPROACH_GAIN * remaining
        )
        return min(cruise, speed + self._acceleration * self.seconds, braking)

    def _settle(self) -> "Iterator[None]":
        yield from self._wait(_SETTLE_S)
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
