"""Comparing a robot with its shadow."""

import zlib

import numpy as np

from giveway.engine.records import Words
from giveway.engine.state import State
from giveway.engine.tables import Tables
from giveway.errors import RunError
from giveway.fleet.client import Status
from giveway.fleet.member import Member
from giveway_core.layout import CAPACITY, CELLS, TABLES, VERSION


class DivergenceError(RunError):
    """A robot has computed something other than its shadow did."""


def status_of(shadow: Words) -> Status:
    """Return what a robot with this state would report, but for its free memory."""
    tables, shape = Tables(shadow, 1), shadow[[VERSION, CELLS, CAPACITY]].tolist()
    version, cells, capacity = shape
    return Status(
        tables.checksum, zlib.crc32(shadow.data), 0, version, cells, capacity, tables.entry_count
    )


def divergence_of(member: Member, state: State, words: Words | None) -> DivergenceError:
    """Return an error that says where a robot's words, if they are known, are not its shadow's."""
    shadow, clock = state.learners[member.robot], state.clock[0]
    found = "its answer is not its shadow's"
    if words is not None and len(places := np.flatnonzero(words != shadow)):
        # The tables say more than the header, which comes before them.
        at = int(min(places, key=lambda at: (at < TABLES, at)))
        part = Tables(shadow, 1).describe_word(at)
        found = f"{part} is {words[at]} on the robot and {shadow[at]} on the host"
    return DivergenceError(
        f"{member} differs from its shadow at episode {clock.episode}, tick {clock.tick}: {found}.",
        "Flash it again, and run the hardware-in-the-loop suite.",
    )
