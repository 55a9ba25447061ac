"""Numba's dispatcher, with a cache of our own.

Before Numba's own cache loads a kernel, it readies the whole compiler, and SciPy if that is
installed. It also misses edits in other files, and will not read a folder that it cannot write.
"""

import contextlib
import functools
import itertools
import os
import pickle
from collections.abc import Callable, Iterator
from typing import Any

import numba
import numpy as np
from llvmlite import binding as llvm  # type: ignore[import-untyped]
from numba.core import bytecode, caching, compiler, registry, serialize
from numba.core.compiler_lock import global_compiler_lock
from numba.core.errors import NumbaError
from numba.core.runtime import _nrt_python
from numba.np import numpy_support

from hvparse.errors import NumbaInternalsError
from hvparse.runtime import kernel_store
from hvparse.runtime.fingerprint import fingerprint
from hvparse.runtime.garbage import starting_up
from hvparse.runtime.numba_internals.borrowed import Borrowed
from hvparse.runtime.numba_internals.library import DeferredLibrary
from hvparse.runtime.numba_internals.shortcuts import replaced, taking_shortcuts

_FORMAT = 3
"""Raise it when this package changes what it stores, or how one kernel calls another."""


class Dispatcher(registry.CPUDispatcher):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        options = options | {"no_cfunc_wrapper": True}
        super().__init__(function, targetoptions=options)
        self._cache = _Cache(self)
        self._compiler.compile = functools.partial(self._compile_anew, self._compiler.compile)

    def compile(self, signature: Any) -> Any:
        try:
            with global_compiler_lock:
                if (known := self.overloads.get(tuple(signature))) is not None:
                    return known.entry_point
                _register_runtime()
                with (
                    starting_up(),
                    kernel_store.compiling_alone(self._cache.name(signature)),
                    _deferring_machine_code(self.targetctx.codegen()),
                ):
                    return super().compile(signature)
        except (NumbaError, NumbaInternalsError):  # The first is a mistake in the kernel.
            raise
        except Exception as error:
            raise NumbaInternalsError(repr(error)) from error

    def _compile_anew(self, compile_function: Callable[..., Any], *signature: Any) -> Any:
        from hvparse.runtime.numba_internals.pipeline import KernelCompiler

        kernel_store.announce_compiling()
        self._compiler.pipeline_class = KernelCompiler
        # Numba tells functions apart by a counter. IR from several processes gets linked.
        bytecode.FunctionIdentity._unique_ids = itertools.count(int.from_bytes(os.urandom(6)))
        with taking_shortcuts(self.targetctx):
            return compile_function(*signature)

    def is_stored(self, signature: Any) -> bool:
        return kernel_store.has(self._cache.name(signature))

    def entry_point(self, tables: tuple[Any, ...], arguments: tuple[Any, ...]) -> Any:
        """The machine code that takes each table as bytes. It checks no later call's types."""
        borrowed = (Borrowed(self.typeof_pyval(table)) for table in tables)
        return self.compile((*borrowed, *map(self.typeof_pyval, arguments)))

    def typeof_pyval(self, value: Any) -> Any:
        """Numba's own way imports `numpy.ma`, and is slow on each new class of named tuple."""
        if type(value) is np.ndarray and value.dtype.kind in "biuf" and value.dtype.isnative:
            number = numpy_support.from_dtype(value.dtype)
            layout = numpy_support.map_layout(value)
            kind = numba.types.Array(number, value.ndim, layout, readonly=not value.flags.writeable)
        elif isinstance(value, tuple):
            kind = numba.types.BaseTuple.from_types([*map(self.typeof_pyval, value)], type(value))
        else:
            return super().typeof_pyval(value)
        self._types_active_call.add(kind)  # Or it might be freed while Numba's C code uses it.
        return kind

    @functools.cached_property
    def callee(self) -> "_Callee":
        return _Callee(self)


class _Callee(Dispatcher):
    """It needs no wrapper to unpack Python's objects, and one version serves every constant."""

    def __init__(self, wrapped: Dispatcher) -> None:
        super().__init__(wrapped.py_func, wrapped.targetoptions | {"no_cpython_wrapper": True})
        self._wrapped = wrapped.overloads

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        signature = tuple(map(_as_passed, arguments))
        if signature in self._wrapped and signature not in self.overloads:
            self.add_overload(self._wrapped[signature])
        return super().get_call_template(signature, keywords)


@functools.cache
def _register_runtime() -> None:
    """Tell LLVM of the C functions that manage arrays. Numba would also compile some of its own."""
    for name, address in _nrt_python.c_helpers.items():
        llvm.add_symbol(name if name.startswith("_") else f"NRT_{name}", address)


def _as_passed(kind: Any) -> Any:
    kind = numba.types.unliteral(kind)
    return Borrowed(kind) if isinstance(kind, numba.types.BaseNamedTuple) else kind


class _Cache(caching.NullCache):  # type: ignore[misc]
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        self._names: dict[Any, str] = {}

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            saved = pickle.loads(kernel_store.read(self.name(signature)) or b"")
        except (EOFError, pickle.UnpicklingError):  # It is missing, or was cut short.
            return None
        return compiler.CompileResult._rebuild(context, *saved)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # Its code holds this process's addresses.
            raise NumbaError(f"{self._dispatcher} reads a large global array; make it an argument")
        kernel_store.write(self.name(signature), serialize.dumps(compiled._reduce()))

    def name(self, signature: Any) -> str:
        """It changes with anything that could change the machine code."""
        if signature not in self._names:
            dispatcher = self._dispatcher
            processor = dispatcher.targetctx.codegen().magic_tuple()
            digest = fingerprint(dispatcher, (_FORMAT, processor, list(map(_layout, signature))))
            self._names[signature] = f"{dispatcher.__name__}.{digest}"
        return self._names[signature]


def _layout(kind: Any) -> object:
    """A named tuple's type is printed without its fields."""
    if isinstance(kind, Borrowed):
        return "borrowed", _layout(kind.contents)
    parts = kind if isinstance(kind, numba.types.BaseTuple) else ()
    return str(kind), getattr(kind, "fields", ()), list(map(_layout, parts))


@contextlib.contextmanager
def _deferring_machine_code(generator: Any) -> Iterator[None]:
    set_env = generator.set_env

    def set_env_if_loaded(name: str, environment: Any) -> None:
        if generator._engine.is_symbol_defined(name):
            set_env(name, environment)

    with (
        replaced(generator, "_library_class", DeferredLibrary),
        replaced(generator, "set_env", set_env_if_loaded),
    ):
        yield
