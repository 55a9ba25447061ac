"""The CRF in a model file. Weights are kept in 16 bits, to which training has rounded them."""

import numpy as np

from hvparse.lattice.moves import PARTS
from hvparse.semantic.crf.linear import FAR_SIGHTED, NEAR_SIGHTED, Linear, tally_size
from hvparse.semantic.crf.listings import Listings
from hvparse.semantic.crf.model import Crf
from hvparse.semantic.crf.network import Network, padded
from hvparse.semantic.crf.phrases import pack_entries, unpack_entries
from hvparse.semantic.crf.units import Units
from hvparse.semantic.stored import Arrays, Fields, require
from hvparse.semantic.symbols import Inventory
from hvparse.semantic.values.reading import Values


def to_stored(crf: Crf) -> tuple[Fields, Arrays]:
    rows, places, weights, _, groups, planes = crf.linear
    counts = rows[:, 1] - rows[:, 0]
    arrays = {
        "keys": crf.keys,
        "steps": crf.steps,
        "counts": counts.astype(np.min_scalar_type(tally_size(groups, planes))),
        "places": places.astype(np.min_scalar_type(tally_size(groups, planes))),
        "weights": weights.astype(np.float16),
    }
    arrays |= pack_entries(crf.known_values)
    arrays |= {name: array.astype(np.float16) for name, array in crf.networks._asdict().items()}
    return {"listed": crf.listings.trained, "far_sighted": planes == FAR_SIGHTED}, arrays


def from_stored(fields: Fields, arrays: Arrays, inventory: Inventory, values: Values) -> Crf:
    units, clues, votes = Units(inventory), len(arrays["keys"]), len(arrays["places"])
    planes = FAR_SIGHTED if fields["far_sighted"] else NEAR_SIGHTED
    size = tally_size(units.groups, planes)
    counts = require(arrays["counts"], np.min_scalar_type(size), (clues,)).astype(np.int64)
    ends = require(np.cumsum(counts), np.int64, (clues,), votes)
    linear = Linear(
        np.column_stack([ends - counts, ends]).astype(np.uint32),
        require(arrays["places"], np.min_scalar_type(size), (votes,), size - 1).astype(np.uint32),
        require(arrays["weights"], np.float16, (votes, PARTS)).astype(np.float32),
        units.shared,
        units.groups,
        planes,
    )
    (count, common, channels), (_, depth, outputs) = arrays["vectors"].shape, arrays["biases"].shape
    if (
        padded(channels) != channels
        or padded(outputs) != outputs
        or not 0 < channels <= outputs <= 2 * channels
    ):
        raise ValueError("the network's channels do not fill whole registers")
    shapes = (
        (common, channels),
        (depth, 3 * channels, outputs),
        (depth, outputs),
        (channels, units.count * PARTS),
        (channels, padded(units.count)),
    )
    network = (
        require(arrays[name], np.float16, (count, *shape))
        for name, shape in zip(Network._fields, shapes, strict=True)
    )
    return Crf(
        require(arrays["keys"], np.int32, (clues,)),
        unpack_entries(arrays),
        Listings(values.catalog, values.numbers, list(fields["listed"])),
        linear,
        Network(*(array.astype(np.float32) for array in network)),
        require(arrays["steps"], np.float32, (2, inventory.stacks.state_count)),
    )
