"""A tool's JSON Schema, cut down to the shape of its arguments."""

import itertools
from collections.abc import Iterator
from typing import Any

from hvparse.errors import InputError, excerpt
from hvparse.formats.json_text import part
from hvparse.formats.marked import label_of
from hvparse.trees.meaning import is_scalar
from hvparse.trees.objects import Shape, merged

MAX_SCHEMA_PARTS = 100_000
_TYPES = ("string", "integer", "number", "boolean", "object", "array")
_DEEPEST = 20


def declared_shape(schema: Any) -> Shape:
    """A schema that refers to itself is followed once."""
    return _shape(schema, schema, (), itertools.count(1))


def _shape(schema: Any, root: Any, followed: tuple[str, ...], visits: Iterator[int]) -> Shape:
    """`root` holds the targets of `$ref`, through which a short schema can have countless parts."""
    if next(visits) > MAX_SCHEMA_PARTS:
        raise InputError(f"a tool's schema unfolds to over {MAX_SCHEMA_PARTS:,} parts; simplify it")
    if not isinstance(schema, dict) or len(followed) > _DEEPEST:
        return {}
    if reference := part(schema, "$ref", str, ""):
        if reference in followed:
            return {}
        return _shape(_target(reference, root), root, (*followed, reference), visits)
    followed = (*followed, "")
    shape: Shape = {}
    for member in part(schema, "allOf", list, []):
        shape = merged(shape, _shape(member, root, followed, visits))
    if members := part(schema, "anyOf", list, None) or part(schema, "oneOf", list, None):
        shape = merged(shape, _either([_shape(m, root, followed, visits) for m in members]))
    types = schema["type"] if isinstance(schema.get("type"), list) else [schema.get("type")]
    known = [str(kind).lower() for kind in types if str(kind).lower() in _TYPES]
    if len(known) == 1:
        shape["type"] = known[0]
    if "null" in types or schema.get("nullable") is True:
        shape["nullable"] = True
    if "items" in schema:
        shape["items"] = _shape(schema["items"], root, followed, visits)
    if properties := part(schema, "properties", dict, {}):
        inner = {label_of(k): _shape(p, root, followed, visits) for k, p in properties.items()}
        shape = merged(shape, {"type": "object", "properties": inner})
    if isinstance(schema.get("required"), list):
        shape["required"] = [label_of(str(name)) for name in schema["required"]]
    options = [schema["const"]] if "const" in schema else part(schema, "enum", list, [])
    if options := [option for option in options if option is not None and is_scalar(option)]:
        # Hand-written schemas often put the enum of a list's items on the list.
        (shape.setdefault("items", {}) if known == ["array"] else shape)["enum"] = options
    return shape


def _either(members: list[Shape]) -> Shape:
    """What holds whichever member applies."""
    shape: Shape = {}
    for member in members:
        shape = merged(shape, member)
    filled = [member for member in members if member != {"nullable": True}]
    for key in ("type", "required"):
        if any(member.get(key) != shape.get(key) for member in filled):
            del shape[key]
    if not all("enum" in member for member in filled):
        shape.pop("enum", None)
    return shape


def _target(reference: str, root: Any) -> Any:
    document, _, pointer = reference.partition("#")
    for key in pointer.split("/")[1:]:
        root = (
            root.get(key.replace("~1", "/").replace("~0", "~")) if isinstance(root, dict) else None
        )
    if document or root is None:
        raise InputError(f"the tool's schema lacks {excerpt(reference)}; put it under $defs")
    return root


def enums(label: str, shape: Shape) -> Iterator[tuple[str, Any]]:
    """Each value that a shape lists, with the label of the concept that can take it."""
    yield from ((label, value) for value in shape.get("enum", ()))
    if "items" in shape:
        yield from enums(label, shape["items"])
    for key, inner in shape.get("properties", {}).items():
        yield from enums(key, inner)
