"""One look at the logged moves, which all the tests of a round share."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from giveway.engine.state import Clock
from giveway.methods.pcq.costs.findings import Change, Event, Findings
from giveway.methods.pcq.costs.moves import Flags, Moves, Usual, logged_moves, others_cells
from giveway.methods.pcq.costs.patches import Patches
from giveway.methods.pcq.costs.sampling import Samples
from giveway.methods.statistics import online
from giveway.methods.statistics.log_rank import Numbers

SIGNIFICANCE = 0.05  # For a whole run: of the tests of patches, and of those of robots.
NEIGHBOUR_SIGNIFICANCE = 0.05  # For a cell in or beside a patch that is significant already.
SHORTEST_WINDOW = 16  # Rows of the log. Each further window is twice as long.
HISTORY = 200  # Events that are kept.

_NEARLY = 100  # A p-value within this factor of its level is worth another look next round.


class Review:
    def __init__(self, samples: Samples, findings: Findings, patches: Patches, clock: Clock):
        self.samples, self.findings, self.patches = samples, findings, patches
        self.robots = len(samples.stopwatches)
        self.round, self.row = int(samples.schedule[0].rounds), int(samples.schedule[0].rows)
        self.episode, self.tick = int(clock.episode), int(clock.tick)
        self.is_unsettled = False  # Something has been found, or nearly so.
        self._logged = logged_moves(samples)
        self.refresh()

    def refresh(self) -> None:
        """Sort the moves again, after a change of the findings."""
        self.moves = moves = current_moves(self._logged, self.findings, self.patches, self.robots)
        is_usual = ~self.patches.mask(self.findings.slow_cells)[moves.cells]
        for zone in self.findings.shared_zones:
            is_inside = self.patches.mask(zone.cells)[moves.cells]
            is_usual[is_inside] &= ~self.has_company(moves.where(is_inside), zone.cells)
        self.is_usual, self.usual_moves = is_usual, moves.where(is_usual)
        self.usual = Usual.of(self.usual_moves.stages, self.usual_moves.robots, self.robots)

    def moves_in(self, cells: Iterable[int]) -> Moves:
        return self.moves.where(self.patches.mask(cells)[self.moves.cells])

    def has_company(self, moves: Moves, cells: Iterable[int]) -> Flags:
        """Say of each move whether another robot was on one of these cells."""
        return np.asarray(self.patches.mask(cells)[others_cells(self.samples, moves)].any(axis=1))

    def time_of(self, moves: Moves) -> float:
        """Return the mean time of some moves, as a multiple of the usual time."""
        usual = self.usual_moves.times
        return round(float(moves.times.mean() / (usual.mean() if len(usual) else 1)), 2)

    def window_starts(self) -> list[int]:
        """List the rows at which a change may have begun. The last, 0, stands for no change."""
        length = min(self.row, len(self.samples.times))
        count = max(0, (length // SHORTEST_WINDOW).bit_length() - 1)
        return [*(self.row - (SHORTEST_WINDOW << power) for power in range(count)), 0]

    def is_significant(self, adjusted_p_value: float) -> bool:
        """Judge a p-value that has been multiplied by the number of tests like it."""
        level = online.level(SIGNIFICANCE, self.round, self.findings.discoveries)
        self.is_unsettled |= adjusted_p_value <= _NEARLY * level
        return adjusted_p_value <= level

    def finding(self, p_value: float) -> dict[str, Any]:
        """Return the fields of a finding that is made now."""
        confirmed = {"confirmed_round": self.round, "confirmed_row": self.row}
        return {"p_value": p_value, "episode": self.episode, **confirmed}

    def record(
        self, change: Change, moves: Moves, p_value: float, cells: Iterable[int] = ()
    ) -> None:
        """Add a change to the history, with the moves that show it, and sort the moves again."""
        event = Event(
            episode=self.episode,
            tick=self.tick,
            finding=change,
            cells=sorted(cells),
            robot=int(moves.robots[0]) if "robot" in change else None,
            time=self.time_of(moves),
            samples=len(moves.times),
            p_value=p_value,
        )
        self.findings.history = [*self.findings.history, event][-HISTORY:]
        self.is_unsettled = True
        self.refresh()


def neighbour_level(samples: int) -> float:
    """Return the level for a cell that a significant patch casts doubt on.

    The test is repeated as samples come in, so the level falls with each doubling of them.
    """
    doublings = samples.bit_length()
    return 2 * NEIGHBOUR_SIGNIFICANCE / (doublings * (doublings + 1))


def current_moves(moves: Moves, findings: Findings, patches: Patches, robots: int) -> Moves:
    """Leave out the moves from before their cell or their robot last changed."""
    first_rows = np.maximum(
        _by_number(findings.cell_rows, patches.cell_count)[moves.cells],
        _by_number(findings.robot_rows, robots)[moves.robots],
    )
    return moves.where(moves.rows >= first_rows)


def _by_number(rows: dict[int, int], count: int) -> Numbers:
    table = np.zeros(count, np.int64)
    table[list(rows)] = list(rows.values())
    return table
