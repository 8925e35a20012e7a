"""Encoding and decoding frames.

A frame is: address, protocol version and kind, sequence number, body, CRC-16. It travels between
two zero bytes. Every 0x00 and 0x03 inside it is replaced by the distance to the next one, so a
frame costs the same whatever it holds, and Ctrl-C is never sent.
"""

from giveway_core.messages import PROTOCOL_VERSION
from giveway_core.viper import micropython, ptr8

DELIMITER = 0
_CTRL_C = 3
_FIRST_LINK = 4

ROUTE = 0  # The words of a decoded frame: address in the low byte, kind in the high.
SEQUENCE = 1
BODY = 2

PACKET_WORDS = 59  # The longest body whose distances fit a byte.
OVERHEAD_BYTES = 9
WIRE_BYTES = OVERHEAD_BYTES + 2 * PACKET_WORDS
FRAME_WORDS = BODY + PACKET_WORDS + 1


@micropython.viper
def escape(plain: ptr8, wire: ptr8, length: int) -> int:
    """Put so many bytes between two delimiters, and return their length there."""
    wire[0] = DELIMITER
    wire[length + 2] = DELIMITER
    link = _FIRST_LINK  # Twice the distance to the next replaced byte, plus 1 if it was Ctrl-C.
    at = length - 1
    while at >= 0:
        byte = plain[at]
        if byte == DELIMITER or byte == _CTRL_C:
            wire[at + 2] = link
            link = _FIRST_LINK + (byte & 1)
        else:
            wire[at + 2] = byte
            link += 2
        at -= 1
    wire[1] = link
    return length + 3


@micropython.viper
def unescape(wire: ptr8, plain: ptr8, length: int) -> int:
    """Restore so many bytes from the one more between two delimiters. Return 1 if they add up."""
    link = wire[0]
    at = 0
    while at < length:
        byte = wire[at + 1]
        if link < _FIRST_LINK + 2:
            plain[at] = _CTRL_C * (link & 1)
            link = byte
        else:
            plain[at] = byte
            link -= 2
        at += 1
    return int(link == _FIRST_LINK)


@micropython.viper
def checksum(frame: ptr8, length: int) -> int:
    """CRC-16/CCITT-FALSE of an even length, two bytes at a time without a table."""
    crc = 0xFFFF
    at = 0
    while at < length:
        crc ^= frame[at] << 8 | frame[at + 1]
        crc ^= (crc ^ (crc ^ (crc ^ crc >> 1) >> 3) >> 4) >> 4  # The quotient.
        crc = (crc ^ (crc ^ crc << 7) << 5) & 0xFFFF
        at += 2
    return crc


@micropython.viper
def encode(frame: ptr8, wire: ptr8, words: int) -> int:
    """Put a frame with a body of so many words on the wire, and return its length there."""
    frame[1] = (frame[1] & 31) | (PROTOCOL_VERSION << 5)
    end = 2 * (BODY + words)
    crc = int(checksum(frame, end))
    frame[end] = crc >> 8
    frame[end + 1] = crc & 0xFF
    return int(escape(frame, wire, end + 2))


@micropython.viper
def decode(wire: ptr8, frame: ptr8, length: int) -> int:
    """Restore the bytes between two delimiters. Return the body's words, or -1 for no frame."""
    end = length - 1
    words = -1
    if end >= 2 * BODY + 2 and end <= 2 * FRAME_WORDS and end & 1 == 0:
        adds_up = int(unescape(wire, frame, end))
        crc = int(checksum(frame, end))
        if crc == 0 and adds_up and frame[1] >> 5 == PROTOCOL_VERSION:
            frame[1] &= 31
            words = (end >> 1) - BODY - 1
    return words
