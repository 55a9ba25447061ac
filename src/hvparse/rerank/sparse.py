"""Experts with a weight for each feature, with or without hidden values, and their training."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hvparse.formats.typed_json import typed
from hvparse.ml.listwise import softmax
from hvparse.ml.optimisers import adagrad_step
from hvparse.rerank.contexts import Contexts
from hvparse.rerank.examples import FirstStage, RankingExample
from hvparse.rerank.hidden import Domain, HiddenModel
from hvparse.rerank.linear import LinearModel
from hvparse.rerank.templates import Family
from hvparse.rerank.vocabulary import BOTH, Vocabulary, common_keys
from hvparse.runtime.kernel import Floats, Ints, kernel
from hvparse.trees.nbest import NBestList

PREFERENCE = 5.0  # Each error makes a candidate this much less of a target, in log-odds.
_RATE = 0.05
_AVERAGES_AN_EPOCH = 4
_FIRST_SCALE = 0.2  # The standard deviation of the weights that start at random.
_CACHE_BYTES = 400 * 2**20  # For encoded lists. Those that do not fit are encoded at each use.


class _Config(NamedTuple):
    first_square: float  # AdaGrad's accumulators start here, which damps the first steps.
    weight_decay: float  # Applied to a weight each time it is used.


_LINEAR = _Config(first_square=1.0, weight_decay=0.1)
# Where hidden values differ little their gradient is tiny, so any but a slight decay would make
# them equal again.
_HIDDEN = _Config(first_square=0.03, weight_decay=0.005)


@dataclass(frozen=True, eq=False)
class SparseExpert:
    model: LinearModel | HiddenModel
    vocabulary: Vocabulary
    weights: Floats

    def encode(self, contexts: Contexts) -> Any:
        encoded = self.model.encode(contexts)
        self.vocabulary.look_up(encoded.features)
        return encoded

    def score(self, lists: Sequence[NBestList], contexts: Sequence[Contexts]) -> list[Floats]:
        return [self.model.score(self.encode(own), self.weights)[0] for own in contexts]

    def stored(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        arrays = {"keys": self.vocabulary.keys, "weights": self.weights.astype(np.float16)}
        if isinstance(self.model, HiddenModel):
            return {"domain": self.model.domain._asdict()}, arrays
        return {"families": self.model.families}, arrays

    @classmethod
    def from_stored(cls, fields: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> "SparseExpert":
        model = (
            HiddenModel(typed(Domain, fields["domain"]))
            if "domain" in fields
            else LinearModel(typed(list[Family], fields["families"]))
        )
        vocabulary = Vocabulary(arrays["keys"], model.widths)
        if arrays["weights"].shape != (vocabulary.size,):
            raise ValueError("the weights do not fit the features")
        return cls(model, vocabulary, arrays["weights"].astype(np.float32))


class SparseTrainer:
    """AdaGrad on the conditional likelihood of the best candidates, with averaged weights."""

    def __init__(
        self,
        model: LinearModel | HiddenModel,
        examples: Sequence[RankingExample],
        training_count: int,
        first_stage: FirstStage,
    ) -> None:
        """Only the first `training_count` examples supply features."""
        self._model = model
        self._config = _HIDDEN if isinstance(model, HiddenModel) else _LINEAR
        self.min_epochs = 1
        # The more lists an epoch has, the less a further one adds.
        if training_count > 20_000:
            self.max_epochs = 3
        elif training_count > 5000:
            self.max_epochs = 4
        else:
            self.max_epochs = 6
        self._examples = examples
        self._first_stage = first_stage
        self._bases = [first_stage.base_scores(example.nbest) for example in examples]
        self._cache = self._fill_cache()
        uncached = map(self._encode, range(len(self._cache), training_count))
        training = itertools.chain(self._cache[:training_count], uncached)
        at_least = min(2 + training_count // 2500, 6)
        keys = common_keys((encoded.features for encoded in training), at_least)
        self._vocabulary = Vocabulary(keys, model.widths)
        for encoded in self._cache:
            self._vocabulary.look_up(encoded.features)

    def _encode(self, position: int) -> Any:
        """Its features are keys, not yet addresses."""
        return self._model.encode(self._first_stage.contexts(self._examples[position].nbest))

    def _fill_cache(self) -> list[Any]:
        cache: list[Any] = []
        size = 0
        while len(cache) < len(self._examples) and size < _CACHE_BYTES:
            cache.append(self._encode(len(cache)))
            size += sum(np.asarray(part).nbytes for part in cache[-1])
        return cache

    def _encoded(self, position: int) -> Any:
        if position < len(self._cache):
            return self._cache[position]
        encoded = self._encode(position)
        self._vocabulary.look_up(encoded.features)
        return encoded

    def restart(self, random: np.random.Generator) -> None:
        self._weights = first_weights(self._vocabulary, random)
        self._gradient = np.zeros_like(self._weights)
        self._squares = np.full_like(self._weights, self._config.first_square)
        self._average = self._weights.copy()
        self._averaged = 0
        self._base_weight = np.ones(1, np.float32)  # Of the first stage's score.
        self._base_square = np.ones(1, np.float32)

    def fit_epoch(self, positions: Ints) -> None:
        for part in np.array_split(positions, _AVERAGES_AN_EPOCH):
            for position in part:
                self._step(position)
            self._averaged += 1  # Later weights count for more.
            self._average += (self._weights - self._average) * np.float32(2 / (self._averaged + 1))

    def _step(self, position: int) -> None:
        encoded = self._encoded(position)
        base = self._bases[position]
        scores, backward = self._model.score(encoded, self._weights)
        score_gradients = loss_gradients(
            scores + self._base_weight * base, self._examples[position].errors
        )
        backward(score_gradients, self._gradient)
        _update(
            encoded.features.reshape(-1),
            self._vocabulary.widths,
            self._weights,
            self._gradient,
            self._squares,
            self._config.weight_decay,
        )
        adagrad_step(self._base_weight, self._base_square, 0, float(score_gradients @ base), 0.1)

    def score(self, positions: Ints) -> list[Floats]:
        weights = self.expert().weights
        return [self._model.score(self._encoded(position), weights)[0] for position in positions]

    def expert(self) -> SparseExpert:
        # Rounded as the model file rounds them, so that saving changes no answer.
        weights = self._average.astype(np.float16).astype(np.float32)
        return SparseExpert(self._model, self._vocabulary, weights)


def first_weights(vocabulary: Vocabulary, random: np.random.Generator) -> Floats:
    """Zeros, but for those of pairs of hidden values: with equal weights, values would never part.

    A feature's weights sum to zero, so that the noise favours no candidate.
    """
    starts = vocabulary.starts[vocabulary.keys & 3 == BOTH]
    places = starts[:, None] + np.arange(1, vocabulary.widths[BOTH])  # The first is shared.
    weights = np.zeros(vocabulary.size, np.float32)
    if places.size:
        noise = _FIRST_SCALE * random.standard_normal(places.shape, np.float32)
        weights[places] = noise - noise.mean(axis=1, keepdims=True)
    return weights


def loss_gradients(scores: Floats, errors: Floats) -> Floats:
    """The gradient of log sum exp(scores + errors) - log sum exp(scores - PREFERENCE * errors).

    This is the softmax-margin loss (Gimpel and Smith 2010), in which each rival gets a head start
    of its errors. The target is soft, as several candidates may tie for best.
    """
    return softmax(scores + errors) - softmax(scores - PREFERENCE * errors)


@kernel
def _update(
    features: Ints,
    widths: Ints,
    weights: Floats,
    gradient: Floats,
    squares: Floats,
    weight_decay: float,
) -> None:
    """Take an AdaGrad step on the weights of `features`, and clear their gradient."""
    for address in features:
        if address < 0:
            continue
        start = address >> 2
        end = start + widths[address & 3]
        if gradient[start] == 0 and gradient[min(start + 1, end - 1)] == 0:
            continue  # This feature is listed twice, and has had its step.
        for place in range(start, end):
            decayed = gradient[place] + np.float32(weight_decay) * weights[place]
            adagrad_step(weights, squares, place, decayed, _RATE)
            gradient[place] = 0
