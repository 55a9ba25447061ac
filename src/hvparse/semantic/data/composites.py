"""Infers composite forms: siblings that one mention fills, such as an amount and a currency.

Labels are matched with fields by their values alone, so their names and language do not matter.
"""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hvparse.semantic.data.annotation import Annotation, Node
from hvparse.semantic.data.forms import Form, Part, Parts, is_same
from hvparse.semantic.data.mentions import Mention
from hvparse.semantic.data.symbols import Path
from hvparse.semantic.data.type_inference import MAJORITY, SAMPLE, TypedOf, cast_of
from hvparse.semantic.data.typed_examples import TypedExample
from hvparse.semantic.data.value_types import VALUE_TYPES
from hvparse.trees.meaning import Value
from hvparse.values import TEMPORAL


class _Siblings(NamedTuple):
    """The children of one concept that have values."""

    typed: TypedExample
    values: Parts


def siblings_of(nodes: Sequence[Node]) -> dict[int, list[int]]:
    """By parent: its children that have values."""
    children = defaultdict(list)
    for number, node in enumerate(nodes):
        if node.concept.value is not None:
            children[node.parent].append(number)
    return children


def infer_composites(
    annotations: Sequence[Annotation], paths: set[Path], typed_of: TypedOf
) -> dict[Path, list[Form]]:
    """For each parent of the `paths`: the forms that spread one value over several children."""
    parents = {path[:-1] for path in paths}
    groups: dict[Path, list[_Siblings]] = defaultdict(list)
    for annotation in annotations:
        nodes = annotation.nodes
        for parent, children in siblings_of(nodes).items():
            path = nodes[parent].path
            has_candidate = path in parents and any(nodes[at].path in paths for at in children)
            if has_candidate and len(groups[path]) < SAMPLE:
                concepts = (nodes[at].concept for at in children)
                values = tuple((c.label, c.value) for c in concepts if c.value is not None)
                groups[path].append(_Siblings(typed_of(annotation), values))
    composites = {}
    for path, own in groups.items():
        if any(len(siblings.values) > 1 for siblings in own):
            found: list[Form] = []
            for kind in (name for name, kind in VALUE_TYPES.items() if kind.splits):
                taken = {part.label for form in found for part in form.parts}
                for fields in _fields_said_together(kind, own):
                    if taken.isdisjoint(fields) and (form := _composite(kind, fields, own)):
                        found.append(form)
            if found:
                composites[path] = found
    return composites


def _fields_said_together(kind: str, groups: Sequence[_Siblings]) -> list[dict[str, str]]:
    """Sets of labels, each with its field, that mostly take their values from one mention."""
    seen = Counter(label for group in groups for label in dict(group.values))
    together = Counter(
        pair for group in groups for pair in itertools.combinations(sorted(dict(group.values)), 2)
    )
    hits: Counter[tuple[str, str]] = Counter()
    by_mention = []
    for typed, values in groups:
        own = [set(_fields_in(typed, mention, kind, values)) for mention in typed.mentions]
        hits.update(set().union(*own))
        by_mention.append(own)
    field_of: dict[str, str] = {}
    for (label, field), count in sorted(hits.items(), key=lambda hit: (-hit[1], hit[0])):
        if count >= MAJORITY * seen[label]:
            field_of.setdefault(label, field)

    members = {label: {label: field} for label, field in field_of.items()}
    for (one, other), count in together.most_common():
        if one in members and other in members:
            both = {(one, field_of[one]), (other, field_of[other])}
            shared = sum(any(both <= fields for fields in own) for own in by_mention)
            is_distinct = set(members[one].values()).isdisjoint(members[other].values())
            if shared >= MAJORITY * count and is_distinct:
                merged = members[one] | members[other]
                members.update(dict.fromkeys(merged, merged))
    return [fields for label, fields in members.items() if label == min(fields) and len(fields) > 1]


def _fields_in(
    typed: TypedExample, mention: Mention, kind: str, values: Parts
) -> Iterator[tuple[str, str]]:
    """Each label, with each field of the mention that could have given its value."""
    value_type = VALUE_TYPES[kind]
    if mention.type == kind or (mention.type == "datetime" and kind in TEMPORAL):
        readings = {reading.value: reading for reading in typed.readings(mention, kind)}
        for reading, split in itertools.product(readings.values(), value_type.splits.values()):
            if reading.value is not None:
                fields = split(reading, value_type.fields)
                for (label, value), field in itertools.product(values, value_type.fields):
                    if is_same(fields.get(field, 0), value):
                        yield label, field


def _composite(kind: str, fields: dict[str, str], groups: Sequence[_Siblings]) -> Form | None:
    """The best way to write these labels from one mention, if it explains most of them."""
    value_type = VALUE_TYPES[kind]
    wanted = [
        _Siblings(typed, own)
        for typed, values in groups
        if (own := tuple(pair for pair in values if pair[0] in fields))
    ]
    values = {label: [v for g in wanted for own, v in g.values if own == label] for label in fields}
    labels = sorted(fields, key=lambda label: value_type.fields.index(fields[label]))
    bare = tuple(Part(label, fields[label]) for label in labels)
    filled = tuple(part._replace(default=_default_of(part, values[part.label])) for part in bare)
    counts = {
        form: sum(bool(typed.giving(form, own)) for typed, own in wanted)
        for parts in (bare, filled)
        for form in (Form(kind, split, parts=parts) for split in value_type.splits)
    }
    best = max(counts, key=counts.__getitem__)
    if counts[best] < MAJORITY * len(wanted):
        return None
    return best._replace(parts=tuple(p._replace(cast=cast_of(values[p.label])) for p in best.parts))


def _default_of(part: Part, values: Sequence[Value]) -> str | int:
    """What the examples might hold where a field is not said: the usual currency, or zero."""
    return str(Counter(values).most_common(1)[0][0]) if part.field == "currency" else 0
