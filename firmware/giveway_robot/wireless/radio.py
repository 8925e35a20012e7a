"""A transparent radio on a UART, such as an HC-12, an XBee or a LoRa module."""

from typing import Any

import machine

from giveway_core.frames import WIRE_BYTES, escape, unescape
from giveway_robot.wireless import interface

_BUFFER_BYTES = 512


class Radio(interface.Radio):
    def __init__(self, settings: "dict[str, Any]") -> None:
        self._uart = machine.UART(
            settings["id"],
            settings["baud"],
            tx=settings["tx"],
            rx=settings["rx"],
            rxbuf=_BUFFER_BYTES,
            txbuf=_BUFFER_BYTES,
            timeout=0,
        )
        super().__init__(self._uart)
        self._unread = b""
        self._buffer = bytearray(WIRE_BYTES)

    def receive(self) -> "tuple[None, bytes] | None":
        if b"\0" not in self._unread:
            waiting = self._uart.any()
            if waiting:  # Whatever is longer than a packet is noise.
                self._unread = self._unread[-WIRE_BYTES:] + (self._uart.read(waiting) or b"")
        end = self._unread.find(b"\0")
        if end < 0:
            return None
        chunk, self._unread = self._unread[:end], self._unread[end + 1 :]
        is_whole = 1 < end < WIRE_BYTES and unescape(bytearray(chunk), self._buffer, end - 1)
        return None, bytes(self._buffer[: end - 1]) if is_whole else b""

    def send(self, _peer: None, packet: bytes) -> None:
        if len(packet) + 3 <= WIRE_BYTES:
            # To save air time, the last packet's delimiter begins this one too.
            self._uart.write(self._buffer[1 : escape(bytearray(packet), self._buffer, len(packet))])
