"""A run as tidy tables: a row for each observation, a column for each variable.

Episodes and robots count from 0, and ticks from 1. What is missing is NaN, or empty text.
"""

import csv
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TextIO

import numpy as np
from numpy.typing import ArrayLike, NDArray

from giveway.engine.state import ACTION_NAMES, NOBODY, VISITOR
from giveway.errors import InputError, option
from giveway.files.text import printable, spreadsheet_cell
from giveway.reports import TABLES
from giveway.runs.stored import StoredRun

if TYPE_CHECKING:
    from giveway.runs.running import Result

Columns = dict[str, ArrayLike]
_ROWS_AT_ONCE = 10_000
_HEALTH_FIGURES = (
    *("requests", "retries", "loss", "round_trip_s", "free_bytes"),
    *("entries", "capacity", "restarts", "saved_at", "battery"),
)


def table(run: "StoredRun | Result", name: str = "episodes") -> NDArray[Any]:
    """Return one of `TABLES` as a structured array.

    A `Result` has only its episodes, entries and values.
    """
    if name not in TABLES:
        raise InputError(f"{option('table', name)}: no such table.", f"Choose {', '.join(TABLES)}.")
    if name in (in_memory := {"episodes": _episodes, "entries": _entries, "values": _values}):
        columns = in_memory[name](run)
    elif isinstance(run, StoredRun):
        columns = {"edits": _edits, "moves": _moves, "health": _health, "jobs": _jobs}[name](run)
    else:
        raise InputError(
            f"Only a run file has {name}.", "Run with out=FILE, and use read_run(FILE)."
        )
    arrays = {name: np.asarray(column) for name, column in columns.items()}
    kinds = [(name, array.dtype) for name, array in arrays.items()]
    return np.asarray(np.rec.fromarrays(arrays.values(), kinds))


def write_csv(rows: NDArray[Any], file: TextIO) -> None:
    """Write a table as CSV, to a file that was opened with `newline=""`."""
    writer = csv.writer(file)
    writer.writerow(rows.dtype.names or ())
    for first in range(0, len(rows), _ROWS_AT_ONCE):
        writer.writerows(map(_cell, row) for row in rows[first : first + _ROWS_AT_ONCE].tolist())


def _cell(value: object) -> object:
    if isinstance(value, float):
        # An infinity's minus sign would start a formula.
        return "" if not np.isfinite(value) else int(value) if value.is_integer() else value
    if isinstance(value, str):
        return spreadsheet_cell("\n".join(map(printable, value.splitlines())))
    return int(value) if isinstance(value, bool) else value


def _episodes(run: "StoredRun | Result") -> Columns:
    numbers = np.arange(len(run.episodes))
    recorded = {name: run.episodes[name] for name in run.episodes.dtype.names or ()}
    who = {"world": run.spec.world.name, "method": run.spec.method, "seed": run.spec.seed}
    return {
        **{name: np.full(len(numbers), value) for name, value in who.items()},
        "episode": numbers,
        "is_evaluation": numbers >= run.spec.episodes,
        **recorded,
    }


def _entries(run: "StoredRun | Result") -> Columns:
    held = [(robot, entry) for robot, tables in enumerate(run.tables) for entry in tables.entries]
    entries = [entry for _, entry in held]
    return {
        "robot": np.array([robot for robot, _ in held], int),
        **_places(run, "", [entry.cell for entry in entries]),
        "other": np.array([entry.other for entry in entries], int),
        **_places(run, "other_", [entry.other_cell for entry in entries]),
        "is_planned": np.array([entry.is_planned for entry in entries], bool),
        "confidence": np.array([entry.confidence for entry in entries], int),
        **_by_action(run, [entry.values for entry in entries]),
    }


def _values(run: "StoredRun | Result") -> Columns:
    robots, cells = np.indices((run.spec.robots, run.tables[0].cells)).reshape(2, -1)
    values = np.concatenate([tables.values for tables in run.tables])
    return {"robot": robots, **_places(run, "", cells), **_by_action(run, values)}


def _edits(run: StoredRun) -> Columns:
    def columns(kind: type, *names: str) -> Columns:
        return {name: np.array([getattr(e, name) for e in run.edits], kind) for name in names}

    return {
        **columns(int, "episode", "tick", "robot"),
        **columns(str, "operation"),
        **_places(run, "", [edit.cell for edit in run.edits]),
        **columns(float, "other"),
        **_places(run, "other_", [edit.other_cell for edit in run.edits]),
        **columns(bool, "is_planned"),
        **columns(str, "test"),
        **columns(float, "statistic", "freedom", "p_value", "mean", "expected"),
    }


def _moves(run: StoredRun) -> Columns:
    trajectories = [run.trajectory(episode) for episode in run.traced_episodes]
    if not trajectories:
        raise InputError(f"{run.name} holds no move yet.", "Continue it with giveway run --resume.")
    moves = np.concatenate([trajectory.moves.ravel() for trajectory in trajectories])
    episodes = np.repeat(
        run.traced_episodes, [trajectory.moves.size for trajectory in trajectories]
    )
    made = np.flatnonzero(moves["action"] != NOBODY)
    moves = moves[made]
    flags = "has_looked", "hit_wall", "is_vetoed", "is_held"
    return {
        "episode": episodes[made],
        "tick": moves["tick"],
        "robot": made % run.spec.robots,
        **_places(run, "from_", moves["origin"]),
        "action": np.array(ACTION_NAMES)[moves["action"]],
        **_places(run, "to_", moves["cell"]),
        "reward": moves["reward"],
        **{name: moves[name] for name in flags},
        "rival": np.where(moves["rival"] < 0, np.nan, moves["rival"]),
        **({"met_visitor": moves["rival"] == VISITOR} if run.spec.world.visitors else {}),
    }


def _health(run: StoredRun) -> Columns:
    reports = run.facts.get("health", [])

    def texts(*names: str) -> Columns:
        return {name: np.array([each.get(name) or "" for each in reports], str) for name in names}

    figures = {n: np.array([each.get(n) for each in reports], float) for n in _HEALTH_FIGURES}
    robots = {"robot": np.arange(len(reports))}
    return robots | texts("link", "port", "id", "firmware") | figures | texts("fault", "console")


def _jobs(run: StoredRun) -> Columns:
    jobs, world = run.jobs(), run.spec.world

    def columns(kind: type, *names: str) -> Columns:
        values = {name: [getattr(job, name) for job in jobs] for name in names}
        if kind is str:
            values = {name: [value or "" for value in each] for name, each in values.items()}
        return {name: np.array(each, kind) for name, each in values.items()}

    return {
        **columns(int, "number"),
        **columns(str, "id", "state", "robot"),
        **_places(run, "pick_", [job.pick_cell and world.cell(job.pick_cell) for job in jobs]),
        **_places(run, "drop_", [world.cell(job.drop_cell) for job in jobs]),
        **columns(int, "priority"),
        **columns(float, "posted_s", "assigned_s", "picked_s", "ended_s"),
        **columns(str, "reason"),
    }


def _places(
    run: "StoredRun | Result", prefix: str, cells: Sequence[int | None] | NDArray[Any]
) -> Columns:
    numbers, positions = np.array(cells, float), np.array(run.spec.world.positions)
    is_cell = numbers < len(positions)
    places = positions[np.where(is_cell, numbers, 0).astype(int)]
    places = places if is_cell.all() else np.where(is_cell[:, None], places, np.nan)
    return {f"{prefix}x": places[:, 0], f"{prefix}y": places[:, 1]}


def _by_action(run: "StoredRun | Result", rows: ArrayLike) -> Columns:
    """Return a column for each action, or for each pair of own and other's action."""
    values, own = np.asarray(rows, float), ACTION_NAMES[: run.spec.actions]
    if not len(values):
        values = np.zeros((0, len(own)))
    is_joint = values.shape[1] == len(own) ** 2
    names = [f"{one}_{other}" for one in own for other in own] if is_joint else [*own, "look"]
    return dict(zip(names, values.T, strict=False))
