"""Numba's dispatcher, made quicker to compile and to load. Only this file uses its internals.

Before Numba's own cache loads a kernel, it readies the whole compiler, and SciPy if that is
installed. It also misses edits in other files, and will not read a folder that it cannot write.
"""

import functools
import pickle
import sys
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core import caching, compiler, registry, runtime, serialize

from hvparse.runtime import kernel_store
from hvparse.runtime.fingerprint import fingerprint
from hvparse.runtime.garbage import collector_paused


class Dispatcher(registry.CPUDispatcher):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        super().__init__(function, targetoptions=options)
        self._cache = _Cache(self)

    def compile(self, signature: Any) -> Any:
        with collector_paused():
            return super().compile(signature)

    @functools.cached_property
    def callee(self) -> "_Callee":
        return _Callee(self)


class _Callee(Dispatcher):
    """It needs no wrapper to unpack Python's objects, and one version serves every constant."""

    def __init__(self, wrapped: Dispatcher) -> None:
        super().__init__(wrapped.py_func, wrapped.targetoptions | {"no_cpython_wrapper": True})
        self._wrapped = wrapped.overloads

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        signature = tuple(map(numba.types.unliteral, arguments))
        if signature in self._wrapped and signature not in self.overloads:
            self.add_overload(self._wrapped[signature])
        return super().get_call_template(signature, keywords)


class _Cache(caching.NullCache):  # type: ignore[misc]
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher

    def load_overload(self, signature: Any, context: Any) -> Any:
        if (saved := kernel_store.read(self._name(signature))) is None:
            kernel_store.announce_compiling()
            return None
        runtime.rtsys.initialize(context)
        return compiler.CompileResult._rebuild(context, *pickle.loads(saved))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # Its code holds this process's addresses.
            raise TypeError(f"{self._dispatcher} reads a large global array; make it an argument")
        kernel_store.write(self._name(signature), serialize.dumps(compiled._reduce()))

    def _name(self, signature: Any) -> str:
        """It changes with anything that could change the machine code."""
        dispatcher = self._dispatcher
        versions = sys.implementation.cache_tag, numba.__version__, np.__version__
        machine = dispatcher.targetctx.codegen().magic_tuple(), numba.config.BOUNDSCHECK
        circumstances = versions, machine, list(map(_layout, signature))
        return f"{dispatcher.__name__}.{fingerprint(dispatcher, circumstances)}"


def _layout(kind: Any) -> object:
    """A named tuple's type is printed without its fields."""
    parts = kind if isinstance(kind, numba.types.BaseTuple) else ()
    return str(kind), getattr(kind, "fields", ()), list(map(_layout, parts))
