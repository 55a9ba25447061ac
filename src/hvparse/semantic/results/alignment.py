"""Finding the words of each concept, when the meaning is known."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from hvparse.lattice.corpus import Corpus
from hvparse.runtime.kernel import Floats, Ints
from hvparse.semantic.crf.loss import Cells, weigh_cells
from hvparse.semantic.data.annotation import Annotator, Spoken
from hvparse.semantic.data.mentions import Mention
from hvparse.semantic.data.pinning import wanted_of
from hvparse.semantic.data.preparation import Alignable, Unaligned, known_to, node_stacks, prepare
from hvparse.semantic.dialogue.arguments import with_spans_of
from hvparse.semantic.dialogue.spoken import SpokenFinder
from hvparse.semantic.dialogue.turns import without_carried
from hvparse.semantic.results.text_parser import TextParser
from hvparse.semantic.slots.edges import enclosing, fitted
from hvparse.semantic.slots.offsets import parts_as_concepts
from hvparse.trees.examples import Example
from hvparse.trees.meaning import Concept, Meaning

_LETTERS_A_BATCH = 6000


def align(parser: TextParser, examples: Sequence[Example]) -> Iterator[Example | Unaligned]:
    """Each example with the spans of its likeliest path. A carried value gets none."""
    model = parser.model
    if model.dialogue.carrying is None:
        return _align_spoken(parser, examples)
    find_spoken = SpokenFinder(
        model.values.catalog, model.values.numbers, model.values.preprocessor.slot_types
    )
    spoken = without_carried(model.dialogue.carrying, examples, find_spoken)
    return map(_with_carried, examples, _align_spoken(parser, spoken))


def _with_carried(whole: Example, part: Example | Unaligned) -> Example | Unaligned:
    if isinstance(part, Unaligned):
        return part._replace(example=whole)
    return dataclasses.replace(whole, meaning=Meaning(with_spans_of(whole.meaning, part.meaning)))


def _align_spoken(parser: TextParser, examples: Sequence[Example]) -> Iterator[Example | Unaligned]:
    model = parser.model
    labels = model.output_constraints.utterance_labels
    annotator = Annotator(model.values.catalog, model.values.numbers, utterance_labels=labels)
    templates = model.inventory.templates
    preprocessor = model.values.preprocessor
    letters = itertools.accumulate(len(example.text) + 1 for example in examples)
    for _, some in itertools.groupby(examples, lambda _: next(letters) // _LETTERS_A_BATCH):
        given = list(some)
        sentences = preprocessor([example.utterance for example in given])
        batch = list(map(annotator.annotate, given, sentences.tokens()))
        preprocessor.slot_types.pin(batch, model.inventory.symbols)
        annotator.fit_templates(batch, templates)
        prepared = prepare(batch, model.defaults, model.settings)
        for number, item in enumerate(prepared):
            if isinstance(known_to(model.inventory, item), Unaligned):
                # Training may have had a value evoked or framed, where it now seems to be copied.
                strict = annotator.annotate(
                    batch[number].example, batch[number].tokens, fuzzy=False
                )
                for at, node in enumerate(strict.nodes):
                    if (node.concept.label, "") not in templates:
                        strict.nodes[at] = node._replace(copies=())
                preprocessor.slot_types.pin([strict], model.inventory.symbols)
                annotator.fit_templates([strict], templates)
                (item,) = prepare([strict], model.defaults, model.settings)
                prepared[number] = known_to(model.inventory, item)
        alignable = [_in_order(parser, item) for item in prepared if isinstance(item, Alignable)]
        corpus, weights = _weigh(parser, alignable)
        ordered = iter(alignable)
        cells = corpus.best_paths(weights)
        nodes = (
            corpus.cell_nodes[own] - first if own[0] >= 0 else own[:0]
            for own, first in zip(
                np.split(cells, corpus.word_starts[1:-1]), corpus.node_starts, strict=False
            )
        )
        for number, (example, item) in enumerate(zip(given, prepared, strict=True)):
            if isinstance(item, Unaligned):
                yield item._replace(example=example)
            else:
                yield _with_spans(
                    example, next(ordered), next(nodes), sentences.mentions_of(number)
                )


def _weigh(parser: TextParser, examples: Sequence[Alignable]) -> tuple[Corpus, Floats]:
    """The examples' constraint graphs, and the model's weight for each of their cells."""
    corpus = Corpus([example.constraint for example in examples])
    inventory = parser.model.inventory
    states = corpus.cell_states(inventory.stacks, node_stacks(examples, inventory))
    utterances = [spoken.annotation.example.utterance for spoken, _ in examples]
    emissions, columns = parser.decoder.score(parser.model.values.preprocessor(utterances))
    cells = Cells(corpus.word_starts, corpus.cell_starts, corpus.cell_steps, states)
    weights = np.zeros(len(states))
    every = np.arange(len(examples))
    weigh_cells(
        parser.decoder.space.lattice.states,
        cells,
        every,
        parser.decoder.transitions,
        emissions,
        weights,
    )
    if columns.size:
        said = columns[corpus.cell_words, inventory.stacks.column_of_state[states]]
        weights *= np.exp(np.where(corpus.cell_pops, 0.0, said), dtype=np.float64)
    return corpus, weights


def _in_order(parser: TextParser, example: Alignable) -> Alignable:
    """A relaxed graph may skip or repeat concepts, so it only suggests an order for them."""
    spoken, constraint = example
    if not constraint.shape.relaxed:
        return example
    corpus, weights = _weigh(parser, [example])
    posteriors = np.zeros((len(spoken.parents), constraint.length))
    np.add.at(posteriors, (corpus.cell_nodes, corpus.cell_words), corpus.posteriors(weights, 1)[1])
    for node in range(len(posteriors) - 1, 0, -1):
        posteriors[spoken.parents[node]] += posteriors[node]
    ranks = posteriors.argmax(axis=1).tolist()
    return Alignable(spoken, spoken.constraint(parser.model.settings, ranks))


def _with_spans(
    original: Example, example: Alignable, tops: Ints, mentions: Sequence[Mention]
) -> Example | Unaligned:
    """`tops` [word] are nodes of the example's tree."""
    spoken, constraint = example
    tree = constraint.shape.tree
    if not len(tops):
        return Unaligned(original, "it has too many unordered siblings; mark some of their spans")
    spans: dict[int, tuple[int, int]] = {}
    _, starts, ends = spoken.annotation.tokens
    for start, end, top in zip(starts, ends, tops, strict=True):
        for node in tree.paths[top][1:]:
            source = spoken.sources[node]
            spans[source] = spans.get(source, (start, end))[0], end
    for source, (start, end) in spans.items():
        node = spoken.annotation.nodes[source]
        if node.copies and node.concept.value is not None and not node.form:
            spans[source] = fitted(original.text, start, end, node.concept.value)
        elif node.form:  # A mention may start or end with a mark, as "+5" and "7 p.m." do.
            tokens = spoken.annotation.tokens
            words = tokens.covering(start, end)
            alike = ((m.start, m.end) for m in mentions if tokens.covering(m.start, m.end) == words)
            spans[source] = next(alike, (start, end))
    rebuilt = _rebuilt(spoken, spans, mentions)
    roots = iter(rebuilt)
    has_node = {root.label for root in rebuilt}
    meaning = Meaning(next(roots) if root.label in has_node else root for root in original.meaning)
    return dataclasses.replace(original, meaning=meaning)


def _rebuilt(
    spoken: Spoken, spans: dict[int, tuple[int, int]], mentions: Sequence[Mention]
) -> Meaning:
    nodes = spoken.annotation.nodes
    children: list[list[Concept]] = [[] for _ in nodes]
    for number in range(len(nodes) - 1, 0, -1):
        concept = nodes[number].concept
        if nodes[number].parts and isinstance(parts := wanted_of(nodes[number]), tuple):
            text = spoken.annotation.example.text
            placed = parts_as_concepts(parts, spans.get(number, (0, 0)), text, mentions)
            children[nodes[number].parent] += reversed(placed)
            continue
        own = tuple(reversed(children[number]))
        if concept.start is None and number in spans:
            start, end = enclosing(*spans[number], own)
            concept = concept._replace(start=start, end=end)
        children[nodes[number].parent].append(concept._replace(children=own))
    return Meaning(reversed(children[0]))
