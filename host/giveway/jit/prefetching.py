"""`jit.prefetch` for Numba."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from giveway.jit import prefetch

_ADDRESS, _INT = ir.IntType(8).as_pointer(), ir.IntType(32)
_FOR_READING, _INTO_EVERY_CACHE, _AS_DATA = _INT(0), _INT(3), _INT(1)


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(_typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        view = context.make_array(array)(context, builder, arguments[0])
        offset = builder.mul(arguments[1], builder.extract_value(view.strides, 0))
        address = builder.gep(builder.bitcast(view.data, _ADDRESS), [offset])
        kind = ir.FunctionType(ir.VoidType(), [_ADDRESS, _INT, _INT, _INT])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, _FOR_READING, _INTO_EVERY_CACHE, _AS_DATA])
        return context.get_dummy_value()

    return types.none(array, types.int64), generate


@overload(prefetch, strict=False, jit_options={"forceinline": True})  # type: ignore[untyped-decorator]
def _overload(array: Any, index: Any) -> Any:
    return lambda array, index: _prefetch(array, index)
