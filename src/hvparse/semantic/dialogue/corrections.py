"""Corrections, such as "make it 4", which change one value of the last call and name no tool.

A small log shows each wording after one tool or two, and would teach that it means that tool. So
a slot with few corrections borrows those of other slots that hold the same kind of value.
"""

import dataclasses
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hvparse.semantic.data.roots import name_in_words
from hvparse.semantic.dialogue.arguments import without_spans
from hvparse.text.tokens import words_of
from hvparse.trees.examples import Example
from hvparse.trees.meaning import Concept, Meaning, Value
from hvparse.values import Grammar, longest

_ENOUGH_WORDINGS = 4
# A word names a tool if this share of the tool's own requests have it, and no other tool's do.
_NAMING_SHARE = 0.3
_DIGIT = re.compile(r"\d")
_NUMBER = "number"


class Correction(NamedTuple):
    example: Example
    slot: Concept
    """The one that it changes."""
    wording: tuple[str, ...]
    """Its words around the value."""


def find_corrections(examples: Sequence[Example], language: str) -> list[Correction]:
    grammar = Grammar.of(language)
    naming = _naming_words(examples)
    found = []
    for example in filter(_continues, examples):
        (call,) = example.meaning
        before = {slot[:2] for root in example.context or () for slot in root.children}
        changed = [slot for slot in call.children if slot[:2] not in before]
        mentions = longest(grammar.matches(example.text))
        if len(changed) != 1 or len(mentions) != 1:
            continue
        (slot,) = changed
        (mention,) = mentions
        values = {reading.value for reading in mention.readings(example.now)}
        if mention.type == "number":
            is_plain = values == {slot.value}
        else:  # Each slot has its own idea of "at 7".
            is_clear = mention.type == "date" or (mention.type == "time" and len(values) == 1)
            is_plain = is_clear and _kind_of(slot.value) not in ("", _NUMBER)
        words = words_of(f"{example.text[: mention.start]} {example.text[mention.end :]}")
        if is_plain and words and naming[call.label].isdisjoint(words):
            found.append(Correction(example, without_spans(slot), tuple(words)))
    return found


def borrowed(
    corrections: Sequence[Correction], examples: Sequence[Example], language: str
) -> Iterator[Example]:
    """Each is a correction's text, after another tool's call."""
    wordings: dict[tuple[str, str], set[tuple[str, ...]]] = defaultdict(set)
    for example, slot, wording in corrections:
        wordings[example.meaning[0].label, slot.label].add(wording)
    counts = Counter(correction.wording for correction in corrections)
    commonest = sorted(corrections, key=lambda correction: -counts[correction.wording])
    for (root, label, kind), calls in _correctable_calls(examples, language).items():
        own = wordings[root, label]
        for example, slot, wording in commonest:
            if len(own) >= _ENOUGH_WORDINGS or wording in own or _kind_of(slot.value) != kind:
                continue
            # A value that the text has by chance would be learnt as said.
            apart = [c for c in calls if not any(str(s.value) in example.text for s in c.children)]
            if apart:
                own.add(wording)
                call = apart[len(own) % len(apart)]
                slots = (
                    slot._replace(label=label) if c.label == label else c for c in call.children
                )
                meaning = Meaning([call._replace(children=tuple(slots))])
                yield dataclasses.replace(
                    example, meaning=meaning, context=Meaning([call]), prompt=None, hypotheses=()
                )


def after_fuller_calls(examples: Sequence[Example]) -> Iterator[Example]:
    """Follow-ups that had nothing to carry, each after a call that has more slots.

    "And in Rome?" after `weather(city=…)` does not show that it would keep a date. It is taken to,
    if its first word is in no fresh request, and unless the tool has many follow-ups to go by.
    """
    fresh = [example for example in examples if not _continues(example)]
    fresh_words = {word for example in fresh for word in words_of(example.text)}
    calls: dict[str, list[Concept]] = defaultdict(list)
    for example in fresh:
        for root in example.meaning:
            calls[root.label].append(root)
    follow_ups = list(filter(_continues, examples))
    counts = Counter(example.meaning[0].label for example in follow_ups)
    for example in follow_ups:
        (call,) = example.meaning
        labels = {slot.label for slot in call.children}
        earlier = next(root for root in example.context or () if root.label == call.label)
        is_bare = labels == {slot.label for slot in earlier.children}
        is_elliptical = fresh_words.isdisjoint(words_of(example.text)[:1])
        if is_bare and is_elliptical and counts[call.label] <= _ENOUGH_WORDINGS:
            fullest = max(calls[call.label], key=lambda root: len(root.children), default=call)
            if extra := tuple(without_spans(c) for c in fullest.children if c.label not in labels):
                yield dataclasses.replace(
                    example,
                    meaning=Meaning([call._replace(children=call.children + extra)]),
                    context=Meaning([earlier._replace(children=earlier.children + extra)]),
                )


def _continues(example: Example) -> bool:
    """Whether it is one call, of a tool that its context has."""
    labels = {root.label for root in example.context or ()}
    return len(example.meaning) == 1 and example.meaning[0].label in labels


def _kind_of(value: Value | None) -> str:
    """A number; or the shape of a string with digits, such as "00:00"; or ""."""
    if type(value) in (int, float):
        return _NUMBER
    return _DIGIT.sub("0", value) if isinstance(value, str) and _DIGIT.search(value) else ""


def _naming_words(examples: Sequence[Example]) -> dict[str, set[str]]:
    """By root: the words that point to it, in requests that do not follow up on it."""
    requests: Counter[str] = Counter()
    uses: dict[str, Counter[str]] = defaultdict(Counter)
    for example in examples:
        for root in () if _continues(example) else example.meaning:
            requests[root.label] += 1
            for word in set(words_of(example.text)):
                uses[word][root.label] += 1
    roots = {root.label for example in examples for root in example.meaning}
    naming = {root: set(words_of(name_in_words(root))) for root in roots}
    for word, counts in uses.items():
        (label, count), *others = counts.most_common()
        if not others and count >= _NAMING_SHARE * requests[label]:
            naming[label].add(word)
    return naming


def _correctable_calls(
    examples: Sequence[Example], language: str
) -> dict[tuple[str, str, str], list[Concept]]:
    """By root, slot and kind of value: the calls in which no other slot holds that kind."""
    grammar = Grammar.of(language)
    calls: dict[tuple[str, str, str], list[Concept]] = defaultdict(list)
    converted = set()  # As is `seconds=300` for "5 minutes", which "make it 4" would not set to 4.
    for example in examples:
        if len(example.meaning) != 1 or _continues(example):
            continue
        call = without_spans(example.meaning[0])
        kinds = [_kind_of(slot.value) for slot in call.children]
        numbers = (m.reading() for m in grammar.matches(example.text) if m.type == "number")
        said = {reading.value for reading in numbers if reading}
        for slot, kind in zip(call.children, kinds, strict=True):
            if kind == _NUMBER and slot.value not in said:
                converted.add((call.label, slot.label, kind))
            elif kind and kinds.count(kind) == 1:
                calls[call.label, slot.label, kind].append(call)
    return {key: own for key, own in calls.items() if key not in converted}
