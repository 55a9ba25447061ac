"""Estimating the HVS model: EM over the constrained lattices, then smoothing on held-out counts.

The Hidden Vector State model (He and Young 2005) is an HMM whose states are stacks of concepts:

    P(words, stacks) = product over t of P(pops | stack[t - 1]) * P(pushes | what is left)
                                         * P(what is observed at word t | stack[t])

The E-step is forward-backward over each example's constrained lattice (Baum-Welch). The M-step is
interpolated relative frequency; see `interpolation.py`.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hvparse.runtime.kernel import Flags, Floats, Ints
from hvparse.runtime.parallel import parallel_map
from hvparse.runtime.progress import QUIET, Progress
from hvparse.semantic.data.training_set import TrainingSet
from hvparse.semantic.hvs.classes import FIRST_LISTED, SILENT
from hvparse.semantic.hvs.glossary import Glossary
from hvparse.semantic.hvs.interpolation import Contexts, Distribution, sum_by
from hvparse.semantic.hvs.lexicon import Lexicon, Stream
from hvparse.semantic.hvs.transitions import pop_decisions, push_decisions
from hvparse.semantic.hvs.word_model import TOP_LEVELS, WordModel, word_contexts

# More raise the likelihood but not the accuracy: concepts start to absorb their neighbours.
ITERATIONS = 3
# The streams that EM aligns by. The others repeat them, and would only fix its first guesses.
_ALIGNING = (Stream.WORD, Stream.CATALOG)
# A word's form and class depend on its own concept alone.
_WHOLE_STACK = (Stream.WORD, Stream.PREVIOUS, Stream.NEXT)
EPSILON = 0.01  # A negative example's first probability, as a share of the uniform one.


class Expectation(NamedTuple):
    """An E step's result: each cell's probability, and each example's log-likelihood."""

    cells: Floats
    log_likelihoods: Floats


class _StreamModel(NamedTuple):
    """One stream's distribution, over the emissions at which it has an outcome."""

    present: Ints
    distribution: Distribution


class Estimator:
    """A corpus ready for EM. Runs on parts of it, chosen by flags [example], share the set-up."""

    def __init__(self, training_set: TrainingSet, lexicon: Lexicon, jobs: int | None) -> None:
        examples = training_set.examples
        inventory = training_set.inventory
        settings = training_set.settings
        self.examples = examples
        self.inventory = inventory
        self.lexicon = lexicon
        self._jobs = jobs
        self._outcomes, _ = lexicon.observe(training_set.anonymised_sentences)
        self.words = self._outcomes[:, Stream.WORD] - FIRST_LISTED
        """[word]: its place among the lexicon's words; negative for one that only dev has."""
        lengths = np.diff(training_set.corpus.word_starts)
        self.example_of_word = np.repeat(np.arange(len(examples)), lengths)
        corpus = training_set.corpus
        self._corpus = corpus
        stacks = inventory.stacks
        states = training_set.cell_states
        self._cell_transitions = states + stacks.state_count * corpus.cell_pops
        self._cell_examples = self.example_of_word[corpus.cell_words]
        self._decisions = (
            push_decisions(inventory, one_push=settings.paper),
            pop_decisions(inventory),
        )

        # An emission is a word with a column. Pushes that differ only in their depth share one.
        self._pushing = np.flatnonzero(~corpus.cell_pops)
        columns = 2 * len(stacks)
        emitted = corpus.cell_words * columns + stacks.column_of_state[states]
        emissions, self._emission_of_push = np.unique(emitted[self._pushing], return_inverse=True)
        self._emitted_words, self._emitted_columns = np.divmod(emissions, columns)
        self._emitting_symbols = inventory.symbol_of_stack[self._emitted_columns // 2]

        self._contexts = word_contexts(inventory, first_words_apart=not settings.paper)
        pooled = word_contexts(inventory, first_words_apart=False)
        self._aligning = [self._stream_model(stream, pooled) for stream in _ALIGNING]

    @functools.cached_property
    def _streams(self) -> list[_StreamModel]:
        return list(
            parallel_map(lambda s: self._stream_model(s, self._contexts), Stream, self._jobs)
        )

    def start(self, negatives: Ints | None = None) -> Expectation:
        """The first E step. All is uniform, but for any `negatives` [pair, (symbol, word)]."""
        emitted: Floats = np.ones(len(self._emitted_words))
        if negatives is not None and len(negatives):
            pairs = np.column_stack([self._emitting_symbols, self.words[self._emitted_words]])
            emitted = epsilon_start(pairs, negatives, self.lexicon.choices[Stream.WORD])
        return self._e_step(np.ones((2, self.inventory.stacks.state_count)), emitted)

    def iterate(
        self, expectation: Expectation, training: Flags, smoothing: float = 1.0
    ) -> Expectation:
        """One iteration of EM: an M step on the `training` examples, then an E step on all."""
        counts = self._expected_counts(expectation, training, self._aligning)
        transitions = [kind.weights(counts.pop(0), smoothing) for kind in self._decisions]
        emitted = np.ones(len(self._emitted_words))
        for (present, distribution), own in zip(self._aligning, counts, strict=True):
            emitted[present] *= distribution.probabilities(distribution.estimate(own, smoothing))
        return self._e_step(np.array(transitions), emitted)

    def run(self, negatives: Ints, training: Flags, progress: Progress = QUIET) -> Expectation:
        expectation = self.start(negatives)
        for _ in progress.track(range(ITERATIONS), "Aligning words with concepts"):
            expectation = self.iterate(expectation, training)
        return expectation

    def fit_smoothing(
        self, expectation: Expectation, splits: Sequence[tuple[Flags, Flags]]
    ) -> list[Floats]:
        """For pushes, pops and each stream, from pairs of training and held-out examples."""
        counts = [
            [self._expected_counts(expectation, part, self._streams) for part in split]
            for split in splits
        ]
        kinds = [kind.distribution for kind in self._decisions]
        kinds += [stream.distribution for stream in self._streams]

        def fit(kind: int) -> Floats:
            pairs = [(training[kind], held_out[kind]) for training, held_out in counts]
            return kinds[kind].fit_smoothing(pairs)

        return list(parallel_map(fit, range(len(kinds)), self._jobs))

    def transition_weights(
        self,
        expectation: Expectation,
        training: Flags,
        smoothing: Sequence[Floats | float] = (1.0, 1.0),
    ) -> Floats:
        """[2, state]: the probability of each push, and of each pop."""
        fitted = zip(
            self._decisions,
            self._expected_counts(expectation, training, []),
            smoothing,
            strict=False,
        )
        return np.array([kind.weights(tally, own) for kind, tally, own in fitted])

    def word_model(
        self, expectation: Expectation, training: Flags, smoothing: Sequence[Floats]
    ) -> WordModel:
        streams = [stream.distribution for stream in self._streams]
        counts = self._expected_counts(expectation, training, self._streams)
        first = len(self._decisions)
        estimates = list(map(Distribution.estimate, streams, counts[first:], smoothing[first:]))
        return WordModel.of_streams(self._contexts, self.lexicon.choices, streams, estimates)

    def glossary(self, expectation: Expectation, training: Flags, negatives: Ints) -> Glossary:
        present = training[self.example_of_word[self._emitted_words]]
        words = self.lexicon.words
        keys = self._emitting_symbols * len(words) + self.words[self._emitted_words]
        keys, key_of = np.unique(keys[present], return_inverse=True)
        counts = sum_by(key_of, self._emission_counts(expectation.cells)[present], len(keys))
        return Glossary.of_counts(
            words, np.column_stack(np.divmod(keys, len(words))), counts, negatives
        )

    def _stream_model(self, stream: Stream, contexts: Contexts) -> _StreamModel:
        outcomes = self._outcomes[self._emitted_words, stream]
        present = np.flatnonzero(outcomes != SILENT)
        columns = self._emitted_columns[present]
        choices = self.lexicon.choices[stream]
        levels = None if stream in _WHOLE_STACK else TOP_LEVELS
        return _StreamModel(
            present, Distribution(contexts, columns, outcomes[present], choices, levels)
        )

    def _e_step(self, transitions: Floats, emitted: Floats) -> Expectation:
        weights = transitions.ravel()[self._cell_transitions]
        weights[self._pushing] *= emitted[self._emission_of_push]
        log_likelihoods, cells = self._corpus.posteriors(weights, self._jobs)
        return Expectation(cells, log_likelihoods)

    def _expected_counts(
        self, expectation: Expectation, chosen: Flags, streams: list[_StreamModel]
    ) -> list[Floats]:
        """Expected counts in the `chosen` examples: for pushes, pops and each of the streams."""
        cells = expectation.cells * chosen[self._cell_examples]
        transitions = sum_by(
            self._cell_transitions, cells, 2 * self.inventory.stacks.state_count
        ).reshape(2, -1)
        emitted = self._emission_counts(cells)
        counts = [kind.tally(own) for kind, own in zip(self._decisions, transitions, strict=True)]
        return counts + [distribution.tally(emitted[present]) for present, distribution in streams]

    def _emission_counts(self, cells: Floats) -> Floats:
        return sum_by(self._emission_of_push, cells[self._pushing], len(self._emitted_words))


def epsilon_start(pairs: Ints, negatives: Ints, choices: int) -> Floats:
    """The first P(word | symbol) of `pairs`, times `choices`: uniform, but for the `negatives`."""
    as_one_number = [2 * choices, 1]  # Twice, as a word that only dev has is negative.
    is_negative = np.isin(pairs @ as_one_number, negatives @ as_one_number, kind="sort")
    counts = np.bincount(negatives[:, 0], minlength=pairs[:, 0].max() + 1)[pairs[:, 0]]
    return np.asarray(np.where(is_negative, EPSILON, 1.0) / (1 - (1 - EPSILON) * counts / choices))
