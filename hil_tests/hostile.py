"""Seeded random states, ticks and edits, with many boundary values."""

import importlib
import pkgutil
import random

import numpy as np

from giveway.engine.tables import Tables
from giveway_core import layout, learners, messages

LEARNERS = {
    module.CODE: module
    for module in (
        importlib.import_module(f"{learners.__name__}.{found.name}")
        for found in pkgutil.iter_modules(learners.__path__)
    )
}
_EDGES = (15, 16, 24, 25, 31, 32, 255, 256, 0x3FFF, 0x7FFF, 0x8000, 0x8001, 0xFFFE, 0xFFFF)


class Hostile(random.Random):
    def word(self):
        kind = self.random()
        if kind < 0.6:
            return self.randrange(3 if kind < 0.3 else 14)
        return self.choice(_EDGES) if kind < 0.85 else self.getrandbits(16)

    def words(self, count):
        return [self.word() for _ in range(count)]

    def mostly(self, usual):
        return usual if self.random() < 0.93 else self.word()

    def tables(self, code):
        """Return tables of any shape and contents. Most pass a robot's only check of them."""
        actions = self.choice((4, 5, 5, self.randint(1, layout.MAX_ACTIONS)))
        widest = layout.MAX_ENTRY_WIDTH
        width = self.choice(
            (actions, actions, min(actions**2, widest), self.randint(actions, widest))
        )
        cells, capacity = self.randint(1, 12), self.randint(0, 6)
        tables = Tables.blank(
            code, cells, actions, width, capacity, 1, has_times=self.random() < 0.5
        )
        words = tables.words
        words[layout.SHAPE_WORDS :] = self.words(len(words) - layout.SHAPE_WORDS)
        count = self.choice((capacity, self.randint(0, capacity)))
        tables.index[:] = [0, *sorted(self.choices(range(count + 1), k=cells - 1)), count]
        for slot in tables.slots:
            slot[layout.TAG] = self.mostly(self.randrange(3) | self.randrange(8) << 8)
        words[layout.LAST_CELL] = self.mostly(self.choice((self.randrange(cells), layout.NOWHERE)))
        words[layout.LAST_ACTION] = self.mostly(self.randrange(actions))
        if self.random() < 0.05:
            tables.index[self.randrange(cells + 1)] = self.word()
        return tables

    def tick(self, tables):
        flags = self.choice((0, 0, self.randrange(256))) | self.choice((0, 0, 0, 1, 1, 2, 3)) << 8
        head = [self.mostly(flags), self.mostly(self.randrange(tables.cells)), self.word()]
        if len(tables.slots) and self.random() < 0.3:  # An observation that an entry may match.
            slot = self.choice(tables.slots.tolist())
            head += [slot[layout.TAG] & layout.ROBOT_MASK, slot[layout.OTHER_CELL]]
        if 0 < tables.entry_count <= len(tables.slots) and self.random() < 0.1:
            # A backup of an entry, whose moves all lead to that entry.
            at = self.randrange(tables.entry_count)
            cell = self.mostly(int(np.searchsorted(tables.index, at, "right")) - 1 & 0xFFFF)
            other, other_cell = tables.slots[at, : layout.OTHER_CELL + 1].tolist()
            return [*head, cell, other, other_cell, other_cell, *[cell] * tables.rows.shape[1]]
        return head + self.words(self.choice((0, 1, 2, 3, 4, 6, self.randrange(50))))

    def operation(self, tables):
        """Return a well-formed operation of an edit."""
        sizes = {messages.PUT: tables.slots.shape[1], messages.SET_ROW: tables.rows.shape[1]}
        kind = self.choice((messages.DROP, messages.SET_ROW, *[messages.PUT] * 3))
        if kind == messages.PUT and not len(tables.slots):
            kind = messages.DROP
        return [kind, self.randrange(tables.cells), *self.words(sizes.get(kind, 2))]


def as_words(values):
    return np.array(values, np.uint16)
