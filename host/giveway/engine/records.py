"""Typed views of NumPy record arrays, which compiled kernels read and write by attribute."""

from collections.abc import Iterator
from functools import cache
from typing import Annotated, Any, Protocol, Self, TypeVar, cast, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

Words = NDArray[np.uint16]
Ints = NDArray[np.int32]

_Item = TypeVar("_Item", covariant=True)


class Records(Protocol[_Item]):
    def __getitem__(self, index: int) -> _Item: ...
    def __iter__(self) -> Iterator[_Item]: ...
    def __len__(self) -> int: ...


class Record:
    """The layout of a record array, which subclasses declare as annotated fields.

    A field is an `int`, a `float`, a `bool`, or `Annotated[type, dtype]`.
    """

    @classmethod
    @cache
    def dtype(cls) -> np.dtype[Any]:
        hints = get_type_hints(cls, include_extras=True)
        fields = [
            (name, hint.__metadata__[0] if get_origin(hint) is Annotated else hint)
            for name, hint in hints.items()
        ]
        return np.dtype(fields, align=True)

    @classmethod
    def zeros(cls, count: int) -> Records[Self]:
        return cast("Records[Self]", np.zeros(count, cls.dtype()).view(np.recarray))


def columns(records: Records[Record]) -> NDArray[Any]:
    """Return the same memory as a structured array, for slicing and for whole columns."""
    return np.asarray(records)
