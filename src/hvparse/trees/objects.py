"""Meanings as JSON objects, and back.

A key is a concept, an object holds its children, and a list repeats it. A shape says what the
concepts alone cannot, in a small part of JSON Schema: `type`, `properties`, `items`, `required`,
`enum`, `nullable`, `anyOf` and the bounds of a number. It also keeps `format` and `description`.
"""

import json
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from hvparse.errors import InputError, excerpt
from hvparse.trees.meaning import MAX_DEPTH, NULL, Concept, as_text, comparable, is_scalar
from hvparse.trees.normal_forms import normalised

Shape = dict[str, Any]

_ITEM = "item"  # The label of an entry in a list inside a list.
# As values, these can be unspoken defaults; a bare concept would need a word.
_EMPTY_LIST = "[]"
_EMPTY_OBJECT = "{}"
_UNFIT = object()
_SCALAR_TYPES = ("string", "integer", "number", "boolean")

BOUNDS = {
    "minimum": operator.ge,
    "maximum": operator.le,
    "exclusiveMinimum": operator.gt,
    "exclusiveMaximum": operator.lt,
}


def concepts_of(record: dict[str, Any], shape: Shape, depth: int = 1) -> tuple[Concept, ...]:
    """The concepts of an object. A scalar takes the type that `shape` gives it, if it can."""
    if depth > MAX_DEPTH:
        raise InputError(f"objects nest more than {MAX_DEPTH} deep; flatten the meaning")
    concepts = []
    for key, content in record.items():
        label = normalised("NFC", key)
        inner = shape.get("properties", {}).get(label, {})
        if content == []:
            concepts.append(Concept(label, _EMPTY_LIST))
        elif isinstance(content, list):
            concepts += [_concept(label, item, inner.get("items", {}), depth) for item in content]
        else:
            concepts.append(_concept(label, content, inner, depth))
    return tuple(concepts)


def _concept(label: str, content: Any, shape: Shape, depth: int) -> Concept:
    if isinstance(content, list):
        content = {_ITEM: content}
        shape = {"properties": {_ITEM: shape}}
    if isinstance(content, dict):
        if not content and depth > 1:
            return Concept(label, _EMPTY_OBJECT)
        return Concept(label, children=concepts_of(content, shape, depth + 1))
    if not is_scalar(content):
        raise InputError(f"{excerpt(label)} is {content}, which JSON lacks; give a number or null")
    typed = _typed(content, shape)
    return Concept(label, NULL if content is None else content if typed is _UNFIT else typed)


def shape_of(content: Any) -> Shape:
    """Where some JSON has lists and objects. Scalars keep their types without help."""
    if isinstance(content, list):
        items: Shape = {}
        for item in content:
            items = merged(items, shape_of(item))
        return {"type": "array", "items": items}
    if isinstance(content, dict):
        inner = {normalised("NFC", k): shape_of(item) for k, item in content.items()}
        return {"type": "object", "properties": {k: shape for k, shape in inner.items() if shape}}
    return {}


def merged(old: Shape, new: Shape) -> Shape:
    """Both shapes' properties and enum values. Where they disagree, `new` wins."""
    both = old | new
    if "items" in old and "items" in new:
        both["items"] = merged(old["items"], new["items"])
    if "enum" in old and "enum" in new:
        both["enum"] = old["enum"] + [value for value in new["enum"] if value not in old["enum"]]
    if "properties" in old and "properties" in new:
        known = old["properties"]
        both["properties"] = known | {
            key: merged(known.get(key, {}), shape) for key, shape in new["properties"].items()
        }
    return both


def conjoined(one: Shape, other: Shape) -> Shape:
    """The shape of what must satisfy both, as under `allOf`."""
    both = merged(one, other)
    if "required" in one and "required" in other:
        both["required"] = list(dict.fromkeys(one["required"] + other["required"]))
    return both


def walk_shape(path: tuple[str, ...], shape: Shape) -> Iterator[tuple[tuple[str, ...], Shape]]:
    """A shape and all below it, each with its concept's labels. Items and branches share a path."""
    yield path, shape
    for branch in shape.get("anyOf", ()):
        yield from walk_shape(path, branch)
    if "items" in shape:
        yield from walk_shape(path, shape["items"])
    for label, inner in shape.get("properties", {}).items():
        yield from walk_shape((*path, label), inner)


@dataclass
class ObjectBuilder:
    """Builds objects that keep to a shape, and notes by dotted path where concepts do not."""

    missing: list[str] = field(default_factory=list)
    invalid: list[dict[str, Any]] = field(default_factory=list)
    """Values left out: of the wrong type, outside an enum or a range, or one too many."""

    def build(self, concepts: tuple[Concept, ...], shape: Shape, path: str = "") -> dict[str, Any]:
        record: dict[str, Any] = {}
        if "anyOf" in shape:
            parent = [Concept("", children=concepts)]
            record |= self._best(parent, shape, lambda by, s: by.build(concepts, s, path))
            return record
        alike: dict[str, list[Concept]] = {}
        for concept in concepts:
            alike.setdefault(concept.label, []).append(concept)
        properties = shape.get("properties", {})
        for label, group in alike.items():
            content = self._property(group, properties.get(label, {}), path + label)
            if content is not _UNFIT:
                record[label] = content
        for label in shape.get("required", ()):
            if label not in record and properties.get(label, {}).get("nullable"):
                record[label] = None
            elif label not in record:
                self.missing.append(path + label)
        return record

    def _best(
        self, group: list[Concept], union: Shape, build: Callable[["ObjectBuilder", Shape], Any]
    ) -> Any:
        """Build under each branch of a union, and keep the attempt with the fewest faults."""
        common = {key: part for key, part in union.items() if key != "anyOf"}
        attempts = []
        for member in union["anyOf"]:
            branch = conjoined(common, member)
            builder = ObjectBuilder()
            content = build(builder, branch)
            is_retyped = content != group[0].value
            faults = _misfits(group, branch), len(builder.invalid), len(builder.missing), is_retyped
            attempts.append((faults, builder, content))
        _, builder, content = min(attempts, key=lambda attempt: attempt[0])
        self.missing += builder.missing
        self.invalid += builder.invalid
        return content

    def _property(self, group: list[Concept], shape: Shape, path: str) -> Any:
        if "anyOf" in shape:
            return self._best(group, shape, lambda by, branch: by._property(group, branch, path))
        if shape.get("type") == "array":
            if [concept.value for concept in group] == [NULL]:
                return None
            entries = [concept for concept in group if concept.value != _EMPTY_LIST]
            items = self._contents(entries, shape.get("items", {}), path)
            return items if items or not entries else _UNFIT
        first, *others = self._contents(group, shape, path) or [_UNFIT]
        if others and not shape.keys() & {"type", "enum"}:
            return [first, *others]
        self.invalid += [{"argument": path, "value": other} for other in others]
        return first

    def _contents(self, group: list[Concept], shape: Shape, path: str) -> list[Any]:
        contents = (self._content(concept, shape, path) for concept in group)
        return [content for content in contents if content is not _UNFIT]

    def _content(self, concept: Concept, shape: Shape, path: str) -> Any:
        if "anyOf" in shape:
            return self._best([concept], shape, lambda by, s: by._content(concept, s, path))
        kind = shape.get("type")
        value = concept.value
        if concept.children and kind in _SCALAR_TYPES:
            self.invalid.append({"argument": path, "value": self.build(concept.children, {})})
            return _UNFIT
        if kind == "array":
            return self._property(list(concept.children), shape, path)
        if concept.children or (kind == "object" and value in (None, _EMPTY_OBJECT)):
            return self.build(concept.children, shape, path + ".")
        if value is None or value is NULL:
            return _UNFIT if value is None and kind else None
        if (typed := _typed(value, shape)) is _UNFIT:
            self.invalid.append({"argument": path, "value": value})
        return typed


def _misfits(group: list[Concept], branch: Shape) -> int:
    """How far concepts are from a branch's structure, and from the constants that identify it."""
    shape = branch.get("items", branch)
    properties = shape.get("properties", {})
    count = 0
    for concept in group:
        count += (concept.value is None) != (shape.get("type") == "object")
        for child in concept.children:
            inner = properties.get(child.label)
            if inner is None:
                count += 1
            elif len(inner.get("enum", ())) == 1 and child.value is not None:
                count += _typed(child.value, inner) is _UNFIT
    return count


def _typed(value: Any, shape: Shape) -> Any:
    if "enum" in shape:
        alike = (option for option in shape["enum"] if comparable(option) == comparable(value))
        return value if isinstance(value, str) and value in shape["enum"] else next(alike, _UNFIT)
    kind = shape.get("type")
    if kind == "string":
        return as_text(value)
    if kind not in _SCALAR_TYPES:
        return value
    try:
        value = json.loads(value.lower()) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return _UNFIT
    if kind == "boolean":
        return value if isinstance(value, bool) else _UNFIT
    if type(value) not in (int, float) or not is_scalar(value):
        return _UNFIT
    if not all(holds(value, shape[bound]) for bound, holds in BOUNDS.items() if bound in shape):
        return _UNFIT
    return value if kind == "number" else int(value) if value == int(value) else _UNFIT
