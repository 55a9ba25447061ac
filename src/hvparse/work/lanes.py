"""Vector registers for kernels, and a matrix product written with them.

BLAS would be as fast on large batches. But its last digits depend on what else is in the batch,
it starts threads of its own, and a kernel can only reach it through SciPy.
"""

from typing import Any

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from hvparse.work.kernel import Floats, kernel, unsigned

WIDE = 16
ONE = np.float32(1)  # A plain 1.0 would widen a kernel's arithmetic to 64 bits.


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
    return builder.bitcast(builder.gep(data, [index]), lanes.vector.as_pointer())


def _loader(lanes: Lanes) -> Any:
    def load(_: Any, array: Any, index: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
            address = vector_at(context, builder, array, given[0], given[1], lanes)
            return builder.load(address, align=4)

        return (lanes(array, types.int64), emit) if array.dtype == types.float32 else None

    return intrinsic(load)


load_four, load_wide = _loader(Lanes(4)), _loader(Lanes(WIDE))
"""`load(array, index)`: that many floats, counting from the array's first, whatever its shape."""


@intrinsic  # type: ignore[untyped-decorator]
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        builder.store(
            given[2], vector_at(context, builder, array, given[0], given[1], lanes), align=4
        )
        return context.get_dummy_value()

    return (types.void(array, types.int64, lanes), emit) if array.dtype == types.float32 else None


@intrinsic  # type: ignore[untyped-decorator]
def add_scaled(_: Any, total: Any, factor: Any, lanes: Any) -> Any:
    """total + factor * lanes"""

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        vector = lanes.vector
        factors = vector(ir.Undefined)
        for lane in range(vector.count):
            factors = builder.insert_element(factors, given[1], ir.IntType(32)(lane))
        fused = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(vector, [vector] * 3),
            f"llvm.fmuladd.v{vector.count}f32",
        )
        return builder.call(fused, [factors, given[2], given[0]])

    return lanes(lanes, types.float32, lanes), emit


@kernel
def add_product(
    out: Floats, left: Floats, row_stride: int, inner_stride: int, right: Floats
) -> None:
    """out [row, column] += left @ right [inner, column]. Columns come in multiples of `WIDE`.

    `left` is flat and read with these strides, so it may be transposed, or have rows that overlap.
    """
    rows, (inners, columns) = len(out), right.shape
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
                first = add_scaled(first, left[unsigned(a * row_stride + at)], weights)
                second = add_scaled(second, left[unsigned(b * row_stride + at)], weights)
                third = add_scaled(third, left[unsigned(c * row_stride + at)], weights)
                fourth = add_scaled(fourth, left[unsigned(d * row_stride + at)], weights)
            store(out, a * columns + column, first)
            store(out, b * columns + column, second)
            store(out, c * columns + column, third)
            store(out, d * columns + column, fourth)
