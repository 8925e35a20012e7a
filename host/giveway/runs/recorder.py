"""Writing a run file. Every commit leaves it whole: episodes, edits and tables of one moment."""

import hashlib
import json
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import fields
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from filelock import FileLock, Timeout
from numpy.typing import NDArray

from giveway.engine.simulation import Simulation, Slice
from giveway.engine.spec import Spec
from giveway.engine.tables import Tables
from giveway.errors import InputError, RunError
from giveway.files.cache import cache_folder
from giveway.runs import checkpoint
from giveway.runs.edits import readable_edits
from giveway.runs.trace_recorder import TraceRecorder, packed

APPLICATION_ID = int.from_bytes(b"GWay")
SCHEMA_VERSION = 1
COMMIT_EVERY_S = 1.0
_CHECKPOINT_SHARE = 0.05  # Of the run's time, at most.
_PATIENCE_MS = 30_000  # With a reader, when a commit cannot be put off.


def check_new(path: Path, hint: str = "") -> None:
    if path.exists() or path.is_symlink():
        raise InputError(f"{path} exists already. Choose another name, or delete it first.{hint}")
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}. Make it first.")


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    name = hashlib.sha256(bytes(path.resolve())).hexdigest()
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(cache_folder("writing") / name, timeout=0))
        except Timeout:
            raise InputError(
                f"{path}: its run is still going. Watch it with giveway monitor, or end it first."
            ) from None
        yield


def create(path: Path, simulation: Simulation, **facts: object) -> None:
    """A file that describes the run, and holds nothing of its course yet."""
    spec, method = simulation.spec, simulation.method
    facts |= _spec_facts(spec, method.settings.model_dump(), method.scale)
    facts |= {"started_from": None, "release": version("giveway"), "status": "unfinished"}
    facts |= {"settings_given": dict(spec.settings), "knowledge": method.knowledge()}
    if start := spec.start:
        earlier = _spec_facts(start.spec, start.spec.settings, start.tables[0].scale)
        facts |= {"started_from": start.name, "start": earlier | {"knowledge": start.knowledge}}
    schema = files(__package__).joinpath("schema.sql").read_text(encoding="utf-8")
    try:
        with _drafted(path) as draft, closing(sqlite3.connect(draft)) as database, database:
            database.executescript(
                f"BEGIN; PRAGMA application_id = {APPLICATION_ID};"
                f"PRAGMA user_version = {SCHEMA_VERSION}; {schema}"
            )
            _insert_facts(database, facts)
            _insert(database, "learners", _states(simulation.tables))
            _insert(database, "inherited", _states(start.tables if start else []))
            _insert(database, "reference", [(packed(simulation.state.learners),)])
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Choose another name.") from None
    except sqlite3.Error as error:
        raise RunError(
            f"{path} cannot be written ({error}). Free some space, or choose another folder."
        ) from None


@contextmanager
def _drafted(path: Path) -> Iterator[Path]:
    """The file appears whole, or not at all."""
    with TemporaryDirectory(prefix=".giveway-", dir=path.absolute().parent) as folder:
        yield Path(folder, "draft")
        check_new(path)
        Path(folder, "draft").rename(path)


class Recorder:
    """Adds to a file that `create` has made."""

    def __init__(self, path: Path, simulation: Simulation) -> None:
        self.path = path
        self._simulation = simulation
        self._films: list[tuple[int, bytes, bytes]] = []
        self._waiting: list[Slice] = []
        self._next_commit = self._next_checkpoint = time.monotonic() + COMMIT_EVERY_S
        self._database = sqlite3.connect(path.absolute())
        with self._transaction():
            [(reference,)] = self._database.execute("SELECT states FROM reference")
        self.trace_recorder = TraceRecorder(simulation, reference)

    def rewind(self) -> None:
        """Forget what the file holds beyond its checkpoint, which a resumed run does again."""
        with self._transaction():
            execute, episode = self._database.execute, self._simulation.episode
            execute("DELETE FROM episodes WHERE episode >= ?", [episode])
            execute("DELETE FROM films WHERE episode >= ?", [episode])
            execute("DELETE FROM edits WHERE rowid > (SELECT TOTAL(edits) FROM checkpoint)")
            execute("DELETE FROM facts WHERE name = 'failure'")
            _insert_facts(self._database, {"status": "unfinished"})

    def add(self, progress: Slice, is_whole: bool = True) -> None:
        """A slice that an exception has cut short may leave a state that cannot be continued."""
        self._waiting.append(progress)
        self._films += self.trace_recorder.add(progress)
        now = time.monotonic()
        if is_whole and now >= self._next_commit:
            self._commit({}, with_checkpoint=now >= self._next_checkpoint, may_put_off=True)

    def catch_up(self, episodes: list[NDArray[Any]], edits: list[NDArray[Any]]) -> None:
        """Take in what happened before the recording began."""
        nothing, first = np.empty(0), 0
        for part in episodes:
            self._waiting.append(Slice(first, part, nothing, 0, nothing, nothing))
            first += len(part)
        self._waiting += [Slice(first, nothing, part, 0, nothing, nothing) for part in edits]

    def commit(self, **facts: object) -> None:
        """Call it between slices only."""
        self._commit(facts, with_checkpoint=True)

    def close(self, **facts: object) -> None:
        with closing(self._database):
            self._films += self.trace_recorder.finish()
            self._commit(facts, with_checkpoint=False)

    def _commit(
        self, facts: Mapping[str, object], with_checkpoint: bool, may_put_off: bool = False
    ) -> None:
        """A reader of the file delays a commit that may be put off, and never the run."""
        database, simulation = self._database, self._simulation
        try:
            with self._transaction(0 if may_put_off else _PATIENCE_MS):
                _insert(database, "films", self._films)
                for progress in self._waiting:
                    self._write(progress)
                _insert(database, "learners", _states(simulation.tables))
                _insert_facts(database, {**facts, "knowledge": simulation.method.knowledge()})
                if facts.get("status") == "finished":
                    database.execute("DELETE FROM checkpoint")
                elif with_checkpoint:
                    self._checkpoint()
            self._waiting, self._films = [], []
        except _BusyError:
            if not may_put_off:
                raise
        self._next_commit = time.monotonic() + COMMIT_EVERY_S

    def _checkpoint(self) -> None:
        began = time.monotonic()
        self._database.execute("DELETE FROM checkpoint")
        self._database.execute(
            "INSERT INTO checkpoint SELECT COALESCE(MAX(rowid), 0), ? FROM edits",
            [checkpoint.capture(self._simulation)],
        )
        self._next_checkpoint = began + (time.monotonic() - began) / _CHECKPOINT_SHARE

    def _write(self, progress: Slice) -> None:
        episodes = enumerate(progress.episodes.tolist(), progress.first_episode)
        _insert(self._database, "episodes", [(number, *episode) for number, episode in episodes])
        edits: Iterable[Any] = readable_edits(progress.edits, self._simulation.method)
        rows = [edit._replace(row=edit.row and json.dumps(edit.row)) for edit in edits]
        _insert(self._database, "edits", rows)

    @contextmanager
    def _transaction(self, timeout_ms: int = _PATIENCE_MS) -> Iterator[None]:
        try:
            self._database.execute(f"PRAGMA busy_timeout = {timeout_ms}")
            with self._database:
                self._database.execute("BEGIN EXCLUSIVE")
                yield
        except sqlite3.Error as error:
            is_busy = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
            remedy = "Close the program that has it open" if is_busy else "Free some space"
            raise (_BusyError if is_busy else RunError)(
                f"{self.path} cannot be written ({error}). It holds the run up to its last "
                f"commit. {remedy}, and continue with --resume {self.path}."
            ) from None


class _BusyError(RunError):
    pass


def _spec_facts(spec: Spec, settings: Mapping[str, Any], scale: int) -> dict[str, object]:
    options = {field.name: getattr(spec, field.name) for field in fields(spec)}
    del options["world"], options["start"]
    options["settings"] = dict(settings)
    return {"world": spec.world.to_toml(), "options": options, "scale": scale}


def _states(robots: Sequence[Tables]) -> list[tuple[int, bytes]]:
    return [(robot, own.words.astype("<u2").tobytes()) for robot, own in enumerate(robots)]


def _insert_facts(database: sqlite3.Connection, facts: Mapping[str, object]) -> None:
    _insert(database, "facts", [(name, json.dumps(fact)) for name, fact in facts.items()])


def _insert(database: sqlite3.Connection, table: str, rows: Sequence[Sequence[object]]) -> None:
    if rows:
        marks = ", ".join("?" * len(rows[0]))
        database.executemany(f"INSERT OR REPLACE INTO {table} VALUES ({marks})", rows)
