"""Putting the firmware on a fleet's boards, each with its own settings from the fleet file."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from giveway.deploy.firmware import firmware_files
from giveway.deploy.first_start import await_firmware, await_link
from giveway.deploy.installation import Installation, Inventory, take_inventory
from giveway.deploy.interrupting import BoardError
from giveway.deploy.remedies import mounted_robot_drives
from giveway.deploy.scanning import scan
from giveway.deploy.settings import fleet_secrets, gateway_settings, robot_settings
from giveway.deploy.vendor_library import check_library
from giveway.errors import InputError, RunError, option
from giveway.fleet.client import Client, require_this_build
from giveway.fleet.discovery import other_ports
from giveway.fleet.firmware.build import Sources
from giveway.fleet.fleet_file import Board
from giveway.fleet.slots import Slot
from giveway.links.link import LinkLostError, SerialLink

_AT_ONCE = 8

_Found = dict[str, Inventory | RunError]  # By port.


@dataclass
class FlashResult:
    """The outcome for one board. It runs the new firmware only if `error` is None."""

    port: str
    id: str | None = None
    is_gateway: bool = False
    firmware: str | None = None
    micropython: str | None = None
    architecture: str | None = None  # "source" for a board that compiles the firmware itself.
    files_copied: int = 0
    free_bytes: int | None = None
    channel: int | None = None
    main_kept_as: str | None = None  # The new name of a main.py that was not ours.
    boot_kept_as: str | None = None  # The new name of a boot.py that has a `boot_fault`.
    boot_fault: str | None = None
    error: str | None = None


@dataclass
class _Job:
    board: Board
    result: FlashResult
    settings: dict[str, Any] = field(default_factory=dict, repr=False)


def flash(
    boards: Sequence[Board],
    only: Sequence[str] = (),
    has_new_key: bool = False,
    password_for: Callable[[str, str | None], str | None] = lambda _network, known: known,
    sources: Sources | None = None,
) -> list[FlashResult]:
    """Flash the boards and their gateways side by side. One's failure does not stop the others.

    `only` has IDs or ports. `password_for` gets a Wi-Fi network's name and its stored password.
    `sources` replace the firmware's usual modules.
    """
    jobs = [_Job(board, FlashResult(board.port, board.id)) for board in boards]
    drivers = dict.fromkeys(board.driver for board in boards)
    for driver in (driver for driver in drivers if driver.gateway_settings() is not None):
        result = FlashResult(driver.host_port, is_gateway=True)
        jobs.append(
            _Job(Board(port=driver.host_port, baud=driver.baud), result, gateway_settings(driver))
        )
    if unknown := set(only) - {name for job in jobs for name in (job.board.id, job.board.port)}:
        raise InputError(
            f"{option('only', min(unknown))}: the fleet file has no such id or port.",
            "giveway scan lists both.",
        )
    jobs = [job for job in jobs if not only or {job.board.id, job.board.port} & set(only)]
    secrets = fleet_secrets(boards, has_new_key, password_for)
    for job in jobs:
        job.settings = job.settings or robot_settings(job.board, secrets)
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        found = _survey(pool, [job.board for job in jobs])
        drives = mounted_robot_drives()  # Now, since each board's last reset brings its drive back.
        listed = {board.id for board in boards}
        list(pool.map(lambda job: _flash(job, found, listed, drives, sources), jobs))
    return [job.result for job in jobs]


def _survey(pool: ThreadPoolExecutor, boards: list[Board]) -> _Found:
    """Take the inventory at each listed port, and wherever else a listed ID is found."""

    def look(port: str) -> Inventory | RunError:
        try:
            return take_inventory(port)
        except RunError as error:
            return error

    ports = [board.port for board in boards if board.port]
    found = dict(zip(ports, pool.map(look, ports), strict=True))
    seen = {each.probe.id for each in found.values() if isinstance(each, Inventory)}
    missing = {board.id: board for board in boards if board.id and board.id not in seen}
    if missing and (others := other_ports(board := next(iter(missing.values())), ports)):
        ports = [each.port for each in scan(others, baud=board.baud) if each.id in missing]
        found |= zip(ports, pool.map(look, ports), strict=True)
    return found


def _choose(board: Board, found: _Found, listed: set[str | None]) -> tuple[str, Inventory]:
    """Find the port where this board is now."""
    boards = {port: each for port, each in found.items() if isinstance(each, Inventory)}
    here = boards.get(board.port)
    wanted = board.id or (here and here.probe.id)
    ports = [port for port, each in boards.items() if each.probe.id == wanted]
    if not board.id and wanted and wanted in listed:
        raise RunError(
            f"this port holds the robot {wanted}.", "Correct the port in the fleet file."
        )
    if len(ports) > 1:
        raise RunError(f"{' and '.join(ports)} report the same ID, {wanted}.", "Unplug one.")
    if ports:
        return ports[0], boards[ports[0]]
    if here:
        raise RunError(
            f"this port holds the board {here.probe.id}, and {board.id} is not plugged in.",
            "If one replaces the other, write the new id in the fleet file.",
        )
    failure = found.get(board.port)
    if isinstance(failure, RunError):
        raise failure
    raise RunError(
        "it is not plugged in.", f"Connect it by USB, or choose other boards with {option('only')}."
    )


def _flash(
    job: _Job, found: _Found, listed: set[str | None], drives: list[Path], sources: Sources | None
) -> None:
    board, result = job.board, job.result
    installation = None
    try:
        result.port, inventory = _choose(board, found, listed)
        result.id, result.micropython = inventory.probe.id, inventory.probe.micropython
        architecture, result.boot_fault = inventory.probe.architecture(), inventory.boot_fault
        result.architecture = architecture or "source"
        if drives and "Pololu" in inventory.probe.board:
            raise RunError(
                f"a Pololu robot's drive is mounted at {drives[0]}, and writing from both sides "
                "would damage it.",
                "Eject each such drive, and flash again.",
            )
        if board.chassis:
            check_library(result.port, board.chassis)
        files = firmware_files(architecture, sources, job.settings)
        installation = Installation(result.port, inventory, files)
        installation.perform()
        result.files_copied = len(installation.copied)
        _confirm(installation, board, result)
    except RunError as error:
        cause = error.fault if isinstance(error, BoardError) else error.cause
        result.error = str(RunError(cause, error.remedy))
    if installation:
        result.port, kept_as = installation.port, installation.kept_as
        result.main_kept_as, result.boot_kept_as = kept_as.get("main"), kept_as.get("boot")


def _confirm(installation: Installation, board: Board, result: FlashResult) -> None:
    """Check that the new firmware starts by itself, and its link too."""
    try:
        _check_start(installation.port, board, result)
    except LinkLostError:  # The port was opened just before the reset took it away.
        installation.await_return()
        _check_start(installation.port, board, result)


def _check_start(port: str, board: Board, result: FlashResult) -> None:
    with closing(SerialLink(port, board.baud)) as link:
        client = Client(link, slot=Slot(board))
        identity = await_firmware(client)
        if identity.id != result.id:
            raise RunError("another board has taken this port.", "Run giveway flash again.")
        require_this_build(identity)
        result.firmware, result.free_bytes = identity.release, identity.free_bytes
        result.channel = await_link(client).channel or None
