"""JSON from a model's header as the types that the code is annotated with."""

import dataclasses
import enum
import functools
import types
import typing
from collections.abc import Mapping, Sequence
from typing import Any

_SCALARS = frozenset([str, int, float, bool, type(None)])
_annotations = functools.cache(typing.get_type_hints)


def typed(kind: Any, content: Any) -> Any:
    """Build a scalar, an enum, a record or a collection. Raises `TypeError` on a misfit."""
    origin = typing.get_origin(kind)
    parts = typing.get_args(kind)
    if kind is Any or type(content) in _scalars_of(kind):
        return content
    if origin in (list, Sequence) and isinstance(content, list | tuple):
        return _each(parts[0], content)
    if origin in (dict, Mapping) and isinstance(content, dict):
        return dict(zip(content, _each(parts[1], content.values()), strict=True))
    if origin is tuple and isinstance(content, list | tuple):
        if parts[-1] is ...:
            return tuple(_each(parts[0], content))
        return tuple(typed(*pair) for pair in zip(parts, content, strict=True))
    if dataclasses.is_dataclass(kind) or typing.is_typeddict(kind) or hasattr(kind, "_fields"):
        kinds = _annotations(kind)
        is_row = hasattr(kind, "_fields") and isinstance(content, list | tuple)
        named = dict(zip(kinds, content, strict=False)) if is_row else content
        return kind(**{name: typed(kinds[name], part) for name, part in named.items()})
    if isinstance(kind, enum.EnumType):
        return kind(content)
    if kind is float and type(content) is int:
        return float(content)
    raise TypeError(f"expected {kind}, but found a {type(content).__name__}")


def _each(kind: Any, items: Any) -> list[Any]:
    """Most of a header is long runs of scalars, which are checked at once."""
    if _scalars_of(kind).issuperset(map(type, items)):
        return list(items)
    return [typed(kind, item) for item in items]


@functools.cache
def _scalars_of(kind: Any) -> frozenset[object]:
    return _SCALARS.intersection(kind.__args__ if isinstance(kind, types.UnionType) else [kind])
