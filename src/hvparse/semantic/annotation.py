"""From an example's meaning to a constraint: which words, if any, each value can come from."""

import dataclasses
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hvparse.lattice.constraint import Constraint, constrain
from hvparse.semantic.settings import Settings
from hvparse.semantic.symbols import BOTTOM, OUT_OF_SCOPE, Kind, Path, Symbol
from hvparse.text.catalog import Catalog, PhraseFinder
from hvparse.text.numbers import LONGEST_NUMBER, Numbers
from hvparse.text.tokens import Span, Tokens, tokenize, words_of
from hvparse.trees.examples import Example
from hvparse.trees.meaning import Concept, Value, as_text, comparable, literal

_MOST_RETRIES = 40


class Default(NamedTuple):
    """The value that a slot has when no word gives it one, and the labels it is written before."""

    literal: str
    before: list[str]


Defaults = Mapping[Path, Default]


class Node(NamedTuple):
    parent: int
    path: Path
    concept: Concept
    marked: Span | None
    copies: tuple[Span, ...]
    """The spans that its value can be copied from."""


@dataclass(slots=True)
class Annotation:
    """An example's words and concepts. Parents come first; node 0 stands above the roots."""

    example: Example
    tokens: Tokens
    nodes: list[Node]
    implied: bool = False
    """There are too few words to evoke its values, so their parents imply them."""
    crowded: bool = False
    """A value gave up words that another also claimed."""


@dataclass(slots=True)
class Spoken:
    """The concepts of an example that take words, as the lattice sees them."""

    annotation: Annotation
    sources: list[int]
    """The annotation's node for each of these."""
    parents: list[int]
    symbols: list[Symbol]
    pins: list[tuple[Span, ...]]

    def has_fillers(self, settings: Settings) -> bool:
        """Whether words may stand outside every root. An intent that is always alone takes all."""
        roots = (node for node in self.annotation.nodes[1:] if node.parent == 0)
        return settings.several_roots or any(r.marked or r.concept.value is not None for r in roots)

    def constraint(self, settings: Settings, ranks: Sequence[float] | None) -> Constraint:
        return constrain(
            len(self.annotation.tokens.words),
            self.parents,
            self.symbols,
            self.pins,
            ranks=ranks,
            max_pushes=settings.max_pushes,
            fillers=self.has_fillers(settings),
        )


class Annotator:
    """Finds where values are copied from: equal words, a catalog alias, or a spelt number."""

    def __init__(self, catalog: Catalog, numbers: Numbers) -> None:
        self._numbers = numbers
        self._aliases = {
            phrase: {comparable(value) for values in by_label.values() for value in values}
            for phrase, by_label in catalog.phrases.items()
        }
        self._finder = PhraseFinder(catalog.phrases)

    def annotate(self, example: Example) -> Annotation:
        tokens = tokenize(example.text)
        nodes = [Node(0, (), Concept(""), None, ())]
        latest = {0: 0}
        for path, concept in example.meaning.walk():
            marked = None
            if concept.start is not None and concept.end is not None:
                marked = tokens.covering(concept.start, concept.end)
            copies = () if concept.value is None else self._copies(concept.value, tokens.words)
            if marked:
                copies = (
                    (marked,) if any(marked[0] <= s < e <= marked[1] for s, e in copies) else ()
                )
            latest[len(path)] = len(nodes)
            nodes.append(Node(latest[len(path) - 1], path, concept, marked, copies))
        return Annotation(example, tokens, nodes)

    def _copies(self, value: Value, words: list[str]) -> tuple[Span, ...]:
        spelling = words_of(as_text(value))
        spans = set(_equal_spans("".join(spelling), words) if isinstance(value, str) else ())
        if isinstance(value, int | float) and not isinstance(value, bool):
            spans.update(self._number_spans(value, words))
        elif len(spelling) == 1 and spelling[0][-1].isdecimal() and not spans:
            spans.update(self._number_spans(self._numbers.read(spelling), words))
        if self._aliases:
            wanted = comparable(value)
            for start, phrase in self._finder.every(words):
                if wanted in self._aliases[phrase]:
                    spans.add((start, start + len(phrase)))
        return tuple(sorted(spans))

    def _number_spans(self, number: float | None, words: list[str]) -> Iterator[Span]:
        for start, word in enumerate(words):
            if number is not None and self._numbers.is_part(word):
                for end in range(start + 1, min(start + LONGEST_NUMBER, len(words)) + 1):
                    if self._numbers.read(words[start:end]) == number:
                        yield start, end


def _equal_spans(spelling: str, words: list[str]) -> Iterator[Span]:
    for start, joined in enumerate(words):
        end = start + 1
        while spelling.startswith(joined):
            if joined == spelling:
                yield start, end
            if end == len(words):
                break
            joined += words[end]
            end += 1


def spoken_part(annotation: Annotation, defaults: Defaults) -> Spoken:
    spoken = Spoken(annotation, [0], [0], [BOTTOM], [()])
    renumbered = {0: 0}
    for source, (parent, path, concept, marked, copies) in enumerate(annotation.nodes[1:], start=1):
        if concept.value is None or copies:
            symbol = Symbol(concept.label, Kind.COPIED if copies else Kind.PLAIN)
        else:
            symbol = Symbol(concept.label, Kind.EVOKED, literal(concept.value))
            if not marked and path in defaults and defaults[path].literal == symbol.literal:
                continue
            if not marked and annotation.implied and parent:
                above = spoken.symbols[renumbered[parent]]
                implied = ", ".join(filter(None, [above.literal, str(concept)]))
                spoken.symbols[renumbered[parent]] = above._replace(literal=implied)
                continue
        renumbered[source] = len(spoken.sources)
        spoken.sources.append(source)
        spoken.parents.append(renumbered[parent])
        spoken.symbols.append(symbol)
        spoken.pins.append((marked,) if marked else copies)
    if len(annotation.nodes) == 1:
        return Spoken(annotation, [0, 0], [0, 0], [BOTTOM, OUT_OF_SCOPE], [(), ()])
    return spoken


def compromises(annotation: Annotation) -> Iterator[Annotation]:
    """Ways out when the words do not go round: imply values, or give up copies, shortest first."""
    yield dataclasses.replace(annotation, implied=True)
    nodes = annotation.nodes
    copied = [number for number, node in enumerate(nodes) if node.copies and not node.marked]
    copied.sort(key=lambda number: min(end - start for start, end in nodes[number].copies))
    few = itertools.chain(itertools.combinations(copied, 1), itertools.combinations(copied, 2))
    for given_up in [*itertools.islice(few, _MOST_RETRIES), *([copied] if copied else [])]:
        changed = [n._replace(copies=()) if i in given_up else n for i, n in enumerate(nodes)]
        for implied in (False, True):
            yield Annotation(annotation.example, annotation.tokens, changed, implied, crowded=True)
