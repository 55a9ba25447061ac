"""The CRF in a model file. Weights are kept in 8 or 16 bits, to which training has rounded them."""

import numpy as np

from hvparse.formats.model_file import Arrays, Fields, arrays_under, require
from hvparse.formats.typed_json import typed
from hvparse.lattice.moves import PARTS
from hvparse.ml.layers import padded
from hvparse.ml.vectors.table import WordVectors
from hvparse.runtime.simd import WIDE
from hvparse.semantic.crf.classifier import RootClassifier
from hvparse.semantic.crf.linear import ALL_SCOPES, UNDIRECTED_SCOPES, Linear, cell_count
from hvparse.semantic.crf.model import Crf
from hvparse.semantic.crf.network import Network
from hvparse.semantic.data.gazetteer import Gazetteer
from hvparse.semantic.data.phrases import pack_entries, unpack_entries
from hvparse.semantic.data.symbols import Inventory
from hvparse.semantic.data.units import Units
from hvparse.semantic.features.extra import SOURCES
from hvparse.semantic.features.listings import Listings
from hvparse.text.numbers import Numbers

_MOST_CLASSIFIER_WEIGHT = 10


def to_stored(crf: Crf) -> tuple[Fields, Arrays]:
    linear = crf.linear
    cell_type = np.min_scalar_type(cell_count(linear.groups, linear.scopes))
    fields: Fields = {
        "listed": crf.listings.trained,
        "far_sighted": linear.scopes == ALL_SCOPES,
        "extra_sources": crf.extra_sources,
        "classifier_weight": crf.classifier_weight,
    }
    arrays = {
        "keys": crf.keys,
        "steps": crf.transitions,
        "vectors": crf.embeddings,
        "counts": (linear.bounds[:, 1] - linear.bounds[:, 0]).astype(cell_type),
        "places": linear.cells.astype(cell_type),
        "weights": linear.weights.astype(np.float16),
    }
    if crf.vectors:
        arrays |= {f"table.{name}": array for name, array in crf.vectors.to_arrays().items()}
    if crf.classifier:
        fields["classifier"], own = crf.classifier.to_stored()
        arrays |= {f"classifier.{name}": array for name, array in own.items()}
    return fields, arrays | pack_entries(crf.known_values) | crf.network._asdict()


def from_stored(
    fields: Fields, arrays: Arrays, inventory: Inventory, catalog: Gazetteer, numbers: Numbers
) -> Crf:
    units = Units(inventory)
    extra_sources = typed(list[str], fields.get("extra_sources", []))
    if not set(extra_sources) <= set(SOURCES):
        raise ValueError("a source of features is unknown")
    table = arrays_under("table", arrays)
    vectors = WordVectors.from_arrays(table) if table else None
    dimensions = vectors.dimensions if vectors else 0
    classifier = None
    if "classifier" in fields:
        own = arrays_under("classifier", arrays)
        classifier = RootClassifier.from_stored(fields["classifier"], own, dimensions)
    classifier_weight = typed(float, fields.get("classifier_weight", 0.0))
    if not 0 <= classifier_weight <= _MOST_CLASSIFIER_WEIGHT:
        raise ValueError("the classifier's weight is out of range")
    return Crf(
        keys=require(arrays["keys"], np.int32, (len(arrays["keys"]),)),
        known_values=unpack_entries(arrays),
        listings=Listings(catalog, numbers, typed(list[str], fields["listed"])),
        extra_sources=extra_sources,
        linear=_linear(arrays, units, ALL_SCOPES if fields["far_sighted"] else UNDIRECTED_SCOPES),
        embeddings=require(arrays["vectors"], np.int8, arrays["vectors"].shape),
        network=_network(arrays, units.count, dimensions),
        vectors=vectors,
        classifier=classifier,
        classifier_weight=classifier_weight,
        transitions=require(arrays["steps"], np.float32, (2, inventory.stacks.state_count)),
    )


def _linear(arrays: Arrays, units: Units, scopes: int) -> Linear:
    features = len(arrays["keys"])
    entries = len(arrays["places"])
    cells = cell_count(units.groups, scopes)
    cell_type = np.min_scalar_type(cells)
    counts = require(arrays["counts"], cell_type, (features,)).astype(np.int64)
    ends = require(np.cumsum(counts), np.int64, (features,), entries)
    return Linear(
        bounds=np.column_stack([ends - counts, ends]).astype(np.uint32),
        cells=require(arrays["places"], cell_type, (entries,), cells - 1).astype(np.uint32),
        weights=require(arrays["weights"], np.float16, (entries, PARTS)).astype(np.float32),
        unit_groups=units.shared,
        groups=units.groups,
        scopes=scopes,
    )


def _network(arrays: Arrays, units: int, dimensions: int) -> Network:
    _, channels = arrays["vectors"].shape
    depth, pairs, outputs = arrays["layers"].shape
    reach = pairs - channels / 2
    gates_each_way = (outputs - channels) / 2
    sizes = channels, reach, gates_each_way
    if any(size < 0 or size % WIDE for size in sizes) or outputs > 2 * channels:
        raise ValueError("the network's channels do not fill whole registers")
    if not channels or reach > channels:
        raise ValueError("a window is wider than three words")

    projection = arrays.get(
        "word_projection", np.empty((0, channels), np.int32)
    )  # Not in format 2.
    return Network(
        layers=require(arrays["layers"], np.int32, (depth, pairs, outputs)),
        biases=require(arrays["biases"], np.float32, (depth, outputs)),
        by_word=require(arrays["by_word"], np.int32, (channels // 2, units * PARTS)),
        by_sentence=require(arrays["by_sentence"], np.int32, (channels // 2, padded(units))),
        word_projection=require(
            projection, np.int32, (min(len(projection), dimensions // 2), channels)
        ),
    )
