"""Sending one request to every robot at once, even while a run holds the links."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Lock

from giveway.errors import GivewayError
from giveway.fleet.client import Client, id_words
from giveway.fleet.discovery import located
from giveway.fleet.fleet_file import Board
from giveway.fleet.link_factory import LinkFactory
from giveway.links import deadlines
from giveway_core.messages import ID_WORDS

Reply = tuple[int, ...] | None

_log = logging.getLogger(__name__)


def broadcast_request(
    boards: Sequence[Board],
    kind: int,
    body: Sequence[int] = (),
    timeout_s: float = deadlines.STOP_S,
) -> list[Reply]:
    """Repeat the request until each board answers. None stands for one that did not in time.

    It must be of a kind whose answer begins with the ID, and which may be acted on twice.
    """
    opening, reasons = Lock(), set()

    def connect(board: Board) -> Client:
        with opening:
            return link_factory.client(board)

    def call(board: Board) -> Reply:
        try:
            client = connect(board)
        except GivewayError as error:  # No reason to leave the others running.
            if board.driver.is_wireless:
                reasons.add(str(error))
            return None
        with suppress(GivewayError):
            reply = client.call(kind, body, timeout_s, deadlines.STOP_EVERY_S)
            return reply if not board.id or reply[:ID_WORDS] == id_words(board.id) else None
        return None

    with (
        LinkFactory(is_exclusive=False) as link_factory,
        ThreadPoolExecutor(len(boards) + 1) as pool,
    ):
        calls = [pool.submit(call, board) for board in boards]
        wired = [at for at, board in enumerate(boards) if not board.driver.is_wireless]
        missed = [at for at in wired if calls[at].result() is None]
        with suppress(GivewayError):  # They may be at other ports.
            found = located([boards[at] for at in missed], is_exclusive=False)
            for at, board in zip(missed, found, strict=True):
                if board.port != boards[at].port:
                    calls[at] = pool.submit(call, board)
        replies = [each.result() for each in calls]
    for reason in reasons:
        _log.warning(reason)
    return replies
