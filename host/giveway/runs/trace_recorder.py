"""Collecting the trajectories that a run file keeps, slice by slice."""

import zlib

import numpy as np
from numpy.typing import NDArray

from giveway.engine.simulation import Simulation, Slice
from giveway.runs.trajectories import MOST_MOVES, Trajectory, next_traced_episode


class TraceRecorder:
    """Turns the traces of the chosen episodes into rows: episode, trajectory and tables.

    The tables are stored as a difference from `reference`, which `packed` has made.
    """

    def __init__(self, simulation: Simulation, reference: bytes, moves_kept: int) -> None:
        self._simulation = simulation
        self.moves_kept = moves_kept
        clock = simulation.state.clock[0]
        is_under_way = bool(clock.is_running and clock.tick)
        first = simulation.episode + is_under_way
        self._episode = next_traced_episode(simulation.spec, first, moves_kept)
        self._slices: list[Slice] = []
        self._moves_held = 0
        self._reference = np.frombuffer(zlib.decompress(reference), "<u2").reshape(
            simulation.state.learners.shape
        )

    @property
    def is_tracing(self) -> bool:
        """Whether the next slice has to be traced."""
        return self._simulation.episode == self._episode and self._moves_held < MOST_MOVES

    @property
    def cut(self) -> int:
        """The episode that the next slice must not begin."""
        return self._episode + (self._simulation.episode == self._episode)

    def add(self, progress: Slice) -> list[tuple[int, bytes, bytes]]:
        """Take in a slice, and return a row if it ended a traced episode."""
        is_wanted = progress.first_episode == self._episode and self._moves_held < MOST_MOVES
        if is_wanted and len(progress.moves):
            self._slices.append(progress._replace(edits=progress.edits[:0].copy()))
            self._moves_held += len(progress.moves)
        return self.finish() if self._simulation.episode > self._episode else []

    def finish(self) -> list[tuple[int, bytes, bytes]]:
        """End the trajectory here, and return its row unless it is empty."""
        simulation, rows = self._simulation, []
        if self._moves_held:
            moves, entries, visitors, bodies = (
                np.concatenate([getattr(each, name) for each in self._slices])
                for name in ("moves", "entries", "visitors", "bodies")
            )
            whole = Trajectory.from_trace(moves, entries, simulation.tables, visitors, bodies)
            trajectory = whole.cut(0, MOST_MOVES // simulation.spec.robots)
            changes = packed(simulation.state.learners ^ self._reference)
            rows.append((trajectory.episode, trajectory.to_bytes(), changes))
            self.moves_kept += trajectory.moves.size
        self._slices, self._moves_held = [], 0
        self._episode = next_traced_episode(simulation.spec, simulation.episode, self.moves_kept)
        return rows


def packed(states: NDArray[np.uint16]) -> bytes:
    """Compress the robots' states."""
    return zlib.compress(states.astype("<u2").tobytes(), 3)
