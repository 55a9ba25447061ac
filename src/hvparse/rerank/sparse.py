"""Experts with a weight for each feature, with or without hidden values, and their training."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hvparse.formats.typed_json import typed
from hvparse.rerank.hidden import Domain, HiddenModel
from hvparse.rerank.lessons import FirstStage, Lesson
from hvparse.rerank.linear import LinearModel
from hvparse.rerank.mixing import PREFERENCE, softmax
from hvparse.rerank.sites import Sites
from hvparse.rerank.templates import Family
from hvparse.rerank.vocabulary import Vocabulary, common_keys
from hvparse.runtime.kernel import Floats, Ints, kernel

_DECAY = 0.1  # Pulls a weight towards zero each time it is used.
_AVERAGES_A_PASS = 4


@dataclass(frozen=True, eq=False)
class SparseExpert:
    model: LinearModel | HiddenModel
    vocabulary: Vocabulary
    weights: Floats

    def encode(self, sites: Sites) -> Any:
        encoded = self.model.encode(sites)
        self.vocabulary.look_up(encoded.features)
        return encoded

    def score(self, lists: Sequence[Sites]) -> list[Floats]:
        return [self.model.score(self.encode(sites), self.weights)[0] for sites in lists]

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


class SparseLearner:
    """AdaGrad on the conditional likelihood of the best candidates, with averaged weights."""

    def __init__(
        self,
        model: LinearModel | HiddenModel,
        lessons: Sequence[Lesson],
        training_count: int,
        first_stage: FirstStage,
    ) -> None:
        """Only the first `training_count` lessons supply features."""
        self._model = model
        self._is_hidden = isinstance(model, HiddenModel)
        self.most_passes = 4 if training_count > 5000 else 6
        self._encoded: list[Any] = [model.encode(first_stage.sites(each.nbest)) for each in lessons]
        self._bases = [first_stage.base_scores(lesson.nbest) for lesson in lessons]
        self._lessons = lessons
        features = (encoded.features for encoded in self._encoded[:training_count])
        at_least = min(2 + training_count // 2500, 6)
        self._vocabulary = Vocabulary(common_keys(features, at_least), model.widths)
        for encoded in self._encoded:
            self._vocabulary.look_up(encoded.features)

    def restart(self, random: np.random.Generator) -> None:
        self._weights = np.zeros(self._vocabulary.size, np.float32)
        if self._is_hidden:  # Hidden values are interchangeable: equal weights would never part.
            self._weights += 0.1 * random.standard_normal(self._vocabulary.size, np.float32)
        self._gradient = np.zeros_like(self._weights)
        # A feature's slope is split among its hidden values, so their steps are damped less.
        self._squares = np.full_like(self._weights, 0.03 if self._is_hidden else 1.0)
        self._average, self._averaged = self._weights.copy(), 0
        self._base_weight = self._base_squares = 1.0

    def learn(self, positions: Ints) -> None:
        for part in np.array_split(positions, _AVERAGES_A_PASS):
            for position in part:
                self._learn_from(position)
            self._averaged += 1  # Later weights count for more.
            self._average += (self._weights - self._average) * np.float32(2 / (self._averaged + 1))

    def _learn_from(self, position: int) -> None:
        encoded, base = self._encoded[position], self._bases[position]
        scores, backward = self._model.score(encoded, self._weights)
        slopes = loss_slopes(scores + self._base_weight * base, self._lessons[position].errors)
        backward(slopes, self._gradient)
        _descend(
            encoded.features.reshape(-1),
            self._vocabulary.widths,
            self._weights,
            self._gradient,
            self._squares,
            np.float32(0.1 if self._is_hidden else 0.05),
        )
        base_slope = float(slopes @ base)
        self._base_squares += base_slope**2
        self._base_weight -= 0.1 * base_slope / self._base_squares**0.5

    def score(self, positions: Ints) -> list[Floats]:
        weights = self.expert().weights
        return [self._model.score(self._encoded[position], weights)[0] for position in positions]

    def expert(self) -> SparseExpert:
        # Rounded as the model file rounds them, so that saving changes no answer.
        weights = self._average.astype(np.float16).astype(np.float32)
        return SparseExpert(self._model, self._vocabulary, weights)


def loss_slopes(scores: Floats, errors: Floats) -> Floats:
    """The slopes of log sum exp(scores + errors) - log sum exp(scores - PREFERENCE * errors).

    This is minus the log-likelihood of the best candidates, of which there may be several, when
    each rival is given a head start of its errors.
    """
    return softmax(scores + errors) - softmax(scores - PREFERENCE * errors)


@kernel
def _descend(
    features: Ints,
    widths: Ints,
    weights: Floats,
    gradient: Floats,
    squares: Floats,
    rate: np.float32,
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
            slope = gradient[place] + np.float32(_DECAY) * weights[place]
            squares[place] += slope * slope
            weights[place] -= rate * slope / np.sqrt(squares[place])
            gradient[place] = 0
