"""The calls to Numba, with a disk cache that is keyed on everything they depend on.

Numba's own cache misses changes to callees in other files, and sits beside the sources, which may
be read-only.
"""

import hashlib
import inspect
import marshal
import pickle
import threading
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core import event
from numba.extending import register_jitable

from giveway.files.cache import cache_folder
from giveway.jit import pointers, prefetching

# Without Numba's runtime there is no reference counting, which would dominate a tick.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

_configuring = threading.Lock()  # Numba has one cache folder for the whole process.
_compiling = event.TimingListener()
event.register("numba:compiler_lock", _compiling)


def compile_seconds() -> float:
    return float(_compiling.duration) if _compiling.done else 0.0


def compile_kernel(function: FunctionType) -> Any:
    kernels = _reachable(function)
    for callee in kernels:
        _register(callee)
    fingerprint = _fingerprint(kernels)
    # Numba names machine code after the function, and two versions may be loaded at once.
    named = FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )
    named.__qualname__ = f"{function.__name__}_{fingerprint}"
    with _configuring:
        usual_folder = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(cache_folder("numba", fingerprint))
        try:
            return numba.njit(named, cache=True, nogil=True, **_OPTIONS)
        finally:
            numba.config.CACHE_DIR = usual_folder


@cache
def _register(function: FunctionType) -> None:
    register_jitable(forceinline=True, **_OPTIONS)(function)


def _reachable(root: FunctionType) -> list[FunctionType]:
    kernels = [root]
    for function in kernels:
        for value in _referenced(function):
            if isinstance(value, FunctionType) and hasattr(value, "is_kernel"):
                kernels += [] if value in kernels else [value]
    return kernels


def _referenced(function: FunctionType) -> Iterator[object]:
    """Yield a function's globals and closed-over values, and those it takes from modules."""
    names = sorted(set(_names(function.__code__)))
    for value in (function.__globals__.get(name) for name in names):
        yield value
        if isinstance(value, ModuleType) and value is not np:
            yield from (vars(value).get(name) for name in names)
    yield from (cell.cell_contents for cell in function.__closure__ or ())


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _fingerprint(kernels: list[FunctionType]) -> str:
    digest = hashlib.sha256()
    extensions = pointers.__file__, prefetching.__file__
    for file in sorted({__file__, *extensions, *map(inspect.getfile, kernels)}):
        if Path(file).is_file():  # A notebook's kernels have none.
            digest.update(Path(file).read_bytes())
    for function in kernels:
        # The file may have changed since it was loaded. Later formats vary with reference counts.
        digest.update(marshal.dumps(function.__code__.replace(co_filename=""), 2))
        for value in _referenced(function):
            if isinstance(value, int | float | bytes | tuple | np.ndarray):
                digest.update(pickle.dumps(value))
    return digest.hexdigest()[:20]
