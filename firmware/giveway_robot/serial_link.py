"""Frames over the port that the REPL uses: USB serial or a UART."""

import select
import sys

import micropython

from giveway_core.frames import DELIMITER, WIRE_BYTES


class SerialLink:
    def __init__(self, has_motors: bool = False) -> None:
        self.input = bytearray(WIRE_BYTES)
        self._length = 0
        self._byte = bytearray(1)
        self._reader = sys.stdin.buffer
        self._writer = sys.stdout.buffer
        self._poller = select.poll()
        self._poller.register(sys.stdin, select.POLLIN)
        self._write_poller = select.poll()
        self._write_poller.register(sys.stdout, select.POLLOUT)
        # Polling promises room for one byte, and a write that lacks room stalls for half a second.
        self._burst = 1 if has_motors else WIRE_BYTES

    @micropython.native
    def receive(self, timeout_ms: int) -> int:
        """Read into `input`. Return its length once a delimiter has come, and 0 until then."""
        byte = self._byte
        for _ in range(2 * WIRE_BYTES):
            # A read blocks until it is complete, and a poll promises only one byte.
            for _ready in self._poller.ipoll(timeout_ms):
                self._reader.readinto(byte, 1)
                break
            else:
                return 0
            timeout_ms = 0
            length = self._length
            if byte[0] == DELIMITER:
                self._length = 0
                if length:
                    return length
            elif length < WIRE_BYTES:  # Anything this long is noise, and will not decode.
                self.input[length] = byte[0]
                self._length = length + 1
        return 0

    def send(self, wire: bytearray, length: int) -> None:
        """Send without blocking. If the host has stopped reading, the rest is dropped."""
        at = 0
        while at < length:
            for _ready in self._write_poller.ipoll(0):
                self._writer.write(wire, at, min(self._burst, length - at))
                break
            else:
                return
            at += self._burst
