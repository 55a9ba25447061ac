"""Training the HVS model with any negative examples."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from hvparse.runtime.kernel import Flags, Floats
from hvparse.runtime.progress import QUIET, Progress
from hvparse.semantic.data.annotation import repeated_values
from hvparse.semantic.data.gazetteer import Gazetteer
from hvparse.semantic.data.training_set import TrainingSet
from hvparse.semantic.hvs.confidence import novelty_limit
from hvparse.semantic.hvs.em import Estimator, Expectation
from hvparse.semantic.hvs.lexicon import Lexicon
from hvparse.semantic.hvs.model import Hvs
from hvparse.semantic.hvs.negatives import NegativeExtractor
from hvparse.text.catalog import Catalog

_FOLDS = 3
_HELD_OUT = 1000  # Examples; enough to fit a few weights and to tell two models apart.
_SMALLEST_DEV = 300  # With fewer examples, choices are noise; folds then help out.
# With more words than this, mixing it into a CRF adds nothing.
_MOST_WORDS_TO_MIX = 30_000


class HvsFit(NamedTuple):
    model: Hvs
    alignments: Expectation
    smoothing: Sequence[Floats]


class HvsTraining:
    """Fits HVS models to parts of one training set, which share the set-up."""

    def __init__(
        self,
        training_set: TrainingSet,
        dominating: Collection[str] | None,
        jobs: int | None,
        progress: Progress,
        alone: bool = True,
    ) -> None:
        """Unless it is to parse `alone`, its main job is to start a CRF's alignments."""
        paper = training_set.settings.paper
        sentences = training_set.anonymised_sentences.only(training_set.training)
        word_count = int(sentences.starts[-1])
        self.scores_words = alone or word_count < _MOST_WORDS_TO_MIX
        """Whether its models can parse, alone or mixed into a CRF."""
        known_values = Catalog()
        if self.scores_words and not paper:
            known_values = repeated_values(training_set.annotations(training_set.training))
        lexicon = Lexicon.learn(
            sentences,
            training_set.numbers,
            training_set.catalog,
            Gazetteer.of(known_values),
            neighbours=not paper,
        )
        used = {symbol.label for symbol in training_set.inventory.symbols} | lexicon.catalog.labels
        if idle := ", ".join(label for label in training_set.catalog.labels if label not in used):
            progress.warn(f"no example has a concept or an entry for the catalog's {idle}")
        self.estimator = Estimator(training_set, lexicon, jobs)
        self._novelty_limit = novelty_limit(
            self.estimator.words[:word_count], self.estimator.example_of_word[:word_count]
        )
        self.extractor = NegativeExtractor(self.estimator, dominating)
        self.splits = training_set.splits(_FOLDS, _HELD_OUT, _SMALLEST_DEV, _HELD_OUT)

    def fit(
        self,
        targets: Collection[str],
        training: Flags,
        smoothing: Sequence[Floats] | None = None,
        progress: Progress = QUIET,
    ) -> HvsFit:
        """Train on the `training` examples. The `smoothing` is fitted unless it is given."""
        estimator = self.estimator
        self.extractor.require_known(targets)
        negatives = self.extractor.extract(targets, training)
        expectation = estimator.run(negatives, training, progress)
        glossary = estimator.glossary(expectation, training, negatives)
        if not self.scores_words:
            transitions = estimator.transition_weights(expectation, training)
            return HvsFit(Hvs(glossary, transitions, self._novelty_limit), expectation, [])
        if smoothing is None:
            smoothing = estimator.fit_smoothing(
                expectation, [(split.training, split.held_out) for split in self.splits]
            )
        transitions = estimator.transition_weights(expectation, training, smoothing)
        words = estimator.word_model(expectation, training, smoothing)
        hvs = Hvs(glossary, transitions, self._novelty_limit, estimator.lexicon, words)
        return HvsFit(hvs, expectation, smoothing)
