"""Fault injection: links that lose, damage and delay frames on purpose, in both directions."""

import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from giveway.errors import InputError, option
from giveway.links.carrier import Arrival, Carrier
from giveway.links.codec import END
from giveway.links.link import Link

LONGEST_DELAY_S = 0.05
BURST_FRAMES = 5
_LONGEST_PACKET_BYTES = 117  # That every carrier takes.
_BOOT_LOG = b"ets Jul 29 2019 12:21:46\r\nrst:0x1 (POWERON_RESET),boot:0x13\r\n\xff\xfe\x80"


@dataclass(frozen=True)
class Faults:
    """The probability of each fault, for each frame."""

    loss: float = 0
    corrupt: float = 0  # One byte changes.
    duplicate: float = 0
    reorder: float = 0  # The next frame overtakes it.
    delay: float = 0  # For up to `LONGEST_DELAY_S`.
    burst: float = 0  # It and the frames after it are held, then delivered all at once.
    noise: float = 0  # A piece of a boot log comes before it.

    def __post_init__(self) -> None:
        for name, probability in vars(self).items():
            if not 0 <= probability <= 1:
                raise _no_probability(name, f"{probability:g}")

    @classmethod
    def parse(cls, probabilities: Mapping[str, str]) -> Self:
        names = [field.name for field in fields(cls)]
        values = {}
        for name, text in probabilities.items():
            if name not in names:
                raise InputError(
                    f"{option('faults')} {name}: no such fault.", f"Choose {', '.join(names)}."
                )
            try:
                values[name] = float(text)
            except ValueError:
                raise _no_probability(name, text) from None
        return cls(**values)


def _no_probability(name: str, text: str) -> InputError:
    return InputError(
        f"{option('faults')} {name}={text}: out of range.", "Give a probability, 0 to 1."
    )


class _Direction:
    """A queue from which frames come out late, changed, twice or never."""

    def __init__(self, faults: Faults, random: np.random.Generator) -> None:
        self._faults = faults
        self._random = random
        self._held: list[tuple[float, int, Arrival]] = []  # Until this time, or this many frames.
        self._count = 0

    def put(self, frame: bytes, peer: str = "") -> None:
        faults, random = self._faults, self._random
        self._count += 1
        if random.random() < faults.loss:
            return
        if random.random() < faults.corrupt:
            damaged = bytearray(frame)
            damaged[random.integers(len(frame))] ^= int(random.integers(1, 256))
            frame = bytes(damaged)
        if random.random() < faults.noise:
            frame = _BOOT_LOG[random.integers(len(_BOOT_LOG)) :] + frame
        now = time.monotonic()
        for _ in range(1 + (random.random() < faults.duplicate)):
            self._held.insert(self._place(), (*self._release(now), (peer, frame)))

    def take(self) -> bytes:
        return b"".join(frame for _, frame in self.take_each())

    def flush(self) -> bytes:
        """Return every frame that is held, due or not."""
        held, self._held = self._held, []
        return b"".join(frame for _, _, (_, frame) in held)

    def take_each(self) -> list[Arrival]:
        if not self._held:
            return []
        now = time.monotonic()
        due = [held for held in self._held if held[0] <= now or held[1] <= self._count]
        self._held = [held for held in self._held if held not in due]
        return [arrival for _, _, arrival in due]

    def _place(self) -> int:
        """Return where to queue a frame: ahead of any that is waiting to be overtaken."""
        overtaken = [at for at, held in enumerate(self._held) if held[1] == self._count]
        return min(overtaken, default=len(self._held))

    def _release(self, now: float) -> tuple[float, int]:
        faults, random = self._faults, self._random
        for until, count, _ in self._held:
            if self._count < count < self._count + BURST_FRAMES:
                return until, count
        if random.random() < faults.burst:
            return now + LONGEST_DELAY_S, self._count + BURST_FRAMES - 1
        if random.random() < faults.reorder:
            return now + LONGEST_DELAY_S, self._count + 1
        if random.random() < faults.delay:
            return now + random.random() * LONGEST_DELAY_S, 2**62
        return now, self._count


class FaultyLink:
    """Injects faults into the frames on a cable. Text to and from the REPL is left alone."""

    def __init__(self, link: Link, faults: Faults, random: np.random.Generator) -> None:
        self.driver = link.driver
        self.name = link.name
        self._link = link
        self._outward, self._inward = (_Direction(faults, child) for child in random.spawn(2))
        self._partial = b""

    def claim(self, length: int, seconds: float) -> bool:
        return self._link.claim(length, seconds)

    def send(self, data: bytes) -> None:
        if data.startswith(END):
            for chunk in filter(None, data.split(END)):
                self._outward.put(END + chunk + END)
            data = self._outward.take()
        elif data:  # On no cable does a frame arrive in the middle of what is typed after it.
            data = self._outward.flush() + data
        if data:
            self._link.send(data)

    def receive(self) -> bytes:
        if late := self._outward.take():
            self._link.send(late)
        if due := self._inward.take():
            return due
        arrived = self._link.receive()
        *chunks, self._partial = (self._partial + arrived).split(END)
        for chunk in filter(None, chunks):
            self._inward.put(END + chunk + END)
        text = b""
        if not arrived:  # What the board prints has no delimiter.
            text, self._partial = self._partial, b""
        return self._inward.take() + text

    def reopen(self, timeout_s: float) -> None:
        self._link.reopen(timeout_s)
        self.name = self._link.name

    def close(self) -> None:
        self._link.close()


class FaultyCarrier:
    """Injects faults into packets as they are on the air, tags included."""

    def __init__(self, carrier: Carrier, faults: Faults, random: np.random.Generator) -> None:
        self.window_bytes = carrier.window_bytes
        self._carrier = carrier
        self._outward, self._inward = (_Direction(faults, child) for child in random.spawn(2))
        self._sending = threading.Lock()

    def send(self, peer: str, packet: bytes) -> None:
        with self._sending:
            self._outward.put(packet, peer)
        self._send_due()

    def receive(self) -> list[Arrival]:
        self._send_due()
        for peer, packet in self._carrier.receive():
            self._inward.put(packet, peer)
        return self._inward.take_each()

    def address_of(self, peer: str) -> bytes:
        return self._carrier.address_of(peer)

    def reopen(self, timeout_s: float) -> None:
        self._carrier.reopen(timeout_s)

    def close(self) -> None:
        self._carrier.close()

    def _send_due(self) -> None:
        with self._sending:
            for peer, packet in self._outward.take_each():
                self._carrier.send(peer, packet[:_LONGEST_PACKET_BYTES])
