"""Viper's `ptr16` for Numba: a bare address whose loads give machine-sized signed integers.

With a NumPy array in its place, loads would be unsigned and differences would wrap.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

from giveway_core.viper import ptr16

WORD = ir.IntType(16)
_INLINED = {"forceinline": True}


class WordPointer(types.Type):
    def __init__(self) -> None:
        super().__init__(name="ptr16")


@register_model(WordPointer)
class WordPointerModel(models.PrimitiveModel):
    def __init__(self, manager: Any, pointer_type: Any) -> None:
        super().__init__(manager, pointer_type, WORD.as_pointer())


@intrinsic
def _address(_typing: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return context.make_array(array)(context, builder, arguments[0]).data

    return WordPointer()(array), generate


@intrinsic
def _load(_typing: Any, pointer: Any, index: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        # Callers inherit this, and are not vectorised. That would only slow loops over a few words.
        builder.function.attributes.add("noimplicitfloat")
        base, offset = arguments
        return builder.zext(builder.load(builder.gep(base, [offset])), ir.IntType(64))

    return types.int64(pointer, types.int64), generate


@intrinsic
def _store(_typing: Any, pointer: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        base, offset, word = arguments
        builder.store(builder.trunc(word, WORD), builder.gep(base, [offset]))
        return context.get_dummy_value()

    return types.none(pointer, types.int64, types.int64), generate


@overload(ptr16, strict=False, jit_options=_INLINED)
def _cast(buffer: Any) -> Any:
    if isinstance(buffer, types.Array) and buffer.dtype == types.uint16 and buffer.layout == "C":
        return lambda buffer: _address(buffer)
    return None


@overload(operator.getitem, strict=False, jit_options=_INLINED)
def _getitem(pointer: Any, index: Any) -> Any:
    if isinstance(pointer, WordPointer):
        return lambda pointer, index: _load(pointer, index)
    return None


@overload(operator.setitem, strict=False, jit_options=_INLINED)
def _setitem(pointer: Any, index: Any, value: Any) -> Any:
    if isinstance(pointer, WordPointer):
        return lambda pointer, index, value: _store(pointer, index, value)
    return None
