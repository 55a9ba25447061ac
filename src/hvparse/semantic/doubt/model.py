"""What a model knows for doubting its parses, and its stored form."""

import dataclasses
from dataclasses import dataclass, field

import numpy as np

from hvparse.formats.model_file import Arrays, Fields, require
from hvparse.runtime.kernel import Floats
from hvparse.semantic.data.symbols import Inventory
from hvparse.semantic.doubt.completeness import BIAS, FEATURES, WEIGHTS
from hvparse.semantic.doubt.usage import Usage

_FEWEST_RIGHT = 30
# The bias moves until this share of right held-out parses score under `_USUAL_SCORE`,
_DOUBTED_SHARE = 0.1
_USUAL_SCORE = 2.0
_LEAST_SHIFT, _MOST_SHIFT = -0.5, 3.0  # within these limits.
_REFUSED_SHARE = 0.003
_LARGEST_WEIGHT = 100.0


@dataclass(frozen=True)
class Doubt:
    usage: Usage
    weights: Floats = field(default_factory=lambda: np.array(list(WEIGHTS.values())))
    """[feature]: of the completeness score."""
    least_score: float = -3.0
    """A text that scores less is refused as out of scope."""

    def tuned(self, scores: Floats) -> "Doubt":
        """For a corpus whose right held-out parses have these `scores`."""
        if len(scores) < _FEWEST_RIGHT:
            return self
        doubted, refused = np.quantile(scores, [_DOUBTED_SHARE, _REFUSED_SHARE])
        shift = round(float(np.clip(_USUAL_SCORE - doubted, _LEAST_SHIFT, _MOST_SHIFT)), 3)
        weights = self.weights.copy()
        weights[BIAS] += shift
        least_score = round(float(np.clip(refused + shift - 0.5, self.least_score - 2, -2.0)), 3)
        return dataclasses.replace(self, weights=weights, least_score=least_score)

    def to_stored(self) -> tuple[Fields, Arrays]:
        numbers = {"weights": self.weights, "least_score": np.array([self.least_score])}
        return {}, self.usage.to_arrays() | numbers

    @classmethod
    def from_stored(cls, arrays: Arrays, inventory: Inventory) -> "Doubt":
        require(abs(arrays["weights"]), np.float64, (FEATURES,), _LARGEST_WEIGHT)
        require(-arrays["least_score"], np.float64, (1,), _LARGEST_WEIGHT)
        usage = Usage.from_arrays(arrays, inventory)
        return cls(usage, arrays["weights"], arrays["least_score"].item())
