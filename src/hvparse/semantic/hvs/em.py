"""Estimating the HVS model: EM over the constrained lattices, then smoothing on held-out counts."""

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

# More passes raise the likelihood but not the accuracy: concepts start to absorb their neighbours.
PASSES = 3
# The streams that EM listens to. The others repeat them, and would only fix its first guesses.
_ALIGNING = (Stream.WORD, Stream.CATALOG)
# A word's form and class depend on its own concept alone.
_WHOLE_STACK = (Stream.WORD, Stream.PREVIOUS, Stream.NEXT)
EPSILON = 0.01  # A negative example's first probability, as a share of the uniform one.


class Expectation(NamedTuple):
    """An E step's result: each cell's probability, and each example's log-likelihood."""

    cells: Floats
    log_likelihoods: Floats


class _Emissions(NamedTuple):
    """One stream's distribution, over the sayings at which it is not silent."""

    parsed: Ints
    distribution: Distribution


class Estimator:
    """A corpus ready for EM. Runs on parts of it, chosen by flags [example], share the set-up."""

    def __init__(self, training_set: TrainingSet, lexicon: Lexicon, jobs: int | None) -> None:
        examples, inventory, settings = (
            training_set.examples,
            training_set.inventory,
            training_set.settings,
        )
        self.examples, self.inventory, self.lexicon, self._jobs = examples, inventory, lexicon, jobs
        self._outcomes, _ = lexicon.observe(training_set.anonymised_sentences)
        self.words = self._outcomes[:, Stream.WORD] - FIRST_LISTED
        """[word]: its place among the lexicon's words; negative for one that only dev has."""
        lengths = np.diff(training_set.corpus.word_starts)
        self.example_of_word = np.repeat(np.arange(len(examples)), lengths)
        self._corpus = corpus = training_set.corpus
        stacks, states = inventory.stacks, training_set.cell_states
        self._cell_steps = states + stacks.state_count * corpus.cell_pops
        self._cell_examples = self.example_of_word[corpus.cell_words]
        self._decisions = (
            push_decisions(inventory, one_push=settings.paper),
            pop_decisions(inventory),
        )

        # A saying is a word with a column. Pushes that differ only in their depth share one.
        self._pushing, columns = np.flatnonzero(~corpus.cell_pops), 2 * len(stacks)
        said = corpus.cell_words * columns + stacks.column_of_state[states]
        sayings, self._saying_of_push = np.unique(said[self._pushing], return_inverse=True)
        self._said_words, self._said_columns = np.divmod(sayings, columns)
        self._said_symbols = inventory.symbol_of_stack[self._said_columns // 2]

        self._contexts = word_contexts(inventory, first_words_apart=not settings.paper)
        pooled = word_contexts(inventory, first_words_apart=False)
        self._aligning = [self._emissions(stream, pooled) for stream in _ALIGNING]

    @functools.cached_property
    def _streams(self) -> list[_Emissions]:
        return list(parallel_map(lambda s: self._emissions(s, self._contexts), Stream, self._jobs))

    def start(self, negatives: Ints | None = None) -> Expectation:
        """The first E step. All is uniform, but for any `negatives` [pair, (symbol, word)]."""
        said: Floats = np.ones(len(self._said_words))
        if negatives is not None and len(negatives):
            pairs = np.column_stack([self._said_symbols, self.words[self._said_words]])
            said = epsilon_start(pairs, negatives, self.lexicon.choices[Stream.WORD])
        return self._expect(np.ones((2, self.inventory.stacks.state_count)), said)

    def iterate(self, last: Expectation, training: Flags, smoothing: float = 1.0) -> Expectation:
        """One pass of EM: an M step on the `training` examples, then an E step on all."""
        tallies = self._tallies(last, training, self._aligning)
        steps = [kind.weights(tallies.pop(0), smoothing) for kind in self._decisions]
        said = np.ones(len(self._said_words))
        for (parsed, distribution), tally in zip(self._aligning, tallies, strict=True):
            said[parsed] *= distribution.probabilities(distribution.estimate(tally, smoothing))
        return self._expect(np.array(steps), said)

    def run(self, negatives: Ints, training: Flags, progress: Progress = QUIET) -> Expectation:
        expectation = self.start(negatives)
        for _ in progress.track(range(PASSES), "Aligning words with concepts"):
            expectation = self.iterate(expectation, training)
        return expectation

    def fit_smoothing(
        self, last: Expectation, splits: Sequence[tuple[Flags, Flags]]
    ) -> list[Floats]:
        """For pushes, pops and each stream, from pairs of training and held-out examples."""
        tallies = [[self._tallies(last, part, self._streams) for part in split] for split in splits]
        kinds = [kind.distribution for kind in self._decisions]
        kinds += [stream.distribution for stream in self._streams]

        def fit(kind: int) -> Floats:
            pairs = [(training[kind], held_out[kind]) for training, held_out in tallies]
            return kinds[kind].fit_smoothing(pairs)

        return list(parallel_map(fit, range(len(kinds)), self._jobs))

    def step_weights(
        self, last: Expectation, training: Flags, smoothing: Sequence[Floats | float] = (1.0, 1.0)
    ) -> Floats:
        """[2, state]"""
        fitted = zip(self._decisions, self._tallies(last, training, []), smoothing, strict=False)
        return np.array([kind.weights(tally, own) for kind, tally, own in fitted])

    def word_model(
        self, last: Expectation, training: Flags, smoothing: Sequence[Floats]
    ) -> WordModel:
        streams = [stream.distribution for stream in self._streams]
        tallies, first = self._tallies(last, training, self._streams), len(self._decisions)
        estimates = list(map(Distribution.estimate, streams, tallies[first:], smoothing[first:]))
        return WordModel.of_streams(self._contexts, self.lexicon.choices, streams, estimates)

    def glossary(self, last: Expectation, training: Flags, negatives: Ints) -> Glossary:
        parsed, words = training[self.example_of_word[self._said_words]], self.lexicon.words
        keys = self._said_symbols * len(words) + self.words[self._said_words]
        keys, key_of = np.unique(keys[parsed], return_inverse=True)
        counts = sum_by(key_of, self._sayings(last.cells)[parsed], len(keys))
        return Glossary.of_counts(
            words, np.column_stack(np.divmod(keys, len(words))), counts, negatives
        )

    def _emissions(self, stream: Stream, contexts: Contexts) -> _Emissions:
        outcomes = self._outcomes[self._said_words, stream]
        parsed = np.flatnonzero(outcomes != SILENT)
        columns, choices = self._said_columns[parsed], self.lexicon.choices[stream]
        levels = None if stream in _WHOLE_STACK else TOP_LEVELS
        return _Emissions(
            parsed, Distribution(contexts, columns, outcomes[parsed], choices, levels)
        )

    def _expect(self, steps: Floats, said: Floats) -> Expectation:
        weights = steps.ravel()[self._cell_steps]
        weights[self._pushing] *= said[self._saying_of_push]
        log_likelihoods, cells = self._corpus.posteriors(weights, self._jobs)
        return Expectation(cells, log_likelihoods)

    def _tallies(self, last: Expectation, chosen: Flags, streams: list[_Emissions]) -> list[Floats]:
        """Expected counts in the `chosen` examples: for pushes, pops and each of the streams."""
        cells = last.cells * chosen[self._cell_examples]
        steps = sum_by(self._cell_steps, cells, 2 * self.inventory.stacks.state_count).reshape(
            2, -1
        )
        said = self._sayings(cells)
        tallies = [kind.tally(counts) for kind, counts in zip(self._decisions, steps, strict=True)]
        return tallies + [distribution.tally(said[parsed]) for parsed, distribution in streams]

    def _sayings(self, cells: Floats) -> Floats:
        return sum_by(self._saying_of_push, cells[self._pushing], len(self._said_words))


def epsilon_start(pairs: Ints, negatives: Ints, choices: int) -> Floats:
    """The first P(word | symbol) of `pairs`, times `choices`: uniform, but for the `negatives`."""
    is_negative = np.isin(pairs @ [2 * choices, 1], negatives @ [2 * choices, 1], kind="sort")
    counts = np.bincount(negatives[:, 0], minlength=pairs[:, 0].max() + 1)[pairs[:, 0]]
    return np.asarray(np.where(is_negative, EPSILON, 1.0) / (1 - (1 - EPSILON) * counts / choices))
