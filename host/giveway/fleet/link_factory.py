"""Opens the link that each board's URL asks for. Boards on one radio share it."""

from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from giveway.engine import streams
from giveway.errors import RunError
from giveway.fleet.authenticated_link import AuthenticatedLink
from giveway.fleet.client import Client, require_this_build
from giveway.fleet.discovery import FollowingLink, located
from giveway.fleet.fleet_file import Board
from giveway.fleet.slots import Slot
from giveway.links.carriers import Carrier, Gateway, SerialRadio, Udp
from giveway.links.faults import Faults, FaultyCarrier, FaultyLink
from giveway.links.keys import read_secrets
from giveway.links.link import Link, SerialLink
from giveway.links.medium import Medium
from giveway.links.urls import RADIO, UDP, LinkUrl
from giveway_core.messages import AS_GATEWAY, LINK_UP


class LinkFactory(ExitStack):
    """A guest takes nothing for itself, and so can speak while a run holds the links."""

    def __init__(self, faults: Faults | None = None, seed: int = 0, is_guest: bool = False) -> None:
        super().__init__()
        self._faults = faults
        self._seed = seed
        self._is_guest = is_guest
        self._media: dict[LinkUrl, Medium] = {}
        self._slots: list[Slot] = []

    def clients(self, boards: Sequence[Board]) -> list[Client]:
        """Addressed in order, and each at the port where it is now."""
        wired = iter(located([board for board in boards if not board.url.is_wireless]))
        placed = [board if board.url.is_wireless else next(wired) for board in boards]
        return [self.client(board, address) for address, board in enumerate(placed)]

    def client(self, board: Board, address: int = 0) -> Client:
        slot = Slot(board, self._slots)
        link = self._sealed(slot, address) if board.url.is_wireless else self._wire(slot, address)
        self.callback(link.close)
        self._slots.append(slot)
        return Client(link, address, min(board.packet_bytes, link.url.packet_bytes), slot)

    def _wire(self, slot: Slot, address: int) -> Link:
        if self._is_guest:
            return SerialLink(slot.board.port, slot.board.baud, is_guest=True)
        link = FollowingLink(slot)
        random = streams.generator(self._seed, streams.FAULTS, address)
        return FaultyLink(link, self._faults, random) if self._faults else link

    def _sealed(self, slot: Slot, address: int) -> Link:
        url, notes = slot.board.url, slot.board.secrets.with_suffix(".robots")
        if url not in self._media:
            key = bytes.fromhex(read_secrets(slot.board.secrets).key)
            carrier = self.enter_context(closing(self._carrier(url)))
            if self._faults:
                random = streams.generator(self._seed, streams.FAULTS, address)
                carrier = FaultyCarrier(carrier, self._faults, random)
            self._media[url] = Medium(url, carrier, key)
        if url.kind == UDP and not self._is_guest:
            self._reserve(slot.board, notes)
        return AuthenticatedLink(self._media[url], slot, notes)

    def _carrier(self, url: LinkUrl) -> Carrier:
        if url.kind == UDP:
            return Udp(url)
        with ExitStack() as unless_good:
            port = SerialLink(url.target, url.baud, is_guest=self._is_guest)
            unless_good.callback(port.close)
            if url.kind != RADIO and not self._is_guest:
                _require_gateway(port, url)
            unless_good.pop_all()
        return SerialRadio(port) if url.kind == RADIO else Gateway(port)

    def _reserve(self, board: Board, notes: Path) -> None:
        """A serial port has one holder. Without this, two runs would take a robot in turns."""
        try:
            with suppress(PermissionError):
                notes.mkdir(mode=0o700, exist_ok=True)
                self.enter_context(FileLock(notes / f"{board.id}.lock", 0, thread_local=False))
        except Timeout:
            raise RunError(f"Robot {board.id} is in another run. End that one first.") from None


def _require_gateway(port: SerialLink, url: LinkUrl) -> None:
    client = Client(port)
    try:
        require_this_build(client.identify())
    except RunError as error:
        raise RunError(f"The gateway at {port.name}: {error}") from None
    about = client.about()
    if (about.role, about.state, about.channel) != (AS_GATEWAY, LINK_UP, url.channel):
        raise RunError(
            f"{port.name} is no ESP-NOW gateway on channel {url.channel}. "
            "Check the port in the fleet file's link, and run giveway flash."
        )
