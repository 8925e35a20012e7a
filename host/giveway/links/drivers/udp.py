"""UDP over the robots' Wi-Fi."""

import socket
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Address
from typing import Any

from giveway.errors import InputError, RunError
from giveway.files.text import quoted
from giveway.links.carrier import Arrival, Carrier, Port
from giveway.links.driver import LinkDriver, whole_numbers
from giveway.links.serial_device import POLL_S
from giveway_core.frames import WIRE_BYTES


@dataclass(frozen=True)
class UdpDriver(LinkDriver):
    """Its target is the broadcast address at which robots are discovered."""

    role = 2
    example = "udp://?wifi=LabNet"
    options = "wifi", "port"
    remedy_if_silent = (
        "Check that this computer is on that network, and that neither a firewall nor the access "
        "point's client isolation stops UDP. With several networks, give the broadcast address."
    )
    remedy_if_poor = (
        "Use an access point of the fleet's own, near the floor, with the computer wired to it."
    )

    port: int = 47_474

    @classmethod
    def parse(cls, target: str, options: Mapping[str, str]) -> dict[str, Any]:
        if not options.get("wifi"):
            raise cls.malformed()
        try:
            address = str(IPv4Address(target or "255.255.255.255"))
        except ValueError:
            raise InputError(
                f"{quoted(target)} is no IPv4 address.",
                "Give the network's broadcast address, as in udp://192.168.1.255?wifi=LabNet, "
                "or none.",
            ) from None
        numbers = whole_numbers(options, port=range(1, 65_536))
        return {"target": address, "wifi": options["wifi"], **numbers}

    def open_carrier(self, open_port: Callable[[], Port]) -> Carrier:
        return UdpCarrier(self.target, self.port)

    def robot_settings(self, uart: Mapping[str, int], password: str) -> dict[str, Any]:
        return {"wifi": self.wifi, "password": password, "port": self.port}


class UdpCarrier:
    """A peer is an address and a port, such as "192.168.1.7:47474"."""

    window_bytes: int | None = None

    def __init__(self, broadcast_address: str, port: int) -> None:
        self.bytes_moved = 0
        self._everyone = broadcast_address, port
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        self._socket.settimeout(POLL_S)
        try:
            self._socket.bind(("127.0.0.1" if broadcast_address.startswith("127.") else "", 0))
        except OSError as error:
            self.close()
            raise RunError(
                f"No UDP port can be opened ({error.strerror}).", "Check this computer's network."
            ) from None

    def send(self, peer: str, packet: bytes) -> None:
        host, _, port = peer.partition(":")
        with suppress(OSError):  # While the host is off the network, packets are simply lost.
            self.bytes_moved += self._socket.sendto(
                packet, (host, int(port)) if peer else self._everyone
            )

    def receive(self) -> list[Arrival]:
        try:
            packet, (host, port) = self._socket.recvfrom(WIRE_BYTES)
        except OSError:
            return []
        self.bytes_moved += len(packet)
        return [(f"{host}:{port}", packet)]

    def address_of(self, peer: str) -> bytes:
        return peer.partition(":")[0].encode()

    def reopen(self, timeout_s: float) -> None:
        """A socket is never lost."""

    def close(self) -> None:
        self._socket.close()


DRIVER = UdpDriver
