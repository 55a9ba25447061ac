"""The decorator that compiles a kernel, and the array types that kernels take."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from hvparse.work.dispatch import Kernel

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]

# Casts for kernels. Numba checks an index for a minus sign unless it is unsigned, which keeps a
# loop from being vectorised.
signed = cast(Callable[[Any], int], np.int64)
unsigned = cast(Callable[[Any], int], np.uint64)

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and keep the machine code on disk.

    Threads share out kernels; Numba's own `parallel` aborts under threads and after a fork.
    """
    return cast(Function, Kernel(function, error_model="numpy"))


def subroutine(function: Function) -> Function:
    """A kernel for other kernels to call often. It must not make or return arrays.

    It then need not count references to those it is given, which can cost more than its work.
    """
    return cast(Function, Kernel(function, error_model="numpy", _nrt=False))
