"""Understanding a speech recogniser's n-best list as a mixture of its hypotheses:

    P(meaning | list) = sum over h of P(h | list) P(meaning | h)
    P(h | list)       = softmax(a log rank(h) + b score(h) + log confidence(h))

The last term says that a hypothesis which makes no sense was probably not what was said.

Training fits a and b to the hypotheses that gave the right meaning. It also finds the words that
the recogniser often adds or drops to no effect, so that hypotheses which differ only in those can
share one parse.
"""

import dataclasses
import functools
import math
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hvparse.formats.model_file import Fields
from hvparse.formats.typed_json import typed
from hvparse.ml.listwise import Lists, fit_listwise, softmax
from hvparse.semantic.dialogue.arguments import without_spans
from hvparse.trees.examples import Alternative, Example, Result
from hvparse.trees.meaning import Meaning, Outline, outline
from hvparse.trees.utterance import Hypothesis, Utterance

Parse = Callable[[Sequence[Utterance]], list[Result]]

_USUAL_WEIGHTS = np.array([-1.8, 1.0])  # Of the log rank, and of a score in units of a usual gap.
_SPREAD = np.array([0.5, 1.0])
# The parser has learnt one hypothesis of each training list, which makes the fit too sharp.
_FLATTENING = 0.45
_MOST_LISTS = 1500
_EM_ITERATIONS = 10
_PRIOR_CHANGES = 1.0  # A word is harmless only once many pairs of hypotheses have shown it.
_HARMLESS = 0.12
_CHANGE_OF_CONFIDENCE = 0.4


@dataclass(frozen=True)
class HypothesisModel:
    rank_weight: float
    score_weight: float
    harmless: frozenset[str]

    def priors(self, hypotheses: Sequence[Hypothesis]) -> list[float]:
        """P(h | list), before any is parsed."""
        scores = tuple([hypothesis.score or 0.0 for hypothesis in hypotheses])
        return _priors(self.rank_weight, self.score_weight, scores)

    def distinct(self, hypotheses: Sequence[Hypothesis]) -> dict[int, float]:
        """Those to parse, the likeliest first: each index, and the prior of all it stands for."""
        harmless = self.harmless
        first_with: dict[tuple[str, ...], int] = {}
        weights: dict[int, float] = {}
        for index, prior in enumerate(self.priors(hypotheses)):
            words = tuple([w for w in hypotheses[index].text.split() if w not in harmless])
            first = first_with.setdefault(words, index)
            weights[first] = weights.get(first, 0.0) + prior
        return dict(sorted(weights.items(), key=operator.itemgetter(1), reverse=True))

    def to_stored(self) -> Fields:
        return vars(self) | {"harmless": sorted(self.harmless)}

    @classmethod
    def from_stored(cls, fields: Fields) -> "HypothesisModel":
        rank_weight = typed(float, fields["rank_weight"])
        score_weight = typed(float, fields["score_weight"])
        if not all(abs(weight) < 1e6 for weight in (rank_weight, score_weight)):
            raise ValueError("the weight of a hypothesis is too large")
        return cls(rank_weight, score_weight, frozenset(typed(list[str], fields["harmless"])))


@functools.lru_cache(maxsize=128)  # Lists with no scores differ only in their length.
def _priors(rank_weight: float, score_weight: float, scores: tuple[float, ...]) -> list[float]:
    logits = [
        rank_weight * math.log(rank) + score_weight * score
        for rank, score in enumerate(scores, start=1)
    ]
    priors: list[float] = softmax(np.array(logits)).tolist()
    return priors


def each_hypothesis(utterance: Utterance, indices: Iterable[int]) -> Iterator[Utterance]:
    """The utterance as if each of these hypotheses were its text."""
    for index in indices:
        yield Utterance._make((utterance.hypotheses[index].text, *utterance[1:]))


def merged(
    utterance: Utterance,
    weights: dict[int, float],
    results: Sequence[Result],
    nbest: int,
    ordered: bool,
) -> Result:
    """The likeliest meaning of a list, from the `results` of its first few `weights`."""
    # A hypothesis that was refused still has a little weight, in case they all were.
    odds = [w * max(r.confidence, 1e-6) for w, r in zip(weights.values(), results, strict=False)]
    total = sum(odds)
    shares = [each / total for each in odds]
    keys = [outline(result.meaning, ordered=ordered) for result in results]
    posteriors = dict.fromkeys(keys, 0.0)
    confidences = dict.fromkeys(keys, 0.0)
    for key, share, result in zip(keys, shares, results, strict=True):
        posteriors[key] += share
        confidences[key] += share * result.confidence
    best = max(posteriors, key=posteriors.__getitem__)
    strongest = max((at for at, key in enumerate(keys) if key == best), key=shares.__getitem__)
    chosen = results[strongest]
    result = dataclasses.replace(
        chosen, text=utterance.text, confidence=min(confidences[best], 1.0)
    )
    if index := list(weights)[strongest]:
        result.hypothesis = index
        result.heard = chosen.text
    if nbest > 1:
        result.alternatives = _alternatives(result, chosen, results, shares, ordered)[: nbest - 1]
    return result


def _alternatives(
    best: Result, chosen: Result, results: Sequence[Result], shares: Sequence[float], ordered: bool
) -> tuple[Alternative, ...]:
    """Only the `chosen` hypothesis's keep their spans, as the offsets refer to its text."""
    found: dict[tuple[Outline, ...], Alternative] = {}
    by_preference = sorted(
        zip(results, shares, strict=True), key=lambda pair: pair[0] is not chosen
    )
    for result, share in by_preference:
        for meaning, confidence in (
            Alternative(result.meaning, result.confidence),
            *result.alternatives,
        ):
            key = outline(meaning, ordered=ordered)
            shown = meaning if result is chosen else Meaning(map(without_spans, meaning))
            first, total = found.get(key, (shown, 0.0))
            found[key] = Alternative(first, min(total + share * confidence, best.confidence))
    del found[outline(best.meaning, ordered=ordered)]
    others = (other for other in found.values() if other.confidence > 0)
    return tuple(sorted(others, key=lambda other: -other.confidence))


def with_best_hypothesis(example: Example, count_spoken: Callable[[Example], int]) -> Example:
    """An example to train on: its text is the first hypothesis that says most of its values."""
    if len(example.hypotheses) < 2 or any(root.start is not None for root in example.meaning):
        return example
    values = sum(concept.value is not None for _, concept in example.meaning.walk())
    best = example
    most = count_spoken(example)
    for index, hypothesis in enumerate(example.hypotheses[1:], start=1):
        if most == values:
            break
        others = example.hypotheses[:index] + example.hypotheses[index + 1 :]
        other = dataclasses.replace(example, text=hypothesis.text, hypotheses=(hypothesis, *others))
        if (count := count_spoken(other)) > most:
            best = other
            most = count
    return best


def fit_hypothesis_model(
    examples: Sequence[Example], parse: Parse, ordered: bool
) -> HypothesisModel:
    """From one or more examples, each of which has hypotheses."""
    examples = examples[:: -(-len(examples) // _MOST_LISTS)]
    parsed = [
        parse(list(each_hypothesis(example.utterance, range(len(example.hypotheses)))))
        for example in examples
    ]
    outlines = [[outline(result.meaning, ordered=ordered) for result in own] for own in parsed]
    wanted = [outline(example.meaning, ordered=ordered) for example in examples]
    right = [each == gold for own, gold in zip(outlines, wanted, strict=True) for each in own]

    sizes = np.array([len(example.hypotheses) for example in examples])
    log_ranks = np.log(np.concatenate([np.arange(1, size + 1) for size in sizes]))
    scores = [np.array([each.score or 0.0 for each in example.hypotheses]) for example in examples]
    gaps = np.concatenate([own - own.max() for own in scores])
    # Recognisers scale their scores as they like. If training had none, take them as they come.
    usual_gap = max(float(np.median(-gaps[gaps < 0])), 1e-4) if gaps.any() else _FLATTENING
    features = np.column_stack([log_ranks, np.maximum(gaps / usual_gap, -100)])
    weights = fit_listwise(Lists(sizes, features, np.array(right)), _USUAL_WEIGHTS, _SPREAD)
    rank_weight, score_weight = (_FLATTENING * weights).tolist()
    harmless = _harmless_words(parsed, outlines)
    return HypothesisModel(min(rank_weight, 0.0), max(score_weight, 0.0) / usual_gap, harmless)


def _harmless_words(
    parsed: Sequence[Sequence[Result]], outlines: Sequence[Sequence[tuple[Outline, ...]]]
) -> frozenset[str]:
    """Those that seldom change an answer, by EM on a noisy-or model of pairs of hypotheses:

    P(the answers differ) = 1 - product of (1 - rate[word]) over the words that only one has.
    """
    numbers: dict[str, int] = {}
    words: list[int] = []
    pair_of_word: list[int] = []
    differ: list[bool] = []
    for results, own in zip(parsed, outlines, strict=True):
        first_words = set(results[0].text.split())
        for result, other in zip(results[1:], own[1:], strict=True):
            for word in sorted(first_words.symmetric_difference(result.text.split())):
                words.append(numbers.setdefault(word, len(numbers)))
                pair_of_word.append(len(differ))
            moved = abs(result.confidence - results[0].confidence) > _CHANGE_OF_CONFIDENCE
            differ.append(moved or other != own[0])
    if not words:
        return frozenset()
    pairs = np.array(pair_of_word)
    trials = np.bincount(words) + 2 * _PRIOR_CHANGES
    rates = np.full(len(numbers), 0.5)
    for _ in range(_EM_ITERATIONS):
        unchanged = np.exp(np.bincount(pairs, np.log1p(-rates[words]), len(differ)))
        blame = np.array(differ)[pairs] * rates[words] / (1 - unchanged[pairs])
        rates = (np.bincount(words, blame) + _PRIOR_CHANGES) / trials
    return frozenset(word for word, rate in zip(numbers, rates, strict=True) if rate < _HARMLESS)
