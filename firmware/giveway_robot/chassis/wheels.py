"""Speed control for each wheel, and odometry from the encoders and the gyro."""

from math import pi, radians
from typing import Any

from giveway_robot.chassis.adapter import Adapter
from giveway_robot.chassis.calibration import Calibration

_LAG_GAIN = 8  # Per second: the speed that a wheel adds for each mm that it has fallen behind.
_LEAD_S = 0.06  # A small gearmotor's time constant, by which each change of speed is exaggerated.
_STALL_MM = 25
_SLACK_S = 0.05  # Wheels that both turn make up for no more than this much of their travel.
_LEAST_SLACK = 0.4  # Of the slack at cruising speed.
_TURNING_MM = 0.3  # More than an encoder's jitter.
_SKID_RADIANS = 0.4
_SKID_DECAY = 0.5  # Per second, so that a slightly wrong track never adds up to a skid.


class Wheels:
    def __init__(
        self, adapter: Adapter, settings: "dict[str, Any]", calibration: Calibration
    ) -> None:
        self._adapter = adapter
        self._calibration = calibration
        self._mm_per_turn = [pi * calibration.wheel_mm * sign for sign in calibration.encoder_signs]
        self._top_speed: float = settings["top_speed_mm_s"]
        self._cruise: float = settings["speed_mm_s"]
        self._friction: float = settings["friction"]
        self._seconds = 0.0  # Between the last two steps.
        self.gyro_bias = 0.0  # Degrees a second.
        self.begin()

    @property
    def is_driving(self) -> bool:
        return bool(self._left_speed or self._right_speed)

    @property
    def is_stalled(self) -> bool:
        """Whether a wheel is far behind its command, or turns the wrong way."""
        return max(abs(self._left_lag), abs(self._right_lag)) > _STALL_MM

    @property
    def is_skidding(self) -> bool:
        return abs(self._skid) > _SKID_RADIANS

    def begin(self) -> None:
        """Reset the odometry and the controllers, for a new manoeuvre."""
        self._turns = self.first_turns = self._adapter.wheels()
        self._adapter.turned(0)
        self.gyro_degrees = self._skid = self._left_speed = self._right_speed = 0.0
        self.forget_lag()

    def forget_lag(self) -> None:
        self._left_lag = self._right_lag = self._progress_mm = 0.0

    def sense(self, seconds: float) -> "tuple[float, float]":
        """Return the mm forwards and the radians to the left since the last call."""
        calibration, before = self._calibration, self._turns
        self._turns = turns = self._adapter.wheels()
        self._seconds = seconds
        left = (turns[0] - before[0]) * self._mm_per_turn[0]
        right = (turns[1] - before[1]) * self._mm_per_turn[1]
        if self.is_driving:
            self._add_lag(left, right, seconds)
        degrees = self._adapter.turned(seconds) - self.gyro_bias * seconds
        self.gyro_degrees += degrees
        turn = (right - left) / calibration.track_mm
        if calibration.gyro_gain:
            by_gyro = radians(degrees * calibration.gyro_gain)
            self._skid += turn - by_gyro - self._skid * _SKID_DECAY * seconds
            turn = by_gyro
        return (left + right) / 2, turn

    def drive(self, speed: float, turn_rate: float) -> None:
        swing, signs = turn_rate * self._calibration.track_mm / 2, self._calibration.motor_signs
        left, right, lead = speed - swing, speed + swing, _LEAD_S / max(self._seconds, 0.01)
        left_effort = left + lead * (left - self._left_speed) + _LAG_GAIN * self._left_lag
        right_effort = right + lead * (right - self._right_speed) + _LAG_GAIN * self._right_lag
        most = max(self._top_speed, abs(left_effort), abs(right_effort))  # Steering comes first.
        self._adapter.drive(
            signs[0] * self._power(left_effort / most), signs[1] * self._power(right_effort / most)
        )
        self._left_speed, self._right_speed = left, right

    def halt(self) -> None:
        self._adapter.halt()
        self._left_speed = self._right_speed = 0.0
        self.forget_lag()

    def _add_lag(self, left: float, right: float, seconds: float) -> None:
        """Add what each wheel has fallen behind, less what a slow floor costs them both.

        That is forgiven only as they turn, so blocked wheels fall behind without limit.
        """
        left_speed, right_speed = self._left_speed, self._right_speed
        self._left_lag += left_speed * seconds - left
        self._right_lag += right_speed * seconds - right
        left_sign, right_sign = 1 if left_speed > 0 else -1, 1 if right_speed > 0 else -1
        self._progress_mm += left_sign * left + right_sign * right
        if abs(self._progress_mm) > _TURNING_MM:
            speed = (left_sign * left_speed + right_sign * right_speed) / 2
            slack = _SLACK_S * max(speed, _LEAST_SLACK * self._cruise)
            excess = min(left_sign * self._left_lag, right_sign * self._right_lag) - slack
            if excess > 0 and self._progress_mm > 0:  # In proportion, which keeps its course.
                self._left_lag -= excess * left_speed / speed
                self._right_lag -= excess * right_speed / speed
            self._progress_mm = 0

    def _power(self, share: float) -> float:
        friction = self._friction
        return share * (1 - friction) + (friction if share > 0 else -friction)
