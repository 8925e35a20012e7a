"""The types that describe an experiment and its results."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from giveway.sweeps import Interval

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Progress = Callable[[int, int], None]  # Takes how many runs are done, and of how many.
Drawing = Callable[["Figure"], None]  # Fills an empty figure, and sets its size.


class Row(NamedTuple):
    """One figure. Those of a case and method are printed on one line, a column for each measure."""

    case: str  # Usually a world.
    method: str
    measure: str
    published: float | None  # None where the paper gives no figure.
    ours: Interval


class Claim(NamedTuple):
    """A statement in a paper's text, and whether our results bear it out."""

    text: str
    holds: bool
    evidence: str


@dataclass(frozen=True)
class Findings:
    rows: Sequence[Row]
    claims: Sequence[Claim] = ()
    figures: Mapping[str, Drawing] = field(default_factory=dict)  # Saved as EXPERIMENT-KEY.png.
    notes: Sequence[str] = ()  # The settings, and why we differ.


class Experiment(NamedTuple):
    name: str  # On the command line.
    title: str
    source: str  # Such as "De Hauwere (2011), section 5.3".
    seeds: int  # How many, by default.
    run: Callable[[int, Progress], Findings]  # Takes the number of seeds.
