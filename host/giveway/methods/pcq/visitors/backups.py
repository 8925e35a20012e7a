"""Choosing the entries that a robot needs about a visitor, and the transitions to back up.

The host sends no value, only transitions. A new entry starts with the worst value for every action.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveway.engine.journal import apply_edits
from giveway.engine.records import Words
from giveway.engine.tables import Tables
from giveway.jit import compiled
from giveway.methods.edits import build_edits
from giveway.methods.pcq.reasons import RETIRED, VISITOR_MATTERS
from giveway.methods.pcq.visitors.kernels import MAX_MESSAGES, rehearse
from giveway.methods.pcq.visitors.losses import (
    MAX_LOSS,
    Floats,
    Losses,
    Transition,
    action_losses,
    transition,
)
from giveway_core.layout import CONFIDENCE, ONE, OTHER_CELL, ROBOT_MASK, ROW, TAG, ZERO
from giveway_core.learners.visitors import BACKUP, MAX_SHOWN, UNITS
from giveway_core.messages import DROP, PUT

NEGLIGIBLE = 0.05  # Ticks. A state with a smaller loss needs no entry.
_LEAST_EFFECT = 0.003  # Ticks: a state's error, times the chance of coming there.
_MAX_DEPTH = 100
_MAX_STATES = MAX_MESSAGES // MAX_SHOWN - 8  # The rest are for the present state, and the look.
MAX_TERMS = 7  # Actions and successors in one message, which bounds the robot's step.

Node = tuple[int, int]  # A robot's cell and a visitor's state.
Key = tuple[int, int, int]  # An entry's cell, tag and other cell.


class Subject(NamedTuple):
    """One visitor, as it bears on one robot."""

    losses: Losses
    first_tag: int

    def key(self, node: Node) -> Key:
        (cell, state), chain = node, self.losses.chain
        return cell, self.first_tag + int(chain.headings[state]), int(chain.cells[state])


class Backups:
    """One robot's edits and messages for this tick. `tables` are a copy on which they are tried."""

    def __init__(self, robot: int, learner: Words, robots: int) -> None:
        self._robot, self._robots = robot, robots
        self.tables = Tables(learner.copy(), UNITS)
        self.edits: list[NDArray[Any]] = []
        self._due: list[tuple[Key, list[tuple[int, float, dict[Key, float]]]]] = []
        self._needed: set[Key] = set()
        self._new: dict[Key, None] = {}

    def require(self, subject: Subject, node: Node, expected: Floats) -> None:
        """Have the robot back up whatever it needs, unless it has these losses in this state."""
        key, delays = subject.key(node), subject.losses.trip.delays[node[0]]
        self._needed.add(key)
        if key not in self.numbers and (expected - delays).max() < NEGLIGIBLE:
            return
        if key in self.numbers and (abs(self._held(key) - expected) <= _tolerance(expected)).all():
            return
        best = int(expected.argmin())
        others = [a for a in range(len(expected)) if a != best and delays[a] < MAX_LOSS]
        last = {action: transition(subject.losses, *node, action) for action in others}
        frontier: dict[Node, float] = defaultdict(float)
        for taken in last.values():
            for successor, chance in taken.successors.items():
                frontier[successor] += chance
        for state, (action, taken) in self._outdated(subject, node, frontier):
            self._schedule(subject, state, {action: taken})
            key, loss = subject.key(state), float(subject.losses.by_state[state])
            # An outdated value that is too good would hide the new one.
            if key not in self.numbers or min(self._held(key)) < loss - _tolerance(loss) / 3:
                self._new[key] = None
        self._schedule(subject, node, last)

    def messages(self) -> list[list[int]]:
        """Make the edits and the backups on the copy, and return the messages of the backups."""
        self._add_entries()
        numbers, messages = self.numbers, []
        valued = numbers.keys() - self._new if self._due else set()
        for key, transitions in self._due:
            if key in numbers:
                terms = MAX_TERMS
                for action, cost, successors in transitions:
                    pairs = _likeliest(
                        [(p, numbers[n]) for n, p in successors.items() if n in valued]
                    )
                    if terms + 1 + len(pairs) > MAX_TERMS:
                        messages.append([BACKUP, numbers[key]])
                        terms = 0
                    terms += 1 + len(pairs)
                    messages[-1] += [action, round(min(cost, MAX_LOSS) * UNITS), len(pairs)]
                    for chance, number in pairs:
                        messages[-1] += [min(round(chance * ONE), ONE - 1), number]
                valued.add(key)
        for message in messages:
            rehearse(self.tables.words, 0, message)
        return messages

    @cached_property
    def numbers(self) -> dict[Key, int]:
        """The place of each entry in the list."""
        slots = self.tables.slots[: self.tables.entry_count]
        parts = self.tables.entry_cells, slots[:, TAG] & ROBOT_MASK, slots[:, OTHER_CELL]
        keys = zip(*(part.tolist() for part in parts), strict=True)
        return {key: number for number, key in enumerate(keys)}

    @cached_property
    def _slots(self) -> Words:
        return self.tables.slots

    def _held(self, key: Key) -> list[float]:
        """Return the losses in one of the robot's entries."""
        row = self._slots[self.numbers[key], ROW:].tolist()
        return [min((ZERO - value) / UNITS, MAX_LOSS) for value in row]

    def _outdated(
        self, subject: Subject, root: Node, frontier: dict[Node, float]
    ) -> Iterator[tuple[Node, tuple[int, Transition]]]:
        """Follow the best actions, and yield the states whose values are off, the last first."""
        losses = subject.losses
        steps: dict[Node, tuple[int, Transition]] = {}
        effects: dict[Node, float] = defaultdict(float, {root: np.inf})
        depths: dict[Node, int] = {}
        frontier[root] += 1
        for depth in range(_MAX_DEPTH):
            ahead: dict[Node, float] = defaultdict(float)
            for node, chance in frontier.items():
                loss, key = float(losses.by_state[node]), subject.key(node)
                held = min(self._held(key)) if key in self.numbers else 0
                self._needed.add(key)
                is_off = loss >= NEGLIGIBLE and abs(held - loss) > _tolerance(loss) / 3
                if (node, depth) == (root, 0) or (is_off and chance * loss > _LEAST_EFFECT):
                    if node not in steps:
                        steps[node] = _best_step(losses, node)
                    effects[node] += chance * loss
                    depths[node] = depth
                    for successor, share in steps[node][1].successors.items():
                        ahead[successor] += chance * share
            frontier = ahead
        chosen = sorted(steps, key=lambda node: -effects[node])[:_MAX_STATES]
        for node in sorted(chosen, key=lambda node: -depths[node]):
            yield node, steps[node]

    def _schedule(self, subject: Subject, node: Node, transitions: dict[int, Transition]) -> None:
        """Add a backup, without the successors that have no loss."""
        by_state = subject.losses.by_state
        due = [
            (action, cost, {subject.key(n): p for n, p in to.items() if by_state[n] >= NEGLIGIBLE})
            for action, (cost, to) in transitions.items()
        ]
        self._due.append((subject.key(node), due))

    def _add_entries(self) -> None:
        """Put the new entries. If there is no room, first drop the least complete of the others."""
        if not self._new:
            return
        numbers, slots = self.numbers, self._slots
        absent = [key for key in self._new if key not in numbers]
        excess = len(numbers) + len(absent) - len(slots)
        if excess > 0:
            spare = [key for key in numbers if key[1] >= self._robots and key not in self._new]
            spare.sort(key=lambda key: (key in self._needed, -max(self._held(key))))
            self._edit(DROP, spare[:excess], 0, RETIRED)
            for key in absent[: max(0, excess - len(spare))]:  # The most distant do without.
                del self._new[key]
        self._edit(PUT, list(self._new), slots.shape[1] - CONFIDENCE, VISITOR_MATTERS)
        del self.numbers

    def _edit(self, operation: int, keys: list[Key], blank_words: int, reason: int) -> None:
        table = np.array(keys, np.int64).reshape(-1, 3)
        operands = np.pad(table[:, 1:], ((0, 0), (0, blank_words)))
        edits = build_edits(operation, 0, table[:, 0], operands, test=reason)
        compiled(apply_edits)(self.tables.words[None], edits.view(np.recarray))
        edits["robot"] = self._robot
        self.edits.append(edits)


def _tolerance(loss: Any) -> Any:
    """Return how far a robot's value may be from this loss, or these, on the model."""
    return 0.15 + 0.05 * loss


def _likeliest(pairs: list[tuple[float, int]]) -> list[tuple[float, int]]:
    """Keep as many successors as fit a message. They take over the others' probability."""
    kept = sorted(pairs, reverse=True)[: MAX_TERMS - 1]
    share = sum(chance for chance, _ in kept) / sum(chance for chance, _ in pairs) if pairs else 1
    return [(chance / share, number) for chance, number in kept]


def _best_step(losses: Losses, node: Node) -> tuple[int, Transition]:
    """Return the best action, and what comes of repeating it until something changes."""
    action = int(action_losses(losses, *node).argmin())
    cost, successors = transition(losses, *node, action)
    leaves = 1 - successors.pop(node, 0)
    return action, Transition(cost / leaves, {to: p / leaves for to, p in successors.items()})
