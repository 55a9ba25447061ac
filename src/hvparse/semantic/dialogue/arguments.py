"""A meaning as a flat list of arguments, which can be taken out of one and put into another."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from hvparse.semantic.data.symbols import Path
from hvparse.trees.meaning import Concept, Meaning, Outline, outline

TOP_LEVEL = ""
"""In place of a root's label, for a root that is itself a value."""


class Argument(NamedTuple):
    """A slot with its value. A slot that repeats is one argument, with all its values."""

    root: str
    path: Path
    """The labels below the root."""
    concepts: tuple[Concept, ...]

    @property
    def has_value(self) -> bool:
        return any(concept.value is not None for concept in leaves(self.concepts))

    @property
    def values(self) -> tuple[Outline, ...]:
        """What it holds, whatever its own label is."""
        return outline(tuple([Concept("", *concept[1:]) for concept in self.concepts]))


def arguments_of(meaning: Meaning) -> list[Argument]:
    values = [root for root in meaning if root.value is not None]
    found = list(_arguments(TOP_LEVEL, (), values))
    for root in meaning:
        found += _arguments(root.label, (), root.children)
    return found


def _arguments(root: str, above: Path, siblings: Sequence[Concept]) -> Iterator[Argument]:
    by_label: dict[str, list[Concept]] = {}
    for concept in siblings:
        by_label.setdefault(concept.label, []).append(concept)
    for label, concepts in by_label.items():
        if len(concepts) == 1 and concepts[0].children:
            yield from _arguments(root, (*above, label), concepts[0].children)
        else:
            yield Argument(root, (*above, label), tuple(concepts))


def leaves(concepts: Sequence[Concept]) -> Iterator[Concept]:
    for concept in concepts:
        yield from leaves(concept.children) if concept.children else (concept,)


def without_spans(concept: Concept) -> Concept:
    children = concept.children and tuple(map(without_spans, concept.children))
    return Concept(concept.label, concept.value, None, None, children)


def with_spans_of(concepts: Sequence[Concept], part: Sequence[Concept]) -> list[Concept]:
    """The concepts, with the spans that some of them have in a `part` of the same meaning."""
    unused = list(part)
    marked = []
    for concept in concepts:
        twin = next((other for other in unused if _is_part_of(other, concept)), None)
        if twin is not None:
            unused.remove(twin)
            children = tuple(with_spans_of(concept.children, twin.children))
            concept = concept._replace(start=twin.start, end=twin.end, children=children)
        marked.append(concept)
    return marked


def _is_part_of(part: Concept, whole: Concept) -> bool:
    return (part.label, part.value) == (whole.label, whole.value) and all(
        any(_is_part_of(child, other) for other in whole.children) for child in part.children
    )


def pruned(concepts: Sequence[Concept], is_removed: Callable[[Concept], bool]) -> list[Concept]:
    """Without the removed concepts, and without the inner ones that this leaves empty."""
    kept = []
    for concept in concepts:
        children = pruned(concept.children, is_removed)
        if not is_removed(concept) and (children or not concept.children):
            kept.append(concept._replace(children=tuple(children)))
    return kept


def inserted(
    siblings: Sequence[Concept], path: Path, concepts: Sequence[Concept], order: Sequence[str]
) -> tuple[Concept, ...]:
    """With `concepts` at this path, placed among their siblings as in `order`."""
    label, *below = path
    labels = [sibling.label for sibling in siblings]
    if below and label in labels:
        at = labels.index(label)
        children = inserted(siblings[at].children, tuple(below), concepts, order)
        return (*siblings[:at], siblings[at]._replace(children=children), *siblings[at + 1 :])
    if below:
        new = [Concept(label, children=inserted((), tuple(below), concepts, order))]
    else:
        new = [Concept(label, *concept[1:]) for concept in concepts]
    later = order[order.index(label) :] if label in order else ()
    at = next((at for at, other in enumerate(labels) if other in later), len(labels))
    return (*siblings[:at], *new, *siblings[at:])
