"""The URLs by which a fleet file says how its robots are reached."""

from dataclasses import dataclass
from ipaddress import IPv4Address
from urllib.parse import parse_qsl

from giveway_core.frames import WIRE_BYTES

SERIAL, RADIO, UDP, ESPNOW = KINDS = "serial", "radio", "udp", "espnow"
DEFAULT_BAUD = 115_200
UDP_PORT = 47_474
SEAL_BYTES = 28  # The most by which a packet is longer than its frame.
SMALLEST_RADIO_PACKET_BYTES = 52  # Holds the packet that opens a session.
_GATEWAY_PACKET_BYTES = WIRE_BYTES - 8  # A gateway's line also carries a mark and an address.


@dataclass(frozen=True)
class LinkUrl:
    """Robots with equal urls share one medium."""

    kind: str = SERIAL
    target: str = ""  # The port of the host's radio or gateway, or the address to search at.
    baud: int = DEFAULT_BAUD
    air: int = 0  # Bits a second.
    latency_ms: int = 0
    packet_bytes: int = WIRE_BYTES
    channel: int = 1
    port: int = UDP_PORT
    wifi: str = ""

    def __str__(self) -> str:
        return f"{self.kind}://{self.target}" if self.target else self.kind

    @property
    def is_wireless(self) -> bool:
        return self.kind != SERIAL

    def transit_s(self, length: int) -> float:
        """Into one serial radio, through the air, and out of another."""
        return length * (20 / self.baud + 8 / self.air) + self.latency_ms / 1000 if self.air else 0

    def exchange_s(self, length: int) -> float:
        """The longest that a request and its reply can be on their way, if that is known."""
        return 1.1 * (self.transit_s(length + SEAL_BYTES) + self.transit_s(self.packet_bytes))


# Rates as the modules leave the factory. The latencies are generous: an HC-12's manual
# gives 4 to 80 ms, and an E220's about 1.5 s for 100 bytes.
MODULES = {
    "hc-12": {"baud": 9600, "air": 15_000, "latency_ms": 80, "packet_bytes": 60},
    "xbee": {"baud": 9600, "air": 250_000, "latency_ms": 20, "packet_bytes": 66},
    "lora": {"baud": 9600, "air": 2400, "latency_ms": 950, "packet_bytes": 58},
}
_HC12_AIR = (57_600, 236_000), (19_200, 58_000), (4800, 15_000), (0, 5000)  # It follows the baud.
_RANGES = {
    "baud": (1200, 4_000_000),
    "air": (100, 10_000_000),
    "latency_ms": (0, 10_000),
    "packet_bytes": (SMALLEST_RADIO_PACKET_BYTES, _GATEWAY_PACKET_BYTES),
    "channel": (1, 13),
    "port": (1, 65_535),
}
_OPTIONS = {
    SERIAL: (),
    RADIO: ("module", "baud", "air", "latency_ms", "packet_bytes"),
    UDP: ("wifi", "port"),
    ESPNOW: ("channel", "baud"),
}
_EXAMPLES = {
    SERIAL: "serial, with the port in the robot's own table",
    RADIO: "radio://COM5?module=hc-12",
    UDP: "udp://?wifi=LabNet",
    ESPNOW: "espnow://COM5?channel=6",
}


def parse_url(url: str) -> LinkUrl:
    """Raises `ValueError` with a sentence that says what to write."""
    address, _, query = url.partition("?")
    kind, _, target = address.partition("://")
    kind = kind.lower()
    if kind not in KINDS:
        raise ValueError(f"no link is called {kind[:60]!r}. Choose {', '.join(KINDS)}.")
    options = _options(kind, query)
    wifi = options.pop("wifi", "")
    if {SERIAL: target, UDP: not wifi}.get(kind, not target):
        raise ValueError(f"write this link like {_EXAMPLES[kind]}.")
    figures = {"packet_bytes": _GATEWAY_PACKET_BYTES} if kind != SERIAL else {}
    if kind == RADIO:
        figures = _module(options.pop("module", "hc-12"), options)
    figures = figures | {name: _number(name, text) for name, text in options.items()}
    return LinkUrl(kind, _address(target) if kind == UDP else target, wifi=wifi, **figures)


def _options(kind: str, query: str) -> dict[str, str]:
    options: dict[str, str] = {}
    for name, value in parse_qsl(query, keep_blank_values=True):
        if name not in _OPTIONS[kind]:
            known = ", ".join(_OPTIONS[kind]) or "none"
            raise ValueError(f"{kind} has no option {name[:60]!r}. Its options are: {known}.")
        if options.setdefault(name, value) != value:
            raise ValueError(f"{name} is given twice. Give it once.")
    return options


def _module(name: str, options: dict[str, str]) -> dict[str, int]:
    if name.lower() not in MODULES:
        raise ValueError(f"no radio module is called {name[:60]!r}. Choose {', '.join(MODULES)}.")
    figures = MODULES[name.lower()]
    if name.lower() == "hc-12" and "baud" in options:
        baud = _number("baud", options["baud"])
        return figures | {"air": next(air for least, air in _HC12_AIR if baud >= least)}
    return figures


def _number(name: str, text: str) -> int:
    least, most = _RANGES[name]
    if not (text.isdecimal() and len(text) < 10 and least <= int(text) <= most):
        raise ValueError(f"{name} must be a whole number from {least:,} to {most:,}.")
    return int(text)


def _address(text: str) -> str:
    try:
        return str(IPv4Address(text or "255.255.255.255"))
    except ValueError:
        raise ValueError(
            f"{text[:60]!r} is no IPv4 address. Give the network's broadcast address, "
            "as in udp://192.168.1.255?wifi=LabNet, or none."
        ) from None
