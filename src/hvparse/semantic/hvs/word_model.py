"""The lexical model: each stack's emission probability for what is observed at a word.

weight[word, column] = product over streams of P(outcome | column) ** the stream's exponent
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hvparse.lattice.corpus import starts_of
from hvparse.runtime.kernel import Floats, Ints, kernel
from hvparse.semantic.data.symbols import Inventory
from hvparse.semantic.hvs.classes import FIRST_LISTED, SILENT
from hvparse.semantic.hvs.interpolation import Contexts, Distribution, Estimate
from hvparse.semantic.hvs.lexicon import Stream

# Streams repeat each other's evidence, so most have an exponent of a half or a quarter: their
# probabilities go under this many square roots.
_SQUARE_ROOTS = {
    Stream.WORD: 0,
    Stream.SHAPE: 1,
    Stream.PREFIX: 2,
    Stream.SUFFIX: 1,
    Stream.CATALOG: 0,
    Stream.KNOWN_VALUE: 2,
    Stream.PREVIOUS: 1,
    Stream.NEXT: 2,
}
_NEGLIGIBLE = 1e-7
_MOST_CACHED_WEIGHTS = 2_000_000
TOP_LEVELS = 3  # The levels of `word_contexts` that look no deeper than the top concept.


def word_contexts(inventory: Inventory, *, first_words_apart: bool) -> Contexts:
    """The conditions are the lattice's columns: each stack's later words, then its first."""
    top, *deeper = (np.repeat(key, 2) for key in inventory.backoff_keys())
    first = np.tile([0, int(first_words_apart)], len(inventory.stacks))
    return Contexts([top, first, *deeper])


class WordModel(NamedTuple):
    """Every stream's distribution, as a sparse row of (context, own weight) for each outcome."""

    first_outcomes: Ints
    """[stream + 1]: where each stream's outcomes start among all."""
    row_starts: Ints
    """[outcome + 1]: where its pairs start."""
    contexts: Ints
    """[pair]"""
    own: Floats
    """[pair]: the weighted relative frequency."""
    passed: Floats
    """[stream, context]: the back-off weight."""
    square_roots: Ints
    """[stream]"""
    coarser: Ints
    """[context]: the one that it backs off to."""
    context_of_column: Ints

    @classmethod
    def of_streams(
        cls,
        contexts: Contexts,
        choices: Sequence[int],
        streams: Sequence[Distribution],
        estimates: Sequence[Estimate],
    ) -> "WordModel":
        firsts = starts_of(choices)
        outcomes = np.concatenate([streams[s].pair_outcomes + firsts[s] for s in Stream])
        own = np.concatenate([estimate.own for estimate in estimates])
        kept = own > _NEGLIGIBLE
        return cls(
            firsts,
            np.searchsorted(outcomes[kept], np.arange(firsts[-1] + 1)).astype(np.uint32),
            np.concatenate([stream.pair_contexts for stream in streams])[kept].astype(np.uint32),
            own[kept].astype(np.float32),
            np.array([estimate.passed for estimate in estimates]),
            np.array([_SQUARE_ROOTS[stream] for stream in Stream], dtype=np.uint32),
            contexts.coarser.astype(np.uint32),
            contexts.finest.astype(np.uint32),
        )


class CachedWeights(NamedTuple):
    """The weights of the commonest outcomes, worked out once. A small model's are all here."""

    rows: Ints
    """[outcome], among all streams': its row, or -1."""
    factors: Floats
    """[row, column]"""

    @classmethod
    def of(cls, model: WordModel) -> "CachedWeights":
        firsts = model.first_outcomes
        columns = len(model.context_of_column)
        streams = np.repeat(np.arange(len(Stream)), np.diff(firsts))
        own = np.arange(firsts[-1]) - firsts[streams]
        # An outcome that was seen in many contexts is a common one.
        rarities = np.where(own < FIRST_LISTED, -np.inf, -np.diff(model.row_starts.astype(int)))
        chosen = np.argsort(rarities, kind="stable")[: _MOST_CACHED_WEIGHTS // columns]
        alone = np.full((len(chosen), len(Stream)), SILENT)
        rows = np.full(firsts[-1], -1)
        alone[np.arange(len(chosen)), streams[chosen]] = own[chosen]
        factors = word_weights(model, cls(rows, np.empty((0, columns), np.float32)), alone)
        rows[chosen] = np.arange(len(chosen))
        return cls(rows, factors)


@kernel
def word_weights(model: WordModel, cached: CachedWeights, outcomes: Ints) -> Floats:
    """[word, column], from `outcomes` [word, stream]."""
    columns = len(model.context_of_column)
    weights = np.ones((len(outcomes), columns), dtype=np.float32)
    probabilities = np.empty(len(model.coarser))
    factors = np.empty(columns, dtype=np.float32)
    for word in range(len(outcomes)):
        for stream in range(outcomes.shape[1]):
            outcome = outcomes[word, stream]
            if outcome == SILENT:
                continue
            row = cached.rows[model.first_outcomes[stream] + outcome]
            if row >= 0:
                for column in range(columns):
                    weights[word, column] *= cached.factors[row, column]
                continue
            _interpolate(model, stream, outcome, probabilities)
            for column in range(columns):
                factors[column] = probabilities[model.context_of_column[column]]
            for _ in range(model.square_roots[stream]):
                for column in range(columns):
                    factors[column] = np.sqrt(factors[column])
            for column in range(columns):
                weights[word, column] *= factors[column]
    return weights


@kernel
def _interpolate(model: WordModel, stream: int, outcome: int, probabilities: Floats) -> None:
    """Fill `probabilities` [context] with the probability of one outcome."""
    first = model.first_outcomes[stream]
    passed = model.passed[stream]
    for context in range(len(probabilities)):
        probabilities[context] = 0.0
    for pair in range(model.row_starts[first + outcome], model.row_starts[first + outcome + 1]):
        probabilities[model.contexts[pair]] = model.own[pair]
    probabilities[0] += passed[0] / (model.first_outcomes[stream + 1] - first)
    for context in range(1, len(probabilities)):
        probabilities[context] += passed[context] * probabilities[model.coarser[context]]
