"""Authenticating packets: only one that is genuine and new reaches the session."""

import hashlib
import os
from collections.abc import Callable

from giveway_core.frames import BODY, FRAME_WORDS, PACKET_WORDS, WIRE_BYTES, decode, encode
from giveway_core.messages import ANYONE, DONE
from giveway_core.packets import (
    ADDRESS_AT,
    CHALLENGE,
    COUNT_AT,
    COUNT_BYTES,
    HEAD_BYTES,
    IN_SESSION,
    KIND_AT,
    KIND_MASK,
    NONCE_AT,
    NONCE_BYTES,
    OUTSIDE,
    OUTSIDE_BODY_AT,
    REPLY,
    SEQUENCE_MASK,
    SEQUENCE_SHIFT,
    STAMP_AT,
    STAMP_BYTES,
    TAG_BYTES,
)
from giveway_robot.session import Session

_BLOCK_BYTES = 64


class Authenticator:
    """Checks requests and signs replies. Each start and each session has a new nonce."""

    def __init__(self, session: Session, key: bytes) -> None:
        self._session = session
        self._id = bytes(session.id)
        key += bytes(_BLOCK_BYTES - len(key))
        self._inner = bytes(byte ^ 0x36 for byte in key)
        self._outer = bytes(byte ^ 0x5C for byte in key)
        self._frame = bytearray(2 * FRAME_WORDS)
        self._wire = bytearray(WIRE_BYTES)
        self._input = memoryview(self._wire)[1:]  # Both without the first delimiter.
        self._output = memoryview(session.output)[1:]
        self._count: int = 0
        self._nonce: bytes = self._id
        self._renew()
        self._number = -1  # Of the last session that was opened by radio.
        self._stamp = bytes(STAMP_BYTES)

    def answer_in_session(self, packet: bytes) -> "bytes | None":
        """Return the reply to a packet of the session, or None if it is ignored."""
        session = self._session
        if not _is_request(packet, HEAD_BYTES) or packet[ADDRESS_AT] != session.address():
            return None
        count = self._count + 1 + ((packet[COUNT_AT] - self._count - 1) & 0xFF)
        context = self._context + count.to_bytes(COUNT_BYTES, "little")
        if self._number != session.number or not self._is_authentic(context, packet):
            return None
        self._count = count
        last = session.sequence()
        ahead = ((packet[KIND_AT] >> SEQUENCE_SHIFT) - last) & SEQUENCE_MASK
        length = self._pass_on(packet, HEAD_BYTES, last + ahead)
        return self._reply(packet, length, b"", b"") if length else None

    def answer_call(self, packet: bytes, own_address: "Callable[[], bytes]") -> "bytes | None":
        """Return the reply to a packet that is addressed by ID.

        Its tag covers this robot's address, so the host rejects a copy that comes from another.
        """
        if not _is_request(packet, OUTSIDE_BODY_AT) or packet[HEAD_BYTES:NONCE_AT] != self._id:
            return None
        if not self._is_authentic(bytes((OUTSIDE,)), packet):
            return None
        if self._nonce_number != self._session.number:  # A session has been opened on USB.
            self._renew()
        stamp, address = packet[STAMP_AT:OUTSIDE_BODY_AT], own_address()
        if packet[NONCE_AT:STAMP_AT] != self._nonce or stamp <= self._stamp:
            return self._signed(packet, CHALLENGE, self._nonce + self._stamp, address)
        self._stamp = stamp
        length = self._pass_on(packet, OUTSIDE_BODY_AT, packet[KIND_AT] >> SEQUENCE_SHIFT)
        if self._nonce_number != self._session.number:
            self._renew()
            self._number = self._session.number
        return self._reply(packet, length, self._nonce, address) if length else None

    def _renew(self) -> None:
        # An RP2's random bytes come from a ring oscillator, and each is worth less than 8 bits.
        pool = self._nonce + os.urandom(_BLOCK_BYTES)
        self._nonce = hashlib.sha256(pool).digest()[:NONCE_BYTES]
        self._context = bytes((IN_SESSION,)) + self._nonce
        self._nonce_number = self._session.number
        self._count = 0

    def _pass_on(self, packet: bytes, body_at: int, sequence: int) -> int:
        frame, body = self._frame, packet[body_at:-TAG_BYTES]
        frame[0], frame[1] = packet[ADDRESS_AT], packet[KIND_AT] & KIND_MASK
        frame[2], frame[3] = sequence & 0xFF, (sequence >> 8) & 0xFF
        frame[2 * BODY : 2 * BODY + len(body)] = body
        return self._session.receive(self._input, encode(frame, self._wire, len(body) >> 1) - 2)

    def _reply(self, request: bytes, length: int, first: bytes, address: bytes) -> bytes:
        frame = self._frame
        words = decode(self._output, frame, length - 2)
        return self._signed(
            request, frame[1], first + frame[2 * BODY : 2 * (BODY + words)], address
        )

    def _signed(self, request: bytes, kind: int, contents: bytes, address: bytes) -> bytes:
        packet = bytes((request[ADDRESS_AT], kind, request[COUNT_AT])) + contents
        return packet + self._tag(bytes((REPLY,)) + request[-TAG_BYTES:] + address, packet)

    def _is_authentic(self, context: bytes, packet: bytes) -> bool:
        tag, difference = self._tag(context, packet[:-TAG_BYTES]), 0
        for at in range(TAG_BYTES):  # In the same time, wherever they differ.
            difference |= tag[at] ^ packet[at - TAG_BYTES]
        return not difference

    def _tag(self, context: bytes, signed: bytes) -> bytes:
        """Compute an HMAC, as in RFC 2104. MicroPython has no module for it."""
        inner, outer = hashlib.sha256(self._inner), hashlib.sha256(self._outer)
        inner.update(context)
        inner.update(signed)
        outer.update(inner.digest())
        digest: bytes = outer.digest()
        return digest[:TAG_BYTES]


def is_outside(packet: bytes) -> bool:
    return len(packet) > 0 and packet[ADDRESS_AT] == ANYONE


def _is_request(packet: bytes, body_at: int) -> bool:
    size = len(packet) - body_at - TAG_BYTES
    is_whole = 0 <= size <= 2 * PACKET_WORDS and not size & 1
    return is_whole and CHALLENGE < packet[KIND_AT] & KIND_MASK < DONE
