"""Finding robots on USB by the IDs that they report, wherever they are plugged in."""

import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

from giveway.errors import InputError, RunError
from giveway.fleet.client import Client
from giveway.fleet.fleet_file import Board
from giveway.fleet.slots import Slot, listed_with
from giveway.links import deadlines
from giveway.links.channel import SilenceError
from giveway.links.link import REOPEN_EVERY_S, LinkLostError, SerialLink
from giveway.links.ports import canonical, searchable_ports


def other_ports(board: Board, besides: Sequence[str] = ()) -> list[str]:
    """Return the ports that a board's fleet file names or allows, but for the host's own radios."""
    listed = listed_with(board)
    search = searchable_ports(board.origin.search) if board.origin else []
    left_out = {canonical(port) for port in (*besides, *(each.driver.host_port for each in listed))}
    ports = {canonical(port): port for port in (*search, *(each.port for each in listed)) if port}
    return [port for real, port in ports.items() if real not in left_out]


def ids_at(ports: Iterable[str], baud: int, is_exclusive: bool = True) -> dict[str, str | None]:
    """Return the ID that answers at each port that opens, or None. No robot is disturbed."""
    found: dict[str, str | None] = {}
    distinct: dict[str, str] = {}
    for port in filter(None, ports):
        distinct.setdefault(canonical(port), port)

    def ask(port: str) -> None:
        with suppress(RunError), closing(SerialLink(port, baud, is_exclusive=is_exclusive)) as link:
            found[port] = None
            with suppress(SilenceError):
                found[port] = Client(link).hello(deadlines.HELLO_S).id

    with ThreadPoolExecutor(max(1, len(distinct))) as pool:
        list(pool.map(ask, distinct.values()))
    return found


def located(boards: Sequence[Board], is_exclusive: bool = True) -> list[Board]:
    """Return the boards, each with the port at which its ID answers, if there is one."""
    found: dict[str, str | None] = {}
    for baud in {board.baud for board in boards if board.id}:
        sought = [board for board in boards if board.id and board.baud == baud]
        ports = [board.port for board in sought]
        here = ids_at(ports, baud, is_exclusive)
        if any(board.id not in here.values() for board in sought):
            here = ids_at([*ports, *other_ports(sought[0])], baud, is_exclusive)
        found |= {port: unique_id for port, unique_id in here.items() if unique_id}
    return [_moved(board, found) for board in boards]


def _moved(board: Board, found: dict[str, str | None]) -> Board:
    ports = sorted(port for port, unique_id in found.items() if unique_id == board.id)
    if len(ports) > 1:
        raise InputError(f"{' and '.join(ports)} report the same ID, {board.id}.", "Unplug one.")
    return board.model_copy(update={"port": ports[0]}) if ports else board


class FollowingLink(SerialLink):
    """A serial link that, when it is reopened, looks for its robot at the other ports too."""

    def __init__(self, slot: Slot, may_be_absent: bool = False) -> None:
        """The link of a robot that `may_be_absent`, and is, begins as one that has been lost."""
        self._slot = slot
        try:
            super().__init__(slot.board.port, slot.board.baud)
        except LinkLostError:
            if may_be_absent:
                return
            if slot.board.port:
                raise
            raise LinkLostError(
                f"No board with the ID {slot.id} answers on USB.",
                "Plug it in, and run giveway scan.",
            ) from None

    def reopen(self, timeout_s: float) -> None:
        self.close()
        give_up = time.monotonic() + timeout_s
        while not (port := self._find()):
            if time.monotonic() >= give_up:
                raise LinkLostError
            time.sleep(REOPEN_EVERY_S)
        self.name = port
        super().reopen(timeout_s)

    def _find(self) -> str | None:
        slot = self._slot
        slot.refresh()
        own = [self.name, slot.board.port]
        found = ids_at([*own, *other_ports(slot.board)], slot.board.baud)
        for port, unique_id in found.items():
            if unique_id and unique_id == slot.id:
                return port
        for port in own:  # It may need to be started, or have been replaced.
            if port in found and not slot.belongs_to_another(found[port] or ""):
                return port
        return None
