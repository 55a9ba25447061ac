"""Numba's compiler passes, less those that kernels have no use for."""

from typing import Any

import numpy as np
from numba import types
from numba.core import compiler, ir, ir_utils, typed_passes, untyped_passes
from numba.core.compiler_machinery import FunctionPass, PassManager, register_pass

from hvparse.runtime.numba_internals.arrays import ALLOCATORS
from hvparse.runtime.numba_internals.borrowed import Borrowed
from hvparse.runtime.numba_internals.lowering import KernelLowering


@register_pass(mutates_CFG=False, analysis_only=False)
class _OwnAllocators(FunctionPass):  # type: ignore[misc]
    """Put `ALLOCATORS` in the place of `np.empty` and `np.zeros`."""

    _name = "hvparse_own_allocators"

    def __init__(self) -> None:  # Abstract in Numba.
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for assignment in block.find_insts(ir.Assign):
                value = assignment.value
                if getattr(value, "op", None) == "getattr" and value.attr in ALLOCATORS:
                    owner = ir_utils.guard(state.func_ir.get_definition, value.value)
                    if isinstance(owner, ir.Global) and owner.value is np:
                        assignment.value = ir.Global(value.attr, ALLOCATORS[value.attr], value.loc)
        return True


@register_pass(mutates_CFG=False, analysis_only=False)
class _TypeInference(typed_passes.NopythonTypeInference):  # type: ignore[misc]
    """To the function's body, a borrowed argument has the type of its contents."""

    _name = "hvparse_type_inference"

    def run_pass(self, state: Any) -> Any:
        passed = state.args
        state.args = tuple(kind.contents if isinstance(kind, Borrowed) else kind for kind in passed)
        super().run_pass(state)
        state.args = passed
        for name, kind in zip(state.func_ir.arg_names, passed, strict=True):
            if isinstance(kind, Borrowed):
                del state.typemap[f"arg.{name}"]
                state.typemap[f"arg.{name}"] = kind
        return True


@register_pass(mutates_CFG=True, analysis_only=False)
class _ArrayRewrites(typed_passes.NopythonRewrites):  # type: ignore[misc]
    """They fuse arithmetic on whole arrays, which few kernels have."""

    _name = "hvparse_array_rewrites"

    def run_pass(self, state: Any) -> Any:
        has_arithmetic = any(
            getattr(expression, "op", None) in ("binop", "unary")
            and isinstance(signature.return_type, types.Array)
            for expression, signature in state.calltypes.items()
        )
        return has_arithmetic and super().run_pass(state)


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "hvparse_lowering"
    lowering_class = KernelLowering


_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.InlineClosureLikes,
    untyped_passes.RewriteSemanticConstants,
    untyped_passes.DeadBranchPrune,
    untyped_passes.GenericRewrites,
    untyped_passes.RewriteDynamicRaises,
    _OwnAllocators,
    untyped_passes.ReconstructSSA,
    _TypeInference,
    typed_passes.PreLowerStripPhis,
    typed_passes.InlineOverloads,
    _ArrayRewrites,
    typed_passes.IRLegalization,
    _Lowering,
    typed_passes.NoPythonBackend,
)


class KernelCompiler(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        manager = PassManager("nopython")
        has_closures = any(hasattr(each, "co_code") for each in self.state.func_id.code.co_consts)
        for each in _PASSES:
            if has_closures or each is not untyped_passes.InlineClosureLikes:
                manager.add_pass(each)
        manager.finalize()
        return [manager]
