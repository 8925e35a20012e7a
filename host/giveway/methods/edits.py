"""Building many edits at once, in Python. Kernels make single edits with `engine.journal`."""

from collections.abc import Iterable
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from giveway.engine.journal import EDITED_CELL, OPERANDS, OPERATION
from giveway.engine.records import Records, columns
from giveway.engine.state import Clock, Edit


def build_edits(
    operation: int, robots: ArrayLike, cells: ArrayLike, operands: NDArray[Any], **evidence: Any
) -> NDArray[Any]:
    """Return an edit for each row of `operands`. Other arguments are columns, or single values.

    The operands of SET_ROW are a stored row. Those of PUT are an entry's words, and those of DROP
    its first two. `evidence` names fields of `engine.journal.Evidence`, which are otherwise 0.
    """
    edits = columns(Edit.zeros(len(operands)))
    edits["robot"] = robots
    for name, column in evidence.items():
        edits[name] = column
    words = edits["words"]
    words[:, OPERATION], words[:, EDITED_CELL] = operation, cells
    words[:, OPERANDS : OPERANDS + operands.shape[1]] = operands
    return edits


def join_edits(parts: Iterable[NDArray[Any]], clock: Clock) -> Records[Edit]:
    """Join edits in order and stamp them with the present tick, for `attend` to return."""
    filled = [part for part in parts if len(part)]
    edits = np.concatenate([columns(Edit.zeros(0)), *filled], dtype=Edit.dtype())
    edits["episode"], edits["tick"] = clock.episode, clock.tick
    return cast("Records[Edit]", edits.view(np.recarray))
