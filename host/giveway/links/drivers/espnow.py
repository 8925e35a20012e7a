"""ESP-NOW, through a gateway: one more ESP32, on the host's USB."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from giveway.links.carrier import Arrival, Carrier, Port, SerialCarrier
from giveway.links.codec import END, escaped, unescaped
from giveway.links.driver import BAUD_RATES, LinkDriver, whole_numbers
from giveway_core.packets import MAC_BYTES, RELAYED

_MARKER = bytes([RELAYED])


@dataclass(frozen=True)
class EspNowDriver(LinkDriver):
    role = 3
    example = "espnow://COM5?channel=6"
    options = "channel", "baud"
    remedy_if_silent = "Bring it nearer to the gateway."
    remedy_if_poor = (
        "Bring the gateway nearer, or choose another of channels 1, 6 and 11 and flash again."
    )

    channel: int = 1

    @classmethod
    def parse(cls, target: str, options: Mapping[str, str]) -> dict[str, Any]:
        if not target:
            raise cls.malformed()
        return {"target": target, **whole_numbers(options, channel=range(1, 14), baud=BAUD_RATES)}

    @property
    def host_port(self) -> str:
        return self.target

    def open_carrier(self, open_port: Callable[[], Port]) -> Carrier:
        return GatewayCarrier(open_port())

    def robot_settings(self, uart: Mapping[str, int], password: str) -> dict[str, Any]:
        return {"channel": self.channel}

    def gateway_settings(self) -> dict[str, Any]:
        return {"channel": self.channel}

    def is_flashed_for(self, role: int, channel: int, *, as_gateway: bool = False) -> bool:
        is_on_channel = channel in (0, self.channel)  # A radio that is down reports 0.
        return is_on_channel and super().is_flashed_for(role, channel, as_gateway=as_gateway)


class GatewayCarrier(SerialCarrier):
    """A peer is a MAC address, in hexadecimal."""

    window_bytes: int | None = 128  # With their addresses, they fit an ESP32's input buffer of 260.

    def send(self, peer: str, packet: bytes) -> None:
        address = self.address_of(peer) or b"\xff" * MAC_BYTES
        self._port.send(END + _MARKER + escaped(address + packet)[1:])

    def receive(self) -> list[Arrival]:
        relayed = (unescaped(chunk[1:]) for chunk in self._chunks() if chunk[:1] == _MARKER)
        return [(plain[:MAC_BYTES].hex(), plain[MAC_BYTES:]) for plain in relayed]

    def address_of(self, peer: str) -> bytes:
        return bytes.fromhex(peer)


DRIVER = EspNowDriver
