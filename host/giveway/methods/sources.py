"""Loading a method's code from a module or a file, and telling one version of it from another."""

import hashlib
import importlib
import linecache
import re
import sys
import sysconfig
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import entry_points
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType

ENTRY_POINTS = "giveway.methods"
DEFAULT_ATTRIBUTE = "METHOD"

_FILE_PREFIX = "giveway_file_"
_loading = threading.RLock()
_checksums: dict[
    int, tuple[object, str]
] = {}  # By the identity of a module's spec, which it keeps.


@dataclass(frozen=True)
class Source:
    """Where a method's code is. A file's text is included, so that it reaches any worker."""

    location: str  # A module's name, or a file's absolute path.
    attribute: str
    text: bytes | None = None
    checksums: Mapping[str, str] = field(default_factory=dict)  # Of the user's modules, by name.

    @property
    def module_name(self) -> str:
        """The name in `sys.modules`. Each version of a file has its own."""
        if self.text is None:
            return self.location
        stem = re.sub(r"\W", "_", Path(self.location).stem, flags=re.ASCII)
        return f"{_FILE_PREFIX}{stem}_{_checksum(self.text)}"

    def load(self) -> ModuleType:
        """Run the code, unless that was done before."""
        if self.text is None:
            return importlib.import_module(self.location)
        with _loading:
            return sys.modules.get(self.module_name) or self._run_file(self.text)

    def checksum(self) -> str | None:
        """Return a checksum of the module or file itself, without what it imports."""
        return module_checksum(self.load()) if self.text is None else _checksum(self.text)

    def _run_file(self, text: bytes) -> ModuleType:
        path, name = self.location, self.module_name
        code = compile(text, path, "exec", dont_inherit=True)
        # `inspect` reads these lines, even where the file is missing or has changed since.
        linecache.cache[path] = len(text), None, decode_source(text).splitlines(True), path
        if (folder := str(Path(path).parent)) not in sys.path:
            sys.path.append(folder)  # As a script may, it can import the modules beside it.
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = path
        try:
            exec(code, vars(module))
        except BaseException:
            del sys.modules[name]
            raise
        return module


def installed_methods() -> dict[str, str]:
    """Return the names of the installed packages' entry points, and the code that each names."""
    points = entry_points(group=ENTRY_POINTS)
    return {each.name: f"{each.module}:{each.attr or DEFAULT_ATTRIBUTE}" for each in points}


def user_checksums(source: Source) -> dict[str, str]:
    """Return a checksum of each loaded module that is in a source's package, or in no library."""
    package, found = source.module_name.partition(".")[0], {}
    for name, module in list(sys.modules.items()):
        if not name.startswith((_FILE_PREFIX, "__")) and (file := _file(module)):
            is_users = name.partition(".")[0] == package or not is_library(file)
            if is_users and (checksum := module_checksum(module)):
                found[name] = checksum
    return found


def module_checksum(module: ModuleType) -> str | None:
    """Return a checksum of a module's file, as it was at the first call after an import."""
    file, spec = _file(module), module.__spec__
    if not (file and spec and Path(file).is_file()):
        return None
    if id(spec) not in _checksums:
        _checksums[id(spec)] = spec, _checksum(Path(file).read_bytes())
    return _checksums[id(spec)][1]


@cache
def is_library(file: str) -> bool:
    """Say whether a file belongs to Python, to an installed package or to giveway."""
    path = Path(file)
    ours = {"giveway", "giveway_core", "giveway_robot"} & sys.modules.keys()
    folders = [sysconfig.get_path("stdlib"), *(sys.modules[name].__path__[0] for name in ours)]
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return is_installed or any(map(path.is_relative_to, folders))


def _file(module: object) -> str | None:
    """Read `__file__` without waking a module that imports lazily."""
    return vars(module).get("__file__") if isinstance(module, ModuleType) else None


def _checksum(text: bytes) -> str:
    return hashlib.sha256(text.replace(b"\r\n", b"\n")).hexdigest()[:16]
