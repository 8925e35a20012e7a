"""Finding out what is on a serial port, without disturbing it."""

import errno
import json
import secrets
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from enum import StrEnum
from os.path import realpath

from giveway.deploy.probe import MARK, PROBE, Probe, read_probe
from giveway.errors import InputError, RunError
from giveway.fleet.client import About, Client, Identity
from giveway.fleet.repl import CTRL_B, CTRL_C
from giveway.links.channel import PROMPT, Channel, SilenceError
from giveway.links.link import LinkLostError, SerialLink
from giveway.links.ports import Make, usb_ports
from giveway.links.urls import DEFAULT_BAUD
from giveway_core.messages import AS_GATEWAY

_PROMPTS = ">>> ", "\n... ", "\n=== "
_OTHER_FIRMWARE = "invalid header", "waiting for download", "CircuitPython"
_ANSWER_S = 2.0


class State(StrEnum):
    ROBOT = "runs giveway"
    GATEWAY = "is an ESP-NOW gateway"
    IDLE = "waits at the REPL"
    SILENT = "does not answer"
    BARE = "has no MicroPython"
    UNASKED = "was not asked"
    BUSY = "is in use"
    FORBIDDEN = "may not be opened"
    MISSING = "cannot be opened"


@dataclass
class Sighting:
    port: str
    make: Make | None
    state: State = State.UNASKED
    probe: Probe | None = None  # From a REPL.
    identity: Identity | None = None  # These two from the firmware.
    about: About | None = None
    console: str = ""

    @property
    def id(self) -> str | None:
        source = self.identity or self.probe
        return source.id if source else None

    def facts(self) -> dict[str, str | None]:
        board = self.about or self.probe
        return {
            "port": self.port,
            "state": self.state.name.lower(),
            "board": self.make.name if self.make else None,
            "chip": board.chip if board else None,
            "micropython": board.micropython if board else None,
            "id": self.id,
            "firmware": self.identity.release if self.identity else None,
        }


def scan(
    ports: Sequence[str] = (), may_interrupt: bool = False, baud: int = DEFAULT_BAUD
) -> list[Sighting]:
    """Ask at these ports. Without any, list the USB ports, and ask only known kinds of board."""
    makes = {realpath(port): (port, make) for port, make in usb_ports().items()}
    named = {realpath(port): port for port in ports}
    sightings = [Sighting(port, makes.get(key, ("", None))[1]) for key, port in named.items()]
    sightings = sightings or [Sighting(*each) for each in makes.values()]

    def look(sighting: Sighting) -> None:
        has_micropython = sighting.make and sighting.make.has_micropython
        if has_micropython is False:
            sighting.state = State.BARE
        elif ports or has_micropython:
            _look(sighting, may_interrupt, baud)

    with ThreadPoolExecutor(max(1, len(sightings))) as pool:
        list(pool.map(look, sightings))
    return sightings


def starter_fleet(sightings: Sequence[Sighting]) -> str:
    """The text of a fleet file for the boards among these. It is empty if there are none."""
    owners: dict[str, str] = {}
    tables = ""
    for each in sightings:
        if each.id and owners.setdefault(each.id, each.port) != each.port:
            raise InputError(
                f"{owners[each.id]} and {each.port} report the same ID, {each.id}. "
                "A fleet cannot hold both: unplug one."
            )
        is_board = each.id or (
            each.state == State.SILENT and each.make and each.make.has_micropython
        )
        if is_board and each.state != State.GATEWAY:
            tables += "\n[[robots]]\n" + (f'id = "{each.id}"\n' if each.id else "")
            tables += f"port = {json.dumps(each.port, ensure_ascii=False)}\n"
    return tables and _PREFACE.format(secrets.token_hex(3)) + tables


_PREFACE = """\
name = "fleet-{}"  # Its key is kept under this name, in your configuration folder.
# The other links: "udp://?wifi=NETWORK", "espnow://GATEWAY_PORT", "radio://PORT?module=hc-12"
link = "serial"

# Robots take their letters in this order. Give each that drives a line like chassis = "xrp"."""


def _look(sighting: Sighting, may_interrupt: bool, baud: int) -> None:
    try:
        with closing(SerialLink(sighting.port, baud)) as link:
            client = Client(link)
            sighting.state = _ask(sighting, client, may_interrupt)
            sighting.console = client.channel.console
    except LinkLostError as error:
        states = {errno.EACCES: State.FORBIDDEN, errno.EAGAIN: State.BUSY, errno.EBUSY: State.BUSY}
        sighting.state = states.get(error.errno, State.MISSING)


def _ask(sighting: Sighting, client: Client, may_interrupt: bool) -> State:
    channel = client.channel
    if not _is_at_repl(channel, 0.3):  # First, for a REPL would take a frame for keys.
        with suppress(SilenceError):
            sighting.identity = client.hello(_ANSWER_S)
        if sighting.identity:
            with suppress(RunError):
                sighting.about = client.about()
            is_gateway = sighting.about and sighting.about.role == AS_GATEWAY
            return State.GATEWAY if is_gateway else State.ROBOT
        if may_interrupt:
            channel.type(CTRL_C + CTRL_C, PROMPT, _ANSWER_S)
        if not _is_at_repl(channel, 0.5):
            is_bare = may_interrupt or any(text in channel.console for text in _OTHER_FIRMWARE)
            return State.BARE if is_bare else State.SILENT
    channel.type(CTRL_C, PROMPT, 0.1)
    printed = channel.type(PROBE.encode() + b"\r", MARK.encode())
    if PROMPT not in printed.partition(MARK.encode())[2]:
        printed += channel.type(b"", PROMPT)
    sighting.probe = read_probe(printed.decode(errors="replace"))
    return State.IDLE if sighting.probe else State.BARE


def _is_at_repl(channel: Channel, timeout_s: float) -> bool:
    """These keys mean nothing to a running program."""
    channel.type(CTRL_B + b"\r", PROMPT, timeout_s)
    return channel.console.endswith(_PROMPTS)
