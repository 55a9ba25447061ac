"""The second stage of the default parser, a reranker and a calibrator, and its stored form."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from hvparse.formats.model_file import Arrays, Fields, arrays_under, require
from hvparse.runtime.kernel import Floats
from hvparse.semantic.data.symbols import Inventory
from hvparse.semantic.rescore.calibration import Calibrator
from hvparse.semantic.rescore.count_features import CountFeatures
from hvparse.semantic.rescore.events import STACK_COLUMNS
from hvparse.semantic.rescore.reranking import COLUMNS, FIRST_STAGE, PRIOR_WEIGHTS

if TYPE_CHECKING:
    from hvparse.semantic.rescore.hidden import HiddenExpert


@dataclass(frozen=True)
class Rescorer:
    """The defaults are the priors, which `tuning` moves as far as held-out parses warrant."""

    count_features: CountFeatures
    weights: Floats = field(default_factory=PRIOR_WEIGHTS.copy)
    """[feature]: the reranker's."""
    hvs_share: float = 0.0
    """The HVS model's weight in the first stage. At zero it is not consulted at all."""
    hidden: "HiddenExpert | None" = None
    calibrator: Calibrator = field(default_factory=Calibrator)

    @property
    def reranks(self) -> bool:
        return bool(self.weights[:FIRST_STAGE].any())

    def to_stored(self) -> tuple[Fields, Arrays]:
        fields = {}
        arrays = {
            "numbers": np.array([self.hvs_share, *self.calibrator]),
            "weights": self.weights,
            "stacks": self.count_features.stacks,
            "keys": self.count_features.keys,
            "shares": self.count_features.shares.astype(np.float16),
        }
        if self.hidden:
            fields["hidden"], own = self.hidden.expert.stored()
            arrays |= {f"hidden.{name}": array for name, array in own.items()}
        return fields, arrays

    @classmethod
    def from_stored(cls, fields: Fields, arrays: Arrays, inventory: Inventory) -> "Rescorer":
        stacks = require(arrays["stacks"], np.int64, (len(inventory.tops), STACK_COLUMNS))
        keys = require(arrays["keys"], np.int32, (len(arrays["keys"]),))
        shares = require(arrays["shares"], np.float16, keys.shape, 1)
        weights = require(arrays["weights"], np.float64, (COLUMNS,))
        numbers = require(arrays["numbers"], np.float64, (1 + len(Calibrator._fields),))
        hvs_share, *calibration = numbers.tolist()
        hidden = None
        if "hidden" in fields:
            from hvparse.semantic.rescore.hidden import HiddenExpert  # Seldom needed.

            hidden = HiddenExpert.from_stored(fields["hidden"], arrays_under("hidden", arrays))
        count_features = CountFeatures.of(stacks, keys, shares)
        return cls(count_features, weights, hvs_share, hidden, Calibrator(*calibration))
