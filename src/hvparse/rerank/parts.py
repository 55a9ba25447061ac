"""The parts of trees that the network scores: labelled spans, and dependency arcs."""

from typing import NamedTuple

import numpy as np

from hvparse.rerank.contexts import Contexts
from hvparse.runtime.kernel import Floats, Ints
from hvparse.trees.forest import ARITY, END, START

SPAN, ARC = range(2)
_BITS = 30  # For a word's position in a batch.


class Parts(NamedTuple):
    """A list's spans, and then its arcs."""

    rows: Ints  # [part, 3]: (SPAN, start, end) or (ARC, head word, modifier word).
    nodes: Ints  # [part]: the phrase that gives it its label. An arc's is the one that it joins.
    links: Ints  # [arc]: from that phrase to the modifier.

    def totals(self, contexts: Contexts, scores: Floats) -> Floats:
        """[candidate]: the sum of the scores [part] of the parts that it has."""
        span_count = len(self.nodes) - len(self.links)
        by_node = np.zeros(len(contexts.nodes))
        by_node[self.nodes[:span_count]] = scores[:span_count]
        by_context = by_node[np.concatenate([contexts.links, contexts.roots])]
        by_context[self.links] += scores[span_count:]
        return contexts.totals(by_context)


def find_parts(contexts: Contexts, with_arcs: bool) -> Parts:
    """Traces are no part of either kind."""
    nodes = contexts.nodes
    has_words = nodes[:, START] < nodes[:, END]
    phrases = np.flatnonzero((nodes[:, ARITY] > 0) & has_words)
    spans = rows_of(SPAN, nodes[phrases, START], nodes[phrases, END])
    if not with_arcs:
        return Parts(spans, phrases, np.empty(0, np.int64))
    parents = np.arange(len(nodes)).repeat(nodes[:, ARITY])
    # A tree may mark a trace as a head, and one at the end has no word after it.
    head_words = np.minimum(contexts.head_words, len(contexts.sentence) - 1)
    heads = head_words[parents]
    modifiers = head_words[contexts.links]
    links = np.flatnonzero((heads != modifiers) & has_words[contexts.links])
    arcs = rows_of(ARC, heads[links], modifiers[links])
    return Parts(np.concatenate([spans, arcs]), np.concatenate([phrases, parents[links]]), links)


def rows_of(kind: int, firsts: Ints, seconds: Ints) -> Ints:
    return np.column_stack([np.full(len(firsts), kind), firsts, seconds])


def shifted(rows: Ints, start: int) -> Ints:
    """A sentence's parts, where it starts at `start` in a batch."""
    return np.asarray(rows + np.array([0, start, start]))


def distinct(rows: Ints) -> tuple[Ints, Ints]:
    """The distinct rows, spans first, and the place among them of each of `rows`."""
    kinds, firsts, seconds = rows.T.astype(np.int64)
    keys = (kinds << _BITS | firsts) << _BITS | seconds
    _, first_uses, places = np.unique(keys, return_index=True, return_inverse=True)
    return rows[first_uses], places
