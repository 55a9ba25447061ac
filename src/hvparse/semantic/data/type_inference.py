"""Infers each slot's type and written forms from examples that have no marked spans.

A form *explains* a value if it writes some reading of some mention in the text as that value. A
slot's forms are chosen by greedy set cover: the one that explains the most values, then the one
that explains the most of the rest, while enough are explained to rule out chance. Sibling slots
that one mention explains together, such as an amount and its currency, make a composite form.
"""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from hvparse.semantic.data.annotation import Annotation, Node
from hvparse.semantic.data.forms import (
    CASTS,
    PLAIN_NUMBER,
    Form,
    Part,
    Parts,
    cast,
    forms_that_fit,
    is_same,
)
from hvparse.semantic.data.mentions import Mention
from hvparse.semantic.data.symbols import Path
from hvparse.semantic.data.typed_examples import TypedExample
from hvparse.semantic.data.value_types import NUMERIC, TEMPORAL, VALUE_TYPES
from hvparse.text.tokens import words_of
from hvparse.trees.meaning import Value, literal

_SAMPLE = 150  # Values of a slot; more would change nothing.
_MAJORITY = 0.6
_WITH_UNITS = 0.3
_REWRITTEN = 0.1  # The least ratio of a typed slot's rewritten strings to those that are copied.
# Text that is in these forms is taken for a date or a time even where it is copied as it stands.
_STANDARD = re.compile(r"\d\d?:\d\d(:\d\d)?|\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")

TypedOf = Callable[[Annotation], TypedExample]


class _Occurrence(NamedTuple):
    typed: TypedExample
    value: Value


class _Siblings(NamedTuple):
    """The children of one concept that have values."""

    typed: TypedExample
    values: Parts


def candidate_paths(annotations: Sequence[Annotation], declared: Mapping[str, str]) -> set[Path]:
    """The slots that may have a type. One that mostly copies its words as text has none."""
    paths: set[Path] = set()
    texts: Counter[Path] = Counter()
    standard: Counter[Path] = Counter()
    rewritten: Counter[Path] = Counter()
    for annotation in annotations:
        for node in annotation.nodes:
            value = node.concept.value
            if value is None:
                continue
            if node.concept.label in declared or type(value) in (int, float):
                paths.add(node.path)
            elif not isinstance(value, str):
                continue
            elif node.copies and (value[:1].isalpha() or _is_verbatim(node, annotation)):
                is_standard = value[:1].isdecimal() and _STANDARD.fullmatch(value)
                (standard if is_standard else texts)[node.path] += 1
            elif forms_that_fit(value):
                rewritten[node.path] += 1
    paths.update(path for path in standard if standard[path] + rewritten[path] > 9 * texts[path])
    paths.update(path for path in rewritten if rewritten[path] >= _REWRITTEN * texts[path])
    return paths


def _is_verbatim(node: Node, annotation: Annotation) -> bool:
    said = annotation.tokens.words[slice(*node.copies[0])]
    return "".join(said) == "".join(words_of(str(node.concept.value)))


def infer_forms(
    annotations: Sequence[Annotation], paths: set[Path], declared: Mapping[str, str], of: TypedOf
) -> dict[Path, list[Form]]:
    """For those of the `paths` that have a type: their forms, the commonest first."""
    nodes: dict[Path, list[tuple[Annotation, Value]]] = defaultdict(list)
    for annotation in annotations:
        for node in annotation.nodes:
            if node.path in paths and node.concept.value is not None:
                nodes[node.path].append((annotation, node.concept.value))
    forms = {}
    for path, own in nodes.items():
        # Every distinct value gets its turn before any has a second, so that rare forms are seen.
        turns: Counter[Value] = Counter()
        ranks = [turns.update([value]) or turns[value] for _, value in own]
        sample = sorted(range(len(own)), key=ranks.__getitem__)[:_SAMPLE]
        occurrences = [_Occurrence(of(own[at][0]), own[at][1]) for at in sample]
        if found := _cover(occurrences, declared.get(path[-1])):
            forms[path] = found
    return forms


def _cover(occurrences: Sequence[_Occurrence], declared: str | None) -> list[Form]:
    # For each form and occurrence: the longest mention that explains it.
    explained: dict[Form, dict[int, Mention]] = defaultdict(dict)
    for number, (typed, value) in enumerate(occurrences):
        for form in forms_that_fit(value):
            if declared in (None, form.type) and (mentions := typed.giving(form, value)):
                explained[form][number] = max(mentions, key=lambda m: m.end - m.start)
    if not declared:
        explained = {f: own for f, own in explained.items() if _has_units(f, own, occurrences)}

    order = {name: place for place, name in enumerate(VALUE_TYPES)}
    left = set(range(len(occurrences)))
    chosen: list[Form] = []

    def merit(form: Form) -> tuple[int, ...]:
        """Between equals, the longer mentions win: "5 minutes" is a duration, and no number."""
        mentions = [mention for number, mention in explained[form].items() if number in left]
        return (
            len(mentions),
            sum(mention.end - mention.start for mention in mentions),
            sum(mention.type == form.type for mention in mentions),
            -order[form.type],
            -list(VALUE_TYPES[form.type].styles).index(form.style),
        )

    while explained:
        form = max(explained, key=merit)
        gained = left & explained.pop(form).keys()
        if gained and _is_no_chance(form, gained, left, occurrences):
            left -= gained
            values = [occurrences[number].value for number in gained]
            chosen.append(form._replace(cast=_cast_of(values)))
    for form in chosen[:1]:
        if (
            sum(typed.is_now(form, value) for typed, value in map(occurrences.__getitem__, left))
            > 1
        ):
            chosen.append(form._replace(unspoken=True))
    return chosen


def _has_units(
    form: Form, explained: Mapping[int, Mention], occurrences: Sequence[_Occurrence]
) -> bool:
    """Many forms can take a bare number. Only mentions of its own type show that one is meant."""
    if form.type == "number" or VALUE_TYPES[form.type].styles[form.style].pattern != NUMERIC:
        return True
    with_units = sum(m.type != "number" and not m.latent for m in explained.values())
    chances = sum(
        any(mention.type == form.type and not mention.latent for mention in typed.mentions)
        for typed, value in occurrences
        if form in forms_that_fit(value)
    )
    return with_units >= max(_WITH_UNITS * len(explained), _MAJORITY * chances)


def _is_no_chance(
    form: Form, gained: set[int], left: set[int], occurrences: Sequence[_Occurrence]
) -> bool:
    """Whether it explains enough of the values that are left, of those that it could."""
    if form == PLAIN_NUMBER:
        return True
    possible = sum(
        any(map(form.type_to_read, typed.mentions)) and form in forms_that_fit(value)
        for typed, value in map(occurrences.__getitem__, left)
    )
    is_text = all(isinstance(occurrences[number].value, str) for number in gained)
    is_repeated = len(gained) > 1 or form.style == "negative" or is_text
    return (is_repeated or len(occurrences) == 1) and 2 * len(gained) > possible


def _cast_of(values: Sequence[Value]) -> str:
    """The cast that gives the most of these as they are written."""
    numbers = [(_uncast(value), literal(value)) for value in values]
    return max(CASTS, key=lambda how: sum(literal(cast(n, how)) == want for n, want in numbers))


def _uncast(value: Value) -> Value:
    if isinstance(value, str) and len(value) == 3 and value.isalpha():
        return value.upper()
    try:
        return float(value) if isinstance(value, str) and value[-1:].isdecimal() else value
    except ValueError:
        return value


def siblings_of(nodes: Sequence[Node]) -> dict[int, list[int]]:
    """By parent: its children that have values."""
    children = defaultdict(list)
    for number, node in enumerate(nodes):
        if node.concept.value is not None:
            children[node.parent].append(number)
    return children


def infer_composites(
    annotations: Sequence[Annotation], paths: set[Path], of: TypedOf
) -> dict[Path, list[Form]]:
    """For each parent of the `paths`: the forms that spread one value over several children."""
    parents = {path[:-1] for path in paths}
    groups: dict[Path, list[_Siblings]] = defaultdict(list)
    for annotation in annotations:
        nodes = annotation.nodes
        for parent, children in siblings_of(nodes).items():
            path = nodes[parent].path
            has_candidate = path in parents and any(nodes[at].path in paths for at in children)
            if has_candidate and len(groups[path]) < _SAMPLE:
                concepts = (nodes[at].concept for at in children)
                values = tuple((c.label, c.value) for c in concepts if c.value is not None)
                groups[path].append(_Siblings(of(annotation), values))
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
        if count >= _MAJORITY * seen[label]:
            field_of.setdefault(label, field)

    members = {label: {label: field} for label, field in field_of.items()}
    for (one, other), count in together.most_common():
        if one in members and other in members:
            both = {(one, field_of[one]), (other, field_of[other])}
            shared = sum(any(both <= fields for fields in own) for own in by_mention)
            is_distinct = set(members[one].values()).isdisjoint(members[other].values())
            if shared >= _MAJORITY * count and is_distinct:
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
    if counts[best] < _MAJORITY * len(wanted):
        return None
    return best._replace(
        parts=tuple(p._replace(cast=_cast_of(values[p.label])) for p in best.parts)
    )


def _default_of(part: Part, values: Sequence[Value]) -> str | int:
    """What the examples might hold where a field is not said: the usual currency, or zero."""
    return str(Counter(values).most_common(1)[0][0]) if part.field == "currency" else 0
