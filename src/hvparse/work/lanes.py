"""Vector registers for kernels, whose inner loops are too short for LLVM to vectorise by itself.

Lanes of floats have arithmetic and `max`, with each other or with a number. Lanes of 32-bit
integers can be added; and multiplied as pairs of 16-bit ones, which sums each pair's products.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from hvparse.work.kernel import Floats, subroutine

WIDE = 16
# Plain numbers would widen a kernel's arithmetic to 64 bits.
ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)
_INTEGER = ir.IntType(32)

_Emit = Callable[[Any, Any, Any], Any]


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, width: int, number: Any = types.float32) -> None:
        element = ir.FloatType() if number == types.float32 else _INTEGER
        self.number, self.vector = number, ir.VectorType(element, width)
        super().__init__(f"lanes({width} x {number})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, lanes.vector)


def vector_at(context: Any, builder: Any, kind: Any, array: Any, index: Any, lanes: Lanes) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(kind.dtype), lanes.vector.count)
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())


def _loader(width: int) -> Any:
    def load(_: Any, array: Any, index: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
            address = vector_at(context, builder, array, given[0], given[1], lanes)
            loaded = builder.load(address, align=1)
            return builder.sitofp(loaded, lanes.vector) if array.dtype == types.int8 else loaded

        lanes = Lanes(width, types.float32 if array.dtype == types.int8 else array.dtype)
        fits = lanes.number in (types.float32, types.int32) and array.layout == "C"
        return (lanes(array, types.int64), emit) if fits else None

    return intrinsic(load)


load_four, load_wide = _loader(4), _loader(WIDE)
"""`load(array, index)`: that many numbers, counting from the array's first. Bytes become floats."""


@intrinsic  # type: ignore[untyped-decorator]
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        builder.store(
            given[2], vector_at(context, builder, array, given[0], given[1], lanes), align=4
        )
        return context.get_dummy_value()

    return (types.void(array, types.int64, lanes), emit) if array.dtype == lanes.number else None


@intrinsic  # type: ignore[untyped-decorator]
def zeros(_: Any) -> Any:
    return Lanes(WIDE)(), lambda *_: Lanes(WIDE).vector(None)


def spread_out(builder: Any, number: Any, lanes: Lanes) -> Any:
    """The number in every lane."""
    vector, index = lanes.vector, _INTEGER
    first = builder.insert_element(vector(None), number, index(0))
    return builder.shuffle_vector(first, first, ir.VectorType(index, vector.count)(None))


def _define(
    operation: Callable[..., Any], of_floats: _Emit, of_integers: _Emit | None = None
) -> None:
    emitters = {types.float32: of_floats, types.int32: of_integers}

    def result(one: Any, other: Any) -> Any:
        lanes = one if isinstance(one, Lanes) else other
        fits = isinstance(lanes, Lanes) and {one, other} <= {lanes, lanes.number}
        return lanes if fits and emitters[lanes.number] else None

    def lower(_: Any, builder: Any, signature: Any, given: Any) -> Any:
        lanes = signature.return_type
        one, other = (
            value if kind == lanes else spread_out(builder, value, lanes)
            for value, kind in zip(given, signature.args, strict=True)
        )
        return (emitters[lanes.number] or of_floats)(builder, one, other)

    type_callable(operation)(lambda _: result)
    for operands in (Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes):
        lower_builtin(operation, *operands)(lower)


def _paired_product(builder: Any, one: Any, other: Any) -> Any:
    """Written so that LLVM knows it for the one instruction that x86 has."""
    count = 2 * one.type.count
    short, long = ir.VectorType(ir.IntType(16), count), ir.VectorType(_INTEGER, count)
    products = builder.mul(*(builder.sext(builder.bitcast(v, short), long) for v in (one, other)))
    halves = (one.type(list(range(first, count, 2))) for first in (0, 1))
    return builder.add(*(builder.shuffle_vector(products, products, half) for half in halves))


def _fusing(instruction: _Emit) -> _Emit:
    """A product and a sum may then become one instruction."""
    return functools.partial(instruction, flags=["contract"])  # type: ignore[call-arg]


_define(operator.add, _fusing(ir.IRBuilder.fadd), ir.IRBuilder.add)
_define(operator.iadd, _fusing(ir.IRBuilder.fadd), ir.IRBuilder.add)
_define(operator.sub, _fusing(ir.IRBuilder.fsub))
_define(operator.mul, _fusing(ir.IRBuilder.fmul), _paired_product)
_define(operator.truediv, ir.IRBuilder.fdiv)
_define(max, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


@subroutine
def add_to(array: Floats, index: int, lanes: Any) -> None:
    store(array, index, load_wide(array, index) + lanes)
