"""Turning a policy into edits of the robots' tables."""

from collections.abc import Sequence

import numpy as np

from giveway.engine.records import Ints, Words
from giveway.engine.tables import Tables
from giveway.methods.pcq.reasons import PLANNING
from giveway.methods.pcq.table_edits import Edits, Lines, table_edits
from giveway.planning import Policy, Table
from giveway_core.layout import NOWHERE, PLANNED, WORD_MAX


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
    entries = Lines(robots, cells, slots).where((cells != NOWHERE) & (theirs != NOWHERE))
    robots, vertices, values = _stacked(policy.rows, present)
    rows = Lines(robots, cells_of[vertices], first.stored(values))
    return table_edits(learners, rows.where(rows.cells != NOWHERE), entries, PLANNING)


def _stacked(tables: Sequence[Table], present: Ints) -> tuple[Ints, Ints, Ints]:
    """Join the robots' tables, and return the robot, the key and the values of each line."""
    keys, values = zip(*tables, strict=True)
    return np.repeat(present, list(map(len, keys))), np.concatenate(keys), np.concatenate(values)
