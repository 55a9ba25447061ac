"""A parser's scores, and what lies behind them: intents, concepts, confusions and confidence."""

import functools
import math
import statistics
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from hvparse.scoring import confidence
from hvparse.scoring.behaviour import Behaviour
from hvparse.scoring.confidence import Answer, Bin, Cutoff
from hvparse.scoring.meanings import MeaningScores
from hvparse.scoring.mistakes import confusions_of, intent_of, items_of
from hvparse.scoring.scores import Scores
from hvparse.trees.examples import Example, Result, as_examples

USUAL_PRECISIONS = (80.0, 90.0, 95.0, 98.0, 99.0)
_Z = statistics.NormalDist().inv_cdf(0.975)


class ConceptScore(NamedTuple):
    """Precision is None for a label that was never predicted, and recall for one with no gold."""

    gold: int
    predicted: int
    precision: float | None
    recall: float | None
    f: float


class Confusion(NamedTuple):
    gold: str
    predicted: str
    times: int


class Analysis(Scores):
    """Scores by name, with the analysis that `hvparse eval` shows."""

    def __init__(
        self, gold: Sequence[Example], results: Sequence[Result], *, ordered: bool = False
    ) -> None:
        super().__init__(MeaningScores(gold, as_examples(results), ordered=ordered).measures())
        self.pairs = list(zip(gold, results, strict=True))
        self.ordered = ordered
        self.trained_on = 0
        """How many of the texts were in the parser's training data."""
        self.behaviour: Behaviour | None = None
        self._is_right: list[bool] = self.measures["exact_match"].numerators.astype(bool).tolist()

    @property
    def summary(self) -> dict[str, float]:
        """The scores, with the figures that are not ratios of counts: intent F1, and the AUROC."""
        figures = {}
        for name, percent in self.items():
            figures[name] = percent
            if name == "intent_accuracy":
                figures |= self._intent_f()
        if self.confidence_auroc is not None:
            figures["confidence_auroc"] = self.confidence_auroc
        return figures

    @functools.cached_property
    def errors(self) -> list[tuple[Example, Result]]:
        """The examples that were not matched exactly and their results, the surest first."""
        wrong = (pair for pair, right in zip(self.pairs, self._is_right, strict=True) if not right)
        return sorted(wrong, key=lambda pair: -pair[1].confidence)

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for exact match."""
        count = self.sentences
        right = sum(self._is_right)
        middle = right + _Z**2 / 2
        spread = _Z * math.sqrt(right * (count - right) / count + _Z**2 / 4)
        low, high = (100 * edge / (count + _Z**2) for edge in (middle - spread, middle + spread))
        return max(low, 0.0), min(high, 100.0)

    def _intent_f(self) -> dict[str, float]:
        """The gold intents' mean F1: each alike, and each by its count. Out of scope is one too."""
        pairs = [(intent_of(gold.meaning), intent_of(test.meaning)) for gold, test in self.pairs]
        scores = _scores_by_label(
            Counter(gold for gold, _ in pairs),
            Counter(predicted for _, predicted in pairs),
            Counter(gold for gold, predicted in pairs if gold == predicted),
        ).values()
        return {
            "intent_f_macro": statistics.fmean(score.f for score in scores if score.gold),
            "intent_f_weighted": sum(score.f * score.gold for score in scores) / self.sentences,
        }

    @functools.cached_property
    def concepts(self) -> dict[str, ConceptScore]:
        """By label, commonest first. A concept needs its value and its parents below the intent."""
        gold: Counter[str] = Counter()
        predicted: Counter[str] = Counter()
        matched: Counter[str] = Counter()
        for example, result in self.pairs:
            wanted = Counter(items_of(example.meaning))
            given = Counter(items_of(result.meaning))
            for counts, items in ((gold, wanted), (predicted, given), (matched, wanted & given)):
                counts.update(item.label for item in items.elements())
        return _scores_by_label(gold, predicted, matched)

    @property
    def worst_concepts(self) -> dict[str, ConceptScore]:
        """`concepts`, from the lowest F."""
        return dict(sorted(self.concepts.items(), key=lambda entry: entry[1].f))

    @functools.cached_property
    def confusions(self) -> list[Confusion]:
        """What was given in place of what, commonest first."""
        found = Counter(
            pair for gold, test in self.errors for pair in confusions_of(gold.meaning, test.meaning)
        )
        ranked = sorted(found.items(), key=lambda entry: (-entry[1], entry[0]))
        return [Confusion(*pair, times) for pair, times in ranked]

    @functools.cached_property
    def _answers(self) -> list[tuple[Result, Answer]]:
        return [
            (result, Answer(result.confidence, is_right))
            for (_, result), is_right in zip(self.pairs, self._is_right, strict=True)
        ]

    @functools.cached_property
    def calibration(self) -> list[Bin]:
        """The answers in tenths of confidence. A refusal with no confidence is no answer."""
        stated = [answer for result, answer in self._answers if result.meaning or result.confidence]
        return confidence.calibration_bins(stated)

    @property
    def calibration_error(self) -> float:
        """The mean gap between a bin's confidence and its accuracy, in points."""
        return confidence.expected_calibration_error(self.calibration)

    @functools.cached_property
    def confidence_auroc(self) -> float | None:
        """How well confidence tells the texts to act on from the rest, out-of-scope ones too."""
        return confidence.area_under_roc(
            [answer if result.meaning else Answer(0.0, False) for result, answer in self._answers]
        )

    @functools.cached_property
    def coverage(self) -> list[Cutoff]:
        """What each `min_confidence` would give, from the strictest."""
        answers = [answer for result, answer in self._answers if result.meaning]
        return confidence.coverage_curve(answers, self.sentences)

    def threshold(self, precision: float) -> Cutoff | None:
        """The lowest `min_confidence` at which this percentage of the answers is right, if any."""
        return confidence.lowest_threshold(self.coverage, precision)

    def recall_at(self, cutoff: Cutoff) -> float:
        """The percentage of the in-scope texts that are answered rightly at a cutoff."""
        in_scope = sum(bool(example.meaning) for example, _ in self.pairs)
        return cutoff.coverage * cutoff.accuracy / 100 * self.sentences / max(in_scope, 1)


def _scores_by_label(
    gold: Counter[str], predicted: Counter[str], matched: Counter[str]
) -> dict[str, ConceptScore]:
    return {
        label: ConceptScore(
            gold[label],
            predicted[label],
            100 * matched[label] / predicted[label] if predicted[label] else None,
            100 * matched[label] / gold[label] if gold[label] else None,
            200 * matched[label] / (gold[label] + predicted[label]),
        )
        for label in sorted(gold | predicted, key=lambda label: (-gold[label], label))
    }
