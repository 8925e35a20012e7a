"""The jobs, events and workload in a run file."""

import json
import math
import sqlite3
from collections.abc import Callable, Collection, Mapping, Sequence
from importlib.resources import files
from typing import Any

from giveway.files import database
from giveway.files.database import insert
from giveway.jobs.models import OPEN_STATES, Job, JobState

KEPT_EVENTS = 10_000
TABLES = "jobs", "events", "workload"

Read = Callable[[str, Sequence[object]], list[Any]]  # Returns the rows of a query.

_PLACES = "pick", "drop"
_COLUMNS = [name for name in Job.model_fields if not name.startswith(_PLACES) or name == "picked_s"]
_IS_OPEN = "(ended_s IS NULL OR is_loaded)"


def create_tables(connection: sqlite3.Connection) -> None:
    schema = files(__package__).joinpath("schema.sql").read_text(encoding="utf-8")
    database.create_tables(connection, schema)


def write(
    connection: sqlite3.Connection,
    jobs: Collection[Job],
    events: Sequence[tuple[int, str]],
    workload: Mapping[str, Any],
) -> None:
    """Store changed jobs, at least one event, and the rest of the workload as it now is."""
    insert(connection, "jobs", list(map(_row, jobs)))
    insert(connection, "events", events[-KEPT_EVENTS:])
    connection.execute("DELETE FROM events WHERE number <= ?", [events[-1][0] - KEPT_EVENTS])
    insert(connection, "workload", [(1, json.dumps(workload))])


def find_job(read: Read, job_id: str) -> Job | None:
    return next(map(_job, read("SELECT * FROM jobs WHERE id = ?", [job_id])), None)


def list_jobs(
    read: Read,
    states: Collection[JobState] = (),
    after: int = 0,
    limit: int = -1,
    newest: bool = False,
) -> list[Job]:
    """Return jobs in order of number: the first so many after that number, or the newest."""
    tests = ["number > ?"]
    if states:
        tests.append(f"state IN ({', '.join('?' * len(states))})")
        tests += [_IS_OPEN] * (set(states) <= set(OPEN_STATES))
    order = f"ORDER BY number {'DESC' * newest} LIMIT ?"
    rows = read(f"SELECT * FROM jobs WHERE {' AND '.join(tests)} {order}", [after, *states, limit])
    return list(map(_job, rows[::-1] if newest else rows))


def open_jobs(read: Read) -> list[Job]:
    return list(map(_job, read(f"SELECT * FROM jobs WHERE {_IS_OPEN} ORDER BY number", [])))


def stored_workload(read: Read) -> dict[str, Any] | None:
    return next((json.loads(text) for (text,) in read("SELECT json FROM workload", [])), None)


def stored_events(read: Read) -> list[tuple[int, str]]:
    return read("SELECT * FROM events ORDER BY number", [])


def figures(read: Read, floor_s: float) -> dict[str, Any]:
    """Return what jobs add to a summary. A wait is from a job's arrival until it is done."""
    counts = dict(read("SELECT state, COUNT(*) FROM jobs GROUP BY state", []))
    done = counts.get("done", 0)
    waits = "SELECT ended_s - posted_s AS wait FROM jobs WHERE state = 'done'"
    [(mean, longest)] = read(f"SELECT AVG(wait), MAX(wait) FROM ({waits})", [])
    high = read(f"{waits} ORDER BY wait LIMIT 1 OFFSET ?", [math.ceil(0.95 * done) - 1])
    return {
        "jobs": sum(counts.values()),
        **{f"jobs_{state}": counts.get(state, 0) for state in ("done", "failed", "cancelled")},
        "jobs_per_hour": 3600 * done / floor_s if floor_s else None,
        "mean_wait_seconds": mean,
        "p95_wait_seconds": high[0][0] if high else None,
        "longest_wait_seconds": longest,
    }


def _row(job: Job) -> list[object]:
    row = [getattr(job, name) for name in _COLUMNS]
    for place, cell in (job.pick, job.pick_cell), (job.drop, job.drop_cell):
        row += [place if isinstance(place, str) else None, *(cell or (None, None))]
    return row


def _job(row: Sequence[Any]) -> Job:
    fields = dict(zip(_COLUMNS, row, strict=False))
    for name, (station, x, y) in zip(_PLACES, (row[-6:-3], row[-3:]), strict=True):
        fields[f"{name}_cell"] = cell = None if x is None else (x, y)
        fields[name] = station or cell
    return Job.model_validate(fields)
