"""The fewest edits that bring a robot's tables to a wanted state."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from giveway.engine.tables import Tables
from giveway.methods.edits import build_edits
from giveway.methods.pcq.reasons import RESTORED, RETIRED
from giveway_core.layout import OTHER_CELL, ROBOT_MASK, TAG
from giveway_core.messages import DROP, PUT, SET_ROW

Numbers = NDArray[np.integer[Any]]
Edits = list[NDArray[Any]]  # Arrays of the engine's `Edit` records, in order.


def row_edits(robot: int, tables: Tables, cells: Numbers, values: Numbers, reason: int) -> Edits:
    """Give these cells' local rows these values."""
    rows = tables.stored(values)
    differs = (tables.rows[cells] != rows).any(axis=1)
    return [build_edits(SET_ROW, robot, cells[differs], rows[differs], test=reason)]


def entry_edits(robot: int, tables: Tables, cells: Numbers, slots: Numbers, reason: int) -> Edits:
    """Make the list hold these entries, each given by its cell and its words, and no others."""
    held, held_cells = tables.slots[: tables.entry_count], tables.entry_cells
    keys = _keys(held_cells, held), _keys(cells, slots)
    _, kept, known = np.intersect1d(*keys, assume_unique=True, return_indices=True)
    is_stale, is_new = np.ones(len(held), np.bool_), np.ones(len(cells), np.bool_)
    is_stale[kept] = False
    is_new[known] = (held[kept] != slots[known]).any(axis=1)
    stale = held[is_stale, : OTHER_CELL + 1]
    return [
        build_edits(DROP, robot, held_cells[is_stale], stale, test=RETIRED),
        build_edits(PUT, robot, cells[is_new], slots[is_new], test=reason),
    ]


def copy_edits(robot: int, tables: Tables, source: Tables) -> Edits:
    """Give the tables the rows and entries of `source`."""
    slots = source.slots[: source.entry_count]
    edits = entry_edits(robot, tables, source.entry_cells, slots, RESTORED)
    return edits + row_edits(
        robot, tables, np.arange(source.cells), source.points(source.rows).astype(int), RESTORED
    )


def _keys(cells: Numbers, slots: Numbers) -> Numbers:
    others = (slots[:, TAG] & ROBOT_MASK).astype(np.int64)
    return cells.astype(np.int64) << 24 | others << 16 | slots[:, OTHER_CELL]
