"""Training the HVS model on a course, with any negative examples."""

from collections.abc import Collection, Sequence

from hvparse.scoring.meanings import MeaningScores
from hvparse.semantic.course import Course, Split
from hvparse.semantic.gazetteer import Gazetteer
from hvparse.semantic.hvs.em import Estimator, Expectation
from hvparse.semantic.hvs.lexicon import Lexicon
from hvparse.semantic.hvs.model import Hvs
from hvparse.semantic.hvs.negatives import Extractor, choose_targets
from hvparse.semantic.hvs.novelty import novelty_limit
from hvparse.semantic.model import Model
from hvparse.semantic.reading.decoder import Decoder
from hvparse.semantic.values.learning import repeated_values
from hvparse.text.catalog import Catalog
from hvparse.trees.examples import Example
from hvparse.work.kernel import Flags, Floats
from hvparse.work.progress import QUIET, Progress

_FOLDS = 3
_HELD_OUT = 1000  # Examples; enough to fit a few weights and to tell two models apart.
_SMALLEST_DEV = 300  # With fewer examples, choices are noise; folds then help out.
# With more words than this, mixing it into a CRF adds nothing.
_MOST_WORDS_TO_MIX = 30_000


class HvsTraining:
    def __init__(
        self,
        course: Course,
        dominating: Collection[str] | None,
        jobs: int | None,
        progress: Progress,
        alone: bool = True,
    ) -> None:
        """Unless it is to parse `alone`, its main job is to start a CRF's alignments."""
        self._course, self._jobs, paper = course, jobs, course.settings.paper
        sentences = course.sentences.only(course.training)
        count = int(sentences.starts[-1])
        self.scores_words = alone or count < _MOST_WORDS_TO_MIX
        """Whether its models can parse, alone or mixed into a CRF."""
        known_values = Catalog()
        if self.scores_words and not paper:
            known_values = repeated_values(course.annotations(course.training))
        lexicon = Lexicon.learn(
            sentences,
            course.numbers,
            course.catalog,
            Gazetteer.of(known_values),
            neighbours=not paper,
        )
        used = {symbol.label for symbol in course.inventory.symbols} | lexicon.catalog.labels
        if idle := ", ".join(label for label in course.catalog.labels if label not in used):
            progress.warn(f"no example has a concept or an entry for the catalog's {idle}")
        self.estimator = estimator = Estimator(course, lexicon, jobs)
        own = slice(count)
        self._novelty_limit = novelty_limit(estimator.words[own], estimator.example_of_word[own])
        self.extractor = Extractor(self.estimator, dominating)
        self._splits = course.splits(_FOLDS, _HELD_OUT, _SMALLEST_DEV, _HELD_OUT)

    def fit(
        self,
        targets: Collection[str],
        training: Flags,
        smoothing: Sequence[Floats] | None = None,
        progress: Progress = QUIET,
    ) -> tuple[Hvs, Expectation, Sequence[Floats]]:
        """A model, its alignments, and its smoothing, which is fitted unless it is given."""
        estimator = self.estimator
        self.extractor.require_known(targets)
        negatives = self.extractor.extract(targets, training)
        expectation = estimator.run(negatives, training, progress)
        glossary = estimator.glossary(expectation, training, negatives)
        if not self.scores_words:
            steps = estimator.step_weights(expectation, training)
            return Hvs(glossary, steps, self._novelty_limit), expectation, []
        if smoothing is None:
            smoothing = estimator.fit_smoothing(expectation, [split[:2] for split in self._splits])
        steps = estimator.step_weights(expectation, training, smoothing)
        words = estimator.word_model(expectation, training, smoothing)
        hvs = Hvs(glossary, steps, self._novelty_limit, estimator.lexicon, words)
        return hvs, expectation, smoothing

    def choose_targets(self, progress: Progress) -> list[str]:
        course, candidates = self._course, self.extractor.candidates
        if not candidates:
            return []
        gold = [example for split in self._splits for example in split.examples]
        values = course.values(course.training)
        # Fitted once, so that trials differ in their targets alone.
        *_, smoothing = self.fit(candidates, course.training)

        def parse(targets: Sequence[str], split: Split) -> list[Example]:
            hvs, *_ = self.fit(targets, split.training, smoothing)
            decoder = Decoder(Model.of_course(course, values, hvs))
            results = decoder.parse((e.text for e in split.examples), decoder.request(), self._jobs)
            return [Example(result.text, result.meaning) for result in results]

        def held_out_scores(targets: Sequence[str]) -> MeaningScores:
            parsed = [example for split in self._splits for example in parse(targets, split)]
            return MeaningScores(gold, parsed, ordered=course.settings.ordered)

        return choose_targets(candidates, held_out_scores, progress)
