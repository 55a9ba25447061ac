"""The expert that judges each phrase by a network, and its training.

It learns which spans are phrases from whole gold trees, so its mistakes differ from those of the
experts that only learn to tell candidates apart.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hvparse.ml.hashing import find_keys, text_key
from hvparse.rerank import network
from hvparse.rerank.lessons import FirstStage, Lesson
from hvparse.rerank.network import Batch, Parameters
from hvparse.rerank.sites import Sites
from hvparse.rerank.words import WORD_ATTRIBUTES
from hvparse.runtime.kernel import Floats, Ints, kernel
from hvparse.runtime.parallel import batches
from hvparse.trees.forest import ARITY, END, LABEL, START
from hvparse.trees.tree import category

_INPUTS = np.array(
    [WORD_ATTRIBUTES.index(name) for name in ("word", "tag", "stem", "suffix", "shape", "sense1")]
)
_UNKNOWN = np.arange(len(_INPUTS))  # The first embeddings stand for each input's unseen values.
_SPAN = slice(START, END + 1)
_BATCH = 16
_RANDOM_SPANS = 4  # For each word, beside the spans that the candidates and the gold tree have.
_RATE, _EMBEDDING_RATE, _WARM_UP = 0.005, 0.2, 30
_STRETCHES = 50  # An input is hidden more often the fewer stretches of the corpus have it.


@dataclass(frozen=True, eq=False)
class SpanExpert:
    inputs: Ints  # The keys that have embeddings, ascending.
    labels: Ints  # The keys of the known labels, ascending. Output 0 is for any other.
    parameters: Parameters

    def rows(self, keys: Ints) -> Ints:
        """[word, input]: the embeddings for a sentence's keys."""
        found = find_keys(self.inputs, keys)
        return np.where(found < 0, _UNKNOWN, found + len(_UNKNOWN))

    def score(self, lists: Sequence[Sites]) -> list[Floats]:
        bounds, starts = _lay_out([len(sites.sentence) for sites in lists])
        phrases = [_phrases(sites.nodes) for sites in lists]
        placed = list(zip(lists, phrases, starts, strict=True))
        spans, span_of = _distinct_spans(
            np.concatenate([sites.nodes[own, _SPAN] + start for sites, own, start in placed])
        )
        labels = find_keys(
            self.labels, np.concatenate([sites.labels()[own] for sites, own, _ in placed])
        )
        words = self.rows(_input_keys(np.concatenate([sites.sentence for sites in lists])))
        log_odds, _ = network.forward(self.parameters, Batch(words, bounds, spans))
        by_list = np.split(log_odds[span_of, labels + 1], np.cumsum([len(own) for own in phrases]))
        return [
            sites.totals(own, found)
            for (sites, own, _), found in zip(placed, by_list, strict=False)
        ]

    def stored(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        arrays = {name: array.astype(np.float16) for name, array in self.parameters.items()}
        width = self.parameters["embeddings"].shape[1]
        return {"width": width}, {"inputs": self.inputs, "labels": self.labels, **arrays}

    @classmethod
    def from_stored(cls, fields: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> "SpanExpert":
        inputs, labels = arrays["inputs"], arrays["labels"]
        shapes = network.parameter_shapes(
            len(inputs) + len(_UNKNOWN), len(labels) + 1, max(fields["width"], 1)
        )
        if any(keys.dtype != np.int64 or keys.ndim != 1 for keys in (inputs, labels)) or any(
            arrays[name].shape != shape for name, shape in shapes.items()
        ):
            raise ValueError("the network's arrays do not fit together")
        return cls(inputs, labels, {name: arrays[name].astype(np.float32) for name in shapes})


class _Sentence(NamedTuple):
    words: Ints  # [word, input]
    spans: Ints  # [span, (start, end)] of the candidates' phrases.
    gold: Ints  # [phrase, (start, end, label)]


class SpanLearner:
    """Adam on the logistic loss of each label of each span, with averaged weights."""

    def __init__(
        self, lessons: Sequence[Lesson], training_count: int, first_stage: FirstStage
    ) -> None:
        """Only the first `training_count` lessons can be learnt from."""
        self._lessons, self._first_stage = lessons, first_stage
        self.most_passes = int(np.clip(80_000 // training_count, 4, 14))
        keys, labels = [], set()
        for lesson in lessons[:training_count]:
            sites = first_stage.sites(lesson.nbest)
            keys.append(_input_keys(sites.sentence))
            labels.update(sites.labels()[sites.nodes[:, ARITY] > 0].tolist())
        inputs, counts = np.unique(np.concatenate(keys), return_counts=True)
        self._blank = SpanExpert(inputs[counts > 1], np.array(sorted(labels), np.int64), {})
        self._sentences = []
        for own, lesson in zip(keys, lessons, strict=False):
            nodes = lesson.nbest.trees.nodes
            spans, _ = _distinct_spans(nodes[_phrases(nodes), _SPAN])
            self._sentences.append(_Sentence(self._blank.rows(own), spans, self._gold(lesson)))
        # New text has new words, and a word of one document says little about the next.
        stretches = np.zeros((_STRETCHES, len(self._blank.inputs) + len(_UNKNOWN)), np.bool_)
        for position, sentence in enumerate(self._sentences):
            stretches[position * _STRETCHES // training_count, sentence.words] = True
        self._hiding = np.maximum(2 / (2 + stretches.sum(axis=0)), 0.1)

    def _gold(self, lesson: Lesson) -> Ints:
        forest = lesson.gold or lesson.nbest.trees
        nodes = forest.nodes[forest.members(0 if lesson.gold else int(lesson.errors.argmin()))]
        nodes = nodes[_phrases(nodes)]
        names = [forest.symbols[label] for label in nodes[:, LABEL].tolist()]
        # A treebank has function tags that most parsers leave out.
        exact, plain = (
            find_keys(self._blank.labels, np.array([text_key(name) for name in group], np.int64))
            for group in (names, map(category, names))
        )
        return np.column_stack([nodes[:, _SPAN], np.where(exact < 0, plain, exact) + 1])

    def restart(self, random: np.random.Generator) -> None:
        self._random = random
        self._parameters = network.initial_parameters(
            len(self._hiding), len(self._blank.labels) + 1, network.WIDTH, random
        )
        self._average = {name: array.copy() for name, array in self._parameters.items()}
        self._moments = {
            name: np.zeros((2, array.size), np.float32)
            for name, array in self._parameters.items()
            if name != "embeddings"
        }
        self._embedding_squares = np.full(len(self._hiding), 1e-8, np.float32)
        self._steps = 0

    def learn(self, positions: Ints) -> None:
        for start in range(0, len(positions), _BATCH):
            chosen = [self._sentences[position] for position in positions[start : start + _BATCH]]
            batch, gold_spans, gold_labels = self._batch(chosen)
            log_odds, backward = network.forward(self._parameters, batch, self._random)
            slopes = 0.5 + 0.5 * np.tanh(log_odds / 2)  # The logistic function, with no overflow.
            slopes[gold_spans, gold_labels] -= 1
            self._step(batch, backward(slopes / len(batch.words)))
            if self._steps % 8 == 0 or start + _BATCH >= len(positions):
                for name, average in self._average.items():
                    average += (self._parameters[name] - average) * min(1, 40 / self._steps)

    def _batch(self, sentences: list[_Sentence]) -> tuple[Batch, Ints, Ints]:
        """Also returns the span and the label of each gold phrase."""
        bounds, starts = _lay_out([len(sentence.words) for sentence in sentences])
        words = np.concatenate([sentence.words for sentence in sentences])
        words = np.where(self._random.random(words.shape) < self._hiding[words], _UNKNOWN, words)
        placed = list(zip(sentences, starts, strict=True))
        gold = np.concatenate([each.gold + np.array([start, start, 0]) for each, start in placed])
        one_end = self._random.integers(len(words), size=_RANDOM_SPANS * len(words))
        drawn = np.sort([one_end, self._random.integers(*bounds[one_end].T)], axis=0).T
        drawn[:, 1] += 1
        listed = [each.spans + start for each, start in placed]
        spans, span_of = _distinct_spans(np.concatenate([gold[:, :2], *listed, drawn]))
        return Batch(words, bounds, spans), span_of[: len(gold)], gold[:, 2]

    def _step(self, batch: Batch, gradient: Parameters) -> None:
        self._steps += 1
        warmth = min(self._steps / _WARM_UP, 1)
        for name, moments in self._moments.items():
            weights, slopes = self._parameters[name].reshape(-1), gradient[name].reshape(-1)
            _adam(weights, slopes, moments[0], moments[1], np.float32(_RATE * warmth))
        # A batch uses few embeddings, so they take AdaGrad steps, a row at a time.
        rows, row_of = np.unique(batch.words, return_inverse=True)
        slopes = network.spread_rows(gradient["embeddings"], row_of, len(rows))
        self._embedding_squares[rows] += np.square(slopes).mean(axis=1)
        rates = _EMBEDDING_RATE * warmth / np.sqrt(self._embedding_squares[rows])
        self._parameters["embeddings"][rows] -= rates[:, None] * slopes

    def score(self, positions: Ints) -> list[Floats]:
        expert = self.expert()
        lists = (self._first_stage.sites(self._lessons[position].nbest) for position in positions)
        return [scores for batch in batches(lists, _BATCH) for scores in expert.score(batch)]

    def expert(self) -> SpanExpert:
        # Rounded as the model file rounds them, so that saving changes no answer.
        average = SpanExpert(self._blank.inputs, self._blank.labels, self._average)
        return SpanExpert.from_stored(*average.stored())


def _lay_out(lengths: list[int]) -> tuple[Ints, Ints]:
    """Put sentences end to end: the bounds of each word's sentence, and where each one starts."""
    ends = np.cumsum(lengths)
    starts = ends - lengths
    return np.repeat(np.column_stack([starts, ends]), lengths, axis=0), starts


def _input_keys(sentence: Ints) -> Ints:
    """[word, input]. Adding the column keeps a short word apart from its own stem and suffix."""
    return np.ascontiguousarray(sentence[:, _INPUTS] + _INPUTS)


def _phrases(nodes: Ints) -> Ints:
    """The nodes that are phrases over some words."""
    return np.flatnonzero((nodes[:, ARITY] > 0) & (nodes[:, START] < nodes[:, END]))


def _distinct_spans(spans: Ints) -> tuple[Ints, Ints]:
    packed = np.ascontiguousarray(spans, np.int32).view(np.int64).ravel()
    distinct, span_of = np.unique(packed, return_inverse=True)
    return distinct.view(np.int32).reshape(-1, 2), span_of


@kernel
def _adam(
    weights: Floats, slopes: Floats, means: Floats, squares: Floats, rate: np.float32
) -> None:
    """All are [weight]. The tiny terms keep subnormal numbers, which are slow, from arising."""
    for place in range(len(weights)):
        slope = slopes[place] + np.float32(1e-15)
        means[place] += np.float32(0.1) * (slope - means[place])
        squares[place] += np.float32(0.02) * (slope * slope - squares[place])
        weights[place] -= rate * means[place] / (np.sqrt(squares[place]) + np.float32(1e-6))
