"""Finished runs, kept in the cache so that a sweep never repeats one."""

import hashlib
import json
import os
from dataclasses import fields
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import giveway
import giveway_core
from giveway.engine.spec import Spec
from giveway.errors import RunError
from giveway.files.cache import cache_folder

_LIBRARIES = "numpy", "scipy", "scikit-learn", "wittgenstein"  # Their releases can change a result.


@cache
def source_digest() -> str:
    """Equal for two installations of giveway that have the same code."""
    digest = hashlib.sha256()
    for package in giveway, giveway_core:
        for file in sorted(Path(package.__path__[0]).rglob("*.py"), key=Path.as_posix):
            digest.update(file.read_text(encoding="utf-8").encode())
    return digest.hexdigest()


class CachedResult:
    """Where one run's figures are kept. A change to anything that decides them moves it."""

    def __init__(self, spec: Spec) -> None:
        key = json.dumps([source_digest(), _releases(), _identity(spec)], sort_keys=True)
        self._path = cache_folder("sweeps") / f"{hashlib.sha256(key.encode()).hexdigest()}.json"

    def read(self) -> Any:
        """None if the run has not finished, or if its file was damaged."""
        try:
            return json.loads(self._path.read_bytes())
        except (OSError, ValueError):
            return None

    def write(self, figures: object) -> None:
        draft = self._path.with_suffix(f".{os.getpid()}")
        try:
            draft.write_text(json.dumps(figures), encoding="utf-8")
            draft.replace(self._path)
        except OSError as error:
            raise RunError(
                f"{self._path.parent} cannot keep a finished run ({error.strerror}). "
                "Free some space, or set GIVEWAY_CACHE to another folder."
            ) from None


@cache
def _releases() -> list[str]:
    return [found.version for name in _LIBRARIES for found in distributions(name=name)]


def _identity(spec: Spec) -> dict[str, object]:
    options = {field.name: getattr(spec, field.name) for field in fields(spec)}
    start = spec.start and [
        _identity(spec.start.spec),
        [tables.checksum for tables in spec.start.tables],
        dict(spec.start.knowledge),
    ]
    states = spec.settings.get("states")  # A file, which its user may edit between sweeps.
    return options | {
        "world": spec.world.to_toml(),
        "settings": dict(spec.settings),
        "start": start,
        "states": states and Path(str(states)).expanduser().read_bytes().hex(),
    }
