"""Writing a run file. Every commit leaves it whole: episodes, edits and tables of one moment."""

import hashlib
import json
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout
from numpy.typing import NDArray

from giveway.engine.simulation import Simulation, Slice
from giveway.engine.spec import Spec
from giveway.engine.tables import Tables
from giveway.errors import InputError, RunError
from giveway.files.atomic import atomic_path
from giveway.files.cache import cache_folder
from giveway.files.database import BusyError, Database, create_tables, insert
from giveway.jobs import store
from giveway.jobs.journal import Journal
from giveway.jobs.relay import dispatcher_of, log_taken_orders
from giveway.methods.registry import method_identity
from giveway.runs import checkpoint, retention
from giveway.runs.edits import readable_edits
from giveway.runs.json_values import to_json
from giveway.runs.trace_recorder import TraceRecorder, packed

APPLICATION_ID = int.from_bytes(b"GWay")
SCHEMA_VERSION = 2
COMMIT_EVERY_S = 0.5
_NOTHING = np.empty(0)
READER_TIMEOUT_S = 30  # How long a commit that cannot be put off waits for a reader.
_MOST_WAITING_EDITS = 500_000  # With more than these in memory, a commit is not put off.


def check_new(path: Path, hint: str = "") -> None:
    """Refuse a path that exists, or whose folder does not. `hint` adds to the first remedy."""
    if path.exists() or path.is_symlink():
        raise InputError(
            f"{path} exists already.", f"Choose another name, or delete it first.{hint}"
        )
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}.", "Make it first.")


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """Lock a run file against other runs, or refuse if one of them has it."""
    name = hashlib.sha256(bytes(path.resolve())).hexdigest()
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(cache_folder("writing") / name, timeout=0))
        except Timeout:
            raise InputError(
                f"{path}: its run is still going.",
                "Watch it with giveway monitor, or end it first.",
            ) from None
        yield


def create(path: Path, simulation: Simulation, **facts: object) -> None:
    """Write a new run file, with the settings and the first tables but no episode yet."""
    spec, method = simulation.spec, simulation.method
    facts |= _spec_facts(spec, method.settings.model_dump(), method.scale)
    facts |= {"started_from": None, "release": version("giveway"), "status": "unfinished"}
    facts |= {"settings_given": dict(spec.settings), "knowledge": method.knowledge()}
    facts |= {"method_identity": method_identity(spec.method)}
    if start := spec.start:
        earlier = _spec_facts(start.spec, start.spec.settings, start.tables[0].scale)
        facts |= {"started_from": start.name, "start": earlier | {"knowledge": start.knowledge}}
    try:
        with atomic_path(path) as draft, closing(sqlite3.connect(draft)) as database, database:
            database.execute("BEGIN")
            _create_tables(database)
            _insert_facts(database, facts)
            insert(database, "learners", _states(simulation.tables))
            insert(database, "inherited", _states(start.tables if start else []))
            insert(database, "reference", [(packed(simulation.state.learners),)])
            check_new(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.", "Choose another name.") from None
    except sqlite3.Error as error:
        raise RunError(
            f"{path} cannot be written ({error}).", "Free some space, or choose another folder."
        ) from None


class Recorder:
    """Adds a run's progress to a file that `create` has made, and commits it regularly."""

    def __init__(self, path: Path, simulation: Simulation, journal: Journal) -> None:
        self.path = path
        self._simulation, self._journal = simulation, journal
        self._trajectories: list[tuple[int, bytes, bytes]] = []
        self._waiting: list[Slice] = []
        self._waiting_edits = 0
        self._next_commit = self._next_checkpoint = time.monotonic() + COMMIT_EVERY_S
        self._database = Database(path)
        journal.move_to(self._database, READER_TIMEOUT_S)
        [(reference,)] = self._database.read("SELECT states FROM reference")
        self.trace_recorder = TraceRecorder(simulation, reference, self._count("traced_moves"))

    def rewind(self) -> None:
        """Forget what the file holds beyond its checkpoint, which a resumed run does again.

        Jobs and operators' orders are not forgotten: the robots catch up with them.
        """
        with self._database.transaction(READER_TIMEOUT_S) as database:
            execute, episode = database.execute, self._simulation.episode
            _create_tables(database)
            execute("DELETE FROM episodes WHERE episode >= ?", [episode])
            execute("DELETE FROM films WHERE episode >= ?", [episode])
            execute("DELETE FROM edits WHERE rowid > (SELECT TOTAL(edits) FROM checkpoint)")
            execute("DELETE FROM facts WHERE name IN ('failure', 'figures')")
            rows = retention.row_counts(database)
            _insert_facts(database, {"status": "unfinished", "rows": rows})
        self._journal.resume()

    def add(self, progress: Slice, is_whole: bool = True) -> None:
        """Take in a slice, and commit if that is due.

        After a slice that an exception cut short, the state may not be fit for a checkpoint.
        """
        self._waiting.append(progress._replace(moves=_NOTHING, entries=_NOTHING))
        self._waiting_edits += len(progress.edits)
        self._trajectories += self.trace_recorder.add(progress)
        now = time.monotonic()
        if is_whole and now >= self._next_commit:
            may_put_off = self._waiting_edits < _MOST_WAITING_EDITS
            self._commit({}, now >= self._next_checkpoint, may_put_off)

    def catch_up(self, episodes: list[NDArray[Any]], edits: list[NDArray[Any]]) -> None:
        """Take in what happened before the recording began."""
        first = 0
        for part in episodes:
            self._waiting.append(Slice(first, part, _NOTHING, 0, *[_NOTHING] * 3))
            first += len(part)
        self._waiting += [Slice(first, _NOTHING, part, 0, *[_NOTHING] * 3) for part in edits]

    def commit(self, may_put_off: bool = False) -> None:
        """Write everything so far, with a checkpoint. Call it between slices only."""
        self._commit({}, True, may_put_off)

    def close(self, **facts: object) -> None:
        """Write everything so far, and these facts. The last checkpoint stays as it is."""
        with closing(self._database):
            self._trajectories += self.trace_recorder.finish()
            self._commit(facts, with_checkpoint=False)

    def _commit(
        self, facts: Mapping[str, object], with_checkpoint: bool, may_put_off: bool = False
    ) -> None:
        """Write what is waiting. If it may be put off, a reader delays it, and not the run.

        All is prepared before the transaction, since a job that is posted has to wait for that.
        """
        simulation, is_final = self._simulation, facts.get("status") == "finished"
        is_whole = is_final or with_checkpoint
        if is_whole:
            log_taken_orders(simulation, dispatcher_of(simulation))
        archive = self._capture() if with_checkpoint else None
        rows = self._rows() | {"inputs": simulation.inputs.pages() if is_whole else []}
        facts = {
            **facts,
            "knowledge": simulation.method.knowledge(),
            "traced_moves": self.trace_recorder.moves_kept,
        }
        transaction = self._journal.transaction if is_whole else self._database.transaction
        try:
            with transaction(0 if may_put_off else READER_TIMEOUT_S) as database:
                for table, new in rows.items():
                    insert(database, table, new)
                if is_whole:  # Pruned only now, so no edit after a checkpoint displaces another.
                    database.execute("DELETE FROM checkpoint")
                    if archive:
                        insert(database, "checkpoint", [(retention.last_edit(database), archive)])
                    pruned_to = self._count("pruned_to")
                    facts |= retention.prune_edits(database, pruned_to, is_final=is_final)
                _insert_facts(database, {**facts, "rows": retention.row_counts(database)})
            self._waiting, self._trajectories, self._waiting_edits = [], [], 0
            if is_whole:
                simulation.inputs.forget_full_pages()
        except BusyError:
            if not may_put_off:
                raise
        self._next_commit = time.monotonic() + COMMIT_EVERY_S

    def _capture(self) -> bytes:
        began = time.monotonic()
        archive = checkpoint.capture(self._simulation)
        # Spend 5% of the time on checkpoints, or up to a third where that keeps them 2 s apart.
        cost = time.monotonic() - began
        self._next_checkpoint = began + max(min(20 * cost, 2.0), 3 * cost)
        return archive

    def _count(self, fact: str) -> int:
        """Read a fact that is a whole number, and 0 until it is first written."""
        [(count,)] = self._database.read("SELECT TOTAL(json) FROM facts WHERE name = ?", [fact])
        return int(count)

    def _rows(self) -> dict[str, Sequence[Sequence[object]]]:
        """Return what is waiting to be written, by table."""
        episodes: list[tuple[object, ...]] = []
        edits: list[Any] = []
        for progress in self._waiting:
            numbered = enumerate(progress.episodes.tolist(), progress.first_episode)
            episodes += [(number, *episode) for number, episode in numbered]
            edits += readable_edits(progress.edits, self._simulation.method)
        return {
            "films": self._trajectories,
            "episodes": episodes,
            "edits": [edit._replace(row=edit.row and json.dumps(edit.row)) for edit in edits],
            "learners": _states(self._simulation.tables),
        }


def _create_tables(database: sqlite3.Connection) -> None:
    """Make a new file's tables, or add those that a file of an earlier format lacks."""
    schema = files(__package__).joinpath("schema.sql").read_text(encoding="utf-8")
    create_tables(database, schema)
    store.create_tables(database)
    database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    database.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")


def _spec_facts(spec: Spec, settings: Mapping[str, Any], scale: int) -> dict[str, object]:
    options = spec.options() | {"settings": dict(settings)}
    return {"world": spec.world.to_toml(), "options": options, "scale": scale}


def _states(robots: Sequence[Tables]) -> list[tuple[int, bytes]]:
    return [(robot, own.words.astype("<u2").tobytes()) for robot, own in enumerate(robots)]


def _insert_facts(database: sqlite3.Connection, facts: Mapping[str, object]) -> None:
    insert(database, "facts", [(name, to_json(fact)) for name, fact in facts.items()])
