"""A job that is known before the run begins, as a `Spec` holds it."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from giveway.worlds import Position


class ListedJob(NamedTuple):
    """A job that arrives after `time_s` seconds of floor time. A place is a cell or a station."""

    time_s: float
    drop: Position | str
    pick: Position | str | None = None
    robot: str | None = None
    priority: int = 0
    id: str | None = None  # By default its number in the list, from 1.

    @classmethod
    def is_like(cls, fields: object) -> bool:
        """Whether these are a job's fields, as far as their number and the time tell."""
        if not isinstance(fields, tuple | list) or len(fields) != len(cls._fields):
            return False
        return isinstance(fields[0], int | float) and 0 <= fields[0] < 1e9

    @classmethod
    def restored(cls, fields: Sequence[Any]) -> Self:
        """Convert back from JSON, in which cells have become lists."""
        return cls._make(tuple(each) if isinstance(each, list) else each for each in fields)
