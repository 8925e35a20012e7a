"""What `giveway calibrate` has measured, kept in flash."""

import os
from array import array
from binascii import crc32
from collections.abc import Sequence
from typing import Any

from giveway_core.driving import (
    ENCODER_SIGNS,
    GYRO_GAIN,
    MOTOR_SIGNS,
    PER_MM,
    READINGS,
    SENSORS_AHEAD,
    TRACK,
    WHEEL,
)

_FOLDER = "/giveway"
_FILE = _FOLDER + "/calibration"


def signed(word: int) -> int:
    return word - 0x10000 if word & 0x8000 else word


class Calibration:
    """A robot's measured figures or, without `words`, those of the fleet file."""

    def __init__(self, settings: "dict[str, Any]", words: "Sequence[int]") -> None:
        self.words = words
        if not words:
            wheel, track = settings["wheel_mm"] * PER_MM, settings["track_mm"] * PER_MM
            words = (1, 1, 1, 1, wheel, track, 0, settings["sensors_ahead_mm"] * PER_MM)
        self.motor_signs = signed(words[MOTOR_SIGNS]), signed(words[MOTOR_SIGNS + 1])
        self.encoder_signs = signed(words[ENCODER_SIGNS]), signed(words[ENCODER_SIGNS + 1])
        self.wheel_mm = words[WHEEL] / PER_MM
        self.track_mm = words[TRACK] / PER_MM
        self.gyro_gain = signed(words[GYRO_GAIN]) / 10_000
        self.sensors_ahead_mm = words[SENSORS_AHEAD] / PER_MM
        self.floor_and_tape = [
            (words[at], words[at + 1]) for at in range(READINGS, len(words) - 1, 2)
        ]

    def fits(self, settings: "dict[str, Any]") -> bool:
        """Return whether the figures are plausible for this chassis."""
        return (
            all(abs(sign) == 1 for sign in self.motor_signs + self.encoder_signs)
            and min(self.wheel_mm, self.track_mm) >= 5
            and len(self.floor_and_tape) in (0, len(settings["sensors_left_mm"]))
            and all(light < dark for light, dark in self.floor_and_tape)
        )


def load_calibration(settings: "dict[str, Any]") -> Calibration:
    """Return the stored calibration, or the defaults if there is no valid one."""
    try:
        with open(_FILE, "rb") as file:
            data = file.read()
    except OSError:
        data = b""
    is_intact = data[:4] == _checksum(settings, data[4:])
    return Calibration(settings, array("H", data[4:]) if is_intact else ())


def save_calibration(settings: "dict[str, Any]", calibration: Calibration) -> None:
    data = bytes(array("H", calibration.words))
    if _FOLDER[1:] not in os.listdir("/"):
        os.mkdir(_FOLDER)
    with open(_FILE + ".part", "wb") as file:
        file.write(_checksum(settings, data) + data)
    os.rename(_FILE + ".part", _FILE)


def _checksum(settings: "dict[str, Any]", data: bytes) -> bytes:
    """Return a CRC that also fails if the board has moved to another kind of chassis."""
    chassis = settings["adapter"] + str(len(settings["sensors_left_mm"]))
    return bytes(array("I", [crc32(data, crc32(chassis.encode()))]))
