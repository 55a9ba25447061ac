"""What a model knows for doubting its parses, and its stored form."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from hvparse.formats.model_file import Arrays, Fields, require
from hvparse.runtime.kernel import Floats
from hvparse.semantic.data.symbols import Inventory, Kind
from hvparse.semantic.doubt.completeness import BIAS, FEATURES, WEIGHTS
from hvparse.semantic.doubt.usage import Usage

_FEWEST_RIGHT = 30
# The bias moves, within limits, until this share of the right held-out parses score less than the
# usual score. That is lower for bare intents, which have no values to tell near requests apart.
_DOUBTED_SHARE = 0.1
_USUAL_SCORE = 2.4
_USUAL_SCORE_OF_INTENTS = 0.4
_LEAST_SHIFT = -0.25
_MOST_SHIFT = 3.0
# Refusal is set to cost this share of the right held-out parses, and then made safer by a margin.
_REFUSED_SHARE = 0.003
_REFUSAL_MARGIN = 0.5
_REFUSAL_LIMITS = 0.001, 0.04
_LEAST_PROBABILITY = 0.035
_LEAST_PROBABILITY_OF_INTENTS = 0.012
_LARGEST_WEIGHT = 100.0


@dataclass(frozen=True)
class Doubt:
    usage: Usage
    weights: Floats
    """[feature]: of the completeness score."""
    least_probability: float
    """A text is refused if its best parse is less likely than this to be right and complete."""

    @classmethod
    def with_priors(cls, usage: Usage, inventory: Inventory) -> "Doubt":
        """These serve as they are for a corpus that is too small to hold examples out."""
        with_values, bare_intents = zip(*WEIGHTS.values(), strict=True)
        if has_values(inventory):
            return cls(usage, np.array(with_values), _LEAST_PROBABILITY)
        return cls(usage, np.array(bare_intents), _LEAST_PROBABILITY_OF_INTENTS)

    def tuned(self, scores: Floats, probabilities: Floats, inventory: Inventory) -> "Doubt":
        """Given the completeness `scores` and the `probabilities` of right held-out parses."""
        if len(scores) < _FEWEST_RIGHT:
            return self
        usual = _USUAL_SCORE if has_values(inventory) else _USUAL_SCORE_OF_INTENTS
        shift = np.clip(usual - np.quantile(scores, _DOUBTED_SHARE), _LEAST_SHIFT, _MOST_SHIFT)
        weights = self.weights.copy()
        weights[BIAS] = round(weights[BIAS] + shift, 3)
        lowest = np.quantile(probabilities / (1 + np.exp(-scores - shift)), _REFUSED_SHARE)
        least_probability = round(float(np.clip(_REFUSAL_MARGIN * lowest, *_REFUSAL_LIMITS)), 4)
        return dataclasses.replace(self, weights=weights, least_probability=least_probability)

    def to_stored(self) -> tuple[Fields, Arrays]:
        numbers = {"weights": self.weights, "least_probability": np.array([self.least_probability])}
        return {}, self.usage.to_arrays() | numbers

    @classmethod
    def from_stored(cls, arrays: Arrays, inventory: Inventory) -> "Doubt":
        require(abs(arrays["weights"]), np.float64, (FEATURES,), _LARGEST_WEIGHT)
        require(arrays["least_probability"], np.float64, (1,), 1)
        usage = Usage.from_arrays(arrays, inventory)
        return cls(usage, arrays["weights"], arrays["least_probability"].item())


def has_values(inventory: Inventory) -> bool:
    return any(symbol.kind in (Kind.COPIED, Kind.EVOKED) for symbol in inventory.symbols)
