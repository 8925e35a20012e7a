"""Reading a run file. It is never changed."""

import json
import re
import sqlite3
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from giveway.engine.method_name import RecordedName
from giveway.engine.spec import Spec, Trained
from giveway.engine.state import Episode
from giveway.engine.tables import Tables
from giveway.errors import InputError, option
from giveway.files.text import printable
from giveway.jobs import store
from giveway.jobs.models import Job, JobState
from giveway.runs import retention
from giveway.runs.edits import ListEdit
from giveway.runs.recorder import APPLICATION_ID, SCHEMA_VERSION
from giveway.runs.trajectories import Trajectory
from giveway.worlds.load import restore_world
from giveway_core.layout import SHAPE_WORDS, is_valid_state, state_words
from giveway_core.viper import ptr16

DAMAGE = sqlite3.Error, zlib.error, BadZipFile, EOFError, LookupError, TypeError, ValueError


@dataclass(frozen=True, eq=False)
class StoredRun(Trained):
    """A run as its file holds it. Edits and trajectories are read when they are asked for."""

    status: str  # "finished", or else "unfinished", "interrupted" or "failed".
    summary: dict[str, Any] | None
    episodes: NDArray[Any]
    facts: dict[str, Any]
    traced_episodes: list[int]  # The episodes that can be replayed.
    path: Path

    @property
    def given_settings(self) -> Mapping[str, float | str]:
        return dict(self.facts["settings_given"])

    @property
    def edits_gap(self) -> tuple[tuple[int, int], ...] | None:
        """The two moments, as episode and tick, between which a long run's edits were removed."""
        return tuple(map(tuple, self.facts.get("edits_gap", ()))) or None

    @cached_property
    def edits_removed(self) -> int:
        with _opened(self.path) as database:
            return retention.last_edit(database) - retention.row_counts(database)["edits"]

    @cached_property
    def edits(self) -> list[ListEdit]:
        """All the edits that the file has kept, in order."""
        return self.edits_where()

    def edits_where(self, **wanted: int | str) -> list[ListEdit]:
        """Return the edits whose fields have these values, in order."""
        tests = [f"{name} = :{name}" for name in ListEdit._fields if name in wanted]
        query = f"SELECT * FROM edits WHERE {' AND '.join(tests) or 'TRUE'} ORDER BY rowid"
        with _opened(self.path) as database:
            edits: list[Any] = list(map(ListEdit._make, database.execute(query, wanted)))
            return [
                e._replace(is_planned=bool(e.is_planned), row=e.row and json.loads(e.row))
                for e in edits
            ]

    def trajectory(self, episode: int) -> Trajectory:
        """Return the trajectory of one of `traced_episodes`."""
        with _opened(self.path) as database:
            return Trajectory.from_bytes(episode, self._traced(database, "film", episode))

    def tables_after(self, episode: int) -> list[Tables]:
        """Return the robots' tables at the end of one of `traced_episodes`."""
        size = sum(tables.words.nbytes for tables in self.tables)
        with _opened(self.path) as database:
            [(reference,)] = database.execute("SELECT states FROM reference")
            first, changes = (
                np.frombuffer(zlib.decompressobj().decompress(packed, size), "<u2")
                for packed in (reference, self._traced(database, "states", episode))
            )
            states = (first ^ changes).astype("<u2").reshape(self.spec.robots, -1)
            return [
                Tables(_checked_words(state.tobytes()), self.tables[0].scale) for state in states
            ]

    def start(self) -> Trained | None:
        """Return what this run started from, as the file keeps it."""
        if "start" not in self.facts:
            return None
        with _opened(self.path) as database:
            return _trained(self.facts["started_from"], self.facts["start"], database, "inherited")

    def checkpoint(self) -> bytes | None:
        with _opened(self.path) as database:
            rows = database.execute("SELECT archive FROM checkpoint").fetchall()
        return bytes(rows[0][0]) if rows else None

    def inputs(self) -> Iterator[bytes]:
        """Yield the pages of the input log, which reaches to the checkpoint or to the end."""
        for (page,) in self._rows("SELECT page FROM inputs ORDER BY page"):
            yield self._rows("SELECT entries FROM inputs WHERE page = ?", [page])[0][0]

    def jobs(
        self,
        states: Collection[JobState] = (),
        after: int = 0,
        limit: int = -1,
        newest: bool = False,
    ) -> list[Job]:
        """Return the jobs in order of number: all, or so many after that number, or the newest."""
        return store.list_jobs(self._rows, states, after, limit, newest)

    def check_rows(self, episodes: int) -> None:
        """Refuse a file that has lost rows, or that holds fewer episodes than these."""
        with _opened(self.path) as database:
            table = retention.incomplete_table(database, self.facts.get("rows"), episodes)
        if table:
            raise InputError(
                f"{self.name} has lost rows of its table {table}, so its result would be wrong.",
                "Use an undamaged copy, or start a new run from its tables with "
                f"{option('start', self.name)}.",
            )

    def _rows(self, query: str, values: Sequence[object] = ()) -> list[Any]:
        """Read from the tables that format 1 did not have."""
        with _opened(self.path) as database:
            is_first_format = database.execute("PRAGMA user_version").fetchone()[0] == 1
            return [] if is_first_format else database.execute(query, values).fetchall()

    def _traced(self, database: sqlite3.Connection, column: str, episode: int) -> bytes:
        if episode not in self.traced_episodes:
            raise InputError(
                f"{self.name} has no trajectory of episode {episode}.",
                "Choose from `traced_episodes`.",
            )
        [(blob,)] = database.execute(f"SELECT {column} FROM films WHERE episode = ?", [episode])
        return bytes(blob)


def read_run(path: str | Path) -> StoredRun:
    """Read a run file, whether its run has finished, was interrupted or is still going."""
    with _opened(Path(path)) as database:
        return _read(Path(path), database)


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    if not path.is_file():
        raise InputError(
            f"{path}: no such file.", f"Name a run file, from the option {option('out')}."
        )
    # SQLite takes a Windows network folder only as part of the path, not as the URI's host.
    uri = re.sub("^file://(?!/)", "file:////", path.absolute().as_uri())
    try:
        # Not read-only, so that SQLite can roll back a commit that a crash cut short.
        with closing(sqlite3.connect(f"{uri}?mode=rw", uri=True)) as database:
            database.execute("BEGIN")  # A live run's commit must not fall between two reads.
            _check_format(path, database)
            yield database
    except DAMAGE as error:
        raise InputError(
            f"{path} is not a run file, or is damaged or cut short ({error}).",
            f"Name a file from the option {option('out')}, or copy it again.",
        ) from None


def _check_format(path: Path, database: sqlite3.Connection) -> None:
    if database.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise ValueError("giveway did not write it")
    [(size,)] = database.execute(
        "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    )
    if path.stat().st_size < size:
        raise ValueError("its last page is incomplete")
    found = database.execute("PRAGMA user_version").fetchone()[0]
    if found > SCHEMA_VERSION:
        raise InputError(
            f"{path} has run-file format {found}, and this giveway reads up to {SCHEMA_VERSION}.",
            "Upgrade giveway.",
        )


def _read(path: Path, database: sqlite3.Connection) -> StoredRun:
    facts = {name: json.loads(text) for name, text in database.execute("SELECT * FROM facts")}
    trained = _trained(str(path), facts, database, "learners")
    names = ", ".join(Episode.dtype().names or ())
    rows = database.execute(f"SELECT {names} FROM episodes ORDER BY episode").fetchall()
    if (
        summary := facts.get("summary")
    ) and trained.spec.minutes:  # Its time may have been up first.
        counts = {
            "episodes": summary["episodes"],
            "evaluate": len(rows) * (not summary["episodes"]),
        }
        trained = replace(trained, spec=replace(trained.spec, **counts))
    return StoredRun(
        **vars(trained),
        status=facts["status"],
        summary=facts.get("summary"),
        episodes=np.array(rows, Episode.dtype()),
        facts=facts,
        traced_episodes=[
            number for (number,) in database.execute("SELECT episode FROM films ORDER BY 1")
        ],
        path=path.absolute(),
    )


def _trained(name: str, facts: dict[str, Any], database: sqlite3.Connection, table: str) -> Trained:
    options = facts["options"]
    options["order"] = options["order"] and tuple(options["order"])
    options["method"] = RecordedName(printable(options["method"]))
    spec = Spec(restore_world(facts["world"], name), **options)
    states = database.execute(f"SELECT state FROM {table} ORDER BY robot")
    tables = [Tables(_checked_words(state), facts["scale"]) for (state,) in states]
    if len(tables) != spec.robots:
        raise ValueError("a robot's tables are missing")
    return Trained(name, spec, tables, facts["knowledge"])


def _checked_words(state: bytes) -> NDArray[np.uint16]:
    words = np.frombuffer(state, "<u2").astype(np.uint16)
    is_whole = len(words) >= SHAPE_WORDS and len(words) == state_words(ptr16(words))
    if not is_whole or not is_valid_state(ptr16(words)):
        raise ValueError("a robot's tables are inconsistent")
    return words
