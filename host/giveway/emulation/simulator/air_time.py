"""Charging a slow link's packets to the simulated clock, on which they would take no time."""

from collections.abc import Sequence

from giveway.fleet.client import Client
from giveway.fleet.driving.timing import Clock
from giveway.links.link import Link
from giveway_core.frames import OVERHEAD_BYTES
from giveway_core.packets import HEAD_BYTES, TAG_BYTES

_PACKET_EXTRA_BYTES = HEAD_BYTES + TAG_BYTES + 2 - OVERHEAD_BYTES


class ChargedLink:
    """A `Link` on which the bodies move on while a packet is in transit."""

    def __init__(self, link: Link, clock: Clock, has_faults: bool) -> None:
        self.name, self.driver = link.name, link.driver
        self.link, self._clock, self._has_faults = link, clock, has_faults
        self._sent = b""
        self._is_answered = False

    def claim(self, length: int, seconds: float) -> bool:
        return self.link.claim(length, seconds)

    def send(self, data: bytes) -> None:
        if data != self._sent:
            self._charge(data)
            self._sent, self._is_answered = data, False
        elif self._has_faults:  # Without faults, a repeat only shows that the computer is busy.
            self._clock.sleep(self.driver.exchange_s(len(data)))
        self.link.send(data)

    def receive(self) -> bytes:
        data = self.link.receive()
        if data and not self._is_answered:
            self._is_answered = True
            self._charge(data)
        return data

    def reopen(self, timeout_s: float) -> None:
        self.link.reopen(timeout_s)

    def close(self) -> None:
        self.link.close()

    def _charge(self, frame: bytes) -> None:
        self._clock.sleep(self.driver.transit_s(len(frame) + _PACKET_EXTRA_BYTES))


def charge_air_time(clients: Sequence[Client], clock: Clock, has_faults: bool) -> None:
    """Make each request and reply on a serial radio take its time on this clock, one by one."""
    for channel in (client.channel for client in clients):
        if channel.link.driver.transit_s(1):
            channel.link = ChargedLink(channel.link, clock, has_faults)
