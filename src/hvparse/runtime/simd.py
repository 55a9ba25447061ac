"""Vector registers for kernels, whose inner loops are too short for LLVM to vectorise by itself.

Lanes of floats have arithmetic and `max`, with each other or with a number. Lanes of 32-bit
integers can be added; and multiplied as pairs of 16-bit ones, which sums each pair's products.
"""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from hvparse.runtime.kernel import Floats, subroutine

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


def _vector_at(context: Any, builder: Any, kind: Any, given: Any, stride: int, lanes: Lanes) -> Any:
    """The address that a call's first two arguments, an array and an index, stand for."""
    data = context.make_array(kind)(context, builder, given[0]).data
    start = builder.gep(data, [builder.mul(given[1], given[1].type(stride))])
    vector = ir.VectorType(context.get_data_type(kind.dtype), lanes.vector.count)
    return builder.bitcast(start, vector.as_pointer())


def loader(width: int, stride: int = 1) -> Any:
    """`load(array, index)`: numbers from place `index * stride` on. Bytes become floats."""

    def load(_: Any, array: Any, index: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
            loaded = builder.load(
                _vector_at(context, builder, array, given, stride, lanes), align=1
            )
            return builder.sitofp(loaded, lanes.vector) if array.dtype == types.int8 else loaded

        lanes = Lanes(width, types.float32 if array.dtype == types.int8 else array.dtype)
        fits = lanes.number in (types.float32, types.int32) and array.layout == "C"
        return (lanes(array, types.int64), emit) if fits else None

    return intrinsic(load)


def storer(stride: int = 1) -> Any:
    """`store(array, index, lanes)`, the other way."""

    def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, given: Any) -> None:
            address = _vector_at(context, builder, array, given, stride, lanes)
            builder.store(given[2], address, align=4)

        fits = array.dtype == lanes.number and array.layout == "C"
        return (types.void(array, types.int64, lanes), emit) if fits else None

    return intrinsic(store)


def spreader(width: int) -> Any:
    """`spread(number)`: a float in every lane."""

    def spread(_: Any, number: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
            return _spread_out(builder, given[0], Lanes(width))

        return Lanes(width)(types.float32), emit

    return intrinsic(spread)


load_four, load_wide, store, spread_wide = loader(4), loader(WIDE), storer(), spreader(WIDE)


@intrinsic  # type: ignore[untyped-decorator]
def total(_: Any, lanes: Any) -> Any:
    """The sum of lanes of floats."""

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        sums = given[0]
        while half := sums.type.count // 2:
            low, high = (_picked(builder, sums, range(at, at + half)) for at in (0, half))
            sums = builder.fadd(low, high)
        return builder.extract_element(sums, _INTEGER(0))

    return types.float32(lanes), emit


def _picked(builder: Any, vector: Any, places: Sequence[int]) -> Any:
    order = ir.VectorType(_INTEGER, len(places))(list(places))
    return builder.shuffle_vector(vector, vector, order)


def _spread_out(builder: Any, number: Any, lanes: Lanes) -> Any:
    first = builder.insert_element(lanes.vector(None), number, _INTEGER(0))
    return _picked(builder, first, [0] * lanes.vector.count)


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
            value if kind == lanes else _spread_out(builder, value, lanes)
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
    return builder.add(*(_picked(builder, products, range(first, count, 2)) for first in (0, 1)))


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
