"""The host's end of the protocol, for one robot."""

import secrets
import struct
import zlib
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from giveway.engine.records import Words
from giveway.errors import RunError
from giveway.files.text import printable
from giveway.fleet.firmware.build import build_number, unpack_release
from giveway.fleet.fleet_file import Board
from giveway.fleet.repl import restart_firmware
from giveway.fleet.slots import Slot
from giveway.links import deadlines
from giveway.links.channel import AtReplError, Channel, Pending, SilenceError, awaited
from giveway.links.codec import Frame, halves, to_wire
from giveway.links.link import Link
from giveway_core import layout, messages
from giveway_core.driving import CONTROL_PERIOD
from giveway_core.frames import OVERHEAD_BYTES, WIRE_BYTES
from giveway_core.messages import ANYONE, ID_WORDS, MESSAGE_WORDS
from giveway_core.packets import HEAD_BYTES, TAG_BYTES
from giveway_core.saving import RESTORE, SAVE

_PACKET_OVERHEAD_BYTES = HEAD_BYTES + TAG_BYTES + 2

_START_ATTEMPTS = 3
_WRONG_LENGTH = "its reply has the wrong length.", "Flash the firmware again."
_REASONS = {
    messages.NO_SESSION: "it has restarted",
    messages.STALE: "the request is out of date",
    messages.MALFORMED: "the request is malformed",
    messages.NO_TABLES: "it has no tables",
    messages.NO_MEMORY: "the tables do not fit its memory",
    messages.BAD_STATE: "the tables arrived damaged",
}


class RefusedError(RunError):
    """The robot has answered a request with REFUSED."""

    def __init__(self, reason: int, *details: int) -> None:
        super().__init__(f"it refused a request, because {_REASONS.get(reason, reason)}.")
        self.reason = reason
        self.details = details


class Identity(NamedTuple):
    """The reply to HELLO."""

    id: str
    session: int
    release: str
    build: int
    free_bytes: int


class Status(NamedTuple):
    """The reply to STATUS."""

    tables_crc: int
    state_crc: int
    free_bytes: int
    layout_version: int
    cells: int
    capacity: int
    entries: int


class About(NamedTuple):
    """The reply to ABOUT. The role, state and channel are those of the board's link."""

    role: int
    state: int
    channel: int
    micropython: str
    chip: str


class Client:
    """Makes the protocol's requests of one robot."""

    def __init__(
        self, link: Link, address: int = 0, packet_bytes: int = WIRE_BYTES, slot: Slot | None = None
    ) -> None:
        self.channel = Channel(link)
        self.address = address
        self.slot = slot or Slot(Board(port=link.name))
        overhead = _PACKET_OVERHEAD_BYTES if link.driver.is_wireless else OVERHEAD_BYTES
        self.packet_words = (packet_bytes - overhead) // 2
        # Frames of an earlier session, still on their way, must not pass for ours.
        self.sequence = secrets.randbelow(0x10000)

    @property
    def start_up_s(self) -> float:
        chassis = self.slot.board.chassis
        return max(deadlines.START_UP_S, chassis.start_up_s * deadlines.SCALE if chassis else 0)

    def call(
        self,
        kind: int,
        body: Sequence[int] = (),
        timeout_s: float = deadlines.ANSWER_S,
        every_s: float = deadlines.HELLO_EVERY_S,
    ) -> tuple[int, ...]:
        """Make a request outside any session."""
        request = Frame(ANYONE, kind, secrets.randbelow(0x10000), tuple(body))
        return _checked(self.channel.call(request, timeout_s, every_s)).body

    def hello(self, timeout_s: float = deadlines.ANSWER_S) -> Identity:
        body = self.call(messages.HELLO, (), timeout_s)
        session, release, build, free = _unpacked("HHII", body[ID_WORDS:])
        unique_id = struct.pack(f"<{ID_WORDS}H", *body[:ID_WORDS]).hex()
        return Identity(unique_id, session, unpack_release(release), build, free)

    def about(self) -> About:
        body = self.call(messages.ABOUT)
        link, version = _unpacked("HH", body[:2])
        chip = struct.pack(f"<{len(body) - 2}H", *body[2:]).rstrip(b"\0")
        name = printable(chip.decode(errors="ignore"))
        return About(link & 15, link >> 4 & 15, link >> 8, unpack_release(version), name)

    def ping(self) -> float | None:
        return self.channel.ping(Frame(ANYONE, messages.ABOUT, secrets.randbelow(0x10000)))

    def call_without_waiting(self) -> None:
        """Let the robot hear from the host, and ignore its answer. Any thread may."""
        self.channel.send_now(to_wire(Frame(ANYONE, CONTROL_PERIOD, secrets.randbelow(0x10000))))

    def identify(self) -> Identity:
        """Say hello. On a wire, start the firmware first if the board is doing something else."""
        if self.channel.link.driver.is_wireless:
            return self.hello(self.start_up_s)
        with suppress(SilenceError):
            return self.hello(deadlines.HELLO_S)
        for _ in range(_START_ATTEMPTS - 1):
            with suppress(AtReplError):  # A damaged byte can be a Ctrl-C, which ends it again.
                return self.restart()
        return self.restart()

    def restart(self) -> Identity:
        restart_firmware(self.channel)
        return self.hello(self.start_up_s)

    def open(self, identity: Identity) -> None:
        """Begin a session with a robot that has just said hello."""
        body = (*id_words(identity.id), identity.session, self.address, self.packet_words)
        _checked(awaited(self.channel.ask(self.next_frame(messages.OPEN, body, ANYONE))))

    def request(self, kind: int, body: Sequence[int] = ()) -> tuple[int, ...]:
        return awaited(self.ask(kind, body))

    def ask(self, kind: int, body: Sequence[int] = ()) -> Pending[tuple[int, ...]]:
        """Send a request in as many packets as it needs, and gather the whole reply."""
        size = self.packet_words
        while len(body) > size:
            yield from self._ask(messages.PART, body[:size])
            body = body[size:]
        reply = yield from self._ask(kind, body)
        words = reply.body
        while reply.kind == messages.MORE and len(words) < MESSAGE_WORDS:
            reply = yield from self._ask(messages.NEXT, ())
            words += reply.body
        return words

    def next_frame(self, kind: int, body: Sequence[int], address: int | None = None) -> Frame:
        self.sequence = (self.sequence + 1) & 0xFFFF
        return Frame(self.address if address is None else address, kind, self.sequence, tuple(body))

    def load(self, state: Words) -> None:
        """Replace the robot's whole state."""
        try:
            self.request(messages.SHAPE, state[: layout.SHAPE_WORDS].tolist())
        except RefusedError as refusal:
            if refusal.reason == messages.MALFORMED:
                refusal.cause = "it does not have this method's update rule."
                refusal.remedy = "Install it with giveway flash and the same --method."
            raise
        size = self.packet_words - 2
        for offset in range(layout.SHAPE_WORDS, len(state), size):
            if (chunk := state[offset : offset + size]).any():  # A new state is all zeros.
                self.request(messages.WRITE, [*halves(offset), *chunk.tolist()])
        self.request(messages.COMMIT, halves(zlib.crc32(state.data)))

    def read(self, words: int) -> Words:
        """Return the first so many words of the robot's state."""
        chunks = [
            self.request(messages.READ, [*halves(offset), min(MESSAGE_WORDS, words - offset)])
            for offset in range(0, words, MESSAGE_WORDS)
        ]
        if sum(map(len, chunks)) != words:
            raise RunError(*_WRONG_LENGTH)
        return np.concatenate(chunks).astype(np.uint16)

    def status(self) -> Status:
        *figures, entries = _unpacked(f"III{layout.SHAPE_WORDS}HH", self.request(messages.STATUS))
        (tables_crc, state_crc, free), shape = figures[:3], figures[3:]
        version, cells, capacity = (
            shape[at] for at in (layout.VERSION, layout.CELLS, layout.CAPACITY)
        )
        return Status(tables_crc, state_crc, free, version, cells, capacity, entries)

    def _ask(self, kind: int, body: Sequence[int]) -> Pending[Frame]:
        busy_s = deadlines.SAVE_S if kind in (SAVE, RESTORE) else 0
        return _checked((yield from self.channel.ask(self.next_frame(kind, body), busy_s)))


def id_words(unique_id: str) -> tuple[int, ...]:
    return struct.unpack(f"<{ID_WORDS}H", bytes.fromhex(unique_id))


def require_this_build(identity: Identity) -> None:
    if identity.build != build_number():
        raise RunError(
            f"its firmware ({identity.release}, build {identity.build:08x}) is not this "
            f"host's (build {build_number():08x}).",
            "Run giveway flash.",
        )


def _checked(reply: Frame) -> Frame:
    if reply.kind == messages.REFUSED:
        raise RefusedError(*reply.body or (0,))
    return reply


def _unpacked(form: str, words: Sequence[int]) -> tuple[int, ...]:
    try:
        return struct.unpack(f"<{form}", struct.pack(f"<{len(words)}H", *words))
    except struct.error:
        raise RunError(*_WRONG_LENGTH) from None
