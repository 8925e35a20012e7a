"""What the tests have found significant. It is stored with a run, as JSON."""

from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel

TRIAL_AFTER = 40  # Rounds without a confirmation, after which a finding is tried again.

Change = Literal[
    "slow",
    "recovered",
    "slow when shared",
    "no longer slow when shared",
    "slow robot",
    "robot recovered",
]


class Finding(BaseModel):
    """That a cell, a robot or the sharing of a zone is slow."""

    p_value: float
    episode: int
    # When the samples last bore it out.
    confirmed_round: int
    confirmed_row: int
    time: float = 1.0  # As a multiple of the usual time.


class SlowCell(Finding):
    trial_rounds: int = 0  # For which robots have taken turns here, as a trial.


class SharedZone(Finding):
    """Cells that are slow only while another robot is among them."""

    cells: list[int]
    samples: int
    alone_samples: int
    alone_time: float


class Event(BaseModel):
    """A change of the findings."""

    episode: int
    tick: int
    finding: Change
    cells: list[int]
    robot: int | None
    time: float
    samples: int
    p_value: float


class Findings(BaseModel):
    slow_cells: dict[int, SlowCell] = {}
    slow_robots: dict[int, Finding] = {}
    shared_zones: list[SharedZone] = []
    untested_cells: list[int] = []  # Beside slow ones, and not yet seen to be usual.
    visited_cells: list[int] = []  # Listed only if some are slow.
    turn_trials: list[list[int]] = []  # Groups of slow cells that may be slow only when shared.
    # For cells and robots that have changed: the row of the log from which samples count.
    cell_rows: dict[int, int] = {}
    robot_rows: dict[int, int] = {}
    discoveries: int = 0
    round: int = 0  # Of the latest review.
    history: list[Event] = []

    @property
    def is_empty(self) -> bool:
        return not (self.slow_cells or self.slow_robots or self.shared_zones)

    def is_due(self, parts: Iterable[Finding]) -> bool:
        """Return whether none of these has been confirmed for so long that a trial is due."""
        return self.round - max(part.confirmed_round for part in parts) >= TRIAL_AFTER

    def for_new_run(self, robots: int) -> "Findings":
        """Return a copy whose rows, rounds and episodes count from the start of another run."""
        fresh = {"cell_rows": {}, "robot_rows": {}, "turn_trials": [], "round": 0, "history": []}
        copy = self.model_copy(update=fresh, deep=True)
        copy.slow_robots = {at: each for at, each in copy.slow_robots.items() if at < robots}
        for finding in *copy.slow_cells.values(), *copy.slow_robots.values(), *copy.shared_zones:
            finding.episode = finding.confirmed_round = finding.confirmed_row = 0
        return copy
