"""How far a parser's confidence can be trusted: calibration, ranking, and where to refuse."""

import bisect
import itertools
import statistics
from collections.abc import Sequence
from typing import NamedTuple

_BINS = 10
# Thresholds are round numbers, so that typing one in gives just the figures shown beside it.
_THRESHOLDS = (*(hundredths / 100 for hundredths in range(100)), 0.995, 0.999)


class Answer(NamedTuple):
    confidence: float
    is_right: bool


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


def calibration_bins(answers: Sequence[Answer]) -> list[Bin]:
    """A reliability diagram: tenths of confidence, from the lowest. Empty bins are left out."""

    def tenth(answer: Answer) -> int:
        return min(int(answer.confidence * _BINS), _BINS - 1)

    groups = (list(group) for _, group in itertools.groupby(sorted(answers), tenth))
    return [
        Bin(
            len(group),
            100 * statistics.fmean(answer.confidence for answer in group),
            100 * statistics.fmean(answer.is_right for answer in group),
        )
        for group in groups
    ]


def expected_calibration_error(bins: Sequence[Bin]) -> float:
    """The mean gap between confidence and accuracy, in points (Naeini et al., 2015)."""
    gaps = (each.answers * abs(each.confidence - each.accuracy) for each in bins)
    return sum(gaps) / max(sum(each.answers for each in bins), 1)


def coverage_curve(answers: Sequence[Answer], texts: int) -> list[Cutoff]:
    """Accuracy against coverage, with a point for each distinct confidence, from the highest."""
    cutoffs = {}
    right = 0
    for count, answer in enumerate(sorted(answers, reverse=True), start=1):
        right += answer.is_right
        cutoff = Cutoff(answer.confidence, 100 * count / texts, 100 * right / count)
        cutoffs[answer.confidence] = cutoff
    return list(cutoffs.values())


def lowest_threshold(curve: Sequence[Cutoff], precision: float) -> Cutoff | None:
    """The threshold that keeps the most texts while this percentage of its answers is right."""
    for threshold in _THRESHOLDS:
        kept = bisect.bisect_right(curve, -threshold, key=lambda point: -point.min_confidence)
        if kept and curve[kept - 1].accuracy >= precision:
            return curve[kept - 1]._replace(min_confidence=threshold)
    return None


def area_under_roc(answers: Sequence[Answer]) -> float | None:
    """The percentage of pairs of a right and a wrong answer in which the right one is surer.

    A tie counts half. With no right answer, or no wrong one, there is no such figure.
    """
    right = [answer.confidence for answer in answers if answer.is_right]
    wrong = sorted(answer.confidence for answer in answers if not answer.is_right)
    if not (right and wrong):
        return None
    doubled = sum(bisect.bisect_left(wrong, c) + bisect.bisect_right(wrong, c) for c in right)
    return 50 * doubled / (len(right) * len(wrong))
