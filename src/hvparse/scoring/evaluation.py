"""A parser's scores, and what lies behind them: concepts, confusions and confidence."""

import functools
import itertools
import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from hvparse.scoring.meanings import MeaningScores
from hvparse.scoring.mistakes import confusions_of, items_of
from hvparse.scoring.scores import Scores
from hvparse.trees.examples import Example, Result, as_examples

_Z = statistics.NormalDist().inv_cdf(0.975)
_BINS = 10


class ConceptScore(NamedTuple):
    gold: int
    predicted: int
    precision: float
    recall: float
    f: float


class Confusion(NamedTuple):
    gold: str
    predicted: str
    times: int


class Bin(NamedTuple):
    """Answers of like confidence: how many, their mean confidence, and the percentage right."""

    answers: int
    confidence: float
    accuracy: float


class Cutoff(NamedTuple):
    """The percentage of texts answered at this confidence or more, and of those, right."""

    min_confidence: float
    coverage: float
    accuracy: float


class Evaluation(Scores):
    """Scores by name, with the analysis that `hvparse eval` shows. It draws itself in Jupyter."""

    def __init__(
        self, gold: Sequence[Example], results: Sequence[Result], *, ordered: bool = False
    ) -> None:
        super().__init__(MeaningScores(gold, as_examples(results), ordered=ordered).measures())
        self.pairs = list(zip(gold, results, strict=True))
        self._right: list[int] = self.measures["exact_match"].numerators.tolist()

    @functools.cached_property
    def errors(self) -> list[tuple[Example, Result]]:
        """The examples that were not matched exactly and their results, the surest first."""
        wrong = (pair for pair, right in zip(self.pairs, self._right, strict=True) if not right)
        return sorted(wrong, key=lambda pair: -pair[1].confidence)

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for exact match."""
        count, right = self.sentences, sum(self._right)
        middle = right + _Z**2 / 2
        spread = _Z * math.sqrt(right * (count - right) / count + _Z**2 / 4)
        low, high = (100 * edge / (count + _Z**2) for edge in (middle - spread, middle + spread))
        return max(low, 0.0), min(high, 100.0)

    @functools.cached_property
    def concepts(self) -> dict[str, ConceptScore]:
        """By label, commonest first. A concept needs its value and its parents below the intent."""
        counts: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
        for example, result in self.pairs:
            ours, theirs = Counter(items_of(example.meaning)), Counter(items_of(result.meaning))
            for column, items in enumerate((ours, theirs, ours & theirs)):
                for item, times in items.items():
                    counts[item.path[-1]][column] += times
        return {
            label: ConceptScore(
                gold,
                test,
                100 * right / max(test, 1),
                100 * right / max(gold, 1),
                200 * right / (gold + test),
            )
            for label, (gold, test, right) in sorted(counts.items(), key=lambda c: (-c[1][0], c[0]))
        }

    @functools.cached_property
    def confusions(self) -> list[Confusion]:
        """What was given in place of what, commonest first."""
        found = Counter(
            pair for gold, test in self.errors for pair in confusions_of(gold.meaning, test.meaning)
        )
        ranked = sorted(found.items(), key=lambda entry: (-entry[1], entry[0]))
        return [Confusion(*pair, times) for pair, times in ranked]

    @functools.cached_property
    def _answers(self) -> list[tuple[float, int]]:
        """Confidence and rightness, the surest first. A refusal is no answer."""
        scored = zip((result for _, result in self.pairs), self._right, strict=True)
        answers = ((r.confidence, right) for r, right in scored if r.meaning or r.confidence)
        return sorted(answers, reverse=True)

    @property
    def calibration(self) -> list[Bin]:
        """The answers in tenths of confidence, from the lowest. Empty bins are left out."""
        tenths = itertools.groupby(self._answers[::-1], lambda a: min(int(a[0] * _BINS), _BINS - 1))
        columns = (list(zip(*answers, strict=True)) for _, answers in tenths)
        return [
            Bin(len(right), 100 * statistics.fmean(sure), 100 * statistics.fmean(right))
            for sure, right in columns
        ]

    @property
    def calibration_error(self) -> float:
        """The mean gap between a bin's confidence and its accuracy, in points."""
        gaps = (b.answers * abs(b.confidence - b.accuracy) for b in self.calibration)
        return sum(gaps) / max(len(self._answers), 1)

    @property
    def coverage(self) -> list[Cutoff]:
        """What each `min_confidence` would give, from the strictest."""
        rights = itertools.accumulate(right for _, right in self._answers)
        cutoffs = {
            sure: Cutoff(sure, 100 * count / self.sentences, 100 * right / count)
            for count, ((sure, _), right) in enumerate(zip(self._answers, rights, strict=True), 1)
        }
        return list(cutoffs.values())

    def as_json(self) -> dict[str, Any]:
        return {
            "sentences": self.sentences,
            **self,
            "exact_match_interval": self.interval,
            "calibration_error": self.calibration_error,
            "concepts": {label: score._asdict() for label, score in self.concepts.items()},
            "confusions": [confusion._asdict() for confusion in self.confusions],
        }

    def to_html(self, title: str = "") -> str:
        """One self-contained page."""
        from hvparse.scoring.report import page  # Jinja is loaded only for a report.

        return page(self, title)

    def _repr_html_(self) -> str:
        from hvparse.scoring.report import frame

        return frame(self)
