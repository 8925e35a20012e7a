"""Stands in for `pololu_3pi_2040_robot.robot`."""

from array import array

from giveway.emulation.simulator.on_board import senses
from giveway.emulation.simulator.on_board.body import BODY

_FULL_POWER = 6000
_GYRO_STEP = 0.07  # Degrees a second, at its default range.


class Motors:
    def set_speeds(self, left: float, right: float) -> None:
        BODY.power(round(left) / _FULL_POWER, round(right) / _FULL_POWER)

    def off(self) -> None:
        self.set_speeds(0, 0)


class Encoders:
    def get_counts(self) -> "tuple[int, int]":
        BODY.access()
        return BODY.counts(0), BODY.counts(1)


class LineSensors:
    def __init__(self) -> None:
        self._reused = array("H", [0] * 5)

    def read(self) -> "array[int]":
        BODY.access()
        for index, reading in enumerate(senses.floor()):
            self._reused[index] = int(1024 * reading)
        return self._reused


class BumpSensors:
    """Uncalibrated, they never trigger."""

    _is_calibrated = _is_pressed = False

    def calibrate(self) -> None:
        BODY.sleep_ms(50)
        self._is_calibrated = True

    def read(self) -> None:
        self._is_pressed = self._is_calibrated and senses.is_touching()

    def left_is_pressed(self) -> bool:
        return self._is_pressed

    right_is_pressed = left_is_pressed


class Battery:
    def get_level_millivolts(self) -> int:
        return senses.battery_millivolts()


class _Gyro:
    is_enabled = False

    def data_ready(self) -> bool:
        return self.is_enabled

    def read(self) -> None:
        BODY.access()
        self.last_reading_dps = [0, 0, _GYRO_STEP * round(BODY.rate / _GYRO_STEP)]


class IMU:
    def __init__(self) -> None:
        self.gyro = _Gyro()

    def reset(self) -> None:
        self.gyro.is_enabled = False

    def enable_default(self) -> None:
        self.gyro.is_enabled = True
