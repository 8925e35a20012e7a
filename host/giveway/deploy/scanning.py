"""Finding out what is on a serial port, without disturbing it."""

import errno
import json
import secrets
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from enum import StrEnum

from giveway.deploy.interrupting import BoardError, stop_program
from giveway.deploy.probe import MARK, PROBE, Probe, read_probe
from giveway.errors import InputError, RunError
from giveway.fleet.client import About, Client, Identity
from giveway.fleet.repl import CTRL_B, CTRL_C
from giveway.links import deadlines
from giveway.links.channel import PROMPT, Channel, SilenceError
from giveway.links.driver import DEFAULT_BAUD
from giveway.links.link import LinkLostError, SerialLink
from giveway.links.ports import Make, canonical, usb_ports
from giveway_core.messages import AS_GATEWAY

_PROMPTS = ">>> ", "\n... ", "\n=== "
_OTHER_FIRMWARE = "invalid header", "waiting for download", "CircuitPython"


_PREFACE = """\
name = "fleet-{}"  # Its key is kept under this name, in your configuration folder.
# The other links: "udp://?wifi=NETWORK", "espnow://GATEWAY_PORT", "radio://PORT?module=hc-12"
link = "serial"

# Robots take their letters in this order. Give each that drives a line like chassis = "xrp"."""


class PortState(StrEnum):
    """What is at a port. Each value ends a sentence that begins with the port's name."""

    ROBOT = "runs giveway"
    GATEWAY = "is an ESP-NOW gateway"
    IDLE = "waits at the REPL"
    SILENT = "does not answer"
    STUCK = "does not answer, even to Ctrl-C"
    BARE = "has no MicroPython"
    UNASKED = "was not asked"
    BUSY = "is in use"
    FORBIDDEN = "may not be opened"
    MISSING = "cannot be opened"
    LOST = "opens, but then fails"


_STATES_BY_ERRNO = {
    errno.EACCES: PortState.FORBIDDEN,
    errno.EAGAIN: PortState.BUSY,
    errno.EBUSY: PortState.BUSY,
}


@dataclass
class ScanResult:
    """What was found at one port."""

    port: str
    make: Make | None
    state: PortState = PortState.UNASKED
    probe: Probe | None = None  # From a REPL.
    identity: Identity | None = None  # These two from the firmware.
    about: About | None = None
    console: str = ""

    @property
    def id(self) -> str | None:
        source = self.identity or self.probe
        return source.id if source else None

    def facts(self) -> dict[str, str | None]:
        """The result as `giveway scan --json` prints it."""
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
) -> list[ScanResult]:
    """Ask at these ports. Without any, list the USB ports, and ask only known kinds of board."""
    makes = {canonical(port): (port, make) for port, make in usb_ports().items()}
    named = {canonical(port): port for port in ports}
    results = [ScanResult(port, makes.get(key, ("", None))[1]) for key, port in named.items()]
    results = results or [ScanResult(*each) for each in makes.values()]

    def look(result: ScanResult) -> None:
        has_micropython = result.make and result.make.has_micropython
        if has_micropython is False:
            result.state = PortState.BARE
        elif ports or has_micropython:
            _look(result, baud)
            if may_interrupt and result.state == PortState.SILENT:
                _interrupt(result, baud)

    with ThreadPoolExecutor(max(1, len(results))) as pool:
        list(pool.map(look, results))
    return results


def starter_fleet(results: Sequence[ScanResult]) -> str:
    """The text of a fleet file for the boards among these. It is empty if there are none."""
    owners: dict[str, str] = {}
    tables = ""
    for each in results:
        if each.id and owners.setdefault(each.id, each.port) != each.port:
            raise InputError(
                f"{owners[each.id]} and {each.port} report the same ID, {each.id}.",
                "A fleet cannot hold both: unplug one.",
            )
        is_board = each.id or (
            each.state == PortState.SILENT and each.make and each.make.has_micropython
        )
        if is_board and each.state != PortState.GATEWAY:
            tables += "\n[[robots]]\n" + (f'id = "{each.id}"\n' if each.id else "")
            tables += f"port = {json.dumps(each.port, ensure_ascii=False)}\n"
    return tables and _PREFACE.format(secrets.token_hex(3)) + tables


def _interrupt(result: ScanResult, baud: int) -> None:
    try:
        stop_program(result.port, deadlines.SCAN_S, baud)
    except BoardError:
        result.state = PortState.STUCK
    else:
        _look(result, baud)


def _look(result: ScanResult, baud: int) -> None:
    try:
        link = SerialLink(result.port, baud)
    except LinkLostError as error:
        result.state = _STATES_BY_ERRNO.get(error.errno, PortState.MISSING)
        return
    with closing(link):
        client = Client(link)
        try:
            result.state = _ask(result, client)
        except LinkLostError:
            result.state = PortState.LOST
        result.console = client.channel.console


def _ask(result: ScanResult, client: Client) -> PortState:
    channel = client.channel
    if not _is_at_repl(channel):  # First, because a REPL would take a frame for keys.
        with suppress(SilenceError):
            result.identity = client.hello(deadlines.SCAN_S)
        if result.identity:
            with suppress(RunError):
                result.about = client.about()
            is_gateway = result.about and result.about.role == AS_GATEWAY
            return PortState.GATEWAY if is_gateway else PortState.ROBOT
        if not _is_at_repl(channel):
            is_bare = any(text in channel.console for text in _OTHER_FIRMWARE)
            return PortState.BARE if is_bare else PortState.SILENT
    channel.type(CTRL_C, PROMPT, deadlines.PROMPT_S)
    printed = channel.type(PROBE.encode() + b"\r", MARK.encode())
    if PROMPT not in printed.partition(MARK.encode())[2]:
        printed += channel.type(b"", PROMPT)
    result.probe = read_probe(printed.decode(errors="replace"))
    return PortState.IDLE if result.probe else PortState.BARE


def _is_at_repl(channel: Channel) -> bool:
    """Ask for a prompt, with keys that mean nothing to a running program."""
    printed = channel.type(CTRL_B + b"\r", PROMPT, deadlines.RAW_REPL_S)
    return PROMPT in printed or channel.console.endswith(_PROMPTS)
