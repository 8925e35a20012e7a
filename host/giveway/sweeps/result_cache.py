"""Finished runs, kept in the cache so that a sweep never repeats one."""

import hashlib
import json
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import giveway
import giveway_core
from giveway.engine.method_name import BoundName
from giveway.engine.spec import Spec
from giveway.errors import RunError
from giveway.files.atomic import write_atomically
from giveway.files.cache import cache_folder
from giveway.methods.registry import method_class, method_identity, pinned
from giveway.methods.sources import Source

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
    """A file for one run's figures, named by a hash of everything that decides them.

    Nothing is kept for a method whose result may depend on more than its source code.
    """

    def __init__(self, spec: Spec, chassis: str | None = None) -> None:
        code = _code_identity(pinned(spec.method))
        self._is_kept = code is not None
        parts = [source_digest(), code, _releases(), _identity(spec), chassis]
        key = json.dumps(parts, sort_keys=True)
        self._path = cache_folder("sweeps") / f"{hashlib.sha256(key.encode()).hexdigest()}.json"

    def read(self) -> Any:
        """Return the figures, or None if the run has not finished, or if its file was damaged."""
        try:
            return json.loads(self._path.read_bytes())
        except (OSError, ValueError):
            return None

    def write(self, figures: object) -> None:
        try:
            if self._is_kept:
                write_atomically(self._path, json.dumps(figures))
        except OSError as error:
            raise RunError(
                f"{self._path.parent} cannot keep a finished run ({error.strerror}).",
                "Free some space, or set GIVEWAY_CACHE to another folder.",
            ) from None


@cache
def _releases() -> list[str]:
    return [found.version for name in _LIBRARIES for found in distributions(name=name)]


def _code_identity(name: str) -> list[object] | None:
    if not isinstance(name, BoundName):
        return [name]
    if isinstance(name.code, Source) and method_class(name).is_cacheable:
        return [method_identity(name), name.code.attribute]
    return None  # A class that was given as an object may hold any values.


def _identity(spec: Spec) -> dict[str, object]:
    start = spec.start and [
        _identity(spec.start.spec),
        [tables.checksum for tables in spec.start.tables],
        dict(spec.start.knowledge),
    ]
    states = Path(str(spec.settings.get("states"))).expanduser()  # It may be edited between sweeps.
    return spec.options() | {
        "world": spec.world.to_toml(),
        "start": start,
        "states": states.is_file() and states.read_bytes().hex(),
    }
