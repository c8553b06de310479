"""A vector of eight float32 for numba kernels.

The compiler will not vectorise a running sum or a search by itself, and those two are most of a
Gibbs draw. With `transpose`, eight draws share each instruction of both, one draw to a lane.
So this module exposes LLVM's own vector type. Nothing here names an instruction set:
LLVM turns one vector into one AVX2 register, or two NEON or SSE registers.
No sum is reordered, so all processors that have a fused multiply-add give the same bits.

The functions work only inside `numba.njit`, on C-contiguous two-dimensional arrays whose width is a
multiple of `LANES`, and check no bounds. numba's cache of a kernel does not notice a change to this file.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from ...utils.prefetch import intrinsic

LANES = 8
_PAGE_BYTES = 4096
_INT = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)


def padded_zeros(rows: int, columns: int, dtype: type) -> np.ndarray:
    """Return a table of zeros whose rows are padded to whole vectors, none across two cache lines.

    It shares no page with other data, or one core's prefetcher would take lines that another is writing.
    """
    width = -(-columns // LANES) * LANES
    memory: np.ndarray = np.zeros(rows * width + _PAGE_BYTES, dtype)
    start = -memory.ctypes.data % _PAGE_BYTES // memory.itemsize
    return memory[start : start + rows * width].reshape(rows, width)


class Vector(types.Type):
    def __init__(self) -> None:
        super().__init__(name=f"{__name__}.vector")


_vector = Vector()


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def _pointer(context: Any, builder: Any, kind: Any, table: Any, row: Any, column: Any) -> Any:
    """A pointer to the vector that begins at `table[row, column]`."""
    array = context.make_array(kind)(context, builder, table)
    item = cgutils.get_item_pointer(context, builder, kind, array, [row, column])
    return builder.bitcast(item, ir.VectorType(context.get_data_type(kind.dtype), LANES).as_pointer())


def _shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    """The given lanes of two vectors laid end to end."""
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INT, LANES), lanes))


@intrinsic
def load(typing: Any, table: Any, row: Any, column: Any) -> Any:
    """`table[row, column : column + LANES]`, of float32, int32 or uint16, as floats."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = builder.load(_pointer(context, builder, table, *args[:3]), align=2)
        if table.dtype == types.uint16:
            values = builder.zext(values, ir.VectorType(_INT, LANES))
        return values if table.dtype == types.float32 else builder.sitofp(values, _FLOATS)

    return _vector(table, types.intp, types.intp), build


@intrinsic
def store(typing: Any, table: Any, row: Any, column: Any, vector: Any) -> Any:
    """`table[row, column : column + LANES] = vector`, in float32 or int32."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        values = (
            args[3] if table.dtype == types.float32 else builder.fptosi(args[3], ir.VectorType(_INT, LANES))
        )
        builder.store(values, _pointer(context, builder, table, *args[:3]), align=4)

    return types.void(table, types.intp, types.intp, vector), build


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    """One number in every lane."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(_FLOATS(None), args[0], _INT(0))
        return _shuffle(builder, first, first, [0] * LANES)

    return _vector(types.float32), build


@intrinsic
def total(typing: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums = args[0]
        for step in (4, 2, 1):
            sums = builder.fadd(sums, _shuffle(builder, sums, sums, [lane ^ step for lane in range(LANES)]))
        return builder.extract_element(sums, _INT(0))

    return types.float32(vector), build


@intrinsic
def transpose(typing: Any, table: Any, row: Any, column: Any, out: Any) -> Any:
    """`out[:LANES, :LANES] = table[row : row + LANES, column : column + LANES].T`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        def address(table: int, row: Any, column: Any) -> Any:
            return _pointer(context, builder, signature.args[table], args[table], row, column)

        index = args[1].type
        rows = [
            builder.load(address(0, builder.add(args[1], index(i)), args[2]), align=4) for i in range(LANES)
        ]
        # Each step swaps one bit of the row number with the same bit of the lane number.
        for bit in (4, 2, 1):
            low = [lane - bit + LANES if lane & bit else lane for lane in range(LANES)]
            high = [lane + bit for lane in low]
            rows = [
                _shuffle(builder, rows[i & ~bit], rows[i | bit], high if i & bit else low)
                for i in range(LANES)
            ]
        for i, vector in enumerate(rows):
            builder.store(vector, address(3, index(i), index(0)), align=4)

    return types.void(table, types.intp, types.intp, out), build


@intrinsic
def gather(typing: Any, table: Any, row: Any, column: Any, offsets: Any) -> Any:
    """Lane i is `table[row + i, column + offsets[0, row + i]]`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        index, vector = args[1].type, _FLOATS(None)
        chosen = builder.load(_pointer(context, builder, offsets, args[3], index(0), args[1]), align=4)
        for i in range(LANES):
            offset = builder.zext(builder.extract_element(chosen, _INT(i)), index)
            place = builder.add(args[1], index(i)), builder.add(args[2], offset)
            item = builder.bitcast(
                _pointer(context, builder, table, args[0], *place), _FLOATS.element.as_pointer()
            )
            vector = builder.insert_element(vector, builder.load(item), _INT(i))
        return vector

    return _vector(table, types.intp, types.intp, offsets), build


@intrinsic
def where_at_most(typing: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes where left <= right, else `otherwise`: a choice with no branch to mispredict."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<=", *args[:2]), *args[2:])

    return _vector(left, right, then, otherwise), build


@intrinsic
def multiply_add(typing: Any, left: Any, right: Any, addend: Any) -> Any:
    """`left * right + addend`, in one instruction where the processor has one."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS] * 3)
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{LANES}f32"), args
        )

    return _vector(left, right, addend), build


def _lane_by_lane(operation: Any, instruction: str) -> None:
    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        return _vector(left, right), lambda context, builder, _, args: getattr(builder, instruction)(*args)

    @overload(operation)
    def on_vectors(left, right):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
        return (lambda left, right: apply(left, right)) if left == right == _vector else None


_lane_by_lane(operator.add, "fadd")
_lane_by_lane(operator.sub, "fsub")
_lane_by_lane(operator.mul, "fmul")
_lane_by_lane(operator.truediv, "fdiv")
