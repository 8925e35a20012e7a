"""Writing a report or a table so that no other file is lost, and none is left half written."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from giveway.errors import InputError, RunError, option
from giveway.files.atomic import atomic_path


@contextmanager
def open_output(path: Path, force: bool, run: Path) -> Iterator[TextIO]:
    """Open a text file to write. It replaces another only by `force`, and never the `run`."""
    given = option("out", str(path))
    if not path.absolute().parent.is_dir():
        raise InputError(f"{given}: there is no folder {path.parent}.", "Make it first.")
    if path.exists() and (not path.is_file() or path.samefile(run)):
        raise InputError(f"{given}: that is the run itself, or no plain file.", "Name another.")
    if path.exists() and not force:
        raise InputError(
            f"{path} exists already.",
            f"Name another with {option('out')}, or add {option('force')}.",
        )
    try:
        with atomic_path(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            yield file
    except OSError as error:
        raise RunError(
            f"{path} cannot be written ({error.strerror}).", "Try another folder."
        ) from None
