"""The fewest edits that bring a robot's tables to a wanted state."""

from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from giveway.engine.journal import EDITED_CELL, OPERANDS, OPERATION
from giveway.engine.records import Records, columns
from giveway.engine.state import Clock, Edit
from giveway.engine.tables import Tables
from giveway.methods.pcq.memory import PLANNING, RETIRED
from giveway_core.layout import OTHER_CELL, PLANNED, ROBOT_MASK, TAG, WORD_MAX
from giveway_core.messages import DROP, PUT, SET_ROW

Numbers = NDArray[np.integer[Any]]


def row_edits(tables: Tables, cells: Numbers, values: Numbers, reason: int) -> NDArray[Any]:
    rows = tables.stored(values)
    differs = (tables.rows[cells] != rows).any(axis=1)
    return _edits(SET_ROW, cells[differs], rows[differs], reason)


def entry_edits(tables: Tables, keys: Numbers, values: Numbers) -> list[NDArray[Any]]:
    """Make the list hold these planned entries and no others. A key is cell, robot, its cell."""
    confidence = np.full(len(keys), WORD_MAX)
    wanted = np.column_stack([keys[:, 1] | PLANNED, keys[:, 2], confidence, tables.stored(values)])
    held, held_cells = tables.slots[: tables.entry_count], tables.entry_cells
    held_codes = _codes(held_cells, held[:, TAG] & ROBOT_MASK, held[:, OTHER_CELL])
    _, kept, known = np.intersect1d(held_codes, _codes(*keys.T), True, return_indices=True)
    is_stale, is_new = np.ones(len(held), np.bool_), np.ones(len(keys), np.bool_)
    is_stale[kept] = False
    is_new[known] = (held[kept] != wanted[known]).any(axis=1)
    return [
        _edits(DROP, held_cells[is_stale], held[is_stale, : OTHER_CELL + 1], RETIRED),
        _edits(PUT, keys[is_new, 0], wanted[is_new], PLANNING),
    ]


def joined(edits: list[list[NDArray[Any]]], clock: Clock) -> Records[Edit]:
    """The edits of each robot in turn, as one journal."""
    parts = [part for own in edits for part in own if len(part)]
    journal = np.concatenate([columns(Edit.zeros(0)), *parts], dtype=Edit.dtype())
    journal["robot"] = np.repeat(range(len(edits)), [sum(map(len, own)) for own in edits])
    journal["episode"], journal["tick"] = clock.episode, clock.tick
    return cast("Records[Edit]", journal.view(np.recarray))


def _codes(cells: Numbers, others: Numbers, other_cells: Numbers) -> Numbers:
    return cells.astype(np.int64) << 24 | others.astype(np.int64) << 16 | other_cells


def _edits(operation: int, cells: Numbers, operands: Numbers, reason: int) -> NDArray[Any]:
    edits = columns(Edit.zeros(len(cells)))
    edits["test"] = reason
    words = edits["words"]
    words[:, OPERATION], words[:, EDITED_CELL] = operation, cells
    words[:, OPERANDS : OPERANDS + operands.shape[1]] = operands
    return edits
