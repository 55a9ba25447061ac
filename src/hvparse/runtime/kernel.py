"""The decorators that compile kernels, and the array types that kernels take.

A kernel runs in one of three ways: through `numba_internals/`; through `numba_public.py`, if
this Numba's internals differ; or as plain Python, through `interpreted.py`, if the environment has
`NUMBA_DISABLE_JIT=1`. Numba is imported at the first call, so a job with no kernel need not wait.
"""

import functools
import logging
import os
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from hvparse.errors import NumbaInternalsError
from hvparse.runtime.garbage import starting_up

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]

INTERPRETED = os.environ.get("NUMBA_DISABLE_JIT", "0") not in ("", "0")

# Casts for kernels. Numba checks an index for a minus sign unless it is unsigned, which keeps a
# loop from being vectorised. NumPy would make a float of a signed number plus an unsigned one.
signed = cast(Callable[[Any], int], np.int64)
unsigned = cast(Callable[[Any], int], np.int64 if INTERPRETED else np.uint64)

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and keep the machine code on disk.

    Threads share out kernels; Numba's own `parallel` aborts under threads and after a fork.
    """
    return cast(Function, _Kernel(function))


def subroutine(function: Function) -> Function:
    """A kernel that neither makes nor returns arrays, and so counts no references to any.

    That makes it quicker to compile, and to call from Python.
    """
    return cast(Function, _Kernel(function, _nrt=False))


class _Kernel:
    uses_internals = not INTERPRETED
    """Shared by all kernels."""

    def __init__(self, function: Callable[..., Any], **options: bool) -> None:
        functools.update_wrapper(self, function)
        self.py_func = function
        self.targetoptions = {"nopython": True, "nogil": True, "error_model": "numpy", **options}

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if self.uses_internals:
            try:
                return self.dispatcher(*arguments, **keywords)
            except NumbaInternalsError as error:  # The kernel has not started, so retrying is safe.
                _give_up_internals(error)
        return self.fallback(*arguments, **keywords)

    def __reduce__(self) -> str:
        return self.py_func.__qualname__

    @functools.cached_property
    def dispatcher(self) -> Any:
        with starting_up():
            _register_kernel_type()
            try:
                from hvparse.runtime.numba_internals.dispatcher import Dispatcher

                return Dispatcher(self.py_func, self.targetoptions)
            except Exception as error:
                raise NumbaInternalsError(repr(error)) from error

    @functools.cached_property
    def fallback(self) -> Any:
        if INTERPRETED:
            from hvparse.runtime.interpreted import interpreted

            return interpreted(self.py_func)
        from hvparse.runtime.numba_public import dispatcher_of

        _register_kernel_type()
        return dispatcher_of(self)


@functools.cache
def _register_kernel_type() -> None:
    """Tell Numba what to call when one kernel names another."""
    import numba.extending

    def type_of(callee: _Kernel, _: object) -> Any:
        return numba.typeof(callee.dispatcher.callee if callee.uses_internals else callee.fallback)

    numba.extending.typeof_impl.register(_Kernel)(type_of)


def _give_up_internals(error: NumbaInternalsError) -> None:
    _Kernel.uses_internals = False
    logging.getLogger("hvparse.compiling").warning(
        "This release of Numba differs from those that hvparse knows (%s). Results are the same, "
        "but starting takes longer.",
        error,
    )


class Pinned:
    """A kernel with its first arguments bound, as by `functools.partial`, and quicker to call.

    Checking and unpacking many arrays takes Numba as long as parsing a short text. So the `tables`
    are laid out once and lent by address, and the kernel must return no view of them. The other
    arguments are checked only once, and must have the same types every time.
    """

    def __init__(self, function: Callable[..., Any], *tables: Any) -> None:
        self._kernel = cast(_Kernel, function)
        self._tables = tables
        self._buffers = [_laid_out(table).tobytes() for table in tables]
        self._entry_point: Callable[..., Any] | None = None

    def __call__(self, *arguments: Any) -> Any:
        if self._entry_point is None and self._kernel.uses_internals:
            try:
                self._entry_point = self._kernel.dispatcher.entry_point(self._tables, arguments)
            except NumbaInternalsError as error:
                _give_up_internals(error)
        if self._entry_point is None:
            return self._kernel(*self._tables, *arguments)
        return self._entry_point(*self._buffers, *arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return Pinned, (self._kernel, *self._tables)


def _laid_out(value: Any) -> NDArray[Any]:
    """Nested tuples of arrays and numbers, as the C structure that compiled code takes them for."""
    if isinstance(value, np.ndarray):
        owners = 0, 0  # With none, no references to it are counted.
        header = *owners, value.size, value.itemsize, value.ctypes.data
        return np.array([*header, *value.shape, *value.strides], np.intp)
    if not isinstance(value, tuple):
        return np.asarray(value)
    parts = tuple(map(_laid_out, value))
    fields = np.dtype([("", part.dtype, part.shape) for part in parts], align=True)
    return np.array(parts, fields)
