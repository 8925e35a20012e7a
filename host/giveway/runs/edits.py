"""Converting the engine's edit records to named operations, with values in points."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from numpy.typing import NDArray

from giveway.engine.journal import EDITED_CELL, OPERANDS, OPERATION
from giveway.engine.method import AbstractMethod
from giveway_core.layout import OTHER_CELL, PLANNED, ROBOT_MASK, ROW, TAG, ZERO
from giveway_core.messages import DROP, PUT, SET_ROW

_OPERATIONS = {PUT: "put", DROP: "drop", SET_ROW: "set row"}


class ListEdit(NamedTuple):
    """An entry put or dropped, or a local row set, and why. Values are in points."""

    episode: int
    tick: int
    robot: int
    operation: str
    cell: int
    other: int | None
    other_cell: int | None
    is_planned: bool
    row: list[float] | None
    test: str
    statistic: float | None = None
    freedom: int | None = None
    p_value: float | None = None
    mean: float | None = None
    expected: float | None = None


def readable_edits(edits: NDArray[Any], method: AbstractMethod) -> Iterator[ListEdit]:
    """Convert an array of `Edit` records, which this method made."""
    for episode, tick, robot, *evidence, length, buffer in edits.tolist():
        test, statistic, freedom, mean, expected = evidence
        words = buffer[:length].tolist()
        operation, operands = words[OPERATION], words[OPERANDS:]
        other, other_cell, is_planned, row = None, None, False, operands
        if operation != SET_ROW:
            other, other_cell = operands[TAG] & ROBOT_MASK, operands[OTHER_CELL]
            is_planned, row = bool(operands[TAG] & PLANNED), operands[ROW:]
        points = [(value - ZERO) / method.scale for value in row] or None
        name, p_value = method.tests[test]
        edit = ListEdit(
            *(episode, tick, robot, _OPERATIONS[operation], words[EDITED_CELL]),
            *(other, other_cell, is_planned, points, name),
        )
        if p_value:
            edit = edit._replace(
                statistic=statistic,
                freedom=freedom,
                p_value=p_value(statistic, freedom),
                mean=mean / method.scale,
                expected=expected / method.scale,
            )
        yield edit
