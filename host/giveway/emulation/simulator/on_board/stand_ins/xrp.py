"""Stands in for the classes of `XRPLib` that the adapter uses."""

from giveway.emulation.simulator.on_board import senses
from giveway.emulation.simulator.on_board.body import BODY

_NO_ECHO = 65535
_GYRO_CALIBRATION_MS = 1100
_efforts = [0.0, 0.0]


class _Timer:
    def deinit(self) -> None:
        pass


class EncodedMotor:
    updateTimer = _Timer()  # noqa: N815

    def __init__(self, wheel: int) -> None:
        self._wheel = wheel

    @classmethod
    def get_default_encoded_motor(cls, index: int) -> "EncodedMotor":
        return cls(index - 1)

    def set_effort(self, effort: float) -> None:
        _efforts[self._wheel] = effort
        BODY.power(*_efforts)

    def get_position(self) -> float:
        BODY.access()
        return BODY.counted_turns(self._wheel)


class IMU:
    update_timer = _Timer()

    def __init__(self) -> None:
        yaw = BODY.yaw
        BODY.sleep_ms(_GYRO_CALIBRATION_MS)
        self._offset = (BODY.yaw - yaw) * 1000 / _GYRO_CALIBRATION_MS

    @classmethod
    def get_default_imu(cls) -> "IMU":
        return cls()

    def get_gyro_z_rate(self) -> float:
        BODY.access()
        return 1000 * (BODY.rate - self._offset)


class Rangefinder:
    def __init__(self, timeout_us: int = 30_000) -> None:
        self._timeout_us = timeout_us

    def distance(self) -> float:
        echo_us = senses.await_echo(self._timeout_us)
        return _NO_ECHO if echo_us is None else echo_us / senses.ECHO_US_PER_MM / 10


class Reflectance:
    @classmethod
    def get_default_reflectance(cls) -> "Reflectance":
        return cls()

    def get_left(self) -> float:
        BODY.access()
        return senses.floor()[0]

    def get_right(self) -> float:
        return senses.floor()[1]


class Board:
    @classmethod
    def get_default_board(cls) -> "Board":
        return cls()

    def are_motors_powered(self) -> bool:
        return senses.charge() > 0
