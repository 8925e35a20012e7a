"""One robot's wireless link, which turns frames into the packets of `giveway_core.packets`."""

import json
import secrets
import struct
import time
from collections import deque
from contextlib import suppress
from pathlib import Path

from giveway.files.atomic import write_atomically
from giveway.fleet.slots import Slot
from giveway.links.carrier import EVERYONE
from giveway.links.codec import END, Frame, from_wire, to_wire
from giveway.links.medium import Inbox, Medium
from giveway_core.frames import PACKET_WORDS
from giveway_core.messages import ANYONE, DONE, OPEN
from giveway_core.packets import (
    CHALLENGE,
    COUNT_BYTES,
    HEAD_BYTES,
    IN_SESSION,
    KIND_AT,
    NONCE_BYTES,
    OUTSIDE,
    SEQUENCE_MASK,
    SEQUENCE_SHIFT,
    STAMP_BYTES,
)


class AuthenticatedLink:
    """A `Link` over a shared medium.

    While a session is open, its nonce and the robot's address are in a file in `folder`. With them,
    another process can stop the robot without hearing from it first.
    """

    def __init__(self, medium: Medium, slot: Slot, folder: Path) -> None:
        self.driver = medium.driver
        self.name = str(medium.driver)
        self.medium = medium
        self._slot = slot
        self._folder = folder
        self._session_file: Path | None = None
        self._inbox: Inbox = deque()
        self._nonce, self._peer = self._read_session_file()
        self._session_nonce = b""
        self._count = self._stamp = self._tries = 0
        self._latest: Frame | None = None
        self._turn = 0, 0.0
        self._is_challenged = False

    def claim(self, length: int, seconds: float) -> bool:
        self._turn = length, seconds
        return self.medium.claim(self._inbox, length, seconds)

    def send(self, data: bytes) -> None:
        for frame in filter(None, map(from_wire, data.split(END))):
            self._tries = self._tries + 1 if frame == self._latest else 0
            self._latest = frame
            self._send(frame)

    def receive(self) -> bytes:
        if self._is_challenged and self._latest and self.claim(*self._turn):
            self._tries = 0
            self._send(self._latest)
        if not self._inbox:
            self.medium.listen()
        wire = b""
        while self._inbox:
            sent, peer, packet = self._inbox.popleft()
            kind, body = packet[KIND_AT], packet[HEAD_BYTES:]
            if sent.frame.address == ANYONE:
                self._peer, self._nonce, body = peer, body[:NONCE_BYTES], body[NONCE_BYTES:]
                self._follow_reply(sent.frame, kind, body)
            if kind != CHALLENGE and len(body) <= 2 * PACKET_WORDS:
                words = struct.unpack_from(f"<{len(body) // 2}H", body)
                wire += to_wire(sent.frame._replace(kind=kind, body=words))
        return wire

    def reopen(self, timeout_s: float) -> None:
        self._peer = EVERYONE
        self.medium.reopen(timeout_s)

    def close(self) -> None:
        if self._session_file:
            with suppress(OSError):  # Windows refuses while another process reads it.
                self._session_file.unlink()

    def _send(self, frame: Frame) -> None:
        self._is_challenged = False
        kind = frame.kind | (frame.sequence & SEQUENCE_MASK) << SEQUENCE_SHIFT
        body, peer = struct.pack(f"<{len(frame.body)}H", *frame.body), self._peer
        if frame.address == ANYONE:
            self._stamp = max(self._stamp + 1, time.time_ns())
            context, count = bytes([OUTSIDE]), self.medium.next_call_count()
            stamp = self._stamp.to_bytes(STAMP_BYTES, "big")
            body = bytes.fromhex(self._slot.id or "") + self._nonce + stamp + body
            peer = EVERYONE if self._tries % 2 else peer  # It may have a new address.
        else:
            count = self._count = self._count + 1
            context = bytes([IN_SESSION]) + self._session_nonce
            context += count.to_bytes(COUNT_BYTES, "little")
        head = bytes([frame.address, kind, count & 0xFF])
        self.medium.send(self._inbox, frame, peer, context, head + body)

    def _follow_reply(self, request: Frame, kind: int, body: bytes) -> None:
        if kind == CHALLENGE:
            self._stamp = max(self._stamp, int.from_bytes(body, "big"))
            self._is_challenged = request == self._latest
        elif (request.kind, kind) == (OPEN, DONE) and self._nonce != self._session_nonce:
            self._session_nonce, self._count = self._nonce, 0
            self.close()
            self._session_file = self._session_path()
            with suppress(OSError):
                self._folder.mkdir(mode=0o700, exist_ok=True)
                text = json.dumps([self._nonce.hex(), self._peer])
                write_atomically(self._session_file, text, is_private=True)

    def _read_session_file(self) -> tuple[bytes, str]:
        """Return the nonce and peer. With no file, a random nonce defeats recorded challenges."""
        try:
            nonce, peer = json.loads(self._session_path().read_bytes())
        except (OSError, ValueError):
            return secrets.token_bytes(NONCE_BYTES), EVERYONE
        return bytes.fromhex(nonce), peer

    def _session_path(self) -> Path:
        return self._folder / f"{self._slot.id}.{self.driver.kind}.json"
