"""A wireless medium that robots share. It schedules requests, and checks and routes replies."""

import hmac
import secrets
import threading
import time
from collections import deque
from dataclasses import dataclass, field

from giveway.links.carrier import Carrier
from giveway.links.codec import Frame
from giveway.links.driver import LinkDriver
from giveway.links.link import LinkLostError
from giveway.links.serial_device import POLL_S
from giveway_core.messages import ANYONE
from giveway_core.packets import ADDRESS_AT, COUNT_AT, HEAD_BYTES, REPLY, TAG_BYTES

Inbox = deque[tuple["Sent", str, bytes]]  # Authentic replies, with their requests and senders.

_QUEUE_TIMEOUT_S = 0.1  # Whoever has not asked for so long has left the queue.


def tag(key: bytes, context: bytes, signed: bytes) -> bytes:
    return hmac.digest(key, context + signed, "sha256")[:TAG_BYTES]


@dataclass(eq=False)
class Sent:
    """A request that was sent, with the tags of the replies that it has had."""

    frame: Frame
    tag: bytes
    inbox: Inbox
    replies: set[bytes] = field(default_factory=set)


@dataclass
class _Turn:
    until: float
    length: int
    inbox: Inbox
    sent: Sent | None = None


class Medium:
    """Gives robots turns to send. A turn ends with its reply or its timeout. Thread-safe."""

    def __init__(self, driver: LinkDriver, carrier: Carrier, key: bytes) -> None:
        self.driver = driver
        self.carrier = carrier
        self.rejected = 0  # Packets that were no new, authentic reply.
        self._key = key
        self._sent: dict[tuple[int, int], Sent] = {}
        self._turns: list[_Turn] = []
        self._queue: dict[int, float] = {}  # Who is waiting, and when each last asked.
        self._calls = secrets.randbelow(256)
        self._is_lost = False
        self._state, self._receiving = threading.Lock(), threading.Lock()

    def claim(self, inbox: Inbox, length: int, seconds: float) -> bool:
        window, now = self.carrier.window_bytes, time.monotonic()
        if window is None:
            return True
        with self._state:
            self._turns = [turn for turn in self._turns if turn.until > now]
            self._queue[id(inbox)] = now
            while now - self._queue[first := next(iter(self._queue))] > _QUEUE_TIMEOUT_S:
                del self._queue[first]
            fits = not self._turns or sum(turn.length for turn in self._turns) + length <= window
            if fits and first == id(inbox):
                del self._queue[first]
                self._turns.append(_Turn(now + seconds, length, inbox))
                return True
        if fits:
            time.sleep(POLL_S / 10)
        else:
            self.listen()
        return False

    def next_call_count(self) -> int:
        """Return a count for a packet outside a session, where all have the same address."""
        with self._state:
            self._calls = (self._calls + 1) & 0xFF
            return self._calls

    def send(self, inbox: Inbox, frame: Frame, peer: str, context: bytes, signed: bytes) -> None:
        sent = Sent(frame, tag(self._key, context, signed), inbox)
        with self._state:
            self._sent[signed[ADDRESS_AT], signed[COUNT_AT]] = sent
            for turn in self._turns:
                if turn.inbox is inbox:
                    turn.sent = sent
            try:
                self.carrier.send(peer, signed + sent.tag)
            except LinkLostError:
                self._is_lost = True
                raise

    def listen(self) -> None:
        """Put the replies that have arrived in their inboxes."""
        if not self._receiving.acquire(blocking=False):
            time.sleep(2 * POLL_S)
            return
        try:
            for peer, packet in self.carrier.receive():
                self._deliver(peer, packet)
        except LinkLostError:
            self._is_lost = True
            raise
        finally:
            self._receiving.release()

    def reopen(self, timeout_s: float) -> None:
        """Reopen a lost carrier. Every robot asks for this, and only the first needs it."""
        with self._receiving, self._state:
            if self._is_lost:
                self.carrier.reopen(timeout_s)
                self._is_lost = False

    def _deliver(self, peer: str, packet: bytes) -> None:
        signed, given = packet[:-TAG_BYTES], packet[-TAG_BYTES:]
        sent = len(signed) >= HEAD_BYTES and self._sent.get((packet[ADDRESS_AT], packet[COUNT_AT]))
        if not sent or given in sent.replies or not self._is_authentic(sent, peer, packet):
            self.rejected += 1
            return
        sent.replies.add(given)
        sent.inbox.append((sent, peer, signed))
        with self._state:
            self._turns = [turn for turn in self._turns if turn.sent is not sent]

    def _is_authentic(self, sent: Sent, peer: str, packet: bytes) -> bool:
        context = bytes([REPLY]) + sent.tag
        if sent.frame.address == ANYONE:  # This reply decides where later packets go.
            context += self.carrier.address_of(peer)
        expected = tag(self._key, context, packet[:-TAG_BYTES])
        return hmac.compare_digest(packet[-TAG_BYTES:], expected)
