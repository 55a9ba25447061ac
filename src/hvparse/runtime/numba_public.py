"""Kernels through Numba's public API alone, for a Numba whose internals we do not know.

The machine code is as fast. It takes longer to compile, and a second or two longer to load.
"""

import types
from typing import Any

import numba

from hvparse.runtime import kernel_store
from hvparse.runtime.fingerprint import fingerprint


def dispatcher_of(kernel: Any) -> Any:
    original = kernel.py_func
    function = types.FunctionType(
        original.__code__, original.__globals__, None, original.__defaults__, original.__closure__
    )
    # Numba's cache misses edits in other files, but it names its files after the function.
    function.__qualname__ = f"{original.__qualname__}_{fingerprint(kernel, 'public')}"
    options = {name: value for name, value in kernel.targetoptions.items() if name[0] != "_"}
    try:
        return numba.jit(function, cache=True, **options)
    except RuntimeError:  # No folder is writable.
        kernel_store.announce_compiling()
        return numba.jit(function, **options)
