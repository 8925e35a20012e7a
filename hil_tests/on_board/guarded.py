"""The firmware's main loop, with a guard band on both sides of every buffer."""

from array import array

import machine

from giveway_core.layout import is_valid_state, state_words
from giveway_robot import serial_link, session, storage, tables

PATTERN = b"\xa5\x5a" * 1024
STATE_GUARD = len(PATTERN)
BUFFER_GUARD = 256
CHECK_EVERY = 32

guards = {}
steps = {}
load_learner = tables.learner_step


def check_guards():
    for name, bands in guards.items():
        for band in bands:
            damaged = bytes(band)
            if damaged != PATTERN[: len(damaged)]:
                raise AssertionError("a write outside " + name)


def guarded_bytes(name, size, guard):
    arena = memoryview(bytearray(guard + size + guard))
    guards[name] = arena[:guard], arena[guard + size :]
    for band in guards[name]:
        band[:] = memoryview(PATTERN)[:guard]
    return arena[guard : guard + size]


def guarded_words(count):
    guard = array("H", PATTERN[:BUFFER_GUARD])
    arena = memoryview(guard + array("H", bytes(2 * count)) + guard)
    guards["buffer " + str(len(guards))] = arena[: len(guard)], arena[len(guard) + count :]
    return arena[len(guard) : len(guard) + count]


def guarded_line(size):
    return guarded_bytes("buffer " + str(len(guards)), size, BUFFER_GUARD)


def guarded_state(size=0):
    check_guards()
    return guarded_bytes("the tables", size, STATE_GUARD if size else 0)


def counted_learner(code):
    step = load_learner(code)

    def counted(state, tick, words, reply):
        steps[code] = steps.get(code, 0) + 1
        length = step(state, tick, words, reply)
        if not 0 <= length <= len(reply):
            raise AssertionError("a reply of " + str(length) + " words")
        return length

    return counted


def serve_guarded():
    storage.save = lambda _state, _label: 0  # Nonsense must never replace a board's saved tables.
    session._words = guarded_words
    session.bytearray = serial_link.bytearray = guarded_line
    tables.bytearray = guarded_state
    tables.learner_step = counted_learner
    link, robot = serial_link.SerialLink(), session.Session(machine.unique_id())
    frames = 0
    try:
        while True:
            if length := link.receive(100):
                frames += 1
                link.send(robot.output, robot.receive(link.input, length))
                check_tables(robot.tables)
                if frames % CHECK_EVERY == 0:
                    check_guards()
    except KeyboardInterrupt:
        check_guards()
        print("\nserved:", (frames, steps))


def check_tables(own):
    """A stray write may also land inside the buffer, on the words that others trust."""
    if own.cells and not (
        2 * state_words(own.state) == len(own.state) and is_valid_state(own.state)
    ):
        raise AssertionError("the tables' shape or index was overwritten")
