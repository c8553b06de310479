"""A hint with which numba kernels ask for memory before they need it."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

# numba's own annotation counts the typing context among the caller's arguments.
intrinsic: Callable[[Any], Any] = extending.intrinsic


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start to bring `array[index]` into the cache. `index` is a tuple, and need not lie within the array."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        parts = zip(cgutils.unpack_tuple(builder, args[1]), index, strict=True)
        indices = [context.cast(builder, value, kind, types.intp) for value, kind in parts]
        data = context.make_array(array)(context, builder, args[0])
        item = cgutils.get_item_pointer(context, builder, array, data, indices)
        address, number = builder.bitcast(item, cgutils.voidptr_t), cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, number(0), number(3), number(1)])  # to read, to keep, data

    return types.void(array, index), build
