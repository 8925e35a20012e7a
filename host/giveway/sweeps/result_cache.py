"""Finished runs, kept in the cache so that a sweep never repeats one."""

import hashlib
import json
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import giveway
import giveway_core
from giveway.engine.spec import Spec
from giveway.errors import RunError
from giveway.files.atomic import write_atomically
from giveway.files.cache import cache_folder

_LIBRARIES = "numpy", "scipy", "scikit-learn", "wittgenstein"  # Their releases can change a result.


@cache
def source_digest() -> str:
    """Return a hash of giveway's source code."""
    digest = hashlib.sha256()
    for package in giveway, giveway_core:
        for file in sorted(Path(package.__path__[0]).rglob("*.py"), key=Path.as_posix):
            digest.update(file.read_text(encoding="utf-8").encode())
    return digest.hexdigest()


class CachedResult:
    """A file for one run's figures, named by a hash of everything that decides them."""

    def __init__(self, spec: Spec) -> None:
        key = json.dumps([source_digest(), _releases(), _identity(spec)], sort_keys=True)
        self._path = cache_folder("sweeps") / f"{hashlib.sha256(key.encode()).hexdigest()}.json"

    def read(self) -> Any:
        """Return the figures, or None if the run has not finished, or if its file was damaged."""
        try:
            return json.loads(self._path.read_bytes())
        except (OSError, ValueError):
            return None

    def write(self, figures: object) -> None:
        try:
            write_atomically(self._path, json.dumps(figures))
        except OSError as error:
            raise RunError(
                f"{self._path.parent} cannot keep a finished run ({error.strerror}).",
                "Free some space, or set GIVEWAY_CACHE to another folder.",
            ) from None


@cache
def _releases() -> list[str]:
    return [found.version for name in _LIBRARIES for found in distributions(name=name)]


def _identity(spec: Spec) -> dict[str, object]:
    start = spec.start and [
        _identity(spec.start.spec),
        [tables.checksum for tables in spec.start.tables],
        dict(spec.start.knowledge),
    ]
    states = spec.settings.get("states")  # A file, which its user may edit between sweeps.
    return spec.options() | {
        "world": spec.world.to_toml(),
        "start": start,
        "states": states and Path(str(states)).expanduser().read_bytes().hex(),
    }
