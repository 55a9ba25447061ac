"""Lending a model's tables to a kernel, so that a call need not unpack them from Python's objects.

`Pinned` lays the tables out once, a number in each 8 bytes, and a call passes only those bytes.
An array is its data's address, size, shape, strides and item size. It has no reference count,
which saves the kernel an atomic instruction for each array whenever it passes the tables on.
"""

import itertools
from collections.abc import Callable
from typing import Any

import numba
from numba import types
from numba.extending import NativeValue, intrinsic, models, register_model, unbox


class Borrowed(types.Type):  # type: ignore[misc]
    """The Numba type of the bytes in which these `tables` are laid out."""

    def __init__(self, tables: tuple[Any, ...]) -> None:
        self.contents = numba.typeof(tables)
        super().__init__(f"borrowed({self.contents})")

    @property
    def key(self) -> Any:
        return self.contents


register_model(Borrowed)(models.OpaqueModel)


@unbox(Borrowed)  # type: ignore[untyped-decorator]
def _unbox(_: Borrowed, buffer: Any, boxing: Any) -> Any:
    return NativeValue(boxing.pyapi.bytes_as_string(buffer))


def borrowing(kernel: Callable[..., Any]) -> Callable[..., Any]:
    """A function to compile, which calls `kernel` with borrowed tables and then the arguments."""

    def call(buffer: Any, arguments: tuple[Any, ...]) -> Any:
        return kernel(*(_tables_in(buffer) + arguments))

    call.__name__ = call.__qualname__ = f"{kernel.__name__}_borrowing"
    return call


def _load_tables(_: Any, borrowed: Borrowed) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        offsets = itertools.count(0, 8)

        def load(kind: Any) -> Any:
            if isinstance(kind, types.BaseTuple):
                return context.make_tuple(builder, kind, [load(part) for part in kind])
            if isinstance(kind, types.Array):
                array = context.make_array(kind)(context, builder)  # Its fields start as null.
                array.data = builder.inttoptr(load(types.intp), array.data.type)
                array.nitems = load(types.intp)
                array.shape = load(types.UniTuple(types.intp, kind.ndim))
                array.strides = load(types.UniTuple(types.intp, kind.ndim))
                array.itemsize = load(types.intp)
                return array._getvalue()
            place = builder.gep(given[0], [context.get_constant(types.intp, next(offsets))])
            pointer = builder.bitcast(place, context.get_data_type(kind).as_pointer())
            return context.unpack_value(builder, kind, pointer)

        return load(borrowed.contents)

    return borrowed.contents(borrowed), emit


_tables_in: Any = intrinsic(_load_tables)
