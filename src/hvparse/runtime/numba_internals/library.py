"""A kernel's code, as LLVM IR and as machine code.

Numba optimises and generates machine code for every function, and again for each caller, into
which it links its callees. Here a function stays IR. Linking, optimising and generating code are
done once, for the kernel that Python calls.
"""

import functools
from typing import Any, NamedTuple

from llvmlite import binding as llvm  # type: ignore[import-untyped]
from numba.core import codegen
from numba.core.environment import lookup_environment


class _Part(NamedTuple):
    """A module to link."""

    is_numbas: bool
    """Whether Numba's own library made it. These are linked last, as the linker drops those of
    their functions that nothing calls yet."""
    bitcode: bytes


class DeferredLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    """A function and its callees, which stay IR until the address of their code is asked for."""

    _final_module: Any
    _parts: list[_Part]
    _is_loaded = False
    _object_code = b""
    _symbols: frozenset[str] = frozenset()

    def _optimize_functions(self, module: Any) -> None:
        """Only shrink the IR, and drop the reference counting that cancels out."""
        module.data_layout = self._codegen._data_layout
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.add_instruction_combine_pass()
        passes.add_refprune_pass()
        passes.run(module, self._codegen._pass_builder())

    def finalize(self) -> None:
        self._finalize_dynamic_globals()
        parts = [_Part(is_numbas=False, bitcode=self._final_module.as_bitcode())]
        for library in dict.fromkeys(self._linking_libraries):
            is_ours = isinstance(library, DeferredLibrary)
            parts += library._parts if is_ours else [_numbas_part(library)]
            self._dynamic_globals += library._dynamic_globals
        self._parts = sorted(dict.fromkeys(parts), key=lambda part: part.is_numbas)
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> Any:
        self._ensure_finalized()
        if not self._is_loaded:
            if not any(function.name == name for function in self.get_defined_functions()):
                return 0
            self._generate_machine_code(name)
        return super().get_pointer_to_function(name)

    def _linked(self) -> Any:
        module, *callees = (llvm.parse_bitcode(part.bitcode) for part in self._parts)
        for callee in callees:
            module.link_in(callee)
        return module

    def _get_module_for_linking(self) -> Any:
        """The program's own functions may share one of Numba's that was compiled for a kernel."""
        module = self._linked()
        for function in module.functions:
            if not function.is_declaration and function.linkage == llvm.Linkage.external:
                function.linkage = "linkonce_odr"
        return module

    def _generate_machine_code(self, entry: str) -> None:
        module = self._final_module = self._linked()
        for function in module.functions:
            # LLVM may then drop its unused arguments, and keeps no copy once it is inlined.
            if not function.is_declaration and function.name != entry:
                function.linkage = "internal"
        for variable in module.global_variables:
            # Few functions use their environment, and loading one imports the function's module.
            if variable.linkage == llvm.Linkage.common:
                variable.linkage = llvm.Linkage.linkonce_any
        passes, builder = self._codegen._module_pass_manager()
        passes.run(module, builder)
        module.verify()
        environments = [
            variable.name
            for variable in module.global_variables
            if variable.linkage == llvm.Linkage.linkonce_any
        ]
        self._symbols = frozenset({entry, *environments})
        self._load()
        self._object_code = self._get_compiled_object()
        for name in environments:  # A callee's `print` needs these.
            if (environment := lookup_environment(name)) is not None:
                self._codegen.set_env(name, environment)

    def _load(self) -> None:
        self._is_loaded = True
        self._finalize_final_module()
        self._codegen._engine._defined_symbols |= self._symbols

    def serialize_using_object_code(self) -> Any:
        return self.name, self._parts, self._object_code, self._symbols

    @classmethod
    def _unserialize(cls, generator: Any, state: Any) -> Any:
        name, parts, object_code, symbols = state
        library = cls(generator, name)
        library._parts = parts
        library._symbols = symbols
        library._finalized = True
        if object_code:
            library.enable_object_caching()
            library._set_compiled_object(object_code)
            library._load()
        return library


@functools.cache
def _numbas_part(library: Any) -> _Part:
    return _Part(is_numbas=True, bitcode=library._get_module_for_linking().as_bitcode())
