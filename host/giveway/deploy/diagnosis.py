"""Checking everything between this computer and a fleet. No robot is stopped, reset or changed."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from statistics import median
from typing import Literal, NamedTuple

from giveway.deploy.remedies import INSTALLING, LINK_FAULTS, remedy
from giveway.deploy.scanning import Sighting, State, scan
from giveway.deploy.settings import role_of
from giveway.errors import GivewayError, RunError
from giveway.fleet.client import About, Client, Identity
from giveway.fleet.discovery import other_ports
from giveway.fleet.firmware.build import build_number
from giveway.fleet.fleet_file import Board
from giveway.fleet.link_factory import LinkFactory
from giveway.links.channel import SilenceError
from giveway.links.ports import RP2, drives_with
from giveway.links.urls import ESPNOW, RADIO, SERIAL, UDP
from giveway.worlds.names import robot_name
from giveway_core.messages import LINK_UP

ROOMY_BYTES = 49_152  # A 32 x 32 map with 2,048 entries, and the least reserve.
_PINGS = {SERIAL: 50, UDP: 50, ESPNOW: 50, RADIO: 10}
_SLOW_S = 0.1
_LOSSY, _USELESS = 0.1, 0.6  # Of round trips.

_IF_POOR = {
    SERIAL: "Try a shorter cable, and a port on the computer itself or a powered hub.",
    RADIO: "Move the radios off metal and apart, and choose a channel that nobody else uses.",
    UDP: "Use an access point of the fleet's own, near the floor, with the computer wired to it.",
    ESPNOW: "Bring the gateway nearer, or choose another of channels 1, 6 and 11 and flash again.",
}
_IF_SILENT = {
    SERIAL: "Run giveway flash.",
    RADIO: "Check that its TX goes to the radio's RX, and that all radios share baud and channel.",
    UDP: "Check that this computer is on that network, and that neither a firewall nor the access "
    "point's client isolation stops UDP. With several networks, give the broadcast address.",
    ESPNOW: "Bring it nearer to the gateway.",
}


class Finding(NamedTuple):
    subject: str
    check: str
    level: Literal["ok", "warning", "fault"]
    text: str
    remedy: str = ""


def diagnose(boards: Sequence[Board] = ()) -> list[Finding]:
    """Without boards, whatever is plugged in."""
    findings = [*_drives()]
    if not boards:
        sightings = scan()
        findings += [found for each in sightings for found in _on_usb(each.port, each)]
        nothing = "No board is plugged in.", "Use a cable that carries data, and switch it on."
        return findings or [Finding("USB", "port", "fault", *nothing)]
    plugged = _plugged(boards)
    with LinkFactory() as link_factory, ThreadPoolExecutor(len(boards)) as pool:
        reports = []
        for place, (board, sighting) in enumerate(zip(boards, plugged, strict=True)):
            subject = f"Robot {robot_name(place)} ({sighting.port if sighting else board})"
            found = [*_own_port(subject, board, sighting)]
            measured = None
            if board.url.is_wireless or not any(each.level == "fault" for each in found):
                try:
                    moved = board.model_copy(update={"port": sighting.port if sighting else ""})
                    measured = pool.submit(_measure, subject, link_factory.client(moved, place))
                except GivewayError as error:
                    cause, _, cure = str(error).partition(". ")
                    found.append(Finding(subject, "link", "fault", f"{cause}.", cure))
            reports.append((found, measured))
        for found, measured in reports:
            again = measured.result() if measured else []
            findings += {each.check: each for each in (*found, *again)}.values()
    return findings


def _drives() -> Iterator[Finding]:
    for drive in drives_with("INFO_UF2.TXT"):
        text = "A board waits in its bootloader, and has no MicroPython running."
        yield Finding(str(drive), "micropython", "fault", text, INSTALLING[RP2])
    for drive in drives_with("pololu_3pi_2040_robot") + drives_with("zumo_2040_robot"):
        text = "A robot's files are mounted here, and are damaged if both sides write."
        yield Finding(str(drive), "drive", "warning", text, "Eject it before you flash or run.")


def _plugged(boards: Sequence[Board]) -> list[Sighting | None]:
    """Where each answers, or failing that, what is at its port."""
    seen: list[Sighting] = []
    for baud in {board.baud for board in boards}:
        group = [board for board in boards if board.baud == baud]
        ports = [board.port for board in group if board.port]
        seen += scan(ports, baud=baud) if ports else []
        if {board.id for board in group if board.id} - {each.id for each in seen}:
            others = other_ports(group[0], [board.port for board in boards])
            seen += scan(others, baud=baud) if others else []
    by_port, by_id = {each.port: each for each in seen}, {each.id: each for each in seen if each.id}
    return [by_id.get(board.id or "") or by_port.get(board.port) for board in boards]


def _own_port(subject: str, board: Board, sighting: Sighting | None) -> Iterator[Finding]:
    is_other = sighting and board.id and sighting.id not in (None, board.id)
    if board.url.is_wireless and (not sighting or is_other or sighting.state == State.MISSING):
        return  # It needs no cable.
    if not sighting or is_other:
        text = f"Its port holds the board {sighting.id}." if sighting else "It is not plugged in."
        cure = "Plug it in, or write its replacement's id in the fleet file."
        yield Finding(subject, "port", "fault", text, cure)
        return
    yield from _on_usb(subject, sighting)
    about, url = sighting.about, board.url
    is_off_channel = about and url.kind == ESPNOW and about.channel not in (0, url.channel)
    if about and (about.role != role_of(board) or is_off_channel):
        text = "It was flashed for another link or channel."
        yield Finding(subject, "settings", "fault", text, "Run giveway flash.")


def _on_usb(subject: str, sighting: Sighting) -> Iterator[Finding]:
    text, cure = f"{sighting.port} {sighting.state}.", remedy(sighting)
    level: Literal["warning", "fault"] = "warning" if sighting.state == State.UNASKED else "fault"
    yield Finding(subject, "port", level if cure else "ok", text, cure)
    if sighting.probe:
        try:
            sighting.probe.architecture()
        except RunError as error:
            cause, _, cure = str(error).rpartition(". ")
            yield Finding(subject, "micropython", "fault", f"{cause}.", cure)
    if sighting.identity:
        yield from _inside(subject, sighting.identity, sighting.about)


def _inside(subject: str, identity: Identity, about: About | None) -> Iterator[Finding]:
    text = f"Firmware {identity.release}"
    text += f", on MicroPython {about.micropython} and {about.chip}." if about else "."
    if identity.build == build_number():
        yield Finding(subject, "versions", "ok", text)
    else:
        text += " It is not this computer's build."
        yield Finding(subject, "versions", "fault", text, "Run giveway flash.")
    text = f"{identity.free_bytes:,} bytes are free."
    if identity.free_bytes >= ROOMY_BYTES:
        yield Finding(subject, "memory", "ok", text)
    else:
        cure = "Reset it, and empty its boot.py. Else use small maps, or lower --set capacity."
        yield Finding(subject, "memory", "warning", text, cure)
    if about and about.state != LINK_UP:
        cause, cure = LINK_FAULTS[about.state]
        yield Finding(subject, "radio", "fault", cause[0].upper() + cause[1:], cure)


def _measure(subject: str, client: Client) -> list[Finding]:
    url = client.channel.link.url
    try:
        identity, about = client.hello(), client.about()
        trips = [client.ping() for _ in range(_PINGS[url.kind])]
    except SilenceError:
        cure = f"Switch it on. {_IF_SILENT[url.kind]} If it has another key, run giveway flash."
        return [Finding(subject, "link", "fault", f"It does not answer on {url}.", cure)]
    except RunError as error:
        return [Finding(subject, "link", "fault", str(error), _IF_POOR[url.kind])]
    answered = [seconds for seconds in trips if seconds is not None]
    loss, usual_s = 1 - len(answered) / len(trips), median(answered or [0])
    text = f"{url}{f', channel {about.channel}' if about.channel else ''}: "
    text += f"{1000 * usual_s:.1f} ms a round trip, {loss:.0%} of {len(trips)} lost."
    is_poor = loss > (_LOSSY if url.is_wireless else 0)
    is_poor = is_poor or usual_s > _SLOW_S + url.exchange_s(0)
    link = Finding(subject, "link", "ok", text)
    if is_poor:
        level: Literal["warning", "fault"] = "fault" if loss > _USELESS else "warning"
        link = link._replace(level=level, remedy=_IF_POOR[url.kind])
    return [*_inside(subject, identity, about), link]
