"""The CRF in a model file. Weights are kept in 8 or 16 bits, to which training has rounded them."""

import numpy as np

from hvparse.formats.model_file import Arrays, Fields, require
from hvparse.formats.typed_json import typed
from hvparse.lattice.moves import PARTS
from hvparse.runtime.simd import WIDE
from hvparse.semantic.crf.linear import FAR_SIGHTED, NEAR_SIGHTED, Linear, tally_size
from hvparse.semantic.crf.model import Crf
from hvparse.semantic.crf.network import Network, padded
from hvparse.semantic.data.phrases import pack_entries, unpack_entries
from hvparse.semantic.data.symbols import Inventory
from hvparse.semantic.data.units import Units
from hvparse.semantic.features.listings import Listings
from hvparse.semantic.slots.values import Values


def to_stored(crf: Crf) -> tuple[Fields, Arrays]:
    rows, places, weights, _, groups, planes = crf.linear
    counts = rows[:, 1] - rows[:, 0]
    arrays = {
        "keys": crf.keys,
        "steps": crf.transitions,
        "vectors": crf.vectors,
        "counts": counts.astype(np.min_scalar_type(tally_size(groups, planes))),
        "places": places.astype(np.min_scalar_type(tally_size(groups, planes))),
        "weights": weights.astype(np.float16),
    }
    arrays |= pack_entries(crf.known_values)
    arrays |= crf.network._asdict()
    return {"listed": crf.listings.trained, "far_sighted": planes == FAR_SIGHTED}, arrays


def from_stored(fields: Fields, arrays: Arrays, inventory: Inventory, values: Values) -> Crf:
    units, features, votes = Units(inventory), len(arrays["keys"]), len(arrays["places"])
    planes = FAR_SIGHTED if fields["far_sighted"] else NEAR_SIGHTED
    size = tally_size(units.groups, planes)
    counts = require(arrays["counts"], np.min_scalar_type(size), (features,)).astype(np.int64)
    ends = require(np.cumsum(counts), np.int64, (features,), votes)
    linear = Linear(
        np.column_stack([ends - counts, ends]).astype(np.uint32),
        require(arrays["places"], np.min_scalar_type(size), (votes,), size - 1).astype(np.uint32),
        require(arrays["weights"], np.float16, (votes, PARTS)).astype(np.float32),
        units.shared,
        units.groups,
        planes,
    )
    return Crf(
        require(arrays["keys"], np.int32, (features,)),
        unpack_entries(arrays),
        Listings(values.catalog, values.numbers, typed(list[str], fields["listed"])),
        linear,
        require(arrays["vectors"], np.int8, arrays["vectors"].shape),
        _network(arrays, units.count),
        require(arrays["steps"], np.float32, (2, inventory.stacks.state_count)),
    )


def _network(arrays: Arrays, units: int) -> Network:
    (_, channels), (depth, pairs, outputs) = arrays["vectors"].shape, arrays["layers"].shape
    halves = pairs - channels / 2, (outputs - channels) / 2
    if any(size < 0 or size % WIDE for size in (channels, *halves)) or outputs > 2 * channels:
        raise ValueError("the network's channels do not fill whole registers")
    if not channels or 2 * pairs > 3 * channels:
        raise ValueError("a window is wider than three words")
    return Network(
        require(arrays["layers"], np.int32, (depth, pairs, outputs)),
        require(arrays["biases"], np.float32, (depth, outputs)),
        require(arrays["by_word"], np.int32, (channels // 2, units * PARTS)),
        require(arrays["by_sentence"], np.int32, (channels // 2, padded(units))),
    )
