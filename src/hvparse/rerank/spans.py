"""The expert that scores each phrase with a network, and its training.

It learns which spans are phrases from whole gold trees, so its mistakes differ from those of the
experts that only learn to tell candidates apart.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hvparse.ml.hash_table import index_of, positions_of
from hvparse.ml.hashing import text_key
from hvparse.ml.optimisers import Adam, AdamConfig, adagrad_rate
from hvparse.rerank import network
from hvparse.rerank.contexts import Contexts
from hvparse.rerank.examples import FirstStage, RankingExample
from hvparse.rerank.network import Batch, Parameters
from hvparse.rerank.words import WORD_ATTRIBUTES
from hvparse.runtime.kernel import Floats, Ints, kernel
from hvparse.runtime.parallel import batches
from hvparse.runtime.simd import WIDE
from hvparse.trees.forest import ARITY, END, LABEL, START
from hvparse.trees.tree import category

_INPUTS = np.array(
    [WORD_ATTRIBUTES.index(name) for name in ("word", "tag", "stem", "suffix", "shape", "sense1")]
)
_UNKNOWN = np.arange(len(_INPUTS))  # The first embeddings stand for each input's unseen values.
_SPAN = slice(START, END + 1)
_BATCH = 16
_RANDOM_SPANS = 4  # For each word, beside the spans that the candidates and the gold tree have.
_ADAM = AdamConfig(rate=0.005, beta2=0.98, epsilon=1e-6, warm_up=30)
_EMBEDDING_RATE = 0.2
_STRETCHES = 50  # An input is dropped more often the fewer stretches of the corpus have it.


@dataclass(frozen=True, eq=False)
class SpanExpert:
    inputs: Ints  # The keys that have embeddings, ascending.
    labels: Ints  # The keys of the known labels, ascending. Output 0 is for any other.
    parameters: Parameters

    @functools.cached_property
    def _input_table(self) -> Ints:
        return index_of(self.inputs)

    @functools.cached_property
    def _label_table(self) -> Ints:
        return index_of(self.labels)

    def outputs(self, labels: Ints) -> Ints:
        """The network's output for each label's key."""
        return positions_of(self._label_table, labels) + 1

    def rows(self, keys: Ints) -> Ints:
        """[word, input]: the embeddings for a sentence's keys."""
        found = positions_of(self._input_table, keys)
        return np.where(found < 0, _UNKNOWN, found + len(_UNKNOWN))

    def score(self, lists: Sequence[Contexts]) -> list[Floats]:
        bounds, starts = _lay_out([len(contexts.sentence) for contexts in lists])
        phrases = [_phrases(contexts.nodes) for contexts in lists]
        placed = list(zip(lists, phrases, starts, strict=True))
        spans, span_of = _distinct_spans(
            np.concatenate([contexts.nodes[own, _SPAN] + start for contexts, own, start in placed])
        )
        outputs = self.outputs(
            np.concatenate([contexts.labels()[own] for contexts, own, _ in placed])
        )
        words = self.rows(_input_keys(np.concatenate([contexts.sentence for contexts in lists])))
        logits, _ = network.forward(self.parameters, Batch(words, bounds, spans))
        by_list = np.split(logits[span_of, outputs], np.cumsum([len(own) for own in phrases]))
        return [
            contexts.totals(own, found)
            for (contexts, own, _), found in zip(placed, by_list, strict=False)
        ]

    def stored(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        arrays = {name: array.astype(np.float16) for name, array in self.parameters.items()}
        width = self.parameters["embeddings"].shape[1]
        return {"width": width}, {"inputs": self.inputs, "labels": self.labels, **arrays}

    @classmethod
    def from_stored(cls, fields: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> "SpanExpert":
        inputs = arrays["inputs"]
        labels = arrays["labels"]
        width = fields["width"]
        if not 0 < width <= network.WIDTH or width % WIDE:
            raise ValueError("the network's width is out of range")
        shapes = network.parameter_shapes(len(inputs) + len(_UNKNOWN), len(labels) + 1, width)
        if any(keys.dtype != np.int64 or keys.ndim != 1 for keys in (inputs, labels)) or any(
            arrays[name].shape != shape for name, shape in shapes.items()
        ):
            raise ValueError("the network's arrays do not fit together")
        return cls(inputs, labels, {name: arrays[name].astype(np.float32) for name in shapes})


class _Sentence(NamedTuple):
    words: Ints  # [word, input]
    spans: Ints  # [span, (start, end)] of the candidates' phrases.
    gold: Ints  # [phrase, (start, end, label)]


class SpanTrainer:
    """Adam on the logistic loss of each label of each span, with averaged weights."""

    def __init__(
        self, examples: Sequence[RankingExample], training_count: int, first_stage: FirstStage
    ) -> None:
        """Only the first `training_count` examples can be trained on."""
        self._examples = examples
        self._first_stage = first_stage
        self.max_epochs = int(np.clip(80_000 // training_count, 4, 14))
        keys = []
        labels = set()
        for example in examples[:training_count]:
            contexts = first_stage.contexts(example.nbest)
            keys.append(_input_keys(contexts.sentence))
            labels.update(contexts.labels()[contexts.nodes[:, ARITY] > 0].tolist())
        inputs, counts = np.unique(np.concatenate(keys), return_counts=True)
        self._untrained = SpanExpert(inputs[counts > 1], np.array(sorted(labels), np.int64), {})
        self._sentences = []
        for own, example in zip(keys, examples, strict=False):
            nodes = example.nbest.trees.nodes
            spans, _ = _distinct_spans(nodes[_phrases(nodes), _SPAN])
            self._sentences.append(_Sentence(self._untrained.rows(own), spans, self._gold(example)))
        # New text has new words, and a word of one document says little about the next.
        stretches = np.zeros((_STRETCHES, len(self._untrained.inputs) + len(_UNKNOWN)), np.bool_)
        for position, sentence in enumerate(self._sentences):
            stretches[position * _STRETCHES // training_count, sentence.words] = True
        self._word_dropout = np.maximum(2 / (2 + stretches.sum(axis=0)), 0.1)

    def _gold(self, example: RankingExample) -> Ints:
        forest = example.gold or example.nbest.trees
        nodes = forest.nodes[forest.members(0 if example.gold else int(example.errors.argmin()))]
        nodes = nodes[_phrases(nodes)]
        names = [forest.symbols[label] for label in nodes[:, LABEL].tolist()]
        # A treebank has function tags that most parsers leave out.
        exact, plain = (
            self._untrained.outputs(np.array([text_key(name) for name in group], np.int64))
            for group in (names, map(category, names))
        )
        return np.column_stack([nodes[:, _SPAN], np.where(exact, exact, plain)])

    def restart(self, random: np.random.Generator) -> None:
        self._random = random
        self._parameters = network.initial_parameters(
            len(self._word_dropout), len(self._untrained.labels) + 1, network.WIDTH, random
        )
        self._average = {name: array.copy() for name, array in self._parameters.items()}
        self._optimisers = {
            name: Adam(array, _ADAM)
            for name, array in self._parameters.items()
            if name != "embeddings"
        }
        self._embedding_squares = np.full(len(self._word_dropout), 1e-8, np.float32)
        self._steps = 0

    def fit_epoch(self, positions: Ints) -> None:
        for start in range(0, len(positions), _BATCH):
            chosen = [self._sentences[position] for position in positions[start : start + _BATCH]]
            batch, gold_spans, gold_labels = self._batch(chosen)
            logits, backward = network.forward(self._parameters, batch, self._random)
            gradients = 0.5 + 0.5 * np.tanh(logits / 2)  # The logistic function, with no overflow.
            gradients[gold_spans, gold_labels] -= 1
            self._step(batch, backward(gradients / len(batch.words)))
            if self._steps % 8 == 0 or start + _BATCH >= len(positions):
                for name, average in self._average.items():
                    average += (self._parameters[name] - average) * min(1, 40 / self._steps)

    def _batch(self, sentences: list[_Sentence]) -> tuple[Batch, Ints, Ints]:
        """Also returns the span and the label of each gold phrase."""
        bounds, starts = _lay_out([len(sentence.words) for sentence in sentences])
        words = np.concatenate([sentence.words for sentence in sentences])
        words = np.where(
            self._random.random(words.shape) < self._word_dropout[words], _UNKNOWN, words
        )
        placed = list(zip(sentences, starts, strict=True))
        gold = np.concatenate([each.gold + np.array([start, start, 0]) for each, start in placed])
        one_end = self._random.integers(len(words), size=_RANDOM_SPANS * len(words))
        drawn = np.sort([one_end, self._random.integers(*bounds[one_end].T)], axis=0).T
        drawn[:, 1] += 1
        listed = [each.spans + start for each, start in placed]
        spans, span_of = _distinct_spans(np.concatenate([gold[:, :2], *listed, drawn]))
        return Batch(words, bounds, spans), span_of[: len(gold)], gold[:, 2]

    def _step(self, batch: Batch, gradients: Parameters) -> None:
        self._steps += 1
        for name, optimiser in self._optimisers.items():
            optimiser.gradients += gradients[name]
            optimiser.step()
        # A batch uses few embeddings, so they take AdaGrad steps, with one accumulator a row.
        rows, row_of = np.unique(batch.words, return_inverse=True)
        of_rows = network.embedding_bag_backward(gradients["embeddings"], row_of, len(rows))
        rate = _EMBEDDING_RATE * min(self._steps / _ADAM.warm_up, 1)
        _update_rows(self._parameters["embeddings"], self._embedding_squares, rows, of_rows, rate)

    def score(self, positions: Ints) -> list[Floats]:
        expert = self.expert()
        lists = (
            self._first_stage.contexts(self._examples[position].nbest) for position in positions
        )
        return [scores for batch in batches(lists, _BATCH) for scores in expert.score(batch)]

    def expert(self) -> SpanExpert:
        # Rounded as the model file rounds them, so that saving changes no answer.
        average = SpanExpert(self._untrained.inputs, self._untrained.labels, self._average)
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
def _update_rows(
    table: Floats, squares: Floats, rows: Ints, gradients: Floats, rate: float
) -> None:
    """`gradients` is [row of `rows`, column]."""
    width = table.shape[1]
    for place in range(len(rows)):
        squared = 0.0
        for column in range(width):
            squared += gradients[place, column] ** 2
        own_rate = adagrad_rate(squares, rows[place], squared / width, rate)
        for column in range(width):
            table[rows[place], column] -= own_rate * gradients[place, column]
