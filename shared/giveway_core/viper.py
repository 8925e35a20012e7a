"""CPython versions of the names that MicroPython's viper compiler has built in.

Here a kernel is a plain function over bounds-checked memory, which the host can hand to Numba.
This module never reaches a robot.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

Kernel = TypeVar("Kernel", bound=Callable[..., object])


class micropython:
    @staticmethod
    def viper(function: Kernel) -> Kernel:
        vars(function)["is_kernel"] = True
        return function


if TYPE_CHECKING:

    class ptr8:
        def __init__(self, buffer: object) -> None: ...
        def __getitem__(self, index: int) -> int: ...
        def __setitem__(self, index: int, value: int) -> None: ...

    class ptr16(ptr8): ...

else:

    def ptr8(buffer):
        return memoryview(buffer).cast("B")

    def ptr16(buffer):
        return ptr8(buffer).cast("H")
