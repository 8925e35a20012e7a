"""Trajectories: an episode's moves, with what each robot chose from. Values are in points."""

import io
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from giveway.engine.spec import Spec
from giveway.engine.state import NOBODY
from giveway.engine.tables import Tables
from giveway_core.layout import OTHER_CELL, PLANNED, ROBOT_MASK, ROW, TAG

MOST_MOVES = 2**16  # In one trajectory. Later ticks of a longer episode are left out.
DENSE_MOVES = 2**18  # Once so many are kept, episodes are kept more sparsely.
NO_RECORDS: NDArray[Any] = np.empty((0, 0))
_NUMBERS = ("tick", "origin", "cell", "goal", "action", "rival", "phase")
_FLAGS = ("is_on_floor", "has_looked", "hit_wall", "is_vetoed", "is_held")


class Trajectory(NamedTuple):
    """Consecutive ticks of one episode, move by move."""

    episode: int
    moves: NDArray[Any]  # Ticks by robots.
    entries: NDArray[Any]  # The augmented entries that applied.
    visitors: NDArray[Any] = NO_RECORDS  # Ticks by visitors, if there are any.
    bodies: NDArray[Any] = NO_RECORDS  # Ticks by robots, if they have chassis.

    @classmethod
    def from_trace(
        cls,
        moves: NDArray[Any],
        entries: NDArray[Any],
        tables: Sequence[Tables],
        visitors: NDArray[Any] = NO_RECORDS,
        bodies: NDArray[Any] = NO_RECORDS,
    ) -> Self:
        """Convert one episode's part of the engine's trace. `tables` give shape and scale."""
        readable = _readable_moves(moves, tables[0]).reshape(-1, len(tables))
        by_tick = (
            np.asarray(records).reshape(len(readable), -1) if len(records) else NO_RECORDS
            for records in (visitors, bodies)
        )
        applied = _readable_entries(entries, tables[0])
        return cls(int(moves["episode"][0]), readable, applied, *by_tick)

    @classmethod
    def from_bytes(cls, episode: int, archive: bytes) -> Self:
        with np.load(io.BytesIO(archive), allow_pickle=False) as arrays:
            return cls(episode, **{name: arrays[name] for name in cls._fields if name in arrays})

    def cut(self, first: int, end: int) -> Self:
        """Return the part between two of its ticks, counted from 0. It must hold one."""
        moves = self.moves[first:end]
        ticks = self.entries["tick"]
        is_inside = (moves["tick"][0, 0] <= ticks) & (ticks <= moves["tick"][-1, 0])
        by_tick = self.visitors[first:end], self.bodies[first:end]
        return type(self)(self.episode, moves, self.entries[is_inside], *by_tick)

    def to_bytes(self) -> bytes:
        archive = io.BytesIO()
        arrays: dict[str, Any] = {"moves": self.moves, "entries": self.entries}
        arrays |= {
            name: part for name in ("visitors", "bodies") if len(part := getattr(self, name))
        }
        np.savez_compressed(archive, **arrays)
        return archive.getvalue()


def next_traced_episode(spec: Spec, episode: int, moves_kept: int) -> int:
    """Return the first episode, from this one on, whose trajectory a run file keeps.

    Those are the ones whose number has two significant digits (or one, in a run of many moves),
    and those on either side of a change, of the end of learning and of the end.
    """
    digits = 2 if moves_kept < DENSE_MOVES else 1
    spacing: int = 10 ** max(0, len(str(episode)) - digits)
    changes = (change.episode for change in spec.world.changes)
    turns = (*changes, spec.episodes, spec.episodes + spec.evaluate)
    beside = (near for turn in turns for near in (turn - 1, turn) if near >= episode)
    return min((episode + -episode % spacing, *beside))


def _readable_moves(traced: NDArray[Any], tables: Tables) -> NDArray[Any]:
    width = tables.rows.shape[1]
    fields = [*((name, "<i4") for name in _NUMBERS), *((name, "?") for name in _FLAGS)]
    moves = np.zeros(len(traced), [*fields, ("reward", "<f4"), ("values", "<f4", (width,))])
    for name in _NUMBERS + _FLAGS:
        moves[name] = traced[name]
    moves["reward"] = traced["signal"] / tables.scale
    moves["values"] = tables.points(traced["row"][:, :width])
    moves["rival"][~traced["is_vetoed"]] = NOBODY
    for name, nothing in ("action", NOBODY), ("phase", 0), ("values", np.nan):
        moves[name][~traced["has_acted"]] = nothing
    return moves


def _readable_entries(traced: NDArray[Any], tables: Tables) -> NDArray[Any]:
    words = traced["words"][:, : tables.slots.shape[1]]
    fields = [(name, "<i4") for name in ("tick", "robot", "other", "other_cell")]
    values = ("values", "<f4", (words.shape[1] - ROW,))
    entries = np.zeros(len(traced), [*fields, ("is_planned", "?"), values])
    entries["tick"], entries["robot"] = traced["tick"], traced["robot"]
    entries["other"], entries["other_cell"] = words[:, TAG] & ROBOT_MASK, words[:, OTHER_CELL]
    entries["is_planned"] = words[:, TAG] & PLANNED
    entries["values"] = tables.points(words[:, ROW:])
    return entries
