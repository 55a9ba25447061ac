"""From an example's meaning to a constraint: which words, if any, each value can come from.

A value is *copied* if some span says it, and its concept is pinned to one such span. Otherwise it
is *evoked*: label and value become one symbol, whose words training finds. A default takes no word.
"""

import dataclasses
import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hvparse.lattice.constraint import Constraint, constrain
from hvparse.semantic.data.copies import CopyFinder
from hvparse.semantic.data.forms import Form
from hvparse.semantic.data.gazetteer import Gazetteer
from hvparse.semantic.data.settings import Settings
from hvparse.semantic.data.symbols import BOTTOM, OUT_OF_SCOPE, Kind, Path, Symbol, Tree
from hvparse.semantic.data.templates import fit_template
from hvparse.text.catalog import Catalog
from hvparse.text.numbers import Numbers
from hvparse.text.tokens import Span, Tokens
from hvparse.trees.examples import Example
from hvparse.trees.meaning import Concept, literal
from hvparse.values import TEMPORAL

_MOST_RETRIES = 40
_USUALLY_COPIED = 5  # A slot that was copied this many times is expected to have a value.


class Default(NamedTuple):
    """The value that a slot has when no word gives it one, and the labels it is written before."""

    literal: str
    before: list[str]


Defaults = Mapping[Path, Default]


class Node(NamedTuple):
    """A concept of an example, and where it may be in the text."""

    parent: int
    path: Path
    concept: Concept
    marked: Span | None
    """The span that the example gives it."""
    copies: tuple[Span, ...]
    """The spans that its value can be copied from."""
    template: str = ""
    """Set if those hold only the value's numbers, or a mention of its type."""
    form: Form | None = None
    """How it is written, if it has a type."""
    parts: tuple[Concept, ...] = ()
    """The siblings that it stands for, if it is a composite value."""
    lacks_value: bool = False
    """Set for a slot whose example left its value out. It is learnt as a copy of any words."""


_ABOVE_THE_ROOTS = Node(0, (), Concept(""), None, ())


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
    has_guessed_now: bool = False
    """Its example had no `now`, and was given one that suits its dates."""

    def offsets(self, words: Span) -> Span:
        return self.tokens.starts[words[0]], self.tokens.ends[words[1] - 1]

    def copied_offsets(self) -> list[Span]:
        """Of every span that a value can be copied from."""
        return [self.offsets(span) for node in self.nodes for span in node.copies]


@dataclass(slots=True)
class Spoken:
    """The concepts of an example that take words, as the lattice sees them."""

    annotation: Annotation
    sources: list[int]
    """The annotation's node for each of these."""
    parents: tuple[int, ...]
    symbols: tuple[Symbol, ...]
    pins: list[tuple[Span, ...]]
    """The spans that each may take; with none, any will do."""

    @property
    def tree(self) -> Tree:
        return self.parents, self.symbols

    def has_fillers(self, settings: Settings) -> bool:
        """Whether words may stand outside every root. An intent that is always alone takes all."""
        for node in self.annotation.nodes[1:]:
            if node.parent == 0 and (node.marked or node.concept.value is not None):
                return True
        return settings.several_roots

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
    """Finds where each value is copied from."""

    def __init__(
        self, catalog: Gazetteer, numbers: Numbers, *, utterance_labels: Collection[str] = ()
    ) -> None:
        """Roots with the `utterance_labels` take no words, and get no node."""
        self._utterance_labels = frozenset(utterance_labels)
        self._numbers = numbers
        self._finder = CopyFinder(catalog, numbers)

    def annotate(self, example: Example, tokens: Tokens, *, fuzzy: bool = True) -> Annotation:
        """`fuzzy` also finds values that are inflected or mistyped."""
        annotation = Annotation(example, tokens, [_ABOVE_THE_ROOTS])
        roots = [root for root in example.meaning if root.label not in self._utterance_labels]
        self._add_nodes(annotation, roots, 0, fuzzy)
        return annotation

    def _add_nodes(
        self, annotation: Annotation, siblings: Sequence[Concept], parent: int, fuzzy: bool
    ) -> None:
        nodes = annotation.nodes
        tokens = annotation.tokens
        above = nodes[parent].path
        for concept in siblings:
            label, value, start, end, children = concept
            marked = None if start is None or end is None else tokens.covering(start, end)
            copies = () if value is None else self._finder.copies(value, tokens.words, fuzzy=fuzzy)
            copies = _within(marked, copies) if marked else copies
            nodes.append(Node(parent, (*above, label), concept, marked, copies))
            if children:
                self._add_nodes(annotation, children, len(nodes) - 1, fuzzy)

    def fit_templates(
        self, annotations: Sequence[Annotation], known: Collection[tuple[str, str]] | None = None
    ) -> None:
        """Copy the numbers of uncopied values, where their label and template are `known`.

        In training, a template is one that gives a label more than one value.
        """
        found = []
        values = defaultdict(set)
        for annotation in annotations:
            for number, node in enumerate(annotation.nodes):
                if node.concept.value is not None and not (node.copies or node.form):
                    words = annotation.tokens.words
                    template, spans = fit_template(node.concept.value, words, self._numbers)
                    if copies := _within(node.marked, spans):
                        fitted = node._replace(copies=copies, template=template)
                        found.append((annotation, number, fitted))
                        values[node.concept.label, template].add(node.concept.value)
        if known is None:
            known = {key for key, given in values.items() if len(given) > 1}
        for annotation, number, node in found:
            if (node.concept.label, node.template) in known:
                annotation.nodes[number] = node


def mark_missing_values(annotations: Sequence[Annotation]) -> None:
    """If just one example gives a slot no value, assume that its author forgot the value.

    Otherwise the model would learn to drop the value of any text that is worded like that one.
    """
    copied: Counter[Path] = Counter()
    bare = defaultdict(list)
    for annotation in annotations:
        for number, node in enumerate(annotation.nodes[1:], start=1):
            if node.copies and not node.template:
                copied[node.path] += 1
            elif node.concept.value is None and not node.concept.children:
                bare[node.path].append((annotation, number))
    for path, uses in bare.items():
        if len(uses) == 1 and copied[path] >= _USUALLY_COPIED:
            ((annotation, number),) = uses
            annotation.nodes[number] = annotation.nodes[number]._replace(lacks_value=True)


def _within(marked: Span | None, copies: tuple[Span, ...]) -> tuple[Span, ...]:
    """A marked span that holds a copy is the only one."""
    if marked is None:
        return copies
    return (marked,) if any(marked[0] <= s < e <= marked[1] for s, e in copies) else ()


def spoken_part(annotation: Annotation, defaults: Defaults) -> Spoken:
    """Without the defaults and implied values, which take no word."""
    if len(annotation.nodes) == 1:
        return Spoken(annotation, [0, 0], (0, 0), (BOTTOM, OUT_OF_SCOPE), [(), ()])
    sources = [0]
    parents = [0]
    symbols = [BOTTOM]
    renumbered = {0: 0}
    pins: list[tuple[Span, ...]] = [()]
    for source, node in enumerate(annotation.nodes[1:], start=1):
        concept = node.concept
        if node.copies or node.form or concept.value is None:
            is_copied = bool(node.copies or node.form or node.lacks_value)
            symbol = _symbol(concept.label, is_copied, node.template)
        else:
            symbol = Symbol(concept.label, Kind.EVOKED, literal(concept.value))
            default = defaults.get(node.path)
            if not node.marked and default and default.literal == symbol.literal:
                continue
            if not node.marked and annotation.implied and node.parent:
                above = symbols[renumbered[node.parent]]
                implied = ", ".join(filter(None, [above.literal, str(concept)]))
                symbols[renumbered[node.parent]] = above._replace(literal=implied)
                continue
        renumbered[source] = len(sources)
        sources.append(source)
        parents.append(renumbered[node.parent])
        symbols.append(symbol)
        pins.append((node.marked,) if node.marked else node.copies)
    return Spoken(annotation, sources, tuple(parents), tuple(symbols), pins)


@functools.lru_cache(maxsize=1 << 14)
def _symbol(label: str, copied: bool, template: str) -> Symbol:
    """Examples share these, so that their trees compare quickly."""
    return Symbol(label, Kind.COPIED, template) if copied else Symbol(label, Kind.PLAIN)


def relaxations(annotation: Annotation) -> Iterator[Annotation]:
    """For an example with too few words: imply its values, or give up copies, shortest first."""
    yield dataclasses.replace(annotation, implied=True)
    nodes = annotation.nodes
    copied = [number for number, node in enumerate(nodes) if node.copies and not node.marked]
    copied.sort(key=lambda number: min(end - start for start, end in nodes[number].copies))
    few = itertools.chain(itertools.combinations(copied, 1), itertools.combinations(copied, 2))
    for given_up in [*itertools.islice(few, _MOST_RETRIES), *([copied] if copied else [])]:
        changed = [_uncopied(n) if i in given_up else n for i, n in enumerate(nodes)]
        for implied in (False, True):
            yield dataclasses.replace(annotation, nodes=changed, implied=implied, crowded=True)


def _uncopied(node: Node) -> Node:
    """Its value is evoked; but a date or a time may be read from any word of a shared mention."""
    keeps_form = node.form is not None and (node.form.type in TEMPORAL or node.parts)
    return node._replace(copies=(), form=node.form if keeps_form else None)


def repeated_values(annotations: Iterable[Annotation]) -> Catalog:
    """The copied values that recur, by label. One seen once would match only itself."""
    counts = Counter(
        (node.concept.label, " ".join(annotation.tokens.words[start:end]))
        for annotation in annotations
        for node in annotation.nodes
        for start, end in node.copies
        if not node.form
    )
    entries = defaultdict(list)
    for (label, phrase), count in counts.items():
        if count > 1:
            entries[label].append(phrase)
    return Catalog(entries)
