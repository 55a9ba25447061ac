"""Rows of float32 that a kernel holds in vector registers.

The parser's inner loops are too short for LLVM to vectorise by itself. A row is `LANES` numbers of
a contiguous float32 array, and supports `+`, `*` and `/` with another row.
"""

from typing import Any

import numba
from llvmlite import ir  # type: ignore[import-untyped]
from numba.extending import intrinsic

from hvparse.work.lanes import Lanes, spread_out, vector_at

LANES = 32  # Part of the model format.

_ROW = Lanes(LANES)
_INDEX = ir.IntType(32)


def _holds_rows(array: Any) -> bool:
    return bool(array.dtype == numba.float32 and array.layout == "C")


def _row_address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    start = builder.mul(values[1], values[1].type(LANES))
    return vector_at(context, builder, signature.args[0], values[0], start, _ROW)


def _shuffle(builder: Any, row: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(row, row, ir.Constant(ir.VectorType(_INDEX, len(order)), order))


def _load(typing: Any, array: Any, row: Any) -> Any:
    """One row of an array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_row_address(context, builder, signature, values), align=4)

    return (_ROW(array, numba.intp), emit) if _holds_rows(array) else None


def _store(typing: Any, array: Any, row: Any, value: Any) -> Any:
    """Overwrite one row of an array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _row_address(context, builder, signature, values), align=4)

    return (numba.void(array, numba.intp, _ROW), emit) if _holds_rows(array) else None


def _spread(typing: Any, number: Any) -> Any:
    """A row with one number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return spread_out(builder, values[0], _ROW)

    return _ROW(numba.float32), emit


def _total(typing: Any, row: Any) -> Any:
    """The sum of a row's lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums, lanes = values[0], list(range(LANES))
        while half := len(lanes) // 2:
            low, high = _shuffle(builder, sums, lanes[:half]), _shuffle(builder, sums, lanes[half:])
            sums, lanes = builder.fadd(low, high), lanes[:half]
        return builder.extract_element(sums, _INDEX(0))

    return numba.float32(_ROW), emit


load, store, spread, total = map(intrinsic, (_load, _store, _spread, _total))
