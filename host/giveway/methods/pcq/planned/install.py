"""The fewest edits that put a policy into the robots' tables.

On routes this runs in nearly every tick, so it works on the whole fleet's tables at once.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from giveway.engine.records import Ints, Words
from giveway.engine.tables import Tables
from giveway.methods.edits import build_edits
from giveway.methods.pcq.reasons import PLANNING, RETIRED
from giveway.methods.pcq.table_edits import Edits
from giveway.planning import Policy, Table
from giveway_core import layout
from giveway_core.layout import INDEX, NOWHERE, OTHER_CELL, PLANNED, ROBOT_MASK, TAG, WORD_MAX
from giveway_core.messages import DROP, PUT, SET_ROW
from giveway_core.viper import ptr16


def policy_edits(learners: Words, policy: Policy, present: Ints, cells_of: Ints) -> Edits:
    """Return the edits, robot by robot. Those that are not `present` lose their entries.

    `cells_of` gives the cell of each of the policy's vertices. What concerns a vertex that is no
    cell is left out, as no robot can ever be there.
    """
    first = Tables(learners[0], 1)  # All robots' tables have its shape.
    robots, keys, corrections = _stacked(policy.entries, present)
    cells, others, theirs = cells_of[keys[:, 0]], present[keys[:, 1]], cells_of[keys[:, 2]]
    confidence = np.full(len(keys), WORD_MAX)
    slots = np.column_stack([others | PLANNED, theirs, confidence, first.stored(corrections)])
    is_real = (cells != NOWHERE) & (theirs != NOWHERE)
    parts = _entry_edits(learners, robots[is_real], cells[is_real], slots[is_real])

    robots, vertices, values = _stacked(policy.rows, present)
    is_real = cells_of[vertices] != NOWHERE
    robots, cells, rows = (
        robots[is_real],
        cells_of[vertices[is_real]],
        first.stored(values[is_real]),
    )
    start = layout.local_row(ptr16(first.words), 0)
    held = learners[:, start : start + first.rows.size].reshape(len(learners), *first.rows.shape)
    new = (held[robots, cells] != rows).any(axis=1)
    parts.append(build_edits(SET_ROW, robots[new], cells[new], rows[new], test=PLANNING))

    edits = np.concatenate(parts, dtype=parts[0].dtype)
    return [edits[np.argsort(edits["robot"], stable=True)]]


def _stacked(tables: Sequence[Table], present: Ints) -> tuple[Ints, Ints, Ints]:
    """Join the robots' tables, and return the robot, the key and the values of each line."""
    keys, values = zip(*tables, strict=True)
    return np.repeat(present, list(map(len, keys))), np.concatenate(keys), np.concatenate(values)


def _entry_edits(learners: Words, robots: Ints, cells: Ints, slots: NDArray[Any]) -> Edits:
    """Make the lists hold these entries and no others."""
    first = Tables(learners[0], 1)
    counts = np.diff(learners[:, INDEX : INDEX + first.cells + 1]).ravel()
    in_use = np.flatnonzero(counts)
    held_robots, held_cells = np.divmod(np.repeat(in_use, counts[in_use]), first.cells)
    every_slot = learners[:, -first.slots.size :].reshape(len(learners), *first.slots.shape)
    places = np.arange(len(held_robots)) - np.searchsorted(held_robots, held_robots)
    held = every_slot[held_robots, places]
    codes = _codes(held_robots, held_cells, held), _codes(robots, cells, slots)
    _, kept, known = np.intersect1d(*codes, assume_unique=True, return_indices=True)
    stale, new = np.ones(len(held), np.bool_), np.ones(len(slots), np.bool_)
    stale[kept] = False
    new[known] = (held[kept] != slots[known]).any(axis=1)
    dropped = held[stale, : OTHER_CELL + 1]
    return [
        build_edits(DROP, held_robots[stale], held_cells[stale], dropped, test=RETIRED),
        build_edits(PUT, robots[new], cells[new], slots[new], test=PLANNING),
    ]


def _codes(robots: Ints, cells: Ints, slots: NDArray[Any]) -> NDArray[np.intp]:
    key = robots, cells, slots[:, TAG] & ROBOT_MASK, slots[:, OTHER_CELL]
    return np.asarray(np.ravel_multi_index(key, (ROBOT_MASK + 1, WORD_MAX + 1) * 2))
