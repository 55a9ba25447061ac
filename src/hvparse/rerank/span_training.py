"""Training the span network.

It learns which spans and arcs are right from whole gold trees, so its mistakes differ from those
of the experts that only learn to tell candidates apart.
"""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hvparse.ml.hashing import text_key
from hvparse.ml.optimisers import Adam, AdamConfig, adagrad_rate
from hvparse.rerank import network, parts
from hvparse.rerank.contexts import find_contexts
from hvparse.rerank.examples import FirstStage, RankingExample
from hvparse.rerank.network import Batch, Parameters
from hvparse.rerank.spans import UNKNOWN, SpanExpert, input_keys, lay_out
from hvparse.runtime.kernel import Floats, Ints, kernel
from hvparse.trees.forest import ARITY, LABEL, Forest
from hvparse.trees.tree import category

BATCH = 16
_RANDOM_SPANS = 4  # For each word, beside the spans that the candidates and the gold tree have.
_RANDOM_ARCS = 2
_EMBEDDING_RATE = 0.2
_STRETCHES = 50  # An input is dropped more often the fewer stretches of the corpus have it.


class NetworkConfig(NamedTuple):
    width: int
    rate: float
    embedding_scale: float  # Of their first values.
    encoder_width: int = 0


_ALONE = NetworkConfig(width=128, rate=0.005, embedding_scale=0.5)


class _Sentence(NamedTuple):
    words: Ints  # [word, input]
    listed: Ints  # The rows of the candidates' parts.
    gold: Ints  # The rows of the gold tree's parts.
    gold_labels: Ints  # The output for each of those.


class SpanTrainer:
    """Adam on the logistic loss of each label of each part, with averaged weights."""

    def __init__(
        self,
        examples: Sequence[RankingExample],
        training_count: int,
        first_stage: FirstStage,
        config: NetworkConfig = _ALONE,
    ) -> None:
        """Only the first `training_count` examples can be trained on."""
        self._examples = examples
        self._first_stage = first_stage
        self._config = config
        # With no encoder, a treebank teaches too little about words for arcs to add anything.
        self._has_arcs = bool(config.encoder_width)
        self.min_epochs = 1
        self.max_epochs = int(np.clip(80_000 // training_count, 3, 14))
        keys = []
        listed = []
        labels = set()
        for example in examples[:training_count]:
            contexts = first_stage.contexts(example.nbest)
            keys.append(input_keys(contexts.sentence))
            rows, _ = parts.distinct(parts.find_parts(contexts, self._has_arcs).rows)
            listed.append(rows.astype(np.int32))
            labels.update(contexts.labels()[contexts.nodes[:, ARITY] > 0].tolist())
        inputs, counts = np.unique(np.concatenate(keys), return_counts=True)
        known_labels = np.array(sorted(labels), np.int64)
        self._untrained = SpanExpert(inputs[counts > 1], known_labels, config.width, None, {})
        self._architecture = self._untrained.architecture._replace(
            has_arcs=self._has_arcs, encoder_width=config.encoder_width
        )
        self._sentences = list(map(self._sentence, examples, keys, listed))
        # New text has new words, and a word of one document says little about the next.
        stretches = np.zeros((_STRETCHES, self._architecture.embeddings), np.bool_)
        for position, sentence in enumerate(self._sentences):
            stretches[position * _STRETCHES // training_count, sentence.words] = True
        self._word_dropout = np.maximum(2 / (2 + stretches.sum(axis=0)), 0.1)

    def _sentence(self, example: RankingExample, keys: Ints, listed: Ints) -> _Sentence:
        expert = self._untrained
        gold = example.gold or Forest.of([example.nbest.trees[int(example.errors.argmin())]])
        found = parts.find_parts(find_contexts(gold, self._first_stage.head_rules), self._has_arcs)
        names = [gold.symbols[label] for label in gold.nodes[found.nodes, LABEL].tolist()]
        # A treebank has function tags that most parsers leave out.
        exact, plain = (
            expert.outputs(np.array([text_key(name) for name in group], np.int64))
            for group in (names, map(category, names))
        )
        return _Sentence(expert.rows(keys), listed, found.rows, np.where(exact, exact, plain))

    def restart(self, random: np.random.Generator) -> None:
        self._random = random
        self._parameters = network.initial_parameters(
            self._architecture, self._config.embedding_scale, random
        )
        self._average = {name: array.copy() for name, array in self._parameters.items()}
        self._adam = AdamConfig(rate=self._config.rate, beta2=0.98, epsilon=1e-6)
        self._optimisers = {
            name: Adam(array, self._adam)
            for name, array in self._parameters.items()
            if name != "embeddings"
        }
        self._embedding_squares = np.full(len(self._word_dropout), 1e-8, np.float32)
        self._steps = 0

    def fit_epoch(self, positions: Ints) -> None:
        for start in range(0, len(positions), BATCH):
            self._step(positions[start : start + BATCH])
            if self._steps % 8 == 0 or start + BATCH >= len(positions):
                for name, average in self._average.items():
                    average += (self._parameters[name] - average) * min(1, 40 / self._steps)

    def _step(
        self, positions: Ints, encoded: Floats | None = None, rate_scale: float = 1.0
    ) -> Parameters:
        """Learn from one batch, given any encoder's states for its words. Returns the gradients."""
        sentences = [self._sentences[position] for position in positions]
        batch, gold_parts = self._batch(sentences, encoded)
        logits, backward = network.forward(self._parameters, batch, self._random)
        d_logits = 0.5 + 0.5 * np.tanh(logits / 2)  # The logistic function, with no overflow.
        d_logits[gold_parts, np.concatenate([each.gold_labels for each in sentences])] -= 1
        gradients = backward(d_logits / len(batch.words))
        self._update(batch, gradients, rate_scale)
        return gradients

    def _batch(self, sentences: list[_Sentence], encoded: Floats | None) -> tuple[Batch, Ints]:
        """Also returns the place of each gold part among the batch's."""
        bounds, starts = lay_out([len(sentence.words) for sentence in sentences])
        words = np.concatenate([sentence.words for sentence in sentences])
        words = np.where(
            self._random.random(words.shape) < self._word_dropout[words], UNKNOWN, words
        )
        placed = list(zip(sentences, starts, strict=True))
        gold = np.concatenate([parts.shifted(each.gold, start) for each, start in placed])
        listed = [parts.shifted(each.listed, start) for each, start in placed]
        firsts, lasts = np.sort(self._random_pairs(bounds, _RANDOM_SPANS), axis=0)
        drawn = [parts.rows_of(parts.SPAN, firsts, lasts + 1)]
        if self._has_arcs:
            drawn.append(parts.rows_of(parts.ARC, *self._random_pairs(bounds, _RANDOM_ARCS)))
        rows, row_of = parts.distinct(np.concatenate([gold, *listed, *drawn]))
        return Batch(words, bounds, rows, encoded), row_of[: len(gold)]

    def _random_pairs(self, bounds: Ints, for_each_word: int) -> Ints:
        """[2, pair]: two words of one sentence."""
        ones = self._random.integers(len(bounds), size=for_each_word * len(bounds))
        return np.array([ones, self._random.integers(*bounds[ones].T)])

    def _update(self, batch: Batch, gradients: Parameters, rate_scale: float) -> None:
        self._steps += 1
        for name, optimiser in self._optimisers.items():
            optimiser.gradients += gradients[name]
            optimiser.step(rate_scale)
        # A batch uses few embeddings, so they take AdaGrad steps, with one accumulator a row.
        rows, row_of = np.unique(batch.words, return_inverse=True)
        of_rows = network.embedding_bag_backward(gradients["embeddings"], row_of, len(rows))
        rate = _EMBEDDING_RATE * min(self._steps / self._adam.warm_up, 1)
        _update_rows(self._parameters["embeddings"], self._embedding_squares, rows, of_rows, rate)

    def score(self, positions: Ints) -> list[Floats]:
        expert = self.expert()
        scores = []
        for start in range(0, len(positions), BATCH):
            lists = [self._examples[at].nbest for at in positions[start : start + BATCH]]
            scores += expert.score(lists, list(map(self._first_stage.contexts, lists)))
        return scores

    def expert(self) -> SpanExpert:
        return self._expert_with(self._average)

    def _expert_with(self, parameters: Parameters) -> SpanExpert:
        # Rounded as the model file rounds them, so that saving changes no answer.
        rounded = {
            name: array.astype(np.float16).astype(np.float32) for name, array in parameters.items()
        }
        return dataclasses.replace(self._untrained, parameters=rounded)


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
