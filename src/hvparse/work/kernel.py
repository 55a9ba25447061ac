"""The decorator that compiles a kernel, and the array types that kernels take."""

import contextlib
import inspect
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]

# Casts for kernels. Numba compiles a callee again for each literal that is not cast, and checks an
# index for a minus sign unless it is unsigned, which keeps a loop from being vectorised.
signed = cast(Callable[[Any], int], np.int64)
unsigned = cast(Callable[[Any], int], np.uint64)

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and keep the machine code on disk.

    Threads share out kernels; Numba's own `parallel` aborts under threads and after a fork.
    """
    return _compiled(function)


def subroutine(function: Function) -> Function:
    """A kernel for other kernels to call often. It must not make or return arrays.

    It then need not count references to those it is given, which can cost more than its work.
    """
    return _compiled(function, _nrt=False)


def _compiled(function: Function, **options: bool) -> Function:
    function.__qualname__ += _imported_kernels_stamp(function)
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    with contextlib.suppress(RuntimeError):  # No folder is writable: compile in every process.
        compiled.enable_caching()
    return cast(Function, compiled)


def _imported_kernels_stamp(function: Callable[..., Any]) -> str:
    """Numba's cache misses edits to a callee in another file, so those files go into its key."""
    stamp = 0
    for value in function.__globals__.values():
        if numba.extending.is_jitted(value) and value.__module__ != function.__module__:
            source = Path(inspect.getfile(value.py_func)).read_bytes()
            stamp = zlib.crc32(source + value.py_func.__qualname__.encode(), stamp)
    return f"_{stamp:x}" if stamp else ""
