"""Checking everything between this computer and a fleet. No robot is stopped, reset or changed."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from statistics import median
from typing import Literal, NamedTuple

from giveway.deploy.remedies import (
    INSTALLING,
    LINK_FAULTS,
    mounted_robot_drives,
    remedy,
    unsuitability,
)
from giveway.deploy.scanning import PortState, ScanResult, scan
from giveway.errors import GivewayError, RunError
from giveway.fleet.client import About, Client, Identity
from giveway.fleet.discovery import other_ports
from giveway.fleet.driving.timing import longest_control_period_ms
from giveway.fleet.firmware.build import build_number
from giveway.fleet.fleet_file import Board
from giveway.fleet.link_factory import LinkFactory
from giveway.links import deadlines
from giveway.links.channel import SilenceError
from giveway.links.ports import RP2, drives_with
from giveway.worlds.names import robot_name
from giveway_core.messages import LINK_UP

ROOMY_BYTES = 49_152  # A 32 x 32 map with 2,048 entries, and the least reserve.
_LONG_CONTROL_PERIOD_MS = 60  # The longest that the simulator has shown to be harmless.
_WARNING_LOSS, _FAULT_LOSS = 0.1, 0.6  # Shares of round trips.

_IF_ABSENT = (
    "Use a cable that carries data, and switch it on. A board has no port until its boot.py ends."
)


class Finding(NamedTuple):
    """The outcome of one check."""

    subject: str
    check: str
    level: Literal["ok", "warning", "fault"]
    text: str
    remedy: str = ""


class Examination(NamedTuple):
    """The findings, and what was at each USB port."""

    findings: list[Finding]
    ports: list[ScanResult]


def diagnose(boards: Sequence[Board] = ()) -> list[Finding]:
    """Check these boards or, without any, whatever is plugged in."""
    return examine(boards).findings


def examine(boards: Sequence[Board] = ()) -> Examination:
    """Like `diagnose`, but keep the scan's results too."""
    findings = [*_drives()]
    if not boards:
        results = scan()
        findings += [found for each in results for found in _on_usb(each.port, each)]
        nothing = "No board is plugged in.", _IF_ABSENT
        return Examination(findings or [Finding("USB", "port", "fault", *nothing)], results)
    plugged = _plugged(boards)
    with LinkFactory() as link_factory, ThreadPoolExecutor(len(boards)) as pool:
        reports = []
        for place, (board, result) in enumerate(zip(boards, plugged, strict=True)):
            subject = f"Robot {robot_name(place)} ({result.port if result else board})"
            found = [*_own_port(subject, board, result)]
            measured = None
            if board.driver.is_wireless or not any(each.level == "fault" for each in found):
                try:
                    moved = board.model_copy(update={"port": result.port if result else ""})
                    measured = pool.submit(_measure, subject, link_factory.client(moved, place))
                except GivewayError as error:
                    found.append(_fault(subject, "link", error))
            reports.append((found, measured))
        for found, measured in reports:
            again = measured.result() if measured else []
            if any(each.check == "versions" for each in again):  # It has joined in the meantime.
                found = [each for each in found if each.check != "radio"]
            findings += {each.check: each for each in (*found, *again)}.values()
    return Examination(findings, [each for each in plugged if each])


def _fault(subject: str, check: str, error: GivewayError, remedy: str = "") -> Finding:
    return Finding(subject, check, "fault", error.cause, error.remedy or remedy)


def _drives() -> Iterator[Finding]:
    for drive in drives_with("INFO_UF2.TXT"):
        text = "A board waits in its bootloader, and has no MicroPython running."
        yield Finding(str(drive), "micropython", "fault", text, INSTALLING[RP2])
    for drive in mounted_robot_drives():
        text = "A robot's files are mounted here, and are damaged if both sides write."
        yield Finding(str(drive), "drive", "warning", text, "Eject it before you flash or run.")


def _plugged(boards: Sequence[Board]) -> list[ScanResult | None]:
    """For each board, the port where it answers or, failing that, its listed port."""
    seen: list[ScanResult] = []
    for baud in {board.baud for board in boards}:
        group = [board for board in boards if board.baud == baud]
        ports = [board.port for board in group if board.port]
        seen += scan(ports, baud=baud) if ports else []
        if {board.id for board in group if board.id} - {each.id for each in seen}:
            others = other_ports(group[0], [board.port for board in boards])
            seen += scan(others, baud=baud) if others else []
    by_port, by_id = {each.port: each for each in seen}, {each.id: each for each in seen if each.id}
    return [by_id.get(board.id or "") or by_port.get(board.port) for board in boards]


def _own_port(subject: str, board: Board, result: ScanResult | None) -> Iterator[Finding]:
    """Check a listed robot's USB port, and that it has the fleet file's settings."""
    is_other = result and board.id and result.id not in (None, board.id)
    if board.driver.is_wireless and (not result or is_other or result.state == PortState.MISSING):
        return  # It needs no cable.
    if not result or is_other:
        text = f"Its port holds the board {result.id}." if result else "It is not plugged in."
        advice = "Plug it in, or write its replacement's id in the fleet file."
        yield Finding(subject, "port", "fault", text, advice)
        return
    yield from _on_usb(subject, result)
    if result.about and not board.driver.is_flashed_for(result.about.role, result.about.channel):
        text = "It was flashed for another link or channel."
        yield Finding(subject, "settings", "fault", text, "Run giveway flash.")


def _on_usb(subject: str, result: ScanResult) -> Iterator[Finding]:
    if error := unsuitability(result):
        yield _fault(subject, "micropython", error)
        return
    text, advice = f"{result.port} {result.state}.", remedy(result)
    if result.state == PortState.UNASKED:
        yield Finding(subject, "port", "warning", text, advice)
    else:
        yield Finding(subject, "port", "fault" if advice else "ok", text, advice)
    if result.identity:
        yield from _firmware_checks(subject, result.identity, result.about)


def _firmware_checks(subject: str, identity: Identity, about: About | None) -> Iterator[Finding]:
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
        advice = "Empty its boot.py and reset it, or use small maps or a lower capacity setting."
        yield Finding(subject, "memory", "warning", text, advice)
    if about and about.state != LINK_UP:
        cause, advice = LINK_FAULTS[about.state]
        yield Finding(subject, "radio", "fault", cause[0].upper() + cause[1:], advice)


def _measure(subject: str, client: Client) -> list[Finding]:
    """Check a robot over the link that a run would use."""
    driver = client.channel.link.driver
    try:
        identity, about = client.hello(), client.about()
        trips = [client.ping() for _ in range(driver.pings)]
    except SilenceError:
        advice = f"Switch it on. {driver.remedy_if_silent} "
        advice += "If it has another key, or an editor has replaced its main.py, run giveway flash."
        return [Finding(subject, "link", "fault", f"It does not answer on {driver}.", advice)]
    except RunError as error:
        return [_fault(subject, "link", error, driver.remedy_if_poor)]
    answered = [seconds for seconds in trips if seconds is not None]
    loss, usual_s = 1 - len(answered) / len(trips), median(answered or [0])
    text = f"{driver}{f', channel {about.channel}' if about.channel else ''}: "
    text += f"{1000 * usual_s:.1f} ms a round trip, {loss:.0%} of {len(trips)} lost."
    is_poor = loss > (_WARNING_LOSS if driver.is_wireless else 0)
    is_poor = is_poor or usual_s > deadlines.SLOW_ROUND_TRIP_S + driver.exchange_s(0)
    link = Finding(subject, "link", "ok", text)
    if is_poor:
        level: Literal["warning", "fault"] = "fault" if loss > _FAULT_LOSS else "warning"
        link = link._replace(level=level, remedy=driver.remedy_if_poor)
    findings = [*_firmware_checks(subject, identity, about), link]
    if client.slot.board.chassis and identity.build == build_number():
        findings.append(_control_period(subject, client))
    return findings


def _control_period(subject: str, client: Client) -> Finding:
    try:
        period_ms = longest_control_period_ms(client)
    except RunError:
        text = "It reports no control period, and was probably flashed without its chassis."
        return Finding(subject, "control", "fault", text, "Run giveway flash.")
    if period_ms is None:
        return Finding(subject, "control", "ok", "It has not driven since it started.")
    text = f"Its longest control period was {period_ms} ms."
    if period_ms <= _LONG_CONTROL_PERIOD_MS:
        return Finding(subject, "control", "ok", text)
    advice = (
        f"Above {_LONG_CONTROL_PERIOD_MS} ms it may stray from its course. Remove any timers and "
        "threads that its boot.py starts, or lower its speed_mm_s."
    )
    return Finding(subject, "control", "warning", text, advice)
