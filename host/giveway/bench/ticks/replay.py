"""Replaying a recording on a board that has the firmware. The board is left at its REPL."""

from typing import Any, NamedTuple

import numpy as np

from giveway.bench.on_board import script
from giveway.bench.ticks.recording import Recording
from giveway.deploy import mpremote
from giveway.engine.tables import Tables
from giveway.errors import RunError
from giveway.fleet.fleet_file import Board
from giveway.fleet.opening import open_client
from giveway.fleet.repl import launch
from giveway.links.channel import PROMPT
from giveway.links.codec import END
from giveway.links.deadlines import START_UP_S
from giveway_core import layout
from giveway_core.messages import CELL, FLAGS, RESTING, REWARD, SEEN, TERMINATED, TICK

INSTRUCTIONS = "__import__('counter').instructions"
MICROSECONDS = "__import__('time').ticks_us"


class TickCost(NamedTuple):
    """The cost of a tick, in units of the clock that measured it."""

    mean: float  # From a received buffer to a reply buffer, over all phases of a tick.
    longest: int  # Of one phase.
    port: float  # Reading and writing the bytes.
    allocated_bytes: int  # In all.

    @property
    def whole(self) -> float:
        return self.mean + self.port


def tick_cost(board: Board, recording: Recording, clock: str) -> TickCost:
    """Send the recorded requests to the firmware, and time how it handles them."""
    mpremote.execute(board.port, script("stopwatch"))
    with open_client(board) as client:
        launch(client.channel, f"Stopwatch({clock}).ticks()")
        client.open(client.hello(START_UP_S))
        client.load(recording.tables.words)
        for request in recording.requests:
            client.request(TICK, request)
        client.channel.type(b"." + END, PROMPT)
        total, longest, port, allocated, crc = _figures(client.channel.console)
    _check(crc, recording)
    return TickCost(total / recording.ticks, longest, port / recording.ticks, allocated)


def learner_cost(board: Board, recording: Recording, clock: str) -> float:
    """Return the mean time of the learner's step alone, for a tick."""
    words = recording.tables.words
    state = f"bytearray(bytes.fromhex({words.astype('<u2').tobytes().hex()!r}))"
    call = f"Stopwatch({clock}).learner({words[layout.LEARNER]}, {state}, {recording.requests})"
    total, crc = _figures(mpremote.execute(board.port, script("stopwatch") + call))
    _check(crc, recording)
    return total / recording.ticks


def baseline_cost(board: Board, recording: Recording, clock: str) -> tuple[float, float]:
    """Return the time and the bytes that idiomatic MicroPython takes for a step of `cq`."""
    ticks = [baseline_tick(request, recording.tables.scale) for request in recording.requests]
    step = f"Baseline(*{baseline_tables(recording.tables)}).step"
    call = f"Stopwatch({clock}).baseline({step}, {ticks})"
    total, allocated = _figures(
        mpremote.execute(board.port, script("stopwatch", "baseline") + call)
    )
    return total / recording.ticks, allocated / recording.ticks


def baseline_tables(tables: Tables) -> tuple[Any, ...]:
    """Convert a learner's state to the arguments of `Baseline`."""
    rates = tables.words[[layout.ALPHA, layout.GAMMA, layout.EPSILON]] / layout.ONE
    steps = tables.words[[layout.CONFIDENCE_GAIN, layout.CONFIDENCE_LOSS]]
    entries = [
        (e.cell, e.other, e.other_cell, list(e.values), e.confidence) for e in tables.entries
    ]
    cell, action = tables.words[[layout.LAST_CELL, layout.LAST_ACTION]].tolist()
    in_use = np.flatnonzero(tables.slots[:, layout.TAG] & layout.IN_USE)
    key = entries[in_use[0]][1:3] if len(in_use) else None
    last = None if cell == layout.NOWHERE else (cell, key, action)
    return (*rates.tolist(), *steps.tolist()), tables.values.tolist(), entries, last


def baseline_tick(request: list[int], scale: int) -> tuple[Any, ...]:
    """Convert a request to the arguments of `Baseline.step`."""
    seen = list(zip(request[SEEN::2], request[SEEN + 1 :: 2], strict=True))
    reward, flags = (request[REWARD] - layout.ZERO) / scale, request[FLAGS]
    return request[CELL], reward, seen, bool(flags & TERMINATED), bool(flags & RESTING)


def _figures(console: str) -> list[int]:
    _, marker, rest = console.rpartition("figures:")
    if not marker:
        raise RunError(f"The board did not report its figures. It last printed:\n{console[-600:]}")
    return [int(figure) for figure in rest.splitlines()[0].split()]


def _check(crc: int, recording: Recording) -> None:
    if crc != recording.final_crc:
        raise RunError("The board's tables differ from the twin's.", "Run pytest hil_tests.")
