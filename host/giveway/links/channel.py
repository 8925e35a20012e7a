"""Sending a request and waiting for its reply, with retries."""

import random
import threading
import time
from collections import deque
from collections.abc import Generator
from typing import TypeVar

from giveway.errors import RunError
from giveway.files.text import printable
from giveway.links import deadlines
from giveway.links.codec import END, Frame, from_wire, to_wire
from giveway.links.link import Link
from giveway.links.timer import RetryTimer
from giveway_core.messages import DONE

Answer = TypeVar("Answer")
Pending = Generator[None, None, Answer]  # Yields while it waits, so that others can take turns.

PROMPT = b"\n>>> "
_SLOW_TRIES, _SLOW_CALLS = 12, 4  # Round trips that a slow radio gets on top of the timeout.
_CONSOLE_BYTES = 4096
_jitter = random.Random()


class SilenceError(RunError):
    """The firmware does not answer."""

    def __init__(self, cause: str = "it does not answer.", remedy: str = "") -> None:
        super().__init__(cause, remedy)


class AtReplError(SilenceError):
    """The firmware has ended: it met an exception, or noise on the line was read as Ctrl-C."""

    def __init__(self, cause: str = "its firmware is not running.", remedy: str = "") -> None:
        super().__init__(cause, remedy)


def awaited(pending: Pending[Answer]) -> Answer:
    """Run a pending request to its end, and return its answer."""
    try:
        while True:
            next(pending)
    except StopIteration as end:
        answer: Answer = end.value
        return answer


class Channel:
    """Requests and replies on one link. What else the board prints is kept as its console."""

    def __init__(self, link: Link) -> None:
        self.link = link
        self.timer = RetryTimer()
        self.requests = self.retries = 0
        self.last_heard: float | None = None  # By `time.monotonic`.
        self.last_sent = 0.0
        self._sending = threading.Lock()
        self._waited_s = 0.0  # For the current answer. Waiting for a turn does not count.
        self.recent_frames: deque[tuple[str, Frame]] = deque(maxlen=16)
        self._repeated: int | None = None  # The number of the last request that took a retry.
        self._copies_due = 0  # Further answers to it that one try would explain.
        self._console = b""
        self._partial = b""

    @property
    def console(self) -> str:
        """The latest of what the board sent that was not a frame, as printable text."""
        text = (self._console + self._partial).decode(errors="ignore")
        return "\n".join(map(printable, text.replace("\r", "").split("\n")))

    @property
    def console_excerpt(self) -> str:
        """A sentence to end an error message with, if the board has printed anything."""
        console = self.console.strip()[-600:]
        return console and f" It last printed:\n{console}"

    def ask(self, request: Frame, busy_s: float = 0) -> Pending[Frame]:
        """Repeat a request until it is answered. The first repeat waits for `busy_s`."""
        wire, timer, driver = self._encode_and_log(request), self.timer, self.link.driver
        copies = 1 if driver.is_wireless else timer.copies
        timeout_s = deadlines.ANSWER_S + _SLOW_TRIES * driver.exchange_s(len(wire))
        self.requests += 1
        self.retries += copies - 1
        self._waited_s = 0.0
        attempt = 0
        if busy_s and (reply := (yield from self._try(wire, request, busy_s))):
            return reply
        timeout_s += busy_s
        while not (
            reply := (yield from self._try(wire * copies, request, timer.timeout_s(attempt)))
        ):
            if self._waited_s > timeout_s:
                raise SilenceError
            timer.missed()
            self.retries += copies
            attempt += 1
        timer.answered(self._waited_s, attempt > 0)
        if attempt:
            self._repeated, self._copies_due = request.sequence, copies - 1
        return reply

    def call(
        self, request: Frame, timeout_s: float, every_s: float = deadlines.HELLO_EVERY_S
    ) -> Frame:
        """Repeat a request about `every_s` apart, for a board that may still be starting.

        The interval varies. Calls are broadcast, and a Pico W before MicroPython 1.26 holds one
        datagram, so of two calls that kept in step it would always lose the second.
        """
        wire = self._encode_and_log(request)
        timeout_s += _SLOW_CALLS * self.link.driver.exchange_s(len(wire))
        self._waited_s = 0.0
        while not (reply := awaited(self._try(wire, request, every_s * _jitter.uniform(0.5, 1.5)))):
            if self._waited_s > timeout_s:
                raise SilenceError
        return reply

    def ping(self, request: Frame) -> float | None:
        """Return the round-trip time of a single try, or None if it is lost."""
        self._waited_s = 0.0
        return (
            self._waited_s
            if awaited(self._try(self._encode_and_log(request), request, deadlines.LONGEST_RETRY_S))
            else None
        )

    def send_now(self, wire: bytes) -> None:
        """Send a frame without waiting for a turn. Any thread may."""
        with self._sending:
            self.last_sent = time.monotonic()
            self.link.send(wire)

    def type(self, keys: bytes, until: bytes, timeout_s: float = deadlines.ANSWER_S) -> bytes:
        """Type at the REPL. Return what the board prints until `until` appears, or time is up."""
        self.link.send(keys)
        text, self._partial = self._partial, b""
        give_up = time.perf_counter() + timeout_s
        while until not in text and time.perf_counter() < give_up:
            text += self.link.receive()
        self._add_to_console(text)
        return text

    def _encode_and_log(self, request: Frame) -> bytes:
        self.recent_frames.append(("sent", request))
        return to_wire(request)

    def _try(self, wire: bytes, request: Frame, timeout_s: float) -> Pending[Frame | None]:
        timeout_s = max(timeout_s, self.link.driver.exchange_s(len(wire)))
        yield from self._send(wire, timeout_s)
        return (yield from self._await(request, timeout_s))

    def _send(self, wire: bytes, turn_s: float) -> Pending[None]:
        while not self.link.claim(len(wire), turn_s):
            yield
        self.send_now(wire)

    def _await(self, request: Frame, timeout_s: float) -> Pending[Frame | None]:
        began = time.perf_counter()
        while True:
            yield
            is_late = time.perf_counter() >= began + timeout_s  # Before reading, in case we stall.
            reply = self._read_reply(request)
            if reply or is_late:
                self._waited_s += time.perf_counter() - began
                return reply

    def _read_reply(self, request: Frame) -> Frame | None:
        *chunks, self._partial = (self._partial + self.link.receive()).split(END)
        answer = None
        for chunk in filter(None, chunks):
            if not (frame := from_wire(chunk)):
                self._add_to_console(chunk)
            elif frame.kind >= DONE:
                self.recent_frames.append(("received", frame))
                self.last_heard = time.monotonic()
                if (frame.address, frame.sequence) == (request.address, request.sequence):
                    answer = frame
                elif frame.sequence == self._repeated:
                    self._copies_due -= 1
                    if self._copies_due < 0:
                        self.timer.answered_twice()
        if PROMPT in self._partial or len(self._partial) > _CONSOLE_BYTES:
            text, self._partial = self._partial, b""
            self._add_to_console(text)
            if PROMPT in text and not answer:
                raise AtReplError
        return answer

    def _add_to_console(self, text: bytes) -> None:
        self._console = (self._console + text)[-_CONSOLE_BYTES:]
