"""Numba's dispatcher, made quicker to compile and to load. Only this module uses its private API.

Loading: before Numba's own cache loads a kernel, it readies the whole compiler, and SciPy if that
is installed. It also misses edits in other files, and will not read a folder that it cannot write.

Compiling: Numba optimises and generates machine code for every function, and again for each
caller, into which it links its callees. Here a callee stays LLVM IR, and that work is done once,
for the kernel that Python calls.

If this Numba's internals differ, importing this module fails or `Dispatcher.compile` raises
`NumbaInternalsError`. `kernel.py` then turns to `numba_public.py`.
"""

import contextlib
import functools
import itertools
import os
import pickle
from collections.abc import Callable, Iterator
from typing import Any

import numba
from llvmlite import binding as llvm  # type: ignore[import-untyped]
from numba.core import bytecode, caching, codegen, compiler, registry, runtime, serialize
from numba.core.compiler_lock import global_compiler_lock
from numba.core.environment import lookup_environment
from numba.core.errors import NumbaError

from hvparse.errors import NumbaInternalsError
from hvparse.runtime import kernel_store
from hvparse.runtime.borrowed import Borrowed
from hvparse.runtime.fingerprint import fingerprint
from hvparse.runtime.garbage import starting_up


class Dispatcher(registry.CPUDispatcher):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        super().__init__(function, targetoptions=options | {"no_cfunc_wrapper": True})
        self._cache = _Cache(self)

    def compile(self, signature: Any) -> Any:
        try:
            with global_compiler_lock:
                if (known := self.overloads.get(tuple(signature))) is not None:
                    return known.entry_point
                runtime.rtsys.initialize(self.targetctx)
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

    def entry_point(self, tables: tuple[Any, ...], arguments: tuple[Any, ...]) -> Any:
        """The machine code of a function from `borrowing`. It checks no later call's types."""
        return self.compile((Borrowed(tables), numba.typeof(arguments)))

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
        self._names: dict[Any, str] = {}

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            saved = pickle.loads(kernel_store.read(self.name(signature)) or b"")
        except (EOFError, pickle.UnpicklingError):  # It is missing, or was cut short.
            # Numba tells functions apart by a counter. IR from several processes gets linked.
            bytecode.FunctionIdentity._unique_ids = itertools.count(int.from_bytes(os.urandom(6)))
            return None
        return compiler.CompileResult._rebuild(context, *saved)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # Its code holds this process's addresses.
            raise NumbaError(f"{self._dispatcher} reads a large global array; make it an argument")
        kernel_store.announce_compiling()
        reduced = compiled._replace(type_annotation="")._reduce()  # The listing is slow to print.
        kernel_store.write(self.name(signature), serialize.dumps(reduced))

    def name(self, signature: Any) -> str:
        """It changes with anything that could change the machine code."""
        if signature not in self._names:
            dispatcher = self._dispatcher
            processor = dispatcher.targetctx.codegen().magic_tuple()
            digest = fingerprint(dispatcher, (processor, list(map(_layout, signature))))
            self._names[signature] = f"{dispatcher.__name__}.{digest}"
        return self._names[signature]


def _layout(kind: Any) -> object:
    """A named tuple's type is printed without its fields."""
    if isinstance(kind, Borrowed):
        return _layout(kind.contents)
    parts = kind if isinstance(kind, numba.types.BaseTuple) else ()
    return str(kind), getattr(kind, "fields", ()), list(map(_layout, parts))


class _DeferredLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    """A function and its callees, which stay IR until the address of their code is asked for."""

    _is_ir = False
    _final_module: Any

    def _optimize_functions(self, module: Any) -> None:
        """Only shrink the IR, and drop the reference counting that cancels out."""
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                passes = llvm.create_new_function_pass_manager()
                passes.add_sroa_pass()
                passes.add_simplify_cfg_pass()
                passes.add_instruction_combine_pass()
                passes.add_refprune_pass()
                passes.run(function, self._codegen._pass_builder())

    def finalize(self) -> None:
        for library in dict.fromkeys(self._linking_libraries):
            self._final_module.link_in(library._get_module_for_linking(), preserve=True)
        self._finalize_dynamic_globals()
        self._finalized = True
        self._is_ir = True

    def get_pointer_to_function(self, name: str) -> Any:
        self._ensure_finalized()
        if self._is_ir:
            if not any(function.name == name for function in self.get_defined_functions()):
                return 0
            self._generate_machine_code()
        return super().get_pointer_to_function(name)

    def _generate_machine_code(self) -> None:
        self._is_ir = False
        self._optimize_final_module()
        self._final_module.verify()
        self._finalize_final_module()
        for variable in self._final_module.global_variables:  # A callee's `print` needs these.
            if (environment := lookup_environment(variable.name)) is not None:
                self._codegen.set_env(variable.name, environment)

    def serialize_using_object_code(self) -> Any:
        if self._is_ir:
            return self.name, "ir", self._final_module.as_bitcode()
        return super().serialize_using_object_code()

    @classmethod
    def _unserialize(cls, generator: Any, state: Any) -> Any:
        name, kind, bitcode = state
        if kind != "ir":
            return super()._unserialize(generator, state)
        library = cls(generator, name)
        library._final_module = llvm.parse_bitcode(bitcode)
        library.finalize()
        return library


@contextlib.contextmanager
def _deferring_machine_code(generator: Any) -> Iterator[None]:
    """Numba's compiler lock is held meanwhile, so the program's own functions are not affected."""
    library_class = generator._library_class
    set_env = generator.set_env

    def set_env_if_loaded(name: str, environment: Any) -> None:
        if generator._engine.is_symbol_defined(name):
            set_env(name, environment)

    generator._library_class = _DeferredLibrary
    generator.set_env = set_env_if_loaded
    try:
        yield
    finally:
        generator._library_class = library_class
        generator.set_env = set_env
