"""Infers each slot's type and written forms from examples that have no marked spans.

A form *explains* a value if it writes some reading of some mention in the text as that value. A
slot's forms are chosen by greedy set cover: the one that explains the most values, then the one
that explains the most of the rest, while enough are explained to rule out chance.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from hvparse.semantic.data.annotation import Annotation, Node
from hvparse.semantic.data.forms import CASTS, PLAIN_NUMBER, Form, cast, forms_that_fit
from hvparse.semantic.data.mentions import Mention
from hvparse.semantic.data.symbols import Path
from hvparse.semantic.data.typed_examples import TypedExample
from hvparse.semantic.data.value_types import NUMERIC, VALUE_TYPES
from hvparse.text.tokens import words_of
from hvparse.trees.meaning import Value, literal

SAMPLE = 150  # Values of a slot; more would change nothing.
MAJORITY = 0.6
_WITH_UNITS = 0.3  # The least share of a form's mentions that must be more than a bare number.
_REWRITTEN = 0.1  # The least ratio of a typed slot's rewritten strings to those that are copied.
# Text that is in these forms is taken for a date or a time even where it is copied as it stands.
_STANDARD = re.compile(r"\d\d?:\d\d(:\d\d)?|\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")

TypedOf = Callable[[Annotation], TypedExample]


class _Occurrence(NamedTuple):
    typed: TypedExample
    value: Value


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
    annotations: Sequence[Annotation],
    paths: set[Path],
    declared: Mapping[str, str],
    typed_of: TypedOf,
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
        ranks = []
        for _, value in own:
            turns[value] += 1
            ranks.append(turns[value])
        sample = [own[at] for at in sorted(range(len(own)), key=ranks.__getitem__)[:SAMPLE]]
        occurrences = [_Occurrence(typed_of(annotation), value) for annotation, value in sample]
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

    def preference(form: Form) -> tuple[int, ...]:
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
        form = max(explained, key=preference)
        gained = left & explained.pop(form).keys()
        if gained and _has_support(form, gained, left, occurrences):
            left -= gained
            values = [occurrences[number].value for number in gained]
            chosen.append(form._replace(cast=cast_of(values)))
    for form in chosen[:1]:
        unexplained = (occurrences[number] for number in left)
        if sum(typed.is_now(form, value) for typed, value in unexplained) > 1:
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
    return with_units >= max(_WITH_UNITS * len(explained), MAJORITY * chances)


def _has_support(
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


def cast_of(values: Sequence[Value]) -> str:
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
