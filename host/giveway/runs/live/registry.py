"""Finding this user's live runs."""

from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from giveway.links.announcements import announcements

if TYPE_CHECKING:
    from giveway.runs.live.client import Client


class Endpoint(NamedTuple):
    """What a run announces: what it is, and the address and token of its API."""

    process: int
    title: str
    file: str | None
    is_fleet: bool  # It has boards, or serves jobs. `giveway stop` stops these.
    url: str
    token: str
    stop_url: str  # A second port, where a stop does not queue behind other clients' connections.

    @property
    def name(self) -> str:
        return f"{self.title} (process {self.process})"

    def client(self) -> "Client":
        from giveway.runs.live.client import Client  # A run that only announces itself needs none.

        return Client(self.url, self.token, self.name, self.stop_url)


def endpoints() -> list[Endpoint]:
    """Return those of the runs that are going on, the oldest first."""
    found = []
    for record in announcements():
        with suppress(TypeError):  # It is another version's.
            found.append(Endpoint(**record))
    return found
