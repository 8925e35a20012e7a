"""Opening the links to some boards, as a fleet or as a single client."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from giveway.fleet.client import Client
from giveway.fleet.fleet import Fleet
from giveway.fleet.fleet_file import Board
from giveway.fleet.link_factory import LinkFactory
from giveway.links.faults import Faults


@contextmanager
def open_fleet(
    boards: Sequence[Board],
    faults: Faults | None = None,
    seed: int = 0,
    may_lack_boards: bool = False,
) -> Iterator[Fleet]:
    with LinkFactory(faults, seed) as link_factory:
        yield Fleet(link_factory.clients(boards, may_lack_boards))


@contextmanager
def open_client(
    board: Board, address: int = 0, faults: Faults | None = None, seed: int = 0
) -> Iterator[Client]:
    with LinkFactory(faults, seed) as link_factory:
        yield link_factory.client(board, address)
