"""`giveway scan`: list the boards that are plugged in, and write a starter fleet file."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from giveway.cli import options
from giveway.errors import InputError, RunError

_DEFAULT = Path("fleet.toml")


def scan(
    ports: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PORT]...", help="Ask at these. By default, known boards only."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="The file to write. By default fleet.toml, if it is new."
        ),
    ] = None,
    interrupt: Annotated[
        bool, typer.Option("--interrupt", help="Stop a board's own program to learn its ID.")
    ] = False,
    as_json: options.JsonOption = False,
) -> None:
    """List boards with their chip, MicroPython and ID, and write a starter fleet file.

    Example: giveway scan --out lab.toml
    """
    from giveway.deploy import scanning
    from giveway.deploy.remedies import remedy, unsuitability

    if out and out.exists():
        raise InputError(f"--out {out}: this file exists, and is never replaced.", "Name another.")
    results = scanning.scan(ports or (), interrupt)
    screen = sys.stderr if as_json else sys.stdout
    for each in results:
        facts = each.facts()
        labels = {"board": "", "chip": "", "micropython": "MicroPython ", "id": "ID "}
        known = ", ".join(f"{label}{facts[key]}" for key, label in labels.items() if facts[key])
        print(f"{each.port} {each.state}{known and ': '}{known}", file=screen)
        if error := unsuitability(each):
            print(f"  It cannot be flashed: {error}", file=screen)
        elif each.state != scanning.PortState.IDLE and (advice := remedy(each)):
            print(f"  {advice}", file=screen)
    text, file = scanning.starter_fleet(results), out or _DEFAULT
    is_written = bool(text) and _create(file, text)
    if as_json:
        boards = [each.facts() for each in results]
        print(json.dumps({"boards": boards, "file": str(file) if is_written else None}))
    if not text:
        raise RunError(
            "No board answered.", "" if results else "Plug one in, or run giveway doctor."
        )
    next_step = f"Wrote {file}. Next: giveway flash {file}"
    print(next_step if is_written else f"{file} exists, and is left as it is.", file=screen)


def _create(file: Path, text: str) -> bool:
    try:
        with file.open("x", encoding="utf-8") as stream:
            stream.write(text)
    except FileExistsError:
        return False
    except OSError as error:
        raise InputError(f"{file}: cannot be written ({error.strerror}).", "Give --out.") from None
    return True
