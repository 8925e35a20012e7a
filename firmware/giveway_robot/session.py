"""The robot's end of the protocol: bytes of a request in, bytes of a reply out."""

from array import array
from collections.abc import Callable

import micropython

from giveway_core.frames import BODY, FRAME_WORDS, PACKET_WORDS, ROUTE, SEQUENCE, WIRE_BYTES, encode
from giveway_core.layout import copy_words
from giveway_core.messages import (
    ANYONE,
    DONE,
    HELLO,
    ID_WORDS,
    MALFORMED,
    MESSAGE_WORDS,
    NEXT,
    NO_SESSION,
    NO_TABLES,
    OPEN,
    PART,
    REFUSED,
    STALE,
    TICK,
)
from giveway_core.sequencing import (
    ADDRESS,
    IGNORED,
    KNOWN_CELLS,
    OUTSIDE,
    PACKET,
    REPEATED,
    REPLY_AT,
    REPLY_END,
    SENT_WORDS,
    SESSION_WORDS,
    STAGED,
    TOO_LONG,
    WORDS,
    admit,
    respond,
)
from giveway_robot.build import BUILD, RELEASE
from giveway_robot.heap import free_bytes
from giveway_robot.tables import RefusalError, Tables, halves


def _words(count: int) -> "array[int]":
    return array("H", bytes(2 * count))


class Session:
    """Dispatches requests to their handlers, and keeps the last reply for a repeat."""

    def __init__(self, unique_id: bytes) -> None:
        self.output = bytearray(WIRE_BYTES)
        self.id = array("H", (unique_id + bytes(2 * ID_WORDS))[: 2 * ID_WORDS])
        self._id = tuple(self.id)
        self._received = _words(FRAME_WORDS)
        self._session = _words(SESSION_WORDS)
        self._session[ADDRESS] = ANYONE
        self.request = _words(MESSAGE_WORDS)
        self.reply = _words(MESSAGE_WORDS)
        self._buffers = self._session, self._received, self.request, self.reply, self.output
        self.tables = Tables(self.request, self.reply)
        # By kind: from the length of `request` to the length of `reply`.
        self.services = self.tables.services()
        # By kind, for frames that are addressed to anyone: from a body to the answer's, if any.
        self.calls: dict[int, Callable[[tuple[int, ...]], tuple[int, ...] | None]] = {}
        self.number = 0

    def address(self) -> int:
        return self._session[ADDRESS]

    def sequence(self) -> int:
        return self._session[SEQUENCE]

    @micropython.native  # As bytecode, a function of this size takes its frame from the heap.
    def receive(self, wire: "bytearray | memoryview", length: int) -> int:
        """Serve the bytes between two delimiters. Return how much of `output` to send."""
        session, received, request, reply, output = self._buffers  # Cheaper than five lookups.
        words = admit(session, received, request, wire, length)
        if words < 0:
            return self._answer_other(words)
        tables = self.tables
        return respond(session, reply, output, 0, tables.step(tables.state, request, words, reply))

    def _answer_other(self, verdict: int) -> int:
        session = self._session
        if verdict == IGNORED:
            return 0
        if verdict == OUTSIDE:
            return self._outside(session[WORDS])
        if verdict == REPEATED:
            return encode(session, self.output, session[SENT_WORDS])
        if verdict == TOO_LONG:
            return self._final_reply(REFUSED, (MALFORMED,))
        try:
            return self._serve(self._received[ROUTE] >> 8, session[WORDS])
        except RefusalError as refusal:
            return self._final_reply(REFUSED, refusal.args)
        finally:
            session[KNOWN_CELLS] = self.tables.cells

    def _serve(self, kind: int, words: int) -> int:
        """Act on a new request that is not a valid tick."""
        session = self._session
        start = end = 0
        if kind == PART:
            session[STAGED] = words
        elif kind == NEXT:
            start = session[REPLY_AT]
            end = session[REPLY_END]
        elif kind in self.services:
            end = self.services[kind](words)
        else:
            raise RefusalError(NO_TABLES if kind == TICK and not self.tables.cells else MALFORMED)
        return respond(session, self.reply, self.output, start, end)

    def _outside(self, words: int) -> int:
        """Answer a frame that is not part of the session, leaving the cached reply as it is."""
        kind, address = divmod(self._received[ROUTE], 256)
        if address != ANYONE:
            restarted = self._session[ADDRESS] == ANYONE
            return self._answer(REFUSED, (NO_SESSION,) + self._id) if restarted else 0
        if kind == HELLO:
            about = (self.number, RELEASE) + halves(BUILD) + halves(free_bytes())
            return self._answer(DONE, self._id + about)
        body = tuple(self._received[BODY : BODY + words])
        if kind == OPEN and words == ID_WORDS + 3 and body[:ID_WORDS] == self._id:
            return self._open(*body[ID_WORDS:])
        answer = self.calls[kind](body) if kind in self.calls else None
        return 0 if answer is None else self._answer(DONE, answer)

    def _open(self, number: int, address: int, packet_words: int) -> int:
        session, sequence = self._session, self._received[SEQUENCE]
        if address >= ANYONE or not 0 < packet_words <= PACKET_WORDS:
            return self._answer(REFUSED, (MALFORMED,))
        if number == self.number:
            self.number = (number + 1) & 0xFFFF
            session[ADDRESS], session[PACKET], session[SEQUENCE] = address, packet_words, sequence
            return self._final_reply(DONE, ())
        if session[ADDRESS] == address and session[SEQUENCE] == sequence:
            return self._answer(DONE, ())
        return self._answer(REFUSED, (STALE,))

    def _final_reply(self, kind: int, body: "tuple[int, ...]") -> int:
        """End whatever request or reply was under way with this reply, and cache it."""
        session = self._session
        session[STAGED] = session[REPLY_AT] = session[REPLY_END] = 0
        session[SENT_WORDS] = len(body)
        return self._encode(session, kind, body)

    def _answer(self, kind: int, body: "tuple[int, ...]") -> int:
        return self._encode(self._received, kind, body)

    def _encode(self, frame: "array[int]", kind: int, body: "tuple[int, ...]") -> int:
        frame[ROUTE] = (self._received[ROUTE] & 0xFF) | (kind << 8)
        copy_words(frame, BODY, array("H", body), 0, len(body))
        return encode(frame, self.output, len(body))
