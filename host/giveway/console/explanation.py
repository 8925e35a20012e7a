"""The contents of the "Why?" panel."""

from dataclasses import dataclass, field
from typing import NamedTuple

from giveway.engine.state import NOBODY


class Row(NamedTuple):
    """A row of action values as text, and which of them are highest."""

    label: str
    values: list[str]
    best: list[bool]


class Reason(NamedTuple):
    """An entry: what it says, and the evidence for it."""

    rule: str
    evidence: list[str]
    other: int
    other_cell: int


@dataclass
class Explanation:
    """What the "Why?" panel shows."""

    headline: str
    cell: int | None = None
    sentences: list[str] = field(default_factory=list)
    actions: tuple[str, ...] = ()
    chosen: int = NOBODY
    rows: list[Row] = field(default_factory=list)
    reasons: list[Reason] = field(default_factory=list)
    left_out: int = 0
    chances: dict[int, float] = field(default_factory=dict)  # Of coordinating, by distance.
