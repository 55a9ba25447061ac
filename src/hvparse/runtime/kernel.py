"""The decorators that compile kernels, and the array types that kernels take."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from hvparse.runtime.garbage import collector_paused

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
    return cast(Function, _Kernel(function))


def subroutine(function: Function) -> Function:
    """A kernel for other kernels to call often. It must not make or return arrays.

    It then need not count references to those it is given, which can cost more than its work.
    """
    return cast(Function, _Kernel(function, _nrt=False))


class _Kernel:
    """Numba is imported at the first call, so a job that runs no kernel does not wait for it."""

    def __init__(self, function: Callable[..., Any], **options: bool) -> None:
        functools.update_wrapper(self, function)
        usual = {"nopython": True, "nogil": True, "no_cfunc_wrapper": True, "error_model": "numpy"}
        self.py_func, self.targetoptions = function, usual | options

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._dispatcher(*arguments, **keywords)

    def __reduce__(self) -> str:
        return self.py_func.__qualname__

    @functools.cached_property
    def _dispatcher(self) -> Any:
        with collector_paused():
            from hvparse.runtime.dispatch import Dispatcher

            return Dispatcher(self.py_func, self.targetoptions)

    @property
    def _numba_type_(self) -> Any:
        """What another kernel calls."""
        return self._dispatcher.callee._numba_type_


class Pinned:
    """Calls a kernel whose arguments have the same types every time, and checks them only once.

    Checking many arrays takes Numba as long as parsing a short text.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._kernel, self._entry = cast(_Kernel, function), None

    def __call__(self, *arguments: Any) -> Any:
        if self._entry is None:
            dispatcher = self._kernel._dispatcher
            self._entry = dispatcher.compile(tuple(map(dispatcher.typeof_pyval, arguments)))
        return self._entry(*arguments)
