"""Asking for memory before it is needed. Waiting for it is most of the time of a look-up."""

from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.extending import intrinsic

_TO_READ_SOON = [ir.IntType(32)(flag) for flag in (0, 3, 1)]


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Count from the array's first element, whatever its shape. Any index is safe."""

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        data = context.make_array(array)(context, builder, given[0]).data
        address = builder.bitcast(builder.gep(data, [given[1]]), ir.IntType(8).as_pointer())
        arguments = [address, *_TO_READ_SOON]
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        builder.call(
            builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind), arguments
        )
        return context.get_dummy_value()

    return types.void(array, types.int64), emit
