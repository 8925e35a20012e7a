"""Carrying out a tick's moves with robots that physically drive.

No robot sets out for a cell until its occupant has arrived in the next. That is safe however
slowly either turns, and wherever a move breaks off.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple, Protocol

from giveway.engine.grid import conclude_moves, fail_move, permit_moves
from giveway.engine.records import columns
from giveway.engine.state import State
from giveway.engine.trace import trace_outcomes
from giveway.jit import compiled


class Bodies(Protocol):
    """Robots that drive, and whose moves can fail."""

    def drive_to_state(self, state: State) -> None:
        """Bring every robot to where the state has it, as at the start of an episode."""

    def move(self, state: State, headings: Mapping[int, int]) -> Collection[int]:
        """Drive these robots one cell each. Return those that failed, once they are back."""


class Failure(NamedTuple):
    """A move that a body could not make."""

    episode: int
    tick: int
    robot: int


class Replay:
    """Bodies that fail exactly when a recorded run's did. With them the twin repeats that run."""

    def __init__(self, failures: Iterable[Failure]) -> None:
        self._failed: dict[tuple[int, int], set[int]] = defaultdict(set)
        for episode, tick, robot in failures:
            self._failed[episode, tick].add(robot)

    def drive_to_state(self, state: State) -> None:
        pass

    def move(self, state: State, headings: Mapping[int, int]) -> Collection[int]:
        clock = state.clock[0]
        return self._failed.get((clock.episode, clock.tick), set()) & headings.keys()


def drive(state: State, bodies: Bodies) -> list[Failure]:
    """Have the bodies make the moves that the guard permits, and return those that failed."""
    bodies.drive_to_state(state)
    compiled(permit_moves)(state)
    robots = columns(state.robots)
    cells, targets, actions = (robots[field].tolist() for field in ("cell", "target", "action"))
    clock, failures = state.clock[0], []
    waiting = [robot for robot, cell in enumerate(cells) if cell != targets[robot]]
    while waiting := [robot for robot in waiting if not robots["is_held"][robot]]:
        occupied = {cells[robot] for robot in waiting}
        wave = {robot: actions[robot] for robot in waiting if targets[robot] not in occupied}
        assert wave, "the guard lets no closed cycle through"
        for robot in bodies.move(state, wave):
            compiled(fail_move)(state, robot)
            failures.append(Failure(int(clock.episode), int(clock.tick), robot))
        waiting = [robot for robot in waiting if robot not in wave]
    compiled(conclude_moves)(state)
    if clock.is_traced:
        compiled(trace_outcomes)(state)
    clock.was_driven = True
    return failures
