"""Transparent serial radios, such as the HC-12, XBee or LoRa modules."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from giveway.errors import InputError
from giveway.files.text import quoted
from giveway.links.carrier import EVERYONE, Arrival, Carrier, Port, SerialCarrier
from giveway.links.codec import escaped, unescaped
from giveway.links.driver import BAUD_RATES, LONGEST_PACKET_BYTES, LinkDriver, whole_numbers

# Rates as the modules leave the factory. The latencies are generous: an HC-12's manual
# gives 4 to 80 ms, and an E220's about 1.5 s for 100 bytes.
MODULES = {
    "hc-12": {"baud": 9600, "air": 15_000, "latency_ms": 80, "packet_bytes": 60},
    "xbee": {"baud": 9600, "air": 250_000, "latency_ms": 20, "packet_bytes": 66},
    "lora": {"baud": 9600, "air": 2400, "latency_ms": 950, "packet_bytes": 58},
}
_HC12_AIR = (57_600, 236_000), (19_200, 58_000), (4800, 15_000), (0, 5000)  # By its baud rate.
_SHORTEST_PACKET_BYTES = 52  # Holds the packet that opens a session.


@dataclass(frozen=True)
class RadioDriver(LinkDriver):
    role = 1
    example = "radio://COM5?module=hc-12"
    options = "module", "baud", "air", "latency_ms", "packet_bytes"
    needs_uart = True
    pings = 10
    remedy_if_silent = (
        "Check that its TX goes to the radio's RX, and that all radios share baud and channel."
    )
    remedy_if_poor = (
        "Move the radios off metal and apart, and choose a channel that nobody else uses."
    )

    air: int = 0  # Bits a second.
    latency_ms: int = 0

    @classmethod
    def parse(cls, target: str, options: Mapping[str, str]) -> dict[str, Any]:
        if not target:
            raise cls.malformed()
        module = options.get("module", "hc-12").lower()
        if module not in MODULES:
            raise InputError(
                f"no radio module is called {quoted(module)}.", f"Choose {', '.join(MODULES)}."
            )
        given = whole_numbers(
            options,
            baud=BAUD_RATES,
            air=range(100, 10_000_001),
            latency_ms=range(10_001),
            packet_bytes=range(_SHORTEST_PACKET_BYTES, LONGEST_PACKET_BYTES + 1),
        )
        if module == "hc-12" and "baud" in given:
            given.setdefault("air", next(air for baud, air in _HC12_AIR if given["baud"] >= baud))
        return {"target": target, **MODULES[module], **given}

    @property
    def host_port(self) -> str:
        return self.target

    def open_carrier(self, open_port: Callable[[], Port]) -> Carrier:
        return RadioCarrier(open_port())

    def robot_settings(self, uart: Mapping[str, int], password: str) -> dict[str, Any]:
        return {"baud": self.baud, **uart}

    def transit_s(self, length: int) -> float:
        """Return the time into one radio, through the air, and out of another."""
        return length * (20 / self.baud + 8 / self.air) + self.latency_ms / 1000


class RadioCarrier(SerialCarrier):
    """Every radio hears every packet, so there are no addresses."""

    window_bytes: int | None = 1  # Half duplex.

    def send(self, _peer: str, packet: bytes, /) -> None:
        # The last packet's delimiter begins this one too, unless it may be another process's.
        self._port.send(escaped(packet)[1 if self._port.is_exclusive else 0 :])

    def receive(self) -> list[Arrival]:
        return [(EVERYONE, packet) for chunk in self._chunks() if (packet := unescaped(chunk))]

    def address_of(self, peer: str) -> bytes:
        return b""


DRIVER = RadioDriver
