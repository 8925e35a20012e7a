"""Compiling kernels with Numba.

A kernel is a plain Python function that is marked as compilable. `compiled(kernel)` gives its
machine code, with everything that it calls. Numba is imported only then.
"""

import sys
import time
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Mark a function that allocates nothing and returns no array. It is inlined into callers."""
    vars(function)["is_kernel"] = True
    return function


@kernel
def unsigned(index: int) -> int:
    """Return an index that cannot be negative, so that compiled code need not test for that."""
    return int(index) & 0xFFFF_FFFF


def prefetch(array: object, index: int) -> None:
    """In a kernel, have the processor load an element or row that will soon be needed."""


def compiled(function: Function) -> Function:
    """Return the kernel as machine code, from the cache if none of its sources have changed."""
    return cast("Function", _compiled(function))


def working_time() -> float:
    """Return the time in seconds on a clock that stops while code is compiled or loaded."""
    backend = sys.modules.get(f"{__name__}.backend")
    return time.perf_counter() - (backend.compile_seconds() if backend else 0.0)


@cache
def _compiled(function: Any) -> Any:
    from giveway.jit.backend import compile_kernel

    return compile_kernel(function)
