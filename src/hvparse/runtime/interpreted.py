"""Kernels as plain Python, for a debugger to step through. `NUMBA_DISABLE_JIT=1` asks for this.

Compiled code does integer arithmetic in 64 bits, and wraps around when it overflows or is stored
in a narrower array. NumPy keeps the narrow type, and raises. So a kernel runs on views of its
arrays that behave as compiled code does.
"""

import builtins
import contextvars
import functools
import operator
import types
from collections.abc import Callable
from typing import Any

import numpy as np

_in_kernel = contextvars.ContextVar("in_kernel", default=False)


def interpreted(function: Callable[..., Any]) -> Callable[..., Any]:
    namespace = function.__globals__ | {"np": _NumPy(), "max": _max}
    body = types.FunctionType(
        function.__code__, namespace, None, function.__defaults__, function.__closure__
    )

    def call(*arguments: Any, **keywords: Any) -> Any:
        if _in_kernel.get():
            return _widened(body(*map(_widened, arguments), **keywords))
        token = _in_kernel.set(True)
        try:
            with np.errstate(all="ignore"):
                return _leaves(_for_python, body(*_leaves(_for_kernel, arguments), **keywords))
        finally:
            _in_kernel.reset(token)

    return call


class Vector:
    """What `simd.py` keeps in a register."""

    __array_ufunc__ = None  # So that a NumPy number times a vector comes here.

    def __init__(self, numbers: Any) -> None:
        self.numbers = numbers

    def _combine(self, operation: Callable[[Any, Any], Any], other: Any) -> "Vector":
        return Vector(operation(self.numbers, getattr(other, "numbers", other)))

    def __mul__(self, other: Any) -> "Vector":
        if self.numbers.dtype.kind == "f":
            return self._combine(operator.mul, other)
        halves = np.array(getattr(other, "numbers", other), ndmin=1).astype(np.int32).view(np.int16)
        products = self.numbers.view(np.int16).reshape(-1, 2) * halves.reshape(-1, 2).astype(int)
        return Vector(products.sum(axis=1).astype(np.int32))

    __rmul__ = __mul__
    __add__ = __radd__ = functools.partialmethod(_combine, operator.add)
    __sub__ = functools.partialmethod(_combine, operator.sub)
    __rsub__ = functools.partialmethod(_combine, lambda own, other: other - own)
    __truediv__ = functools.partialmethod(_combine, operator.truediv)
    __rtruediv__ = functools.partialmethod(_combine, lambda own, other: other / own)


def _max(*values: Any) -> Any:
    if isinstance(values[0], Vector):
        return values[0]._combine(np.maximum, values[1])
    if isinstance(values[-1], Vector):
        return values[-1]._combine(np.maximum, values[0])
    return builtins.max(*values)


class _IntegerArray(np.ndarray[Any, Any]):
    def __getitem__(self, index: Any) -> Any:
        return _widened(super().__getitem__(index))

    def __setitem__(self, index: Any, value: Any) -> None:
        super().__setitem__(index, np.asarray(value).astype(self.dtype))


class _NumPy:
    """The module, but its functions make arrays for kernels."""

    def __getattr__(self, name: str) -> Any:
        value = getattr(np, name)
        if isinstance(value, type | np.ufunc) or not callable(value):
            return value
        return lambda *arguments, **keywords: _for_kernel(value(*arguments, **keywords))


def _widened(value: Any) -> Any:
    is_narrow = isinstance(value, np.integer) and value.itemsize < 8
    return np.int64(value) if is_narrow or type(value) is int else value


def _for_kernel(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.dtype.kind in "iu":
        return value.view(_IntegerArray)
    return _widened(value)


def _for_python(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    return np.asarray(value) if isinstance(value, np.ndarray) else value


def _leaves(convert: Callable[[Any], Any], value: Any) -> Any:
    """`value`, with everything in its tuples converted."""
    if not isinstance(value, tuple):
        return convert(value)
    make = getattr(value, "_make", tuple)
    return make(_leaves(convert, each) for each in value)
