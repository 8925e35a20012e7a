"""The benchmarks. Each is a module here, named after it, with the functions of `Benchmark`."""

import importlib
import pkgutil
from typing import Any, NamedTuple, Protocol

from giveway.errors import InputError
from giveway.files.text import quoted, suggestion

NAMES = tuple(module.name for module in pkgutil.iter_modules(__path__) if not module.ispkg)


class Options(NamedTuple):
    """What to measure. For None, each benchmark makes its own choice."""

    method: str | None = None
    is_quick: bool = False  # A small size, which only shows that the benchmark works.
    episodes: int | None = None  # Of each run of `learning`.


DEFAULTS = Options()


class Benchmark(Protocol):
    def measure(self, options: Options = DEFAULTS) -> dict[str, Any]:
        """Take the measurements, and return them as JSON values."""

    def describe(self, figures: dict[str, Any]) -> str:
        """Format what `measure` returned for a terminal."""


def benchmark(name: str) -> Benchmark:
    if name not in NAMES:
        raise InputError(
            f"There is no benchmark {quoted(name)}.{suggestion(name.lower(), NAMES)}",
            f"Choose {', '.join(NAMES)}.",
        )
    return importlib.import_module(f"{__name__}.{name}")
