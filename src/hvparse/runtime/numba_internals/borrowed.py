"""Passing a kernel's argument by its address.

Numba passes a tuple as its numbers, seven or more for each array, and so a call with a model's
tables takes hundreds of instructions to compile and to run. Here one kernel hands another the
address of a named tuple, and `Pinned` hands over that of bytes which it laid out once. The callee
sees the tuple's own type, and loads only the fields that it uses.
"""

from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.extending import NativeValue, lower_cast, models, register_model, unbox


class Borrowed(types.Type):  # type: ignore[misc]
    """The address of a value that does not change, and outlives the call."""

    def __init__(self, contents: Any) -> None:
        self.contents = contents
        super().__init__(f"borrowed({contents})")

    @property
    def key(self) -> Any:
        return self.contents

    def can_convert_from(self, _: Any, other: Any) -> Any:
        return Conversion.exact if types.unliteral(other) == self.contents else None


@register_model(Borrowed)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Borrowed) -> None:
        super().__init__(manager, kind, cgutils.voidptr_t)


class BorrowedLoad(ir.LoadInstr):  # type: ignore[misc]
    """A load whose address may stand for its value. If only that is used, LLVM drops the load."""

    @property
    def address(self) -> Any:
        return self.operands[0]


def stack_slot(builder: Any, llvm_type: Any) -> Any:
    """Numba's own slots start as zeros, at the cost of an instruction for each field."""
    with builder.goto_entry_block():
        return builder.alloca(llvm_type)


def load_borrowed(builder: Any, address: Any) -> BorrowedLoad:
    value = BorrowedLoad(builder.block, address)
    builder._insert(value)
    return value


def load_argument(context: Any, builder: Any, kind: Borrowed, address: Any) -> BorrowedLoad:
    pointer_type = context.get_value_type(kind.contents).as_pointer()
    return load_borrowed(builder, builder.bitcast(address, pointer_type))


@lower_cast(types.BaseNamedTuple, Borrowed)  # type: ignore[untyped-decorator]
def _lend(context: Any, builder: Any, kind: Any, borrowed: Borrowed, value: Any) -> Any:
    value = context.cast(builder, value, kind, borrowed.contents)
    if isinstance(value, BorrowedLoad):
        address = value.address
    else:
        address = stack_slot(builder, value.type)
        builder.store(value, address)
    return builder.bitcast(address, cgutils.voidptr_t)


@unbox(Borrowed)  # type: ignore[untyped-decorator]
def _unbox(_: Borrowed, buffer: Any, boxing: Any) -> Any:
    return NativeValue(boxing.pyapi.bytes_as_string(buffer))
