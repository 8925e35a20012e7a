"""Where compiled code and fetched interpreters are kept between commands."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder(*parts: str) -> Path:
    """A folder under `GIVEWAY_CACHE`, or under the user's cache folder. It is made if missing."""
    folder = Path(os.environ.get("GIVEWAY_CACHE") or user_cache_path("giveway")).joinpath(*parts)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def cached(name: str, fill: Callable[[Path], None]) -> Path:
    """Return a cache folder that `fill` has filled. It runs once, however many processes ask."""
    folder = cache_folder("tools") / name
    complete = folder / ".complete"
    if not complete.exists():
        from filelock import FileLock

        with FileLock(f"{folder}.lock"):
            if not complete.exists():
                shutil.rmtree(folder, ignore_errors=True)  # An interrupted attempt's remains.
                folder.mkdir()
                fill(folder)
                complete.touch()
    return folder
