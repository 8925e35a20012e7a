"""The adapter for SparkFun's XRP, through XRPLib.

It avoids `XRPLib.defaults`, which loads a web server and forces a collection every 50 KB.
"""

from collections.abc import Sequence
from typing import Any

from XRPLib.board import Board  # type: ignore[import-not-found]
from XRPLib.encoded_motor import EncodedMotor  # type: ignore[import-not-found]
from XRPLib.imu import IMU  # type: ignore[import-not-found]
from XRPLib.rangefinder import Rangefinder  # type: ignore[import-not-found]
from XRPLib.reflectance import Reflectance  # type: ignore[import-not-found]

from giveway_robot.chassis.adapter import Adapter

_NO_ECHO = 65535
_ECHO_TIMEOUT_US = 5000  # Enough for 0.85 m. XRPLib's default blocks for 30 ms.


class Chassis(Adapter):
    def __init__(self, _settings: "dict[str, Any]") -> None:
        self._left = EncodedMotor.get_default_encoded_motor(1)
        self._right = EncodedMotor.get_default_encoded_motor(2)
        self._imu = IMU.get_default_imu()
        # These regulate speed and integrate the gyro, as the control loop does. They would
        # allocate 300 times a second, and swallow a Ctrl-C or a bus error that fell in them.
        for timer in self._left.updateTimer, self._right.updateTimer, self._imu.update_timer:
            timer.deinit()
        self._reflectance = Reflectance.get_default_reflectance()
        self._rangefinder = Rangefinder(timeout_us=_ECHO_TIMEOUT_US)
        self._board = Board.get_default_board()

    def drive(self, left: float, right: float) -> None:
        self._left.set_effort(left)
        self._right.set_effort(right)

    def halt(self) -> None:
        self.drive(0, 0)

    def wheels(self) -> "tuple[float, float]":
        return self._left.get_position(), self._right.get_position()

    def turned(self, seconds: float) -> float:
        millidegrees_s: float = self._imu.get_gyro_z_rate()
        return millidegrees_s * seconds / 1000

    def floor(self) -> "Sequence[int]":
        return int(1000 * self._reflectance.get_left()), int(1000 * self._reflectance.get_right())

    def clearance_mm(self) -> "float | None":
        # Empty its cache, which takes an echo for fresh once the clock has wrapped, after 9 min.
        self._rangefinder.cms = 0
        centimetres: float = self._rangefinder.distance()
        return None if centimetres == _NO_ECHO else 10 * centimetres

    def battery(self) -> "float | None":
        """XRPLib tells only whether the motors have power."""
        return None if self._board.are_motors_powered() else 0
