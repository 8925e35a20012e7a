"""Times parts of the firmware by the clock that it is given, and prints what it finds."""

import gc
from array import array
from binascii import crc32
from collections.abc import Callable
from typing import Any

import machine

from giveway_core.messages import MESSAGE_WORDS
from giveway_robot.links import serve
from giveway_robot.serial_link import SerialLink
from giveway_robot.session import Session
from giveway_robot.tables import learner_step


class Stopwatch:
    def __init__(self, clock: "Callable[[], int]") -> None:
        self.clock = clock
        self.overhead = 0
        readings = []
        for _ in range(3):
            began = clock()
            ended = clock()
            readings.append(self.between(began, ended))
        self.overhead = min(readings)

    def between(self, began: int, ended: int) -> int:
        return ((ended - began) & 0x3FFFFFFF) - self.overhead

    def ticks(self) -> None:
        """Serve the host, timing all that follows the loading of a state, until told to stop."""
        clock, link, session = self.clock, SerialLink(), Session(machine.unique_id())
        while not session.tables.cells:
            serve(link, session)
        total = longest = port = 0
        gc.collect()
        gc.disable()
        allocated = gc.mem_alloc()
        while True:
            began = clock()
            length = link.receive(60_000)
            received = clock()
            if not length:  # The frame is on its way.
                port += self.between(began, received)
                continue
            if length == 1:  # No frame is so short: it is the host's sign to stop.
                break
            answer = session.receive(link.input, length)
            answered = clock()
            link.send(session.output, answer)
            sent = clock()
            cost = self.between(received, answered)
            total += cost
            if cost > longest:
                longest = cost
            port += self.between(began, received) + self.between(answered, sent)
        allocated = gc.mem_alloc() - allocated
        gc.enable()
        report(total, longest, port, allocated, crc32(session.tables.state))

    def learner(self, code: int, state: bytearray, ticks: "list[list[int]]") -> None:
        clock, step, total = self.clock, learner_step(code), 0
        reply = array("H", bytes(2 * MESSAGE_WORDS))
        for tick in ticks:
            request, words = array("H", tick), len(tick)
            began = clock()
            step(state, request, words, reply)
            ended = clock()
            total += self.between(began, ended)
        report(total, crc32(state))

    def baseline(self, step: "Callable[..., int]", ticks: "list[Any]") -> None:
        """Time the baseline at its best: with no collections, and no gaps in the heap."""
        clock, total = self.clock, 0
        gc.collect()
        gc.disable()
        for filler in range(gc.mem_free() // 32):
            float(filler)
        allocated = gc.mem_alloc()
        for cell, reward, seen, done, resting in ticks:
            began = clock()
            step(cell, reward, seen, done, resting)
            ended = clock()
            total += self.between(began, ended)
        report(total, gc.mem_alloc() - allocated)


def report(*figures: int) -> None:
    print("figures:", *figures)
