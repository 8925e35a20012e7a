"""Options that several commands share, and the reading of their values."""

from typing import Annotated

import typer

from giveway.errors import InputError

RULES_PANEL = "Rules"

JsonOption = Annotated[
    bool, typer.Option("--json", help="Print one JSON object, and all else to standard error.")
]
ArrivalOption = Annotated[
    str | None,
    typer.Option(
        metavar="stay|leave",
        help="What a robot does at its goal. By default it stays, or leaves under thesis rules.",
        rich_help_panel=RULES_PANEL,
    ),
]


def assignments(option: str, texts: list[str] | None) -> dict[str, str]:
    """Return the pairs in `name=value,name=value`, over every use of the option."""
    pairs = {}
    for item in filter(None, map(str.strip, ",".join(texts or ()).split(","))):
        name, _, value = map(str.strip, item.partition("="))
        if not name or not value:
            raise InputError(
                f"{option} {item} is not valid.", "Write name=value, with commas between pairs."
            )
        if name in pairs:
            raise InputError(f"{option} {item}: {name} is given twice.", "Give it once.")
        pairs[name] = value
    return pairs


def switch(option: str, text: str) -> bool:
    """Read an option that is on or off."""
    if text.lower() not in ("on", "off"):
        raise InputError(f"{option} {text} is not valid.", "Give on or off.")
    return text.lower() == "on"
