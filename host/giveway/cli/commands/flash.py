"""`giveway flash`: put the firmware on a fleet's boards."""

import json
import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from giveway.cli import options
from giveway.errors import RunError

if TYPE_CHECKING:
    from giveway.deploy.flashing import FlashResult


def flash(
    fleet: Annotated[Path, typer.Argument(metavar="FLEET.toml", help="The fleet file.")] = Path(
        "fleet.toml"
    ),
    only: Annotated[
        list[str] | None, typer.Option(metavar="ID|PORT", help="Just this board. May be repeated.")
    ] = None,
    new_key: Annotated[
        bool, typer.Option("--new-key", help="Replace the key. Every robot then needs flashing.")
    ] = False,
    wifi_password: Annotated[
        bool,
        typer.Option(
            "--wifi-password", help="Ask for it again. Scripts can set GIVEWAY_WIFI_PASSWORD."
        ),
    ] = False,
    methods: Annotated[
        list[str] | None,
        typer.Option(
            "--method", metavar="FILE.py", help="Add its own update rule. May be repeated."
        ),
    ] = None,
    as_json: options.JsonOption = False,
) -> None:
    """Install the firmware on a fleet's boards. Saved tables and your own files are kept.

    Example: giveway flash fleet.toml
    """
    from giveway.deploy import flashing
    from giveway.fleet.fleet_file import read_fleet
    from giveway.runs.own_learners import firmware_sources

    def password_for(network: str, known: str | None) -> str | None:
        known = os.environ.get("GIVEWAY_WIFI_PASSWORD", None if wifi_password else known)
        if known is None and sys.stdin.isatty():
            question = f"The password of the Wi-Fi network {network!r}"
            return str(typer.prompt(question, "", hide_input=True, show_default=False, err=True))
        return known

    robots, sources = read_fleet(fleet).robots, firmware_sources(methods or ())
    results = flashing.flash(robots, only or (), new_key, password_for, sources)
    if as_json:
        print(json.dumps({"boards": [asdict(result) for result in results]}))
    for result in results:
        for line in _lines(result):
            print(f"{result.port}: {line}", file=sys.stderr if as_json else sys.stdout)
    if failures := [f"{each.port or each.id}: {each.error}" for each in results if each.error]:
        heading = f"{len(failures)} of {len(results)} boards are not ready."
        raise RunError("\n".join([heading, *failures]))


def _lines(result: "FlashResult") -> list[str]:
    lines = [f"its own main.py is now {result.main_kept_as}"] if result.main_kept_as else []
    if result.boot_kept_as:
        lines.append(
            f"its boot.py {result.boot_fault}, so main.py would never start. "
            f"It is now {result.boot_kept_as}"
        )
    if result.architecture == "source":
        lines.append(
            f"MicroPython {result.micropython} cannot load our compiled modules, so it got the "
            "source, which takes longer to start and more memory. Releases 1.23 to 1.29 can."
        )
    if not result.error:
        channel = f", channel {result.channel}" if result.channel else ""
        lines.append(
            f"{'gateway' if result.is_gateway else 'firmware'} {result.firmware} answers "
            f"(ID {result.id}, {result.architecture}, {result.files_copied} files copied, "
            f"{result.free_bytes:,} bytes free{channel})"
        )
    return lines
