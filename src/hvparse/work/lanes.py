"""Vector registers for kernels, and a matrix product written with them.

BLAS would be as fast on large batches. But its last digits depend on what else is in the batch,
it starts threads of its own, and a kernel can only reach it through SciPy.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from hvparse.work.kernel import Floats, kernel, subroutine, unsigned

WIDE = 16
# Plain numbers would widen a kernel's arithmetic to 64 bits.
ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        self.vector = ir.VectorType(ir.FloatType(), width)
        super().__init__(f"lanes{width}")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, lanes.vector)


def vector_at(context: Any, builder: Any, kind: Any, array: Any, index: Any, lanes: Lanes) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(kind.dtype), lanes.vector.count)
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())


def _loader(lanes: Lanes) -> Any:
    def load(_: Any, array: Any, index: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
            address = vector_at(context, builder, array, given[0], given[1], lanes)
            loaded = builder.load(address, align=1)
            return builder.sitofp(loaded, lanes.vector) if array.dtype == types.int8 else loaded

        fits = array.dtype in (types.float32, types.int8) and array.layout == "C"
        return (lanes(array, types.int64), emit) if fits else None

    return intrinsic(load)


load_four, load_wide = _loader(Lanes(4)), _loader(Lanes(WIDE))
"""`load(array, index)`: that many floats or bytes, from the array's first, whatever its shape."""


@intrinsic  # type: ignore[untyped-decorator]
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        builder.store(
            given[2], vector_at(context, builder, array, given[0], given[1], lanes), align=4
        )
        return context.get_dummy_value()

    return (types.void(array, types.int64, lanes), emit) if array.dtype == types.float32 else None


@intrinsic  # type: ignore[untyped-decorator]
def zeros(_: Any) -> Any:
    return Lanes(WIDE)(), lambda *_: Lanes(WIDE).vector(None)


def spread_out(builder: Any, number: Any, lanes: Lanes) -> Any:
    """The number in every lane."""
    vector, index = lanes.vector, ir.IntType(32)
    first = builder.insert_element(vector(None), number, index(0))
    return builder.shuffle_vector(first, first, ir.VectorType(index, vector.count)(None))


def _define(operation: Callable[..., Any], emit: Callable[[Any, Any, Any], Any]) -> None:
    """Let an operation take two sets of lanes, or lanes and a 32-bit number."""

    def result(one: Any, other: Any) -> Any:
        lanes = one if isinstance(one, Lanes) else other
        return (
            lanes if isinstance(lanes, Lanes) and {one, other} <= {lanes, types.float32} else None
        )

    def lower(_: Any, builder: Any, signature: Any, given: Any) -> Any:
        lanes = signature.return_type
        pairs = zip(given, signature.args, strict=True)
        return emit(
            builder, *(v if t == lanes else spread_out(builder, v, lanes) for v, t in pairs)
        )

    type_callable(operation)(lambda _: result)
    for operands in (Lanes, Lanes), (Lanes, types.float32), (types.float32, Lanes):
        lower_builtin(operation, *operands)(lower)


_FUSED = ["contract"]  # A product and a sum become one instruction.
_define(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=_FUSED))
_define(operator.iadd, lambda builder, a, b: builder.fadd(a, b, flags=_FUSED))
_define(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=_FUSED))
_define(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=_FUSED))
_define(operator.truediv, lambda builder, a, b: builder.fdiv(a, b))
_define(max, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


@subroutine
def add_to(array: Floats, index: int, lanes: Any) -> None:
    store(array, index, load_wide(array, index) + lanes)


@kernel
def add_product(
    out: Floats, left: Floats, row_stride: int, inner_stride: int, right: Floats
) -> None:
    """out [row, column] += left @ right [inner, column]. Columns come in multiples of `WIDE`.

    `left` is read with these strides, so it may be transposed.
    """
    rows, (inners, columns), left = len(out), right.shape, left.reshape(-1)
    for top in range(0, rows, 4):
        # Past the last row, the last is worked out again.
        a, b, c, d = top, min(top + 1, rows - 1), min(top + 2, rows - 1), min(top + 3, rows - 1)
        for column in range(0, columns, WIDE):
            first = load_wide(out, a * columns + column)
            second = load_wide(out, b * columns + column)
            third = load_wide(out, c * columns + column)
            fourth = load_wide(out, d * columns + column)
            for inner in range(inners):
                weights, at = load_wide(right, inner * columns + column), inner * inner_stride
                first += left[unsigned(a * row_stride + at)] * weights
                second += left[unsigned(b * row_stride + at)] * weights
                third += left[unsigned(c * row_stride + at)] * weights
                fourth += left[unsigned(d * row_stride + at)] * weights
            store(out, a * columns + column, first)
            store(out, b * columns + column, second)
            store(out, c * columns + column, third)
            store(out, d * columns + column, fourth)
