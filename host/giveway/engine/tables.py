"""A learner's state buffer, as the host builds it and reads it."""

import zlib
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from giveway.engine.records import Words
from giveway_core import layout, move_times
from giveway_core.viper import ptr16


@dataclass(frozen=True)
class Entry:
    """An augmented state: a robot's action values on `cell` while `other` is on `other_cell`."""

    cell: int
    other: int
    other_cell: int
    values: tuple[float, ...]
    confidence: int
    is_planned: bool


@dataclass(frozen=True, eq=False)
class Tables:
    """One robot's Q-table and entries: a view of `words`, with `scale` units to a point."""

    words: Words
    scale: int

    @classmethod
    def blank(
        cls,
        learner: int,
        cells: int,
        actions: int,
        entry_width: int,
        capacity: int,
        scale: int,
        *,
        has_times: bool = False,
    ) -> Self:
        """Return tables with every value at zero, an empty list and no settings."""
        shape = np.zeros(layout.SHAPE_WORDS, np.uint16)
        shape[layout.VERSION] = layout.WITH_TIMES if has_times else layout.WITHOUT_TIMES
        shape[layout.LEARNER] = learner
        shape[layout.CELLS] = cells
        shape[layout.ACTIONS] = actions
        shape[layout.ENTRY_WORDS] = layout.ROW + entry_width
        shape[layout.CAPACITY] = capacity
        tables = cls(np.zeros(layout.state_words(ptr16(shape)), np.uint16), scale)
        tables.words[: layout.SHAPE_WORDS] = shape
        tables.words[layout.LAST_CELL] = layout.NOWHERE
        tables.weights[:] = tables.rows[:] = layout.ZERO
        tables.times[:] = move_times.UNTRIED
        return tables

    @property
    def cells(self) -> int:
        return int(self.words[layout.CELLS])

    @property
    def weights(self) -> Words:
        """The automaton's weights, as stored."""
        return self.words[layout.TABLES : layout.INDEX]

    @property
    def index(self) -> Words:
        return self.words[layout.INDEX : layout.INDEX + self.cells + 1]

    @property
    def rows(self) -> Words:
        """The local rows, as stored: cells by actions."""
        state = ptr16(self.words)
        rows = self.words[layout.local_row(state, 0) : layout.local_row(state, self.cells)]
        return rows.reshape(self.cells, -1)

    @property
    def slots(self) -> Words:
        """Every place for an entry, as stored. The first `entry_count` are in use."""
        state = ptr16(self.words)
        slots = self.words[layout.first_entry(state, 0) : layout.first_time(state)]
        return slots.reshape(-1, int(self.words[layout.ENTRY_WORDS]))

    @property
    def times(self) -> Words:
        """Each cell's move time, as stored. It is empty for a learner that keeps none."""
        return self.words[layout.first_time(ptr16(self.words)) :]

    @property
    def entry_count(self) -> int:
        return int(self.index[-1])

    @property
    def entry_cells(self) -> NDArray[np.int64]:
        """The robot's own cell, for each entry."""
        return np.repeat(np.arange(self.cells), np.diff(self.index))

    @property
    def values(self) -> NDArray[np.float64]:
        """The local Q-table in points: cells by actions."""
        return self.points(self.rows)

    @property
    def entries(self) -> list[Entry]:
        return [
            Entry(
                cell,
                int(slot[layout.TAG]) & layout.ROBOT_MASK,
                int(slot[layout.OTHER_CELL]),
                tuple(self.points(slot[layout.ROW :]).tolist()),
                int(slot[layout.CONFIDENCE]),
                bool(slot[layout.TAG] & layout.PLANNED),
            )
            for cell, slot in zip(self.entry_cells.tolist(), self.slots, strict=False)
        ]

    @property
    def checksum(self) -> int:
        """The CRC-32 of what has been learned, as a robot computes it."""
        return zlib.crc32(self.words[layout.TABLES :].data)

    def adopt(self, source: "Tables") -> None:
        """Take over what tables of the same kind have learned. The capacity may differ."""
        self.weights[:] = source.weights
        self.index[:] = source.index
        self.rows[:] = source.rows
        self.slots[: source.entry_count] = source.slots[: source.entry_count]
        self.slots[:, layout.TAG] &= layout.WORD_MAX ^ layout.IN_USE
        self.adopt_times(source)

    def adopt_times(self, source: "Tables") -> None:
        """Take over the move times that were learned on the same map, if both tables have any."""
        if len(self.times) == len(source.times):
            self.times[:] = source.times

    def points(self, stored: Words) -> NDArray[np.float64]:
        """Convert fixed-point words to points of reward."""
        return (stored.astype(np.float64) - layout.ZERO) / self.scale

    def stored(self, points: ArrayLike) -> Words:
        """Convert points of reward to fixed-point words, which saturate."""
        units = np.rint(np.asarray(points) * self.scale) + layout.ZERO
        return np.asarray(np.clip(units, 0, layout.WORD_MAX), np.uint16)

    def describe_word(self, at: int) -> str:
        """Say what the word at this offset means, for messages about a difference."""
        state = ptr16(self.words)
        rows, entries = layout.local_row(state, 0), layout.first_entry(state, 0)
        if at >= layout.first_time(state):
            return f"move time of cell {at - layout.first_time(state)}"
        if at >= entries:
            number, word = divmod(at - entries, state[layout.ENTRY_WORDS])
            parts = ("robot", "other cell", "confidence")
            part = parts[word] if word < layout.ROW else f"value {word - layout.ROW}"
            return f"augmented entry {number}, {part}"
        if at >= rows:
            cell, action = divmod(at - rows, state[layout.ACTIONS])
            return f"local value of cell {cell}, action {action}"
        if at >= layout.INDEX:
            return f"entry index of cell {at - layout.INDEX}"
        if at >= layout.TABLES:
            return f"automaton weight {at - layout.TABLES}"
        return f"header word {at}"


def without_times(learners: Words) -> Words:
    """Return a copy of a fleet's states in the first layout, which has no move times."""
    shortened = learners[:, : layout.first_time(ptr16(learners[0]))].copy()
    shortened[:, layout.VERSION] = layout.WITHOUT_TIMES
    return shortened
