"""What a console reads from a live run. These requests may change with any version."""

import time
from concurrent.futures import Future
from dataclasses import fields
from functools import partial
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Query, Response
from numpy.typing import NDArray

from giveway.engine.journal import EDITED_CELL
from giveway.engine.records import Words, columns
from giveway.engine.simulation import Slice
from giveway.engine.state import NOBODY, Edit
from giveway.jobs.models import OPEN_STATES
from giveway.runs.curves import Curves
from giveway.runs.edits import ListEdit, readable_edits
from giveway.runs.live.arrays import packed
from giveway.runs.live.commands import Commands
from giveway.runs.live.pacing import Pacer
from giveway.runs.summary import floor_figures
from giveway.runs.trajectories import Trajectory

MAX_EDITS_OF_A_CELL = 2048
MAX_OPEN_JOBS, MAX_ENDED_JOBS = 100, 10


def console_routes(commands: Commands, pacer: Pacer) -> APIRouter:
    """Return a route for each of the feed's methods. Most run in the server's thread."""
    router, feed = APIRouter(), ConsoleFeed(commands)
    robot_number = Query(ge=0, lt=commands.run.simulation.spec.robots)

    @router.get("/profile")
    async def profile() -> Response:
        return _response(feed.profile())

    @router.get("/status")
    async def status(ticks_seen: int = 0) -> Response:
        return _response(feed.status(ticks_seen))

    @router.get("/curves")
    async def curves() -> Response:
        return _response(feed.curves())

    @router.get("/health")
    async def health() -> Response:
        return _response(feed.health())

    @router.get("/figures")
    def figures() -> Response:  # In another thread, since its first call may import SciPy.
        return _response(feed.figures())

    @router.get("/workload")
    async def workload() -> Response:
        return _response(await pacer.in_worker(feed.workload))

    @router.get("/tables")
    async def tables(robot: Annotated[int, robot_number]) -> Response:
        return _response(feed.tables(robot))

    @router.get("/edits")
    async def edits(robot: Annotated[int, robot_number], cell: int) -> Response:
        return _response(feed.edits(robot, cell))

    return router


def _response(answer: object) -> Response:
    return Response(packed(answer), media_type="application/json")


class ConsoleFeed:
    """Reads the run while it goes on, and never waits for it."""

    def __init__(self, commands: Commands) -> None:
        self._run = commands.run
        self._commands = commands
        self._curves = Curves(self._run.simulation.spec)
        self._parts_in_curves = 0
        self._journal_robot, self._journal_end = NOBODY, 0
        self._journal: NDArray[Any] = columns(Edit.zeros(0))
        self._times: dict[str, Any] | None = None
        self._asked_times: Future[dict[str, Any]] | None = None

    def profile(self) -> dict[str, Any]:
        """Return what a console needs once: the run's options, and every robot's tables."""
        simulation, method = self._run.simulation, self._run.simulation.method
        spec = simulation.spec
        options = {field.name: getattr(spec, field.name) for field in fields(spec)}
        options.update(
            world=spec.world.to_toml(), settings=method.settings.model_dump(), start=None, jobs=()
        )
        learners = simulation.state.learners
        return {
            "options": options,
            "on": self._run.on,
            "scale": method.scale,
            "learners": learners,
            "takes_orders": self._run.manager.takes_orders,
        }

    def status(self, ticks_seen: int) -> dict[str, Any]:
        """Return the run's status, and the moves that were traced after so many ticks."""
        run, trace_buffer = self._run, self._run.trace_buffer
        trace_buffer.seen_at = time.monotonic()
        # Read before the moves, so that a console which hears of a pause or an end has them all.
        is_over, is_finished = self._commands.is_over, run.simulation.is_finished
        mode, fleet = run.control.mode, run.fleet
        fresh = [traced for traced in list(trace_buffer.recent) if traced.ticks > ticks_seen]
        state, executor = run.simulation.state, run.simulation.executor
        everyone = columns(state.robots)
        return {
            "mode": "finished" if is_finished else mode,
            "cause": run.control.cause,
            "pace": run.control.pace,
            "ticks": fresh[-1].ticks if fresh else ticks_seen,
            "trajectories": self._trajectories([traced.progress for traced in fresh]),
            "cells": np.where(everyone["is_on_floor"], everyone["cell"], NOBODY).tolist(),
            "retired": np.flatnonzero(everyone["is_retired"]).tolist(),
            "closed": np.flatnonzero(state.closures).tolist(),
            "visitors": columns(state.visitors)["cell"].tolist(),
            "goals": everyone["goal"].tolist(),
            "poses": executor.poses() if executor else [],
            "floor_ms": int(state.clock[0].floor_ms) if executor else None,
            "request": fleet and fleet.dialogue.pending,
            "save_failure": self._commands.save_failure,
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

    def figures(self) -> dict[str, Any]:
        """Return the floor's figures, and the learned times as the run last handed them over."""
        simulation, asked = self._run.simulation, self._asked_times
        if not (learned_times := getattr(simulation.method, "learned_times", None)):
            return floor_figures(simulation)
        if asked is None or asked.done():
            self._times = asked.result() if asked else None
            task = partial(learned_times, simulation.state)
            self._asked_times = self._run.control.between_slices(task)
        return floor_figures(simulation) | {"learned_times": self._times}

    def workload(self) -> dict[str, Any]:
        """Return the open jobs and the latest others, the count in each state, and the robots."""
        manager = self._run.manager
        jobs = manager.jobs(OPEN_STATES, limit=MAX_OPEN_JOBS)
        ended = manager.jobs(("done", "cancelled", "failed"), limit=MAX_ENDED_JOBS, newest=True)
        return {
            "jobs": [job.model_dump(mode="json") for job in (*jobs, *reversed(ended))],
            "counts": manager.counts(),
            "robots": [robot.model_dump(mode="json") for robot in manager.robots()],
        }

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

    def _trajectories(self, slices: list[Slice]) -> list[Trajectory]:
        """Return a trajectory for each stretch of consecutive ticks."""
        if not any(len(progress.moves) for progress in slices):
            return []
        tables = self._run.simulation.tables
        moves = np.concatenate([progress.moves for progress in slices])
        entries = np.concatenate([progress.entries for progress in slices])
        firsts = moves[:: len(tables)]
        breaks = (np.diff(firsts["episode"]) != 0) | (np.diff(firsts["tick"]) != 1)
        visitors, bodies = (
            np.concatenate([getattr(progress, name) for progress in slices])
            for name in ("visitors", "bodies")
        )
        cuts, trajectories = np.flatnonzero(breaks) + 1, []
        stretches = (
            np.split(records, cuts * (len(records) // len(firsts)))
            for records in (moves, visitors, bodies)
        )
        for part, *others in zip(*stretches, strict=True):
            ticks = np.clip(entries["tick"], part["tick"][0], part["tick"][-1])
            applied = (entries["episode"] == part["episode"][0]) & (ticks == entries["tick"])
            trajectories.append(Trajectory.from_trace(part, entries[applied], tables, *others))
        return trajectories
