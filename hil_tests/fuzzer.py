"""Streams hostile frames at a robot, and between bursts makes sure that it still answers."""

import struct
from contextlib import suppress
from itertools import cycle

from giveway.fleet.client import RefusedError
from giveway.links.codec import END, Frame, to_wire
from giveway_core import layout, messages
from giveway_core.frames import PACKET_WORDS

from .hostile import LEARNERS, Hostile

FRAMES_PER_STATE = 50


class Fuzzer:
    def __init__(self, client, burst_bytes, seed=0):
        self.client = client
        self.frames = 0
        self._burst_bytes = burst_bytes
        self._random = Hostile(seed)
        self._identity = client.hello()
        self._version = 0

    def run(self, frames):
        for code in cycle(LEARNERS):
            if self.frames >= frames:
                return
            tables = self._random.tables(code)
            self._version = int(tables.words[layout.LIST_VERSION])
            with suppress(RefusedError):
                self.client.load(tables.words)
            self._stream(tables)

    def _stream(self, tables):
        burst = b""
        for _ in range(FRAMES_PER_STATE):
            burst += self._wire(tables)
            self.frames += 1
            if len(burst) >= self._burst_bytes:
                self._send(burst)
                burst = b""
        self._send(burst)

    def _send(self, burst):
        self.client.channel.link.send(burst)
        for _ in range(2):  # The first ends any request whose parts were left waiting.
            with suppress(RefusedError):
                self.client.request(messages.NEXT)
                return
        raise AssertionError("The robot refuses a good frame.")

    def _wire(self, tables):
        random = self._random
        kind = random.random()
        if kind < 0.75:
            request, body = self._request(tables)
            return to_wire(self.client.next_frame(request, body[:PACKET_WORDS]))
        if kind < 0.85:
            return to_wire(self._misaddressed())
        if kind < 0.95:
            upcoming = (self.client.sequence + 1) & 0xFFFF
            frame = Frame(self.client.address, messages.TICK, upcoming, random.tick(tables))
            noise = self._damaged(to_wire(frame)[1:-1])
        else:
            noise = random.randbytes(random.choice((2, 7, 9, 125, 127, random.randint(1, 130))))
        return END + noise.replace(b"\x03", b"\x04") + END  # Ctrl-C rightly stops a robot.

    def _request(self, tables):
        """Return a kind and body, to be sent in sequence so that they reach a handler."""
        random, size = self._random, len(tables.words)
        kind = random.random()
        if kind < 0.65:
            return messages.TICK, random.tick(tables)
        if kind < 0.8:
            return messages.EDIT, self._edit(tables)
        offset = [random.choice((random.word(), size - random.randrange(6))), random.mostly(0)]
        if kind < 0.85:
            return messages.READ, [*offset, random.word()]
        if kind < 0.86:
            return messages.WRITE, offset + random.words(random.randrange(8))
        if kind < 0.87:
            return messages.SHAPE, [
                *map(random.mostly, tables.words[: layout.SHAPE_WORDS].tolist())
            ]
        if kind < 0.91:
            return messages.PART, random.words(random.choice((1, 3, PACKET_WORDS)))
        kinds = random.choice((messages.TICK + 1, messages.DONE))
        return random.randrange(kinds), random.words(random.randrange(8))

    def _edit(self, tables):
        random, count = self._random, self._random.randint(1, 2)
        edit = [self._version]
        for _ in range(count):
            edit += random.operation(tables)
        if len(edit) <= PACKET_WORDS and random.random() < 0.6:
            self._version = (self._version + count) & 0xFFFF
            return edit
        edit[random.randrange(1, 3)] = random.choice((tables.cells + 3, 0xFFFF))
        return edit[: random.choice((len(edit), random.randrange(len(edit))))]

    def _misaddressed(self):
        """Return a valid frame that is out of turn, for another robot, or outside any session."""
        random, client = self._random, self.client
        sequence = (client.sequence - random.choice((0, 1, 2, 0x8000))) & 0xFFFF
        if random.random() < 0.2:  # Never with the number that would end our session.
            unique_id = struct.unpack("<4H", bytes.fromhex(self._identity.id))
            stale = (self._identity.session + random.randint(1, 0xFFFF)) & 0xFFFF
            body = (*unique_id, stale, *random.words(random.choice((2, 2, 2, 1, 3))))
            return Frame(messages.ANYONE, messages.OPEN, sequence, body)
        address = random.choice((client.address, messages.ANYONE, random.randrange(256)))
        body = random.words(random.choice((0, 7, random.randint(0, PACKET_WORDS))))
        return Frame(address, random.randrange(32), sequence, tuple(body))

    def _damaged(self, chunk):
        random, at = self._random, self._random.randrange(1, len(chunk))
        flipped = bytes([chunk[at] ^ 1 << random.randrange(8)])
        return random.choice(
            (chunk[:at], chunk[:at] + flipped + chunk[at + 1 :], chunk + chunk[at:])
        )
