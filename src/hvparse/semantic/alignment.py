"""Finding the words of each concept, when the meaning is known."""

import dataclasses
from collections.abc import Iterator, Sequence

import numpy as np

from hvparse.lattice.corpus import Corpus
from hvparse.semantic.annotation import Annotator, Spoken
from hvparse.semantic.edges import enclosing, fitted
from hvparse.semantic.model import Model
from hvparse.semantic.preparation import Alignable, Unaligned, known_to, node_stacks, prepare
from hvparse.semantic.word_model import word_weights
from hvparse.trees.examples import Example
from hvparse.trees.meaning import Concept, Meaning
from hvparse.work.kernel import Floats, Ints
from hvparse.work.pool import batches

_BATCH = 128


def align(model: Model, examples: Sequence[Example]) -> Iterator[Example | Unaligned]:
    """Each example with the spans of its likeliest path."""
    annotator = Annotator(model.values.catalog, model.lexicon.numbers)
    for batch in batches(map(annotator.annotate, examples), _BATCH):
        prepared = prepare(batch, model.defaults, model.settings)
        prepared = [known_to(model.inventory, item) for item in prepared]
        alignable = [_in_order(model, item) for item in prepared if isinstance(item, Alignable)]
        corpus, weights = _weigh(model, alignable)
        paths = (corpus.best_path(number, weights) for number in range(len(alignable)))
        aligned = map(_with_spans, alignable, paths)
        yield from (next(aligned) if isinstance(item, Alignable) else item for item in prepared)


def _weigh(model: Model, examples: Sequence[Alignable]) -> tuple[Corpus, Floats]:
    corpus, stacks = Corpus([example.constraint for example in examples]), model.inventory.stacks
    states = corpus.cell_states(stacks, node_stacks(examples, model.inventory))
    observed = model.lexicon.observe([spoken.annotation.tokens.words for spoken, _ in examples])
    said = word_weights(model.hvs.words, observed.outcomes)
    pushes, pops = model.hvs.step_weights[:, states]
    pushes *= said[corpus.cell_words, stacks.column_of_state[states]]
    return corpus, np.where(corpus.cell_pops, pops, pushes)


def _in_order(model: Model, example: Alignable) -> Alignable:
    """A relaxed graph may skip or repeat concepts, so it only suggests an order for them."""
    spoken, constraint = example
    if not constraint.shape.relaxed:
        return example
    corpus, weights = _weigh(model, [example])
    chances = np.zeros((len(spoken.parents), constraint.length))
    np.add.at(chances, (corpus.cell_nodes, corpus.cell_words), corpus.expect(weights, 1)[1])
    for node in range(len(chances) - 1, 0, -1):
        chances[spoken.parents[node]] += chances[node]
    ranks = chances.argmax(axis=1).tolist()
    return Alignable(spoken, spoken.constraint(model.settings, ranks))


def _with_spans(example: Alignable, states: Ints) -> Example | Unaligned:
    spoken, constraint = example
    original, tree = spoken.annotation.example, constraint.shape.tree
    if not len(states):
        return Unaligned(original, "it has too many unordered siblings; mark some of their spans")
    spans: dict[int, tuple[int, int]] = {}
    _, starts, ends = spoken.annotation.tokens
    for start, end, top in zip(starts, ends, tree.stack_of_state[states], strict=True):
        for node in tree.paths[top][1:]:
            source = spoken.sources[node]
            spans[source] = spans.get(source, (start, end))[0], end
    for source, (start, end) in spans.items():
        node = spoken.annotation.nodes[source]
        if node.copies and node.concept.value is not None:
            spans[source] = fitted(original.text, start, end, node.concept.value)
    return dataclasses.replace(original, meaning=_rebuilt(spoken, spans))


def _rebuilt(spoken: Spoken, spans: dict[int, tuple[int, int]]) -> Meaning:
    nodes = spoken.annotation.nodes
    children: list[list[Concept]] = [[] for _ in nodes]
    for number in range(len(nodes) - 1, 0, -1):
        concept, own = nodes[number].concept, tuple(reversed(children[number]))
        if concept.start is None and number in spans:
            start, end = enclosing(*spans[number], own)
            concept = concept._replace(start=start, end=end)
        children[nodes[number].parent].append(concept._replace(children=own))
    return Meaning(reversed(children[0]))
