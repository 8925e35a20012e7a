"""The fewest edits that bring the robots' tables to a wanted state.

On routes this runs in nearly every tick, so it works on the whole fleet's tables at once.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveway.engine.records import Words
from giveway.engine.tables import Tables
from giveway.methods.edits import build_edits
from giveway.methods.pcq.reasons import RESTORED, RETIRED
from giveway_core.layout import INDEX, OTHER_CELL, ROBOT_MASK, TAG, WORD_MAX, first_entry, local_row
from giveway_core.messages import DROP, PUT, SET_ROW
from giveway_core.viper import ptr16

Numbers = NDArray[np.integer[Any]]
Edits = list[NDArray[Any]]  # Arrays of the engine's `Edit` records, in order.


class Lines(NamedTuple):
    """Local rows or entries of several robots: for each, its robot, its cell and its words."""

    robots: Numbers
    cells: Numbers
    words: Numbers

    def where(self, is_chosen: NDArray[np.bool_]) -> "Lines":
        return Lines(*(column[is_chosen] for column in self))


def table_edits(learners: Words, rows: Lines, entries: Lines | None, reason: int) -> Edits:
    """Set these rows, and make the lists hold these entries and no others."""
    held = entries_of(learners)
    if reason != RESTORED:  # Entries about visitors outlast a plan.
        held = held.where(held.words[:, TAG] & ROBOT_MASK < len(learners))
    entries = entries or held.where(np.zeros(len(held.cells), np.bool_))
    keys = _keys(held), _keys(entries)
    _, kept, known = np.intersect1d(*keys, assume_unique=True, return_indices=True)
    is_stale, is_new = np.ones(len(held.cells), np.bool_), np.ones(len(entries.cells), np.bool_)
    is_stale[kept] = False
    is_new[known] = (held.words[kept] != entries.words[known]).any(axis=1)
    stale = held._replace(words=held.words[:, : OTHER_CELL + 1]).where(is_stale)
    differs = (_local_rows(learners)[rows.robots, rows.cells] != rows.words).any(axis=1)
    parts = (
        build_edits(DROP, *stale, test=RETIRED),
        build_edits(PUT, *entries.where(is_new), test=reason),
        build_edits(SET_ROW, *rows.where(differs), test=reason),
    )
    edits = np.concatenate(parts, dtype=parts[0].dtype)
    return [edits[np.argsort(edits["robot"], stable=True)]]


def rows_of(robots: Numbers, words: Numbers) -> Lines:
    """List whole local tables, which `words` gives by robot, cell and action."""
    _, cells, actions = words.shape
    every_cell = np.tile(np.arange(cells), len(robots))
    return Lines(np.repeat(robots, cells), every_cell, words.reshape(-1, actions))


def entries_of(learners: Words) -> Lines:
    """List the entries that the robots hold."""
    first = Tables(learners[0], 1)  # All robots' tables have its shape.
    counts = np.diff(learners[:, INDEX : INDEX + first.cells + 1]).ravel()
    in_use = np.flatnonzero(counts)
    robots, cells = np.divmod(np.repeat(in_use, counts[in_use]), first.cells)
    start = first_entry(ptr16(first.words), 0)
    slots = learners[:, start : start + first.slots.size].reshape(len(learners), *first.slots.shape)
    places = np.arange(len(robots)) - np.searchsorted(robots, robots)
    return Lines(robots, cells, slots[robots, places])


def _local_rows(learners: Words) -> Words:
    first = Tables(learners[0], 1)
    start = local_row(ptr16(first.words), 0)
    return learners[:, start : start + first.rows.size].reshape(len(learners), *first.rows.shape)


def _keys(entries: Lines) -> NDArray[np.intp]:
    others, other_cells = entries.words[:, TAG] & ROBOT_MASK, entries.words[:, OTHER_CELL]
    key = entries.robots, entries.cells, others, other_cells
    return np.asarray(np.ravel_multi_index(key, (ROBOT_MASK + 1, WORD_MAX + 1) * 2))
