"""An SQLite file that several threads write, one transaction at a time."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from giveway.errors import RunError


class BusyError(RunError):
    """Another program has the file locked."""


class Database:
    """Without a path, it is a temporary file that goes when it is closed."""

    def __init__(self, path: Path | None = None) -> None:
        self._name = str(path or "A temporary file")
        self._connection = sqlite3.connect(path.absolute() if path else "", check_same_thread=False)
        self._lock = threading.RLock()

    @contextmanager
    def transaction(self, timeout_s: float) -> Iterator[sqlite3.Connection]:
        """Write all that the block does, or nothing. Wait so long for other programs' readers."""
        with self._using("written") as connection, connection:
            connection.execute(f"PRAGMA busy_timeout = {round(1000 * timeout_s)}")
            connection.execute("BEGIN EXCLUSIVE")
            yield connection

    def read(self, query: str, values: Sequence[object] = ()) -> list[Any]:
        with self._using("read") as connection:
            return connection.execute(query, values).fetchall()

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    @contextmanager
    def _using(self, verb: str) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock:
                yield self._connection
        except sqlite3.Error as error:
            is_busy = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
            raise (BusyError if is_busy else RunError)(
                f"{self._name} cannot be {verb} ({error}). It holds the run up to its last commit.",
                "Close the program that has it open." if is_busy else "Free some space.",
            ) from None


def create_tables(connection: sqlite3.Connection, schema: str) -> None:
    """Run a schema's statements within the present transaction, which `executescript` would end."""
    for statement in schema.split(";\n"):
        connection.execute(statement)


def insert(connection: sqlite3.Connection, table: str, rows: Sequence[Sequence[object]]) -> None:
    """Add rows, in place of any with the same keys."""
    if rows:
        marks = ", ".join("?" * len(rows[0]))
        connection.executemany(f"INSERT OR REPLACE INTO {table} VALUES ({marks})", rows)
