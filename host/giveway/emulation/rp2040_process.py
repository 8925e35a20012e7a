"""The process that is one emulated RP2040. Its standard input and output are the USB serial port.

Arguments: a .uf2 image, and the board's ID. It keeps its flash in the working folder, and exits
at a hard reset. It has no radio chip, because rp2040py's would reach the computer's network.
"""

import mmap
import os
import select
import sys
import time
from pathlib import Path

from rp2040py.boards import BoardSpec
from rp2040py.device.base_device import BaseDevice
from rp2040py.execute_batch import execute_batch
from rp2040py.memory_map import FLASH_START_ADDRESS
from rp2040py.peripherals.i2c import RPI2C
from rp2040py.peripherals.ssi import CMD_BLOCK_ERASE, CMD_PAGE_PROGRAM, CMD_SECTOR_ERASE, RPSSI

_PACE_S = 0.005
_INSTRUCTIONS_PER_CLOCK_UPDATE = 32
_PIO_DIVIDER = 512
_SUPPLY_ADC_COUNTS = 2400  # On every channel: batteries that are switched on, and a grey floor.


class _Flash:
    """Adds a unique ID to the flash chip, and mirrors what is written to it in a file."""

    _READ_ID, _ID_STARTS_AT = 0x4B, 5
    _WRITTEN_BYTES = {CMD_PAGE_PROGRAM: 256, CMD_SECTOR_ERASE: 4096, CMD_BLOCK_ERASE: 65536}  # noqa: RUF012

    def __init__(self, ssi: RPSSI, unique_id: bytes, file: Path) -> None:
        self._ssi, self._id, self._memory = ssi, unique_id, ssi.rp2040.flash
        if not file.exists():
            file.write_bytes(self._memory)
        with file.open("r+b") as stream:
            self._file = mmap.mmap(stream.fileno(), 0)
        self._memory[:] = self._file[:]
        ssi._shift_byte, ssi._apply_command = self._shift_byte, self._apply_command  # type: ignore[method-assign]

    def _shift_byte(self, byte_out: int) -> int:
        answer, command = RPSSI._shift_byte(self._ssi, byte_out), self._ssi._tx_buffer
        if command[0] == self._READ_ID and len(command) > self._ID_STARTS_AT:
            return self._id[(len(command) - self._ID_STARTS_AT - 1) % len(self._id)]
        return answer

    def _apply_command(self) -> None:
        command = self._ssi._tx_buffer
        RPSSI._apply_command(self._ssi)
        if command and (size := self._WRITTEN_BYTES.get(command[0])):
            start = int.from_bytes(command[1:4]) // size * size
            self._file[start : start + size] = self._memory[start : start + size]


class _Gyro:
    """An LSM6DSO at rest, as the XRP has: registers that keep what is written to them."""

    _ADDRESS, _WHO_AM_I, _CONTROL_3 = 0x6B, 0x0F, 0x12
    _RESET_BIT, _CONTROL_3_AFTER_RESET = 0x01, 0x04

    def __init__(self, bus: RPI2C) -> None:
        self._bus, self._registers = bus, bytearray(256)
        self._registers[self._WHO_AM_I] = 0x6C
        self._pointer, self._is_first_byte = 0, False
        bus.on_connect, bus.on_write_byte, bus.on_read_byte = self._connect, self._write, self._read

    def _connect(self, address: int, _mode: object) -> None:
        self._is_first_byte = True
        self._bus.complete_connect(address == self._ADDRESS)

    def _write(self, value: int) -> None:
        if self._is_first_byte:
            self._pointer, self._is_first_byte = value, False
        else:
            self._registers[self._advance()] = value
            if self._registers[self._CONTROL_3] & self._RESET_BIT:
                self._registers[self._CONTROL_3] = self._CONTROL_3_AFTER_RESET
        self._bus.complete_write(True)

    def _read(self, _is_acknowledged: bool) -> None:
        self._bus.complete_read(self._registers[self._advance()])

    def _advance(self) -> int:
        register, self._pointer = self._pointer, (self._pointer + 1) % len(self._registers)
        return register


class _Board:
    def __init__(self, image: Path, unique_id: bytes) -> None:
        self._device = device = BaseDevice(board=BoardSpec(image=image))
        self._chip = chip = device.mcu
        _Flash(chip.ssi, unique_id, Path("flash.bin"))
        _Gyro(chip.i2c[1])
        chip.adc.channel_values[:4] = [_SUPPLY_ADC_COUNTS] * 4
        chip.watchdog.on_watchdog_trigger = sys.exit
        device.cdc.on_serial_data = self._send
        device.cdc.on_device_connected = lambda: self._send(b"MPY: hard reset\r\n")
        # rp2040py answers each read at once, even with nothing, and so never lets the chip sleep.
        self._read: tuple[int, int] | None = None
        chip.usb_ctrl.on_endpoint_read = self._hold_read
        self._paced_at = time.monotonic()
        self._pacer = chip.clock.create_alarm(self._pace)

    def run(self) -> None:
        simulator = self._device.simulator
        self._chip.core.pc, simulator.stopped = FLASH_START_ADDRESS, False
        self._pace()
        while not simulator.stopped:
            execute_batch(simulator, _INSTRUCTIONS_PER_CLOCK_UPDATE)
            self._receive(0)
            self._slow_down_pio()
        sys.exit("The chip has stopped at a breakpoint.")

    def _send(self, data: bytes | bytearray) -> None:
        os.write(sys.stdout.fileno(), data)

    def _hold_read(self, endpoint: int, size: int) -> None:
        if endpoint:
            self._read = endpoint, size

    def _receive(self, timeout_s: float) -> None:
        if select.select([sys.stdin] if self._read else [], [], [], timeout_s)[0] and self._read:
            (endpoint, size), self._read = self._read, None
            self._chip.usb_ctrl.endpoint_read_done(endpoint, os.read(sys.stdin.fileno(), size))

    def _pace(self) -> None:
        """Keep the clock of a sleeping chip from running ahead of the computer's."""
        self._receive(max(0, self._paced_at + _PACE_S - time.monotonic()))
        self._paced_at = time.monotonic()
        self._pacer.schedule(_PACE_S * 1e9)
        # A core may wake for no reason. If this one never did, MicroPython 1.25 would sleep for
        # ever when it starts the radio chip while soft timers run.
        self._chip.core.waiting = False

    def _slow_down_pio(self) -> None:
        """A state machine at full speed, such as an encoder's, would take all the time."""
        for block in self._chip.pio:
            for machine in block.machines:
                machine.div_fp = max(machine.div_fp, _PIO_DIVIDER << 8)


if __name__ == "__main__":
    _Board(Path(sys.argv[1]), bytes.fromhex(sys.argv[2])).run()
