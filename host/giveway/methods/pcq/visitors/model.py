"""The host's model of one visitor: a Markov chain, counted from how it has been seen to move."""

from collections import defaultdict
from copy import deepcopy
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveway.engine.records import Ints
from giveway.engine.state import BLOCKED, NOBODY, WAIT
from giveway.methods.pcq.visitors.keys import HEADINGS, STANDING, UNKNOWN_HEADING

OUTSIDE = -1  # A state that the chain does not have. Nothing is expected of the visitor there.
_GUESS = (0.85, 0.06, 0.03, 0.06)  # Before any sample: straight on, right, back and left.
_RARE = 0.02  # Less likely moves are left out.
_LIKELY = 0.6  # A move that is likelier leads to a state of the chain, even if it was never seen.
_AT_REST = 0.9  # A visitor that is likelier to pause is expected to stay where it is.
_STANDING_LEVEL = 0.001  # A visitor is standing once a pause this long would be so unlikely.
_PRIOR_PAUSES = ((1, 4), (19, 20))  # Pauses and ticks: while it walks, and while it stands.
_GROWTH = 1.3  # The chain is made again when the sample has grown so much.


class Chain(NamedTuple):
    """The states of a visitor. The last three are by state and by its move, staying included."""

    cells: Ints
    headings: Ints
    chances: NDArray[np.float64]
    next_cells: Ints
    next_states: Ints


@dataclass
class Sample:
    """What has been seen of a visitor. A place is a cell times HEADINGS, plus a heading."""

    moves: dict[int, list[int]] = field(default_factory=dict)  # By place, then by direction.
    pauses: list[list[int]] = field(default_factory=lambda: list(map(list, _PRIOR_PAUSES)))
    repeats: int = 0  # Moves from a place that it had left before.
    surprises: int = 0  # Those of them in a new direction.
    place: int = NOBODY
    paused_ticks: int = 0

    @property
    def ticks(self) -> int:
        return self.pauses[0][1] + self.pauses[1][1]

    def dawdle(self, is_standing: bool = False) -> float:
        pauses, ticks = self.pauses[is_standing]
        return pauses / ticks


class VisitorModel:
    """Counts a visitor's moves. The chain follows the counts only when they have changed enough."""

    def __init__(self, neighbours: Ints) -> None:
        self._neighbours: list[list[int]] = neighbours.tolist()
        self.sample = Sample()
        self._make_chain(Sample())

    @property
    def state(self) -> int:
        """The visitor's state in the chain, or OUTSIDE while it is off the floor."""
        return self._states.get(self.sample.place, OUTSIDE)

    def likeliest_path(self, steps: int) -> list[int]:
        """Return its cell and the next ones, with no pause, for as far as the chain knows them."""
        path: list[int] = []
        state = self.state
        while state != OUTSIDE and len(path) <= steps:
            cell, state = self._likeliest[state]
            path.append(cell)
        return path

    def place(self, cell: int) -> None:
        """Take in where the visitor is, with no word of how it came there."""
        self.sample.place = NOBODY if cell == NOBODY else cell * HEADINGS + UNKNOWN_HEADING
        self.sample.paused_ticks = 0
        self._revise(was_unexpected=False)

    def observe(self, cell: int, wanted: int, learns: bool) -> None:
        """Take in a tick. `wanted` is its cell or, if it was held, the one that it tried for."""
        sample = self.sample
        origin, heading = divmod(sample.place, HEADINGS)
        if NOBODY in (sample.place, cell) or wanted not in (origin, *self._neighbours[origin]):
            self.place(cell)
            return
        move = WAIT if wanted == origin else self._neighbours[origin].index(wanted)
        was_unexpected = learns and self._count(move, is_held=cell != wanted)
        sample.paused_ticks = sample.paused_ticks + 1 if move == WAIT else 0
        if cell != origin:
            heading = move
        elif sample.dawdle() ** sample.paused_ticks < _STANDING_LEVEL:
            heading = STANDING
        sample.place = cell * HEADINGS + heading
        self._revise(was_unexpected)

    def state_dict(self) -> dict[str, Any]:
        return {"sample": asdict(self.sample), "basis": asdict(self._basis)}

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        def sample_of(fields: dict[str, Any]) -> Sample:
            moves = {int(place): counts for place, counts in fields["moves"].items()}
            return deepcopy(replace(Sample(**fields), moves=moves))

        self.sample = sample_of(saved["sample"])
        self._make_chain(sample_of(saved["basis"]))

    def _count(self, move: int, is_held: bool) -> bool:
        """Add a move to the sample, and return whether it calls for a new chain."""
        sample = self.sample
        pauses = sample.pauses[sample.place % HEADINGS == STANDING]
        pauses[0] += move == WAIT
        pauses[1] += 1
        if move == WAIT:
            return False
        counts = sample.moves.setdefault(sample.place, [0] * WAIT)
        sample.repeats += any(counts)
        sample.surprises += any(counts) and not counts[move]
        counts[move] += 1
        chances = self.chain.chances[self.state, :WAIT]
        return bool(chances[move] < chances.max()) and (is_held or counts[move].bit_count() == 1)

    def _revise(self, was_unexpected: bool) -> None:
        is_new = self.sample.place != NOBODY and self.state == OUTSIDE
        if was_unexpected or is_new or self.sample.ticks > _GROWTH * self._basis.ticks:
            self._make_chain(deepcopy(self.sample))

    def _make_chain(self, basis: Sample) -> None:
        self._basis = basis
        first_places, chances = self._find_states()
        cells, headings = np.divmod(np.array(first_places, np.int32), HEADINGS)
        next_cells = [[*self._neighbours[cell], cell] for cell in cells.tolist()]
        next_states = [
            [*(self._states.get(row[m] * HEADINGS + m, OUTSIDE) for m in range(WAIT)), state]
            for state, row in enumerate(next_cells)
        ]
        self.chain = chain = Chain(
            cells,
            headings,
            np.array(chances, np.float64).reshape(-1, WAIT + 1),
            np.array(next_cells, np.int32).reshape(-1, WAIT + 1),
            np.array(next_states, np.int32).reshape(-1, WAIT + 1),
        )
        is_at_rest = chain.chances[:, WAIT] > _AT_REST
        moves = np.where(is_at_rest, WAIT, chain.chances[:, :WAIT].argmax(axis=1))
        followers = chain.next_states[np.arange(len(moves)), moves]
        self._likeliest = list(zip(cells.tolist(), followers.tolist(), strict=True))

    def _find_states(self) -> tuple[list[int], list[tuple[float, ...]]]:
        """Give a state to each place that was seen, and to those that most likely follow.

        Places on one cell share a state if their headings do not matter. Returns each state's
        first place and its chances.
        """
        basis = self._basis
        by_cell: dict[int, NDArray[np.float64]] = defaultdict(lambda: np.zeros(WAIT))
        for place, counts in basis.moves.items():
            by_cell[place // HEADINGS] += counts
        places = {*basis.moves, *(cell * HEADINGS + UNKNOWN_HEADING for cell in by_cell)}
        waiting = sorted(places | {basis.place} - {NOBODY})
        self._states: dict[int, int] = {}
        alike: dict[tuple[int, tuple[float, ...]], int] = {}
        first_places: dict[int, int] = {}
        for place in waiting:
            if place not in self._states:
                cell, heading = divmod(place, HEADINGS)
                seen = by_cell[cell] if heading >= WAIT else basis.moves.get(place, [0] * WAIT)
                chances = self._chances(cell, heading, np.array(seen))
                self._states[place] = state = alike.setdefault((cell, chances), len(alike))
                first_places.setdefault(state, place)
                likely = [m for m in range(WAIT) if chances[m] > _LIKELY * (1 - chances[WAIT])]
                waiting += [self._neighbours[cell][move] * HEADINGS + move for move in likely]
        return list(first_places.values()), [chances for _, chances in alike]

    def _chances(self, cell: int, heading: int, counts: NDArray[Any]) -> tuple[float, ...]:
        """Return the chance of each move. A guess weighs in as much as the visitor surprises."""
        basis = self._basis
        guess = np.roll(_GUESS, heading) if heading < WAIT else np.ones(WAIT)
        guess *= np.not_equal(self._neighbours[cell], BLOCKED)
        if not guess.any():
            return (0.0,) * WAIT + (1.0,)
        doubt = 2 * basis.surprises / (basis.repeats + 1) if counts.any() else 1
        weights = counts + doubt * guess / guess.sum()
        weights[weights < _RARE * weights.sum()] = 0
        dawdle = basis.dawdle(heading == STANDING)
        return (*((1 - dawdle) * (weights / weights.sum())).tolist(), dawdle)
