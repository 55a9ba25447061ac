"""SIMD vectors and prefetching for kernels, whose loops are too short for LLVM to vectorise.

Vectors of floats have arithmetic and `max`, with each other or with a number. Vectors of 32-bit
integers can be added; and multiplied as pairs of 16-bit ones, which sums each pair's products
(x86's `pmaddwd`). All of it is written with Numba's public extension API.
"""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from hvparse.runtime.interpreted import Vector
from hvparse.runtime.kernel import INTERPRETED, Floats, subroutine

WIDE = 16
"""The floats in the widest vector. Arrays that are read by the vector have rows of a multiple."""
# Plain numbers would widen a kernel's arithmetic to 64 bits.
ZERO = np.float32(0)
HALF = np.float32(0.5)
ONE = np.float32(1)
_INTEGER = ir.IntType(32)
_READ_SOON = [_INTEGER(0), _INTEGER(3), _INTEGER(1)]  # To read; into every cache; data.

_Emit = Callable[[Any, Any, Any], Any]


class _Simd(types.Type):  # type: ignore[misc]
    def __init__(self, width: int, number: Any = types.float32) -> None:
        element = ir.FloatType() if number == types.float32 else _INTEGER
        self.number = number
        self.llvm = ir.VectorType(element, width)
        super().__init__(f"vector({width} x {number})")


@register_model(_Simd)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: _Simd) -> None:
        super().__init__(manager, vector, vector.llvm)


def _vector_at(
    context: Any, builder: Any, kind: Any, given: Any, stride: int, vector: _Simd
) -> Any:
    """The address that a call's first two arguments, an array and an index, stand for."""
    data = context.make_array(kind)(context, builder, given[0]).data
    start = builder.gep(data, [builder.mul(given[1], given[1].type(stride))])
    in_memory = ir.VectorType(context.get_data_type(kind.dtype), vector.llvm.count)
    return builder.bitcast(start, in_memory.as_pointer())


def loader(width: int, stride: int = 1) -> Any:
    """`load(array, index)`: numbers from place `index * stride` on. Bytes become floats."""

    def load(_: Any, array: Any, index: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
            loaded = builder.load(
                _vector_at(context, builder, array, given, stride, vector), align=1
            )
            return builder.sitofp(loaded, vector.llvm) if array.dtype == types.int8 else loaded

        vector = _Simd(width, types.float32 if array.dtype == types.int8 else array.dtype)
        fits = vector.number in (types.float32, types.int32) and array.layout == "C"
        return (vector(array, types.int64), emit) if fits else None

    def in_python(array: Any, index: int) -> Vector:
        numbers = np.asarray(array).reshape(-1)[index * stride :][:width].reshape(width)
        return Vector(numbers.astype(np.float32 if array.dtype == np.int8 else array.dtype))

    return in_python if INTERPRETED else intrinsic(load)


def storer(stride: int = 1) -> Any:
    """`store(array, index, vector)`, the other way."""

    def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, given: Any) -> None:
            address = _vector_at(context, builder, array, given, stride, vector)
            builder.store(given[2], address, align=4)

        fits = array.dtype == vector.number and array.layout == "C"
        return (types.void(array, types.int64, vector), emit) if fits else None

    def in_python(array: Any, index: int, vector: Vector) -> None:
        np.asarray(array).reshape(-1)[index * stride :][: len(vector.numbers)] = vector.numbers

    return in_python if INTERPRETED else intrinsic(store)


def spreader(width: int) -> Any:
    """`spread(number)` broadcasts a float to a vector."""

    def spread(_: Any, number: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
            return _broadcast(builder, given[0], _Simd(width))

        return _Simd(width)(types.float32), emit

    def in_python(number: float) -> Vector:
        return Vector(np.full(width, number, np.float32))

    return in_python if INTERPRETED else intrinsic(spread)


def _total(_: Any, vector: Any) -> Any:
    """The sum of a vector of floats."""

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        sums = given[0]
        while half := sums.type.count // 2:
            low, high = (_shuffled(builder, sums, range(at, at + half)) for at in (0, half))
            sums = builder.fadd(low, high)
        return builder.extract_element(sums, _INTEGER(0))

    return types.float32(vector), emit


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    """Ask for an element before it is needed, as waiting for memory is most of a look-up's time.

    `index` counts from the array's first element, whatever its shape. Any index is safe.
    """

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        data = context.make_array(array)(context, builder, given[0]).data
        address = builder.bitcast(builder.gep(data, [given[1]]), ir.IntType(8).as_pointer())
        arguments = [address, *_READ_SOON]
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        builder.call(
            builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind), arguments
        )
        return context.get_dummy_value()

    return types.void(array, types.int64), emit


load_four = loader(4)
load_wide = loader(WIDE)
store = storer()
spread_wide = spreader(WIDE)
total: Any = (lambda vector: vector.numbers.sum()) if INTERPRETED else intrinsic(_total)
prefetch: Any = (lambda array, index: None) if INTERPRETED else intrinsic(_prefetch)


def _shuffled(builder: Any, vector: Any, places: Sequence[int]) -> Any:
    order = ir.VectorType(_INTEGER, len(places))(list(places))
    return builder.shuffle_vector(vector, vector, order)


def _broadcast(builder: Any, number: Any, vector: _Simd) -> Any:
    first = builder.insert_element(vector.llvm(None), number, _INTEGER(0))
    return _shuffled(builder, first, [0] * vector.llvm.count)


def _define(
    operation: Callable[..., Any], of_floats: _Emit, of_integers: _Emit | None = None
) -> None:
    """Give vectors a binary operation, with each other and with a number on either side."""
    emitters = {types.float32: of_floats, types.int32: of_integers}

    def result(one: Any, other: Any) -> Any:
        vector = one if isinstance(one, _Simd) else other
        fits = isinstance(vector, _Simd) and {one, other} <= {vector, vector.number}
        return vector if fits and emitters[vector.number] else None

    def lower(_: Any, builder: Any, signature: Any, given: Any) -> Any:
        vector = signature.return_type
        one, other = (
            value if kind == vector else _broadcast(builder, value, vector)
            for value, kind in zip(given, signature.args, strict=True)
        )
        return (emitters[vector.number] or of_floats)(builder, one, other)

    type_callable(operation)(lambda _: result)
    for operands in (_Simd, _Simd), (_Simd, types.Number), (types.Number, _Simd):
        lower_builtin(operation, *operands)(lower)


def _paired_product(builder: Any, one: Any, other: Any) -> Any:
    """Written so that LLVM knows it for the one instruction that x86 has."""
    count = 2 * one.type.count
    short = ir.VectorType(ir.IntType(16), count)
    long = ir.VectorType(_INTEGER, count)
    products = builder.mul(*(builder.sext(builder.bitcast(v, short), long) for v in (one, other)))
    return builder.add(*(_shuffled(builder, products, range(first, count, 2)) for first in (0, 1)))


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
def add_to(array: Floats, index: int, vector: Any) -> None:
    store(array, index, load_wide(array, index) + vector)
