"""The judge in a model file."""

import numpy as np

from hvparse.formats.model_file import Arrays, Fields, arrays_under, require
from hvparse.semantic.data.symbols import Inventory
from hvparse.semantic.rescore.count_features import CountFeatures
from hvparse.semantic.rescore.events import STACK_COLUMNS
from hvparse.semantic.rescore.rescorer import COLUMNS, Rescorer


def to_stored(rescorer: Rescorer) -> tuple[Fields, Arrays]:
    stacks, keys, shares, _ = rescorer.count_features
    numbers = (
        rescorer.hvs_share,
        *rescorer.calibration,
        rescorer.doubted_novelty,
        rescorer.novelty_limit,
    )
    fields, arrays = {}, {"numbers": np.array(numbers), "weights": rescorer.weights}
    arrays |= {"stacks": stacks, "keys": keys, "shares": shares.astype(np.float16)}
    if rescorer.hidden:
        fields["hidden"], own = rescorer.hidden.expert.stored()
        arrays |= {f"hidden.{name}": array for name, array in own.items()}
    return fields, arrays


def from_stored(fields: Fields, arrays: Arrays, inventory: Inventory) -> Rescorer:
    stacks = require(arrays["stacks"], np.int64, (len(inventory.tops), STACK_COLUMNS))
    keys = require(arrays["keys"], np.int32, (len(arrays["keys"]),))
    shares = require(arrays["shares"], np.float16, keys.shape, 1)
    share, by_odds, by_novelty, bias, *limits = require(
        arrays["numbers"], np.float64, (6,)
    ).tolist()
    hidden = None
    if "hidden" in fields:
        from hvparse.semantic.rescore.hidden import HiddenExpert  # Seldom needed.

        hidden = HiddenExpert.from_stored(fields["hidden"], arrays_under("hidden", arrays))
    weights = require(arrays["weights"], np.float64, (COLUMNS,))
    count_features = CountFeatures.of(stacks, keys, shares)
    return Rescorer(count_features, weights, share, hidden, (by_odds, by_novelty, bias), *limits)
