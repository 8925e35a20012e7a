"""Converting frames between Python values and the bytes on the wire."""

from array import array
from typing import NamedTuple

from giveway_core.frames import (
    BODY,
    DELIMITER,
    FRAME_WORDS,
    ROUTE,
    SEQUENCE,
    WIRE_BYTES,
    decode,
    encode,
    escape,
    unescape,
)
from giveway_core.viper import ptr8

END = bytes([DELIMITER])


class Frame(NamedTuple):
    address: int
    kind: int
    sequence: int
    body: tuple[int, ...] = ()


def to_wire(frame: Frame) -> bytes:
    """Encode a frame, with both of its delimiters."""
    words = array("H", (frame.address | frame.kind << 8, frame.sequence, *frame.body, 0))
    wire = bytearray(WIRE_BYTES)
    return bytes(wire[: encode(ptr8(words), ptr8(wire), len(frame.body))])


def from_wire(chunk: bytes) -> Frame | None:
    """Decode the bytes between two delimiters. Return None if they are not a frame."""
    words = array("H", bytes(2 * FRAME_WORDS))
    count = decode(ptr8(chunk), ptr8(words), len(chunk)) if chunk else -1
    if count < 0:
        return None
    kind, address = divmod(words[ROUTE], 256)
    return Frame(address, kind, words[SEQUENCE], tuple(words[BODY : BODY + count]))


def escaped(plain: bytes) -> bytes:
    """Escape some bytes, and put them between two delimiters."""
    wire = bytearray(len(plain) + 3)
    escape(ptr8(plain), ptr8(wire), len(plain))
    return bytes(wire)


def unescaped(chunk: bytes) -> bytes:
    """Undo the escaping of the bytes between two delimiters. Return nothing if it is invalid."""
    plain = bytearray(max(0, len(chunk) - 1))
    return bytes(plain) if plain and unescape(ptr8(chunk), ptr8(plain), len(plain)) else b""


def halves(number: int) -> tuple[int, int]:
    """Split a 32-bit number into two words, the low one first."""
    return number & 0xFFFF, number >> 16


def whole(low: int, high: int) -> int:
    return low | high << 16
