"""The judge in a model file."""

import numpy as np

from hvparse.formats.model_file import arrays_under
from hvparse.semantic.judging.census import Census
from hvparse.semantic.judging.events import STACK_COLUMNS
from hvparse.semantic.judging.judge import COLUMNS, Judge
from hvparse.semantic.stored import Arrays, Fields, require
from hvparse.semantic.symbols import Inventory


def to_stored(judge: Judge) -> tuple[Fields, Arrays]:
    stacks, keys, shares, _ = judge.census
    numbers = judge.hvs_share, *judge.calibration, judge.doubted_novelty, judge.novelty_limit
    fields, arrays = {}, {"numbers": np.array(numbers), "weights": judge.weights}
    arrays |= {"stacks": stacks, "keys": keys, "shares": shares.astype(np.float16)}
    if judge.hidden:
        fields["hidden"], own = judge.hidden.expert.stored()
        arrays |= {f"hidden.{name}": array for name, array in own.items()}
    return fields, arrays


def from_stored(fields: Fields, arrays: Arrays, inventory: Inventory) -> Judge:
    stacks = require(arrays["stacks"], np.int64, (len(inventory.tops), STACK_COLUMNS))
    keys = require(arrays["keys"], np.int32, (len(arrays["keys"]),))
    shares = require(arrays["shares"], np.float16, keys.shape, 1)
    share, by_odds, by_novelty, bias, *limits = require(
        arrays["numbers"], np.float64, (6,)
    ).tolist()
    hidden = None
    if "hidden" in fields:
        from hvparse.semantic.judging.hidden import HiddenExpert  # Seldom needed.

        hidden = HiddenExpert.from_stored(fields["hidden"], arrays_under("hidden", arrays))
    weights = require(arrays["weights"], np.float64, (COLUMNS,))
    census = Census.of(stacks, keys, shares)
    return Judge(census, weights, share, hidden, (by_odds, by_novelty, bias), *limits)
