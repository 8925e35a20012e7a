"""The interface of a wireless link. Each kind's module has a subclass, also called `Radio`."""

import select
import sys
from typing import Any

from giveway_core.messages import LINK_UP


class Radio:
    """Sends and receives whole packets, and may lose any. Only `wait` blocks."""

    def __init__(self, stream: Any) -> None:
        """`stream` is what becomes readable when a packet arrives."""
        self.poller = select.poll()
        self.poller.register(sys.stdin, select.POLLIN)
        self.poller.register(stream, select.POLLIN)

    def receive(self) -> "tuple[Any, bytes] | None":
        """Return the next packet's sender and the packet, or None."""
        raise NotImplementedError

    def send(self, peer: Any, packet: bytes) -> None:
        raise NotImplementedError

    def address(self) -> bytes:
        """Return the address that the host sees packets come from, if the medium has addresses."""
        return b""

    def state(self) -> "tuple[int, int]":
        """Return `LINK_UP` or why it is down, and its channel."""
        return LINK_UP, 0

    def wait(self, timeout_ms: int) -> None:
        """Wait at most so long for something to arrive, by radio or on USB."""
        self.poller.ipoll(timeout_ms)
