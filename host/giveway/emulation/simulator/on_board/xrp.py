"""Stands in for `XRPLib.defaults`. Importing it takes a second, to calibrate the gyro."""

from giveway.emulation.simulator.on_board import senses
from giveway.emulation.simulator.on_board.body import BODY

_ECHO_TIMEOUT_MS = 30


class _Motor:
    def __init__(self, wheel: int) -> None:
        self._wheel = wheel

    def get_position(self) -> float:
        return BODY.counted_turns(self._wheel)


class _Drivetrain:
    def set_effort(self, left_effort: float, right_effort: float) -> None:
        BODY.power(left_effort, right_effort)

    def stop(self) -> None:
        BODY.power(0, 0)


class _Imu:
    def __init__(self) -> None:
        BODY.sleep_ms(1100)
        self._offset, self._since_ms, self._zero = BODY.yaw / BODY.now_ms, BODY.now_ms, BODY.yaw

    def get_yaw(self) -> float:
        return BODY.yaw - self._zero - self._offset * (BODY.now_ms - self._since_ms)


class _Rangefinder:
    def distance(self) -> float:
        """It blocks until the echo returns, or until it gives up."""
        clearance = senses.clearance_mm()
        BODY.sleep_ms(_ECHO_TIMEOUT_MS if clearance is None else 1 + int(clearance / 172))
        return 65535 if clearance is None else max(2, clearance / 10)


class _Reflectance:
    def get_left(self) -> float:
        return senses.floor()[0]

    def get_right(self) -> float:
        return senses.floor()[1]


class _Board:
    def are_motors_powered(self) -> bool:
        return self.get_battery_voltage() > 4.27

    def get_battery_voltage(self) -> float:
        return 4 + 2 * senses.charge()


left_motor, right_motor = _Motor(0), _Motor(1)
drivetrain, imu, board = _Drivetrain(), _Imu(), _Board()
rangefinder, reflectance = _Rangefinder(), _Reflectance()
