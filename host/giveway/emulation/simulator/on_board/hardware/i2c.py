"""An I2C bus with an LSM6DSO gyro and an LIS3MDL magnetometer, as far as the libraries use them."""

import struct
from typing import Any

from giveway.emulation.simulator.on_board.body import BODY

_ENODEV = 19


class _Registers:
    """A device that does nothing but reset, at once, when one of some bits is written."""

    def __init__(self, defaults: "dict[int, int]", reset_register: int, reset_bits: int) -> None:
        self._defaults, self._reset_register, self._reset_bits = (
            defaults,
            reset_register,
            reset_bits,
        )
        self._reset()

    def write(self, register: int, value: int) -> None:
        self.values[register] = value
        if register == self._reset_register and value & self._reset_bits:
            self._reset()

    def read(self, register: int, count: int) -> bytearray:
        return self.values[register : register + count]

    def _reset(self) -> None:
        self.values = bytearray(self._defaults.get(register, 0) for register in range(128))


class _Lsm6dso(_Registers):
    _WHO_AM_I, _CTRL2_G, _CTRL3_C, _STATUS, _OUTZ_G = 0x0F, 0x11, 0x12, 0x1E, 0x26
    _DEGREES_S_PER_COUNT = (0.00875, 0.004375, 0.0175, 0, 0.035, 0, 0.07)  # By the bits of FS_G.

    def __init__(self) -> None:
        super().__init__({self._WHO_AM_I: 0x6C, self._CTRL3_C: 0x04}, self._CTRL3_C, 0x81)

    def read(self, register: int, count: int) -> bytearray:
        control = self.values[self._CTRL2_G]
        if control >> 4:  # It has a data rate, and so is on.
            counts = round(BODY.rate / self._DEGREES_S_PER_COUNT[control >> 1 & 7])
            struct.pack_into("<h", self.values, self._OUTZ_G, max(-32768, min(32767, counts)))
            self.values[self._STATUS] = 0x02
        return super().read(register, count)


_DEVICES = {0x6B: _Lsm6dso(), 0x1E: _Registers({0x0F: 0x3D}, 0x21, 0x0C)}


class I2C:
    def __init__(self, **_wiring: Any) -> None:
        pass

    def writeto(self, _address: int, _data: Any) -> None:
        raise OSError(_ENODEV)  # It is used only to clock a stuck bus free.

    def writeto_mem(self, address: int, register: int, data: bytes) -> None:
        _DEVICES[address].write(register, data[0])

    def readfrom_mem(self, address: int, register: int, count: int) -> bytearray:
        BODY.access()
        return _DEVICES[address].read(register, count)

    def readfrom_mem_into(self, address: int, register: int, buffer: Any) -> None:
        count = len(bytes(buffer))  # It may be an array of words.
        struct.pack_into(f"{count}s", buffer, 0, self.readfrom_mem(address, register, count))
