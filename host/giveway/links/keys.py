"""A fleet's key and Wi-Fi passwords, in a file that only their owner can read."""

import os
import secrets
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from giveway.errors import InputError
from giveway.files.atomic import write_atomically
from giveway.files.reading import read_text

KEY_BYTES = 32
_MAX_BYTES = 2**16


class Secrets(BaseModel):
    key: str = Field(pattern=f"^[0-9a-f]{{{2 * KEY_BYTES}}}$", repr=False)
    wifi: dict[str, str] = Field(default={}, repr=False)  # Passwords, by the network's name.


def new_key() -> str:
    return secrets.token_hex(KEY_BYTES)


def read_secrets(path: Path) -> Secrets:
    if not path.exists():
        raise InputError(
            f"{path}: this fleet has no key here.",
            "Run giveway flash, which makes one, "
            "or copy the file from the computer that flashed the robots.",
        )
    if os.name == "posix" and path.stat().st_mode & 0o077:
        raise InputError(f"{path}: others can read or change this key.", f"Run: chmod 600 {path}")
    try:
        return Secrets.model_validate_json(read_text(path, _MAX_BYTES))
    except ValidationError:  # Its message would quote the file.
        raise InputError(f"{path}: this holds no key.", "Move it away, and flash again.") from None


def write_secrets(path: Path, kept: Secrets) -> None:
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(path, kept.model_dump_json(indent=2), is_private=True)
    except OSError as error:
        raise InputError(
            f"{path}: cannot be written ({error.strerror}).", "Check the path."
        ) from None
