"""Marked spans: making concepts of them for readers, and finding them for writers."""

import bisect
import itertools
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from hvparse.errors import InputError, excerpt
from hvparse.text.tokens import Span, Tokens, tokenize, words_of
from hvparse.trees.examples import Example
from hvparse.trees.meaning import Concept, Meaning, Value, as_text, comparable, require_short
from hvparse.trees.normal_forms import normalised

_RUN = re.compile(r"\S+")


def label_of(name: str) -> str:
    return normalised("NFC", name.strip())


def slot(label: str, text: str, start: int, end: int, value: Value | None = None) -> Concept:
    """A leaf over some text, less the white space around it. Its value defaults to its words."""
    words = text[start:end].strip()
    if not words or not label.strip():
        raise InputError(f"the span {excerpt(label)} lacks its words or its label; correct it")
    start = text.index(words, start)
    return Concept(label_of(label), words if value is None else value, start, start + len(words))


def offset(item: Any) -> Any:
    """Data frames write 3 as 3.0 in a column that has nulls."""
    return int(item) if isinstance(item, float) and item.is_integer() else item


def under(intent: str, slots: Iterable[Concept]) -> tuple[Concept, ...]:
    """An intent with its slots. With no intent, the slots are the roots."""
    return (Concept(label_of(intent), children=tuple(slots)),) if intent.strip() else tuple(slots)


class Chunk(NamedTuple):
    """A piece of a text, and the label of its slot if it is one."""

    words: str
    label: str = ""
    value: Value | None = None


def from_chunks(chunks: Iterable[Chunk]) -> tuple[str, list[Concept]]:
    text = ""
    slots = []
    for words, label, value in chunks:
        start = len(text)
        text = require_short(text + words)
        if label:
            slots.append(slot(label, text, start, len(text), value))
    return text, slots


def is_said(value: Value, text: str) -> bool:
    """Whether a value's own words stand in a text."""
    words = " ".join(words_of(as_text(value)))
    return bool(words) and f" {words} " in f" {' '.join(words_of(text))} "


def spans_in(text: str, tokens: Sequence[str]) -> list[Span] | None:
    """Where tokens lie in the text that they were cut from, or None if it is another text."""
    spans = []
    end = 0
    for token in tokens:
        start = run.start() if (run := _RUN.search(text, end)) else len(text)
        end = start + len(token)
        if text[start:end] != token and text[start:end].lower() != token.lower():
            return None
        spans.append((start, end))
    return None if text[end:].strip() else spans


def joined(tokens: Sequence[str]) -> tuple[str, list[Span]]:
    starts = itertools.accumulate((len(token) + 1 for token in tokens), initial=0)
    return " ".join(tokens), [(s, s + len(token)) for token, s in zip(tokens, starts, strict=False)]


def cut(text: str, meaning: Meaning) -> list[Span]:
    """The text's runs between white space, also cut wherever a concept starts or ends."""
    edges = sorted({at for _, c in meaning.walk() for at in (c.start, c.end) if at is not None})
    spans: list[Span] = []
    for run in _RUN.finditer(text):
        start, end = run.span()
        inside = edges[bisect.bisect_right(edges, start) : bisect.bisect_left(edges, end)]
        spans += itertools.pairwise([start, *inside, end])
    return spans


def one_line(text: str) -> str:
    """Tabs and line breaks become spaces, so offsets hold."""
    return re.sub(r"[\t\n\v\f\r\x1c-\x1e\x85\u2028\u2029]", " ", text)


def repeats_its_words(concept: Concept, text: str) -> bool:
    """Whether a format that has only spans can give this concept's value back."""
    return concept.value is None or (
        concept.start is not None
        and comparable(concept.value) == comparable(text[concept.start : concept.end])
    )


def with_found_spans(example: Example) -> Meaning:
    """Mark each value that stands just once in the text, and each parent over its children."""
    taken = [(c.start or 0, c.end or 0) for _, c in example.meaning.walk() if not c.children]
    tokens = tokenize(example.text)

    def marked(concept: Concept) -> Concept:
        children = tuple(map(marked, concept.children))
        spans = [(c.start, c.end or 0) for c in children if c.start is not None]
        if concept.start is None and concept.value is not None:
            spans = _only_span(concept.value, tokens, taken)
            taken.extend(spans)
        if concept.start is not None or not spans:
            return concept._replace(children=children)
        start = min(start for start, _ in spans)
        end = max(end for _, end in spans)
        return Concept(concept.label, concept.value, start, end, children)

    if is_one_intent(example.meaning):  # It takes the whole text.
        (root,) = example.meaning
        return Meaning([root._replace(children=tuple(map(marked, root.children)))])
    return Meaning(map(marked, example.meaning))


def fully_marked(example: Example) -> Meaning:
    """`with_found_spans`, where every concept but a lone intent must end up with one."""
    meaning = with_found_spans(example)
    for path, concept in reversed(list(meaning.walk())):
        if concept.start is None and not (len(path) == 1 and is_one_intent(meaning)):
            raise InputError(
                f"nothing says which words express {excerpt(str(concept))} "
                "(`hvparse align` marks spans)"
            )
    return meaning


def is_one_intent(meaning: Sequence[Concept]) -> bool:
    return len(meaning) == 1 and meaning[0].value is None


def _only_span(value: Value, tokens: Tokens, taken: Sequence[Span]) -> list[Span]:
    words = words_of(as_text(value))
    found = [
        (tokens.starts[at], tokens.ends[at + len(words) - 1])
        for at in range(len(tokens.words))
        if words and tokens.words[at : at + len(words)] == words
    ]
    free = (span for span in found if all(b <= span[0] or span[1] <= a for a, b in taken))
    first_two = list(itertools.islice(free, 2))
    return first_two if len(first_two) == 1 else []


def require_apart(siblings: Iterable[Concept], text: str) -> None:
    """For formats that mark a text once, from left to right."""
    ordered = sorted(siblings, key=lambda concept: concept.start or 0)
    for left, right in itertools.pairwise(ordered):
        if (left.end or 0) > (right.start or 0):
            raise InputError(
                f"{excerpt(left.label)} and {excerpt(right.label)} overlap in {excerpt(text)}"
            )
