"""The commonest operations on arrays, in a fraction of the instructions that Numba emits.

They mean what they do in Numba, which handles all the others.
"""

import functools
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.typing.npydecl import parse_dtype, parse_shape
from numba.extending import intrinsic

_INDEX = cgutils.intp_t


def is_basic_index(array: Any, index: Any) -> bool:
    """Whether these types are an array's, and integers of which the last may be `start:stop`."""
    if not (isinstance(array, types.Array) and array.aligned):
        return False
    parts = _parts_of(index)
    integers = parts[:-1] if parts[-1:] == [types.slice2_type] else parts
    has_numbers = isinstance(array.dtype, types.Number | types.Boolean)
    return has_numbers and bool(parts) and all(isinstance(each, types.Integer) for each in integers)


def is_element_index(array: Any, index: Any) -> bool:
    parts = _parts_of(index)
    is_whole = is_basic_index(array, index) and len(parts) == array.ndim
    return is_whole and parts[-1] != types.slice2_type


def _parts_of(index: Any) -> list[Any]:
    return list(index) if isinstance(index, types.BaseTuple) else [index]


def _unpacked(builder: Any, kind: Any, value: Any) -> list[tuple[Any, Any]]:
    """The type and value of each part of an index or a shape, which need not be a tuple."""
    if isinstance(kind, types.BaseTuple):
        return list(zip(kind, cgutils.unpack_tuple(builder, value), strict=True))
    return [(kind, value)]


class Array:
    """Emits the instructions that read an array's fields, and index it."""

    def __init__(self, context: Any, builder: Any, kind: Any, value: Any) -> None:
        self._context = context
        self._builder = builder
        self._kind = kind
        self._value = value
        self._position = context.data_model_manager[kind].get_field_position

    def field(self, name: str, *axis: int) -> Any:
        return self._builder.extract_value(self._value, [self._position(name), *axis])

    @functools.cached_property
    def _shape(self) -> list[Any]:
        return [self.field("shape", axis) for axis in range(self._kind.ndim)]

    @functools.cached_property
    def _strides(self) -> list[Any]:
        return [self.field("strides", axis) for axis in range(self._kind.ndim)]

    def element_pointer(self, index_kind: Any, index: Any) -> Any:
        parts = enumerate(_unpacked(self._builder, index_kind, index))
        return self._pointer([self._place(axis, kind, part) for axis, (kind, part) in parts])

    def view(self, index_kind: Any, index: Any, view_kind: Any) -> Any:
        """The caller counts its reference."""
        builder = self._builder
        shape = list(self._shape)
        places = [_INDEX(0)] * len(shape)
        for axis, (kind, part) in enumerate(_unpacked(self._builder, index_kind, index)):
            if kind == types.slice2_type:
                start, stop = (self._clipped(axis, builder.extract_value(part, i)) for i in (0, 1))
                places[axis] = start
                shape[axis] = builder.sub(larger(builder, start, stop), start)
            else:
                places[axis] = self._place(axis, kind, part)
        fields = {name: self.field(name) for name in ("meminfo", "parent", "itemsize")}
        fields["data"] = self._pointer(places)
        kept = slice(-view_kind.ndim, None)
        return _assemble(
            self._context, builder, view_kind, fields, shape[kept], self._strides[kept]
        )

    def _place(self, axis: int, kind: Any, index: Any) -> Any:
        wide = types.intp if kind.signed else types.uintp
        place = self._context.cast(self._builder, index, kind, wide)
        if kind.signed:
            place = self._wrapped(axis, place)
        if self._context.enable_boundscheck:
            arguments = self._context, self._builder, place, self._shape[axis], axis
            cgutils.do_boundscheck(*arguments)
        return place

    def _wrapped(self, axis: int, index: Any) -> Any:
        """A negative index counts from the end."""
        builder = self._builder
        from_end = builder.add(index, self._shape[axis])
        return builder.select(cgutils.is_neg_int(builder, index), from_end, index)

    def _clipped(self, axis: int, bound: Any) -> Any:
        builder = self._builder
        bound = larger(builder, self._wrapped(axis, bound), _INDEX(0))
        size = self._shape[axis]
        return builder.select(builder.icmp_signed("<", bound, size), bound, size)

    def _pointer(self, places: list[Any]) -> Any:
        layout = self._kind.layout
        strides = self._strides if layout == "A" else None
        data = self.field("data")
        return cgutils.get_item_pointer2(
            self._context, self._builder, data, self._shape, strides, layout, places
        )


def larger(builder: Any, one: Any, other: Any) -> Any:
    return builder.select(builder.icmp_signed(">", one, other), one, other)


def _assemble(
    context: Any,
    builder: Any,
    kind: Any,
    fields: dict[str, Any],
    shape: list[Any],
    strides: list[Any],
) -> Any:
    position = context.data_model_manager[kind].get_field_position
    array = context.get_constant_null(kind)
    for name, value in (*fields.items(), ("nitems", functools.reduce(builder.mul, shape))):
        array = builder.insert_value(array, value, position(name))
    for name, values in ("shape", shape), ("strides", strides):
        for axis, value in enumerate(values):
            array = builder.insert_value(array, value, [position(name), axis])
    return array


def _allocate(context: Any, builder: Any, kind: Any, shape: list[Any], is_zeroed: bool) -> Any:
    number = context.get_data_type(kind.dtype)
    size = itemsize = _INDEX(context.get_abi_sizeof(number))
    strides: list[Any] = []
    is_impossible = cgutils.is_neg_int(builder, functools.reduce(builder.or_, shape))
    for length in reversed(shape):
        strides.insert(0, size)
        size, overflows = cgutils.unpack_tuple(builder, builder.smul_with_overflow(size, length), 2)
        is_impossible = builder.or_(is_impossible, overflows)
    with cgutils.if_unlikely(builder, is_impossible):
        context.call_conv.return_user_exc(builder, ValueError, ("no array can have this shape",))
    alignment = context.get_preferred_array_alignment(kind.dtype)
    meminfo = context.nrt.meminfo_alloc_aligned(builder, size, alignment)
    data = builder.bitcast(context.nrt.meminfo_data(builder, meminfo), number.as_pointer())
    if is_zeroed:
        cgutils.memset(builder, data, size, 0)
    fields = {"meminfo": meminfo, "itemsize": itemsize, "data": data}
    return _assemble(context, builder, kind, fields, shape, strides)


def _allocator(is_zeroed: bool) -> Any:
    def allocate(_: Any, shape: Any, dtype: Any = None) -> Any:
        def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
            lengths = [
                context.cast(builder, length, kind, types.intp)
                for kind, length in _unpacked(builder, shape, given[0])
            ]
            return _allocate(context, builder, signature.return_type, lengths, is_zeroed)

        number = parse_dtype(dtype) if dtype else types.float64
        return types.Array(number, parse_shape(shape), "C")(shape, dtype or types.none), emit

    return intrinsic(allocate)


ALLOCATORS = {"empty": _allocator(is_zeroed=False), "zeros": _allocator(is_zeroed=True)}
"""In place of NumPy's, for which Numba compiles three functions for each type and shape."""
