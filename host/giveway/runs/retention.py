"""Which edits a run file keeps, so that it stops growing, and the check that no others are lost."""

import sqlite3
from typing import Any

FIRST_EDITS = 20_000
LATEST_EDITS = 50_000  # Older ones are removed as many at a time, so up to twice this are kept.
_COUNTED_TABLES = "edits", "films", "checkpoint"


def prune_edits(database: sqlite3.Connection, pruned_to: int, *, is_final: bool) -> dict[str, Any]:
    """Remove edits between the first and the latest, and return the facts that record it.

    The edit that put an entry stays for as long as the entry does, since it holds the evidence.
    `pruned_to` is the fact of that name from the last call.
    """
    end = (last_edit(database) // LATEST_EDITS - 1) * LATEST_EDITS
    if end <= FIRST_EDITS or (end == pruned_to and not is_final):
        return {}
    database.execute(
        """DELETE FROM edits WHERE rowid > ? AND rowid <= ? AND rowid NOT IN (
            SELECT MAX(rowid) FROM edits WHERE other IS NOT NULL
            GROUP BY robot, cell, other, other_cell HAVING operation = 'put')""",
        [FIRST_EDITS, end],
    )
    gap = database.execute(
        "SELECT episode, tick FROM edits WHERE rowid IN (?, ?) ORDER BY rowid",
        [FIRST_EDITS, end + 1],
    )
    return {"pruned_to": end, "edits_gap": gap.fetchall()}


def last_edit(database: sqlite3.Connection) -> int:
    """Return how many edits have been written, including those that were removed since."""
    return int(database.execute("SELECT COALESCE(MAX(rowid), 0) FROM edits").fetchone()[0])


def row_counts(database: sqlite3.Connection) -> dict[str, int]:
    """Count the rows that every commit records the number of. Episodes are numbered anyway."""
    return {
        table: database.execute(f"SELECT COUNT(*) FROM {table}").fetchone()[0]
        for table in _COUNTED_TABLES
    }


def incomplete_table(
    database: sqlite3.Connection, recorded: dict[str, int] | None, episodes: int
) -> str | None:
    """Name a table that has lost rows, if one has. At least so many episodes must be there."""
    [(count, end)] = database.execute(
        "SELECT COUNT(*), COALESCE(MAX(episode) + 1, 0) FROM episodes"
    )
    if count < max(end, episodes):
        return "episodes"
    if recorded is None:  # The first release recorded no counts, but removed no edits either.
        [(checkpointed,)] = database.execute("SELECT TOTAL(edits) FROM checkpoint")
        recorded = {"edits": max(checkpointed, last_edit(database))}
    found = row_counts(database)
    return next((table for table in found if found[table] < recorded.get(table, 0)), None)
