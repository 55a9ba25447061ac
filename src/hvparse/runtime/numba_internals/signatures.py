"""Kernels with the types of their arguments, written down so that they can be compiled uncalled.

A line of JSON holds a kernel's `module:name`, and then its types. A number's type is its name; an
array's is as in `int32 2 C`, with its dimensions and layout; any other is an object of one field.
"""

import json
import pkgutil
from typing import Any

from numba import types

from hvparse.runtime.numba_internals.borrowed import Borrowed

Signature = tuple[Any, ...]


def to_line(function: Any, signature: Signature) -> str:
    return json.dumps([_path_of(function), *map(_written, signature)])


def from_line(line: str) -> tuple[Any, Signature]:
    """The kernel's dispatcher, and its signature."""
    path, *kinds = json.loads(line)
    return pkgutil.resolve_name(path).dispatcher, tuple(map(_read, kinds))


def _path_of(definition: Any) -> str:
    return f"{definition.__module__}:{definition.__qualname__}"


def _written(kind: Any) -> Any:
    if isinstance(kind, types.Array):
        return f"{kind.dtype} {kind.ndim} {kind.layout}{'' if kind.mutable else ' readonly'}"
    if isinstance(kind, Borrowed):
        return {"borrowed": _written(kind.contents)}
    if isinstance(kind, types.BaseTuple):
        return {_path_of(getattr(kind, "instance_class", tuple)): list(map(_written, kind))}
    return str(kind)


def _read(written: Any) -> Any:
    if isinstance(written, dict):
        ((name, contents),) = written.items()
        if name == "borrowed":
            return Borrowed(_read(contents))
        return types.BaseTuple.from_types(list(map(_read, contents)), pkgutil.resolve_name(name))
    name, *array = written.split()
    number = types.boolean if name == "bool" else getattr(types, name)
    if not array:
        return number
    dimensions, layout, *flags = array
    return types.Array(number, int(dimensions), layout, readonly="readonly" in flags)
