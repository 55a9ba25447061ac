"""A tool's JSON Schema, cut down to the shape of its arguments."""

import functools
import itertools
import re
import urllib.parse
from collections.abc import Iterator
from typing import Any, TypedDict

from hvparse.errors import InputError, excerpt
from hvparse.formats.json_text import part
from hvparse.formats.marked import label_of
from hvparse.formats.typed_json import typed
from hvparse.trees.meaning import is_scalar
from hvparse.trees.objects import BOUNDS, Shape, conjoined, merged, walk_shape
from hvparse.trees.schema import Schema

MAX_SCHEMA_PARTS = 100_000
_TYPES = ("string", "integer", "number", "boolean", "object", "array")
_DEEPEST = 20
_ONLY_NULL = {"nullable", "description"}


class _StoredShape(TypedDict, total=False):
    type: str
    nullable: bool
    required: list[str]
    enum: list[str | int | float | bool]
    items: "_StoredShape"
    properties: dict[str, "_StoredShape"]
    anyOf: list["_StoredShape"]
    minimum: int | float
    maximum: int | float
    exclusiveMinimum: int | float
    exclusiveMaximum: int | float
    format: str
    description: str


def stored_schema(fields: Any) -> Schema:
    """The schema in a model's header, with every part checked."""
    schema: Schema = typed(Schema, fields)
    typed(dict[str, _StoredShape], schema.shapes)
    typed(dict[str, list[tuple[str, str]]], schema.joint)
    for _, shape in walk_shape((), {"properties": schema.shapes}):
        if shape.get("anyOf") == []:
            raise ValueError("a union has no branches")
    return schema


def declared_shape(schema: Any) -> Shape:
    """A schema that refers to itself is followed once."""
    return _shape(schema, schema, (), itertools.count(1))


def _shape(schema: Any, root: Any, followed: tuple[str, ...], visits: Iterator[int]) -> Shape:
    """`root` holds the targets of `$ref`, through which a short schema can have countless parts."""
    if next(visits) > MAX_SCHEMA_PARTS:
        raise InputError(f"a tool's schema unfolds to over {MAX_SCHEMA_PARTS:,} parts; simplify it")
    if not isinstance(schema, dict) or len(followed) > _DEEPEST:
        return {}
    shape: Shape = {}
    if reference := part(schema, "$ref", str, ""):
        if reference in followed:
            return {}
        shape = _shape(_target(reference, root), root, (*followed, reference), visits)
    followed = (*followed, "")
    for member in part(schema, "allOf", list, []):
        shape = conjoined(shape, _shape(member, root, followed, visits))
    unions = (part(schema, key, list, None) for key in ("anyOf", "oneOf", "any_of"))
    if members := next(filter(None, unions), None):
        shape = conjoined(shape, _union([_shape(m, root, followed, visits) for m in members]))
    types = schema["type"] if isinstance(schema.get("type"), list) else [schema.get("type")]
    known = [str(kind).lower() for kind in types if str(kind).lower() in _TYPES]
    if len(known) == 1:
        shape["type"] = known[0]
    elif known:
        shape.setdefault("anyOf", [{"type": kind} for kind in dict.fromkeys(known)])
    shape |= _annotations(schema)
    if "null" in types or schema.get("nullable") is True:
        shape["nullable"] = True
    if schema.get("items") is not None:
        shape["items"] = _shape(schema["items"], root, followed, visits)
    if properties := part(schema, "properties", dict, {}):
        inner = {label_of(k): _shape(p, root, followed, visits) for k, p in properties.items()}
        shape = merged(shape, {"type": "object", "properties": inner})
    if isinstance(schema.get("required"), list):
        shape = conjoined(shape, {"required": [label_of(str(name)) for name in schema["required"]]})
    options = [schema["const"]] if "const" in schema else part(schema, "enum", list, [])
    if options := [option for option in options if option is not None and is_scalar(option)]:
        # Hand-written schemas often put the enum of a list's items on the list.
        (shape.setdefault("items", {}) if known == ["array"] else shape)["enum"] = options
    return shape


def _annotations(schema: dict[str, Any]) -> Shape:
    """A schema's description, format and bounds."""
    kept = {k: schema[k] for k in ("description", "format") if isinstance(schema.get(k), str)}
    for bound in BOUNDS:
        written = schema.get(bound)
        if isinstance(written, str) and re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]+)?", written):
            kept[bound] = float(written)
        elif type(written) in (int, float) and is_scalar(written):
            kept[bound] = written
    for bound in ("minimum", "maximum"):  # OpenAPI 3.0 makes a bound exclusive with a flag.
        flag = "exclusive" + bound.capitalize()
        if schema.get(flag) is True and bound in kept:
            kept[flag] = kept.pop(bound)
    return kept


def _union(members: list[Shape]) -> Shape:
    """One shape where a union only adds null or lists constants, and else its branches."""
    shape: Shape = {"nullable": True} if any(m.get("nullable") for m in members) else {}
    branches = [m for m in members if not m.get("nullable") or m.keys() - _ONLY_NULL]
    if len(branches) == 1:
        return branches[0] | shape
    if branches and all("enum" in branch for branch in branches):
        return shape | {"enum": functools.reduce(merged, branches)["enum"]}
    return shape | {"anyOf": branches} if branches else shape


def _target(reference: str, root: Any) -> Any:
    """Follow a JSON Pointer (RFC 6901)."""
    document, _, pointer = reference.partition("#")
    for key in urllib.parse.unquote(pointer).split("/")[1:]:
        if isinstance(root, list):
            root = {str(index): item for index, item in enumerate(root)}
        name = key.replace("~1", "/").replace("~0", "~")
        root = root.get(name) if isinstance(root, dict) else None
    if document or root is None:
        raise InputError(f"the tool's schema lacks {excerpt(reference)}; put it under $defs")
    return root
