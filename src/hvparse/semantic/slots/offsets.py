"""The offsets of typed values: a mention may hold several, or cover other concepts' words."""

from collections.abc import Sequence
from typing import Any

from hvparse.semantic.data.forms import Parts, is_same
from hvparse.semantic.data.mentions import Mention, is_within, overlaps
from hvparse.semantic.slots.edges import enclosing
from hvparse.text.tokens import Span
from hvparse.trees.meaning import Concept
from hvparse.values import BARE


def parts_as_concepts(
    parts: Parts, span: Span, text: str, mentions: Sequence[Mention]
) -> list[Concept]:
    """Each has the offsets of its own number, if that was said. One more has the longest rest."""
    numbers = [m for m in mentions if m.type in BARE and is_within(m, span)]
    spans: dict[str, Span] = {}
    for label, value in parts:
        for mention in numbers:
            is_free = not any(overlaps(mention, taken) for taken in spans.values())
            if is_free and is_same(_number_of(mention, text), value):
                spans[label] = mention.start, mention.end
                break
    if unplaced := [label for label, _ in parts if label not in spans]:
        edges = [span[0], *sorted(edge for own in spans.values() for edge in own), span[1]]
        gaps = (_stripped(text, *gap) for gap in zip(edges[::2], edges[1::2], strict=True))
        start, end = max(gaps, key=lambda gap: gap[1] - gap[0])
        if start < end:
            spans[unplaced[0]] = start, end
    concepts = [Concept(label, value, *spans.get(label, (None, None))) for label, value in parts]
    return sorted(concepts, key=lambda concept: span[1] if concept.start is None else concept.start)


def _number_of(mention: Mention, text: str) -> Any:
    said = text[mention.start : mention.end]
    if said.isdecimal():
        return int(said)
    reading = mention.reading(None, mention.type, {})
    return reading and reading.value


def clear_of(concepts: Sequence[Concept], span: Span, text: str) -> list[Concept]:
    """With the concepts that do not hold the value at `span` cut back, so no siblings overlap.

    A parent keeps the side that its children are on.
    """
    cleared = []
    for concept in concepts:
        start = concept.start
        end = concept.end
        if start is not None and end is not None and start < span[1] and span[0] < end:
            children = tuple(clear_of(concept.children, span, text))
            if not _holds(concept, span):
                goes_on = any((child.start or 0) >= span[1] for child in children)
                start, end = (start, span[0]) if start < span[0] and not goes_on else (span[1], end)
                start, end = enclosing(*_stripped(text, start, end), children)
            concept = concept._replace(start=start, end=end, children=children)
            if start >= end:
                concept = concept._replace(start=None, end=None)
        cleared.append(concept)
    return cleared


def _holds(concept: Concept, span: Span) -> bool:
    if concept.children:
        return any(_holds(child, span) for child in concept.children)
    if concept.value is None or concept.start is None or concept.end is None:
        return False
    return span[0] <= concept.start and concept.end <= span[1]


def _stripped(text: str, start: int, end: int) -> Span:
    inside = text[start:end]
    return end - len(inside.lstrip()), start + len(inside.rstrip())
