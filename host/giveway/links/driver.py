"""The interface that every kind of link implements. The implementations are in `drivers`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from giveway.errors import InputError
from giveway.links.carrier import Carrier, Port
from giveway_core.frames import WIRE_BYTES
from giveway_core.messages import AS_GATEWAY

LONGEST_PACKET_BYTES = WIRE_BYTES - 8  # A gateway's cable also carries a marker and an address.
PACKET_EXTRA_BYTES = 28  # The most by which a packet is longer than its frame.
DEFAULT_BAUD = 115_200
BAUD_RATES = range(1200, 4_000_001)


@dataclass(frozen=True)
class LinkDriver:
    """One kind of link, with the options of one URL. Robots with equal drivers share a medium.

    A subclass sets the class attributes, adds a field for each option, and overrides `parse`,
    `open_carrier` and `robot_settings`.
    """

    role: ClassVar[int]  # From 0 to 15. A robot reports it, to show what it was flashed for.
    example: ClassVar[str]  # A URL, for messages.
    options: ClassVar[tuple[str, ...]] = ()
    is_wireless: ClassVar[bool] = True  # Its robots are addressed by ID, and packets are signed.
    needs_uart: ClassVar[bool] = False
    pings: ClassVar[int] = 50  # How many round trips `doctor` measures.
    remedy_if_silent: ClassVar[str]
    remedy_if_poor: ClassVar[str]

    kind: str  # The URL's scheme, and the name of its module here and in the firmware.
    text: str = field(compare=False)  # The URL as it was written.
    target: str = ""  # What follows "://".
    baud: int = DEFAULT_BAUD  # Of `host_port`.
    packet_bytes: int = LONGEST_PACKET_BYTES
    wifi: str = ""  # The network whose password the robots need, if any.

    def __str__(self) -> str:
        return f"{self.kind}://{self.target}" if self.target else self.kind

    @classmethod
    def parse(cls, target: str, options: Mapping[str, str]) -> dict[str, Any]:
        """Return the fields for a URL's target and options, or raise `InputError`."""
        raise NotImplementedError

    @property
    def host_port(self) -> str:
        """The serial port of the host's radio or gateway, if the link has one."""
        return ""

    def open_carrier(self, open_port: Callable[[], Port]) -> Carrier:
        """Open the host's end of a wireless link. `open_port` opens `host_port`."""
        raise NotImplementedError

    def robot_settings(self, uart: Mapping[str, int], password: str) -> dict[str, Any]:
        """Return what the firmware's `Radio` needs, given the robot's UART and `wifi` password."""
        raise NotImplementedError

    def gateway_settings(self) -> dict[str, Any] | None:
        """Return what a gateway's `Radio` needs, if the board at `host_port` is a gateway."""
        return None

    def is_flashed_for(self, role: int, channel: int, *, as_gateway: bool = False) -> bool:
        """Whether a board that reports this role and channel has this link's settings."""
        return role == (AS_GATEWAY if as_gateway else self.role)

    def transit_s(self, length: int) -> float:
        """Return how long so many bytes take one way, or 0 for a link too quick to matter."""
        return 0

    def exchange_s(self, length: int) -> float:
        """Return the longest that a request of so many bytes and its reply can be in transit."""
        request_s = self.transit_s(length + PACKET_EXTRA_BYTES)
        return 1.1 * (request_s + self.transit_s(self.packet_bytes))

    @classmethod
    def malformed(cls) -> InputError:
        return InputError("this link is malformed.", f"Write it like {cls.example}.")


def whole_numbers(options: Mapping[str, str], **ranges: range) -> dict[str, int]:
    """Return those of the named options that are given, as numbers within their ranges."""
    numbers = {}
    for name, allowed in ranges.items():
        if (text := options.get(name)) is None:
            continue
        if not (text.isdecimal() and len(text) < 10 and int(text) in allowed):
            raise InputError(
                f"{name} is out of range.",
                f"Give a whole number from {allowed[0]:,} to {allowed[-1]:,}.",
            )
        numbers[name] = int(text)
    return numbers
