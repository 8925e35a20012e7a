"""The firmware's linked sources, and the numbers that identify a build."""

import importlib
import pkgutil
import threading
import zlib
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable

from giveway.fleet.firmware.linker import CORE, link_kernels, link_module, parse
from giveway_core import learners

FIRMWARE = "giveway_robot"
MAIN = f"from {FIRMWARE}.robot import run\n\nrun()\n"

_linking = threading.Lock()  # So that threads share the work.

Sources = Mapping[str, str]  # A module's path under /lib, without its suffix, and its text.


def linked_sources() -> Sources:
    """Every module of the firmware, with the core's kernels and constants linked in."""
    with _linking:
        return _linked_sources()


@cache
def _linked_sources() -> Sources:
    sources = {}
    kernels = []
    for name, text in _modules(files(FIRMWARE), FIRMWARE):
        sources[name], called = link_module(text)
        kernels += called
    sources[f"{CORE}/kernels"] = link_kernels(dict.fromkeys(kernels), is_compact=True)
    for _, name, _ in pkgutil.iter_modules(learners.__path__, f"{learners.__name__}."):
        learner = importlib.import_module(name)
        sources[f"{CORE}/learner{learner.CODE}"] = link_kernels([learner.step])
    return sources


def _modules(package: Traversable, path: str) -> Iterator[tuple[str, str]]:
    for file in sorted(package.iterdir(), key=lambda file: file.name):
        if file.is_dir():
            yield from _modules(file, f"{path}/{file.name}")
        elif file.name.endswith(".py"):
            text = file.read_text(encoding="utf-8")
            is_bare = len(parse(text).body) <= 1 and file.name == "__init__.py"
            if not is_bare:  # A folder is a package without one.
                yield f"{path}/{file.name.removesuffix('.py')}", text


@cache
def build_number() -> int:
    """A checksum of the linked firmware, without comments and layout. Robots must match it."""
    return zlib.crc32(repr(sorted(linked_sources().items())).encode()) >> 2


def pack_release(release: str) -> int:
    """A version such as "1.29.0" in one 16-bit word."""
    major, minor, patch = map(int, release.split(".")[:3])
    return major << 12 | minor << 6 | patch


def unpack_release(word: int) -> str:
    return f"{word >> 12}.{word >> 6 & 63}.{word & 63}"
