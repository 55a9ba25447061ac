"""Training the HVS model on a course, with any negative examples."""

from collections.abc import Collection, Sequence

from hvparse.scoring.meanings import MeaningScores
from hvparse.semantic.course import Course, Split
from hvparse.semantic.decoder import Decoder
from hvparse.semantic.hvs.em import Estimator, Expectation
from hvparse.semantic.hvs.lexicon import Lexicon
from hvparse.semantic.hvs.model import Hvs
from hvparse.semantic.hvs.negatives import Extractor, choose_targets, epsilon_start
from hvparse.semantic.hvs.novelty import novelty_limit
from hvparse.semantic.model import Model
from hvparse.semantic.values.learning import repeated_values
from hvparse.text.catalog import Catalog
from hvparse.trees.examples import Example
from hvparse.work.kernel import Flags, Floats
from hvparse.work.progress import QUIET, Progress

_FOLDS = 3
_HELD_OUT = 1000  # Examples; enough to fit a few weights and to tell two models apart.
_SMALLEST_DEV = 300  # With fewer examples, choices are noise; folds then help out.


class HvsTraining:
    def __init__(
        self,
        course: Course,
        dominating: Collection[str] | None,
        jobs: int | None,
        progress: Progress,
    ) -> None:
        self._course, self._jobs = course, jobs
        annotations, paper = course.annotations(course.training), course.settings.paper
        sentences = [annotation.tokens.words for annotation in annotations]
        known_values = Catalog() if paper else repeated_values(annotations)
        lexicon = Lexicon.learn(
            sentences, course.numbers, course.catalog, known_values, neighbours=not paper
        )
        used = {symbol.label for symbol in course.inventory.symbols}.union(*lexicon.catalog.seen)
        if idle := ", ".join(label for label in course.catalog.entries if label not in used):
            progress.warn(f"no example has a concept or an entry for the catalog's {idle}")
        self._novelty_limit = novelty_limit(sentences)
        self.estimator = Estimator(course, lexicon, jobs)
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
        expectation = estimator.run(epsilon_start(negatives), training, progress)
        if smoothing is None:
            smoothing = estimator.fit_smoothing(expectation, [split[:2] for split in self._splits])
        estimates = estimator.model(expectation, training, smoothing)
        return (
            Hvs(estimator.lexicon, estimates, negatives, self._novelty_limit),
            expectation,
            smoothing,
        )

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
            results = decoder.parse((example.text for example in split.examples), jobs=self._jobs)
            return [Example(result.text, result.meaning) for result in results]

        def held_out_scores(targets: Sequence[str]) -> MeaningScores:
            parsed = [example for split in self._splits for example in parse(targets, split)]
            return MeaningScores(gold, parsed, ordered=course.settings.ordered)

        return choose_targets(candidates, held_out_scores, progress)
