"""The calls that a live run answers. Each client has a thread, so a slow one delays no other."""

import logging
import socket
import time
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import fields
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, answer_challenge, deliver_challenge
from typing import Any

import numpy as np
from numpy.typing import NDArray

from giveway.engine.journal import EDITED_CELL
from giveway.engine.records import Words, columns
from giveway.engine.simulation import Slice
from giveway.engine.state import NOBODY, Edit
from giveway.errors import GivewayError, RunError, option
from giveway.runs.curves import Curves
from giveway.runs.edits import ListEdit, readable_edits
from giveway.runs.live.view import RunView, ServerState
from giveway.runs.live.wire import packed, unpacked
from giveway.runs.trajectories import Trajectory

SAVE_TIMEOUT_S = 8.0
MAX_CALL_BYTES = 4096
MAX_EDITS_OF_A_CELL = 2048
_log = logging.getLogger("giveway")


def serve(client: socket.socket, run: RunView, key: bytes, server: ServerState) -> None:
    """Answer one client until it leaves."""
    handlers = Handlers(run, server)
    with (
        suppress(OSError, EOFError, AuthenticationError),
        Connection(client.detach()) as connection,
    ):
        deliver_challenge(connection, key)
        answer_challenge(connection, key)
        while True:
            name, *arguments = unpacked(connection.recv_bytes(MAX_CALL_BYTES))
            if server.is_closed and name in COMMANDS:
                return
            try:
                if name not in QUERIES + COMMANDS:
                    raise RunError(
                        f"The run does not know {name!r}.", "Use one version of giveway."
                    )
                connection.send_bytes(packed([getattr(handlers, name)(*arguments), None]))
            except GivewayError as error:
                connection.send_bytes(packed([None, [error.cause, error.remedy]]))


QUERIES = "profile", "status", "curves", "health", "tables", "edits"
COMMANDS = "pause", "resume", "step", "confirm", "pace", "save", "stop", "clear"


class Handlers:
    """A method for each call. Queries only read the run, while it goes on."""

    def __init__(self, run: RunView, server: ServerState) -> None:
        self._run = run
        self._server = server
        self._curves = Curves(run.simulation.spec)
        self._parts_in_curves = 0
        self._journal_robot, self._journal_end = NOBODY, 0
        self._journal: NDArray[Any] = columns(Edit.zeros(0))

    def profile(self) -> dict[str, Any]:
        """Return what a console needs once: the run's options, and every robot's tables."""
        simulation, method = self._run.simulation, self._run.simulation.method
        spec = simulation.spec
        options = {field.name: getattr(spec, field.name) for field in fields(spec)}
        options.update(
            world=spec.world.to_toml(), settings=method.settings.model_dump(), start=None
        )
        learners = simulation.state.learners
        return {"options": options, "on": self._run.on, "scale": method.scale, "learners": learners}

    def status(self, ticks_seen: int) -> dict[str, Any]:
        """Return the run's status, and the moves that were traced after so many ticks."""
        run, trace_buffer = self._run, self._run.trace_buffer
        trace_buffer.seen_at = time.monotonic()
        # Read before the moves, so that a console which hears of a pause or an end has them all.
        is_over, is_finished = self._server.is_closed, run.simulation.is_finished
        mode, fleet = run.control.mode, run.fleet
        fresh = [traced for traced in list(trace_buffer.recent) if traced.ticks > ticks_seen]
        everyone = columns(run.simulation.state.robots)
        return {
            "mode": "finished" if is_finished else mode,
            "cause": run.control.cause,
            "pace": run.control.pace,
            "ticks": fresh[-1].ticks if fresh else ticks_seen,
            "trajectories": self._trajectories([traced.progress for traced in fresh]),
            "cells": np.where(everyone["is_on_floor"], everyone["cell"], NOBODY).tolist(),
            "poses": fleet.poses() if fleet else [],
            "request": fleet and fleet.dialogue.pending,
            "save_failure": self._server.save_failure,
            "is_over": is_over,
            "file": str(run.recorder.path.resolve()) if run.recorder else None,
        }

    def curves(self) -> NDArray[Any]:
        parts = self._run.episodes[self._parts_in_curves :]
        self._parts_in_curves += len(parts)
        for part in parts:
            self._curves.add(part)
        return self._curves.points

    def health(self) -> list[dict[str, Any]]:
        """Return each robot's health. Table use comes from its shadow, which knows it sooner."""
        reports = self._run.heartbeat.health() if self._run.heartbeat else []
        return [
            report | {"entries": tables.entry_count, "capacity": len(tables.slots)}
            for report, tables in zip(reports, self._run.simulation.tables, strict=False)
        ]

    def tables(self, robot: int) -> Words:
        """Return a copy of a robot's state, which may be from the middle of an update."""
        words: Words = self._run.simulation.state.learners[robot].copy()
        return words

    def edits(self, robot: int, cell: int) -> list[ListEdit]:
        if robot != self._journal_robot:
            self._journal_robot, self._journal_end, self._journal = robot, 0, self._journal[:0]
        fresh = [
            part for part in list(self._run.trace_buffer.edits) if part[0] >= self._journal_end
        ]
        if fresh:
            self._journal_end = fresh[-1][0] + len(fresh[-1][1])
            own = [edits[edits["robot"] == robot] for _, edits in fresh]
            self._journal = np.concatenate([self._journal, *own], dtype=Edit.dtype())
        here = self._journal[self._journal["words"][:, EDITED_CELL] == cell]
        return list(readable_edits(here[-MAX_EDITS_OF_A_CELL:], self._run.simulation.method))

    def pause(self) -> None:
        # A twin at full speed is traced only now and then. One more move shows where it is.
        control = self._run.control
        is_sampled = control.mode == "running" and not self._run.trace_buffer.is_all_traced
        control.step() if is_sampled else control.pause()

    def resume(self) -> None:
        self._require_robots_placed()
        self._run.control.resume()

    def step(self) -> None:
        self._require_robots_placed()
        self._run.control.step()

    def confirm(self, number: int) -> None:
        """Take the operator's word that a request has been carried out."""
        if self._run.fleet:
            self._run.fleet.dialogue.confirm(number)

    def pace(self, ticks_a_second: float | None) -> None:
        self._run.control.set_pace(ticks_a_second)

    def save(self) -> str:
        run = self._run
        places = [str(run.recorder.path)] if run.recorder else []
        places += ["the robots' flash"] if run.fleet else []
        if not places:
            raise RunError(
                "This run has nowhere to save to.",
                f"Next time, start it with {option('out', 'FILE')}.",
            )
        saving = run.control.between_slices(run.save)
        saving.add_done_callback(self._note_save)
        try:
            saving.result(SAVE_TIMEOUT_S)
        except TimeoutError:
            saving.add_done_callback(_report_failed_save)
            return "Not saved yet. The run will try when this tick has ended, and say if it fails."
        return f"Saved to {' and '.join(places)}."

    def stop(self, cause: str) -> None:
        is_news = self._run.control.stop(cause)
        try:
            if self._run.fleet:
                self._run.fleet.stop(cause)
        finally:  # Last, as a terminal that is held up would hold this up.
            if is_news:
                _log.warning("Stopped: %r. Clear it in giveway monitor, or press Ctrl-C.", cause)

    def clear(self) -> None:
        if self._run.fleet:
            self._run.fleet.clear()
        self._run.control.clear()

    def _require_robots_placed(self) -> None:
        if self._run.fleet:
            self._run.fleet.dialogue.require_robots_placed()

    def _note_save(self, saving: Future[None]) -> None:
        failure = saving.exception()
        self._server.save_failure = str(failure) if failure else None

    def _trajectories(self, slices: list[Slice]) -> list[Trajectory]:
        """Return a trajectory for each stretch of consecutive ticks."""
        if not slices:
            return []
        tables = self._run.simulation.tables
        moves = np.concatenate([progress.moves for progress in slices])
        entries = np.concatenate([progress.entries for progress in slices])
        firsts = moves[:: len(tables)]
        breaks = (np.diff(firsts["episode"]) != 0) | (np.diff(firsts["tick"]) != 1)
        trajectories = []
        for part in np.split(moves, (np.flatnonzero(breaks) + 1) * len(tables)):
            ticks = np.clip(entries["tick"], part["tick"][0], part["tick"][-1])
            applied = (entries["episode"] == part["episode"][0]) & (ticks == entries["tick"])
            trajectories.append(Trajectory.from_trace(part, entries[applied], tables))
        return trajectories


def _report_failed_save(saving: Future[None]) -> None:
    if failure := saving.exception():
        _log.warning("The save failed. %s", failure)
