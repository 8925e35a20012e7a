"""Opening the link that each board's URL asks for. Boards on one medium share it."""

from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from giveway.engine import streams
from giveway.errors import RunError
from giveway.fleet.authenticated_link import AuthenticatedLink
from giveway.fleet.client import Client, require_this_build
from giveway.fleet.discovery import FollowingLink, located
from giveway.fleet.fleet_file import Board
from giveway.fleet.slots import Slot
from giveway.links.driver import LinkDriver
from giveway.links.faults import Faults, FaultyCarrier, FaultyLink
from giveway.links.keys import read_secrets
from giveway.links.link import Link, SerialLink
from giveway.links.medium import Medium
from giveway_core.messages import LINK_UP


class LinkFactory(ExitStack):
    """Makes clients for boards, and closes their links on leaving.

    Unless it `is_exclusive`, it locks no port and no robot, so that a run can keep using them.
    """

    def __init__(
        self, faults: Faults | None = None, seed: int = 0, is_exclusive: bool = True
    ) -> None:
        super().__init__()
        self._faults = faults
        self._seed = seed
        self._is_exclusive = is_exclusive
        self._media: dict[LinkDriver, Medium] = {}
        self._slots: list[Slot] = []

    def clients(self, boards: Sequence[Board], may_lack_boards: bool = False) -> list[Client]:
        """Return a client for each board, addressed in order, at the port where it is now."""
        wired = iter(located([board for board in boards if not board.driver.is_wireless]))
        placed = [board if board.driver.is_wireless else next(wired) for board in boards]
        return [self.client(board, at, may_lack_boards) for at, board in enumerate(placed)]

    def client(self, board: Board, address: int = 0, may_be_absent: bool = False) -> Client:
        slot = Slot(board, self._slots)
        is_wireless = board.driver.is_wireless
        link = (
            self._wireless(slot, address)
            if is_wireless
            else self._wired(slot, address, may_be_absent)
        )
        self.callback(link.close)
        self._slots.append(slot)
        return Client(link, address, min(board.packet_bytes, link.driver.packet_bytes), slot)

    def _wired(self, slot: Slot, address: int, may_be_absent: bool) -> Link:
        if not self._is_exclusive:
            return SerialLink(slot.board.port, slot.board.baud, is_exclusive=False)
        link = FollowingLink(slot, may_be_absent)
        random = streams.generator(self._seed, streams.FAULTS, address)
        return FaultyLink(link, self._faults, random) if self._faults else link

    def _wireless(self, slot: Slot, address: int) -> Link:
        driver, folder = slot.board.driver, slot.board.secrets.with_suffix(".robots")
        if driver not in self._media:
            key = bytes.fromhex(read_secrets(slot.board.secrets).key)
            carrier = driver.open_carrier(partial(self._open_host_port, driver))
            self.callback(carrier.close)
            if self._faults:
                random = streams.generator(self._seed, streams.FAULTS, address)
                carrier = FaultyCarrier(carrier, self._faults, random)
            self._media[driver] = Medium(driver, carrier, key)
        if self._is_exclusive and not driver.host_port:
            self._lock_robot(slot.board, folder)
        return AuthenticatedLink(self._media[driver], slot, folder)

    def _open_host_port(self, driver: LinkDriver) -> SerialLink:
        port = SerialLink(driver.host_port, driver.baud, is_exclusive=self._is_exclusive)
        with ExitStack() as on_failure:
            on_failure.enter_context(closing(port))
            if self._is_exclusive and driver.gateway_settings() is not None:
                _require_gateway(port, driver)
            on_failure.pop_all()
        return port

    def _lock_robot(self, board: Board, folder: Path) -> None:
        """Keep other runs away from a robot whose link has no port to lock."""
        try:
            with suppress(PermissionError):
                folder.mkdir(mode=0o700, exist_ok=True)
                self.enter_context(FileLock(folder / f"{board.id}.lock", 0, thread_local=False))
        except Timeout:
            raise RunError(f"Robot {board.id} is in another run.", "End that one first.") from None


def _require_gateway(port: SerialLink, driver: LinkDriver) -> None:
    client = Client(port)
    try:
        require_this_build(client.identify())
        about = client.about()
    except RunError as error:
        raise RunError(f"The gateway at {port.name}: {error.cause}", error.remedy) from None
    is_flashed = driver.is_flashed_for(about.role, about.channel, as_gateway=True)
    if not is_flashed or about.state != LINK_UP:
        raise RunError(
            f"{port.name} is no gateway for {driver.text}.",
            "Check the port in the fleet file's link, and run giveway flash.",
        )
