"""Emulated boards as a lab would have them: flashed, and listed in a fleet file."""

import json
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from glob import escape
from pathlib import Path
from typing import Any, NamedTuple

from giveway.deploy.firmware import install_firmware
from giveway.deploy.mpremote import architecture
from giveway.deploy.settings import gateway_settings, robot_settings
from giveway.emulation.boards import (
    HEAP_BYTES,
    WIFI_PASSWORD,
    EmulatedBoard,
    Target,
    emulated_boards,
)
from giveway.errors import InputError, option
from giveway.fleet.firmware.build import Sources
from giveway.fleet.fleet_file import Board, read_fleet
from giveway.links.keys import Secrets, new_key, write_secrets
from giveway.links.urls import parse_url

# The radio is an HC-12 at its fastest, unless the link has options of its own.
_OPTIONS = {"radio": "baud=115200&latency_ms=4", "udp": "wifi=emulated"}


class EmulatedFleet(NamedTuple):
    """A fleet file, the boards that it lists, and the emulators behind them."""

    file: Path
    boards: Sequence[Board]
    emulators: Sequence[EmulatedBoard]
    gateway: EmulatedBoard | None
    secrets: Secrets


@contextmanager
def emulated_fleet(
    count: int,
    link: str | None = None,
    target: Target = "unix",
    settings: Sequence[Mapping[str, Any]] | None = None,
    files: Mapping[str, bytes] | None = None,
    heap_bytes: int = HEAP_BYTES,
    sources: Sources | None = None,
) -> Iterator[EmulatedFleet]:
    """Start boards that run the firmware.

    `settings` has further settings for each robot. Every robot gets the `files`, by their paths.
    `sources` replace the firmware's usual modules.
    """
    with blank_fleet(count, link, target, heap_bytes) as fleet:
        march = architecture(fleet.emulators[0].port)
        with ThreadPoolExecutor(4) as pool:
            jobs = []
            for board, more in zip(fleet.boards, settings or [{}] * count, strict=True):
                own = {**robot_settings(board, fleet.secrets), **more}
                jobs.append(pool.submit(install_firmware, board.port, sources, march, own, files))
            if fleet.gateway:
                own = gateway_settings(fleet.boards[0].driver)
                jobs.append(pool.submit(install_firmware, fleet.gateway.port, None, march, own))
        for job in jobs:
            job.result()
        yield fleet


@contextmanager
def blank_fleet(
    count: int,
    link: str | None = None,
    target: Target = "unix",
    heap_bytes: int = HEAP_BYTES,
    image: Path | None = None,
) -> Iterator[EmulatedFleet]:
    """Start boards without the firmware. `link` is a kind with any options: "radio?module=lora"."""
    kind, _, options = (link or "serial").lower().partition("?")
    options = options or _OPTIONS.get(kind, "")
    try:
        url = parse_url(f"{kind}://{'' if kind == 'serial' else '127.0.0.1'}?{options}")
    except InputError as error:
        raise InputError(f"{option('link', link)}: {error.cause}", error.remedy) from None
    air = url if url.is_wireless else None
    with emulated_boards(count + (kind == "espnow"), target, heap_bytes, air, image) as emulators:
        folder = Path(emulators[0].port).parent
        address = "serial"
        if kind == "udp":
            port = (folder / "udp").read_text(encoding="ascii")
            address = f"udp://127.0.0.1?{options}&port={port}"
        elif air:
            host_port = folder / "radio" if kind == "radio" else emulators[-1].port
            address = f"{kind}://{host_port}?{options}"
        file, secrets = folder / "emulated.toml", Secrets(key=new_key())
        secrets.wifi[url.wifi] = WIFI_PASSWORD
        write_secrets(folder / "secrets.json", secrets)
        file.write_text(_fleet_text(address, folder, emulators[:count]), encoding="utf-8")
        gateway = emulators[-1] if kind == "espnow" else None
        yield EmulatedFleet(file, read_fleet(file).robots, emulators[:count], gateway, secrets)


@contextmanager
def listed_blank_fleet(
    file: Path, count: int, link: str | None = None, image: Path | None = None
) -> Iterator[EmulatedFleet]:
    """Start blank boards, and list them in `file` for as long as they last."""
    with blank_fleet(count, link, "rp2040" if image else "unix", image=image) as fleet:
        try:
            with file.open("xb") as copy:
                copy.write(fleet.file.read_bytes())
        except OSError as error:
            raise InputError(
                f"{file}: {error.strerror}.", f"Give another {option('out')}."
            ) from None
        try:
            yield fleet._replace(file=file)
        finally:
            file.unlink(missing_ok=True)


def _fleet_text(url: str, folder: Path, emulators: Sequence[EmulatedBoard]) -> str:
    search = f"{escape(str(folder))}/board*[0-9]"
    lines = [f"link = {_text(url)}", f"search = {_text(search)}"]
    lines += [f"secrets = {_text(str(folder / 'secrets.json'))}", "motors = false"]
    for each in emulators:
        lines += ["", "[[robots]]", f'id = "{each.id}"', f"port = {_text(each.port)}"]
        lines += ["uart = { id = 0, tx = 0, rx = 1 }"] * url.startswith("radio")
    return "\n".join(lines) + "\n"


def _text(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)
