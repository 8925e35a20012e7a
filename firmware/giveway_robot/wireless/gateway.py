"""A board on the host's USB that passes packets to and from ESP-NOW. It holds no key."""

from giveway_core.frames import DELIMITER, WIRE_BYTES, escape, unescape
from giveway_core.packets import MAC_BYTES, RELAYED
from giveway_robot.serial_link import SerialLink
from giveway_robot.wireless.interface import Radio

_LONGEST = WIRE_BYTES - 4  # Of an address and a packet.


class Gateway:
    def __init__(self, usb: SerialLink, radio: Radio) -> None:
        self._usb = usb
        self._radio = radio
        self._plain = bytearray(WIRE_BYTES)
        self._wire = bytearray(WIRE_BYTES)
        self._input = memoryview(usb.input)[1:]  # Both after the marker.
        self._output = memoryview(self._wire)[1:]

    def relay(self, timeout_ms: int) -> int:
        """Pass on a packet each way. Return the length of a frame for this board itself, or 0."""
        usb = self._usb
        arrival = self._radio.receive()
        if arrival:
            self._to_host(arrival[0] + arrival[1])
        else:
            self._radio.wait(timeout_ms)
        length = usb.receive(0)
        if length and usb.input[0] != RELAYED:
            return length
        if length > 2 + MAC_BYTES and unescape(self._input, self._plain, length - 2):
            plain = bytes(self._plain)
            self._radio.send(plain[:MAC_BYTES], plain[MAC_BYTES : length - 2])
        return 0

    def _to_host(self, plain: bytes) -> None:
        if len(plain) <= _LONGEST:
            length = escape(bytearray(plain), self._output, len(plain))
            self._wire[0], self._wire[1] = DELIMITER, RELAYED
            self._usb.send(self._wire, length + 1)
