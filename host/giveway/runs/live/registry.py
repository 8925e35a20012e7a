"""Finding this user's live runs."""

from contextlib import suppress
from typing import NamedTuple

from giveway.links.announcements import announcements


class Endpoint(NamedTuple):
    """What a run announces: what it is, and the port and key of its server."""

    process: int
    title: str
    file: str | None
    has_boards: bool
    port: int
    key: str


def endpoints() -> list[Endpoint]:
    """Return those of the runs that are going on, the oldest first."""
    found = []
    for record in announcements():
        with suppress(TypeError):  # It is another version's.
            found.append(Endpoint(**record))
    return found
