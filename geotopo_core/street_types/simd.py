"""A vector of sixteen float32 for numba kernels.

The compiler will not vectorise a running sum or a search by itself, and those two are most of a
Gibbs draw. So this module exposes LLVM's own vector type. Nothing here names an instruction set:
LLVM turns one vector into one AVX-512 register, two AVX2 registers or four NEON or SSE registers.
No operation is fused or reordered, so all of them give the same bits.

The functions work only inside `numba.njit`, on C-contiguous two-dimensional arrays whose width is a
multiple of `LANES`, and check no bounds. numba's cache does not see edits to this file: touch the
kernels' file after one.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 16
_BYTES = 4 * LANES
_INT = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)


def padded_zeros(rows: int, columns: int, dtype: type) -> np.ndarray:
    """A table of four-byte zeros whose rows are whole vectors, each on one cache line."""
    width = -(-columns // LANES) * LANES
    memory: np.ndarray = np.zeros(rows * width + LANES, dtype)
    start = -memory.ctypes.data % _BYTES // 4
    return memory[start : start + rows * width].reshape(rows, width)


class _Vector(types.Type):
    def __init__(self) -> None:
        super().__init__(name=f"{__name__}.vector")


_vector = _Vector()


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """A vector pointer to `table[row, column]`, from the call's first three arguments."""
    table_type = signature.args[0]
    table = context.make_array(table_type)(context, builder, args[0])
    index = [context.cast(builder, args[i], signature.args[i], types.intp) for i in (1, 2)]
    item = cgutils.get_item_pointer(context, builder, table_type, table, index)
    return builder.bitcast(item, ir.VectorType(context.get_data_type(table_type.dtype), LANES).as_pointer())


def _shuffle(builder: Any, vector: Any, lanes: list[int]) -> Any:
    """The given lanes of `vector`; lane number `LANES` stands for zero."""
    order = ir.Constant(ir.VectorType(_INT, LANES), lanes)
    return builder.shuffle_vector(vector, ir.Constant(_FLOATS, None), order)


@intrinsic
def load(typing: Any, table: Any, row: Any, column: Any) -> Any:
    """`table[row, column : column + LANES]`, of float32 or int32, as floats."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = builder.load(_address(context, builder, signature, args), align=4)
        return values if table.dtype == types.float32 else builder.sitofp(values, _FLOATS)

    return _vector(table, row, column), build


@intrinsic
def store(typing: Any, table: Any, row: Any, column: Any, vector: Any) -> Any:
    """`table[row, column : column + LANES] = vector`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[3], _address(context, builder, signature, args), align=4)

    return types.void(table, row, column, vector), build


@intrinsic
def prefetch(typing: Any, table: Any, row: Any, column: Any) -> Any:
    """Start to bring a vector into the cache, without waiting for it."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, args), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])  # to read, to keep, data

    return types.void(table, row, column), build


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    """One number in every lane."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _shuffle(builder, builder.insert_element(_FLOATS(None), args[0], _INT(0)), [0] * LANES)

    return _vector(types.float32), build


@intrinsic
def running_sum(typing: Any, vector: Any) -> Any:
    """Each lane plus all lanes before it, in four shifted additions."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums = args[0]
        for shift in (1, 2, 4, 8):
            earlier = [lane - shift if lane >= shift else LANES for lane in range(LANES)]
            sums = builder.fadd(sums, _shuffle(builder, sums, earlier))
        return sums

    return _vector(vector), build


@intrinsic
def last(typing: Any, vector: Any) -> Any:
    """The number in the last lane."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_element(args[0], _INT(LANES - 1))

    return types.float32(vector), build


@intrinsic
def count_at_most(typing: Any, vector: Any, limits: Any) -> Any:
    """How many lanes are at most their limit: a search without a branch to mispredict."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<=", *args), ir.IntType(LANES))
        return builder.ctpop(builder.zext(bits, ir.IntType(64)))

    return types.uint64(vector, limits), build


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
