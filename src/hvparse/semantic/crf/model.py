"""A trained CRF."""

from collections.abc import Sequence
from dataclasses import dataclass

from hvparse.ml.vectors.table import WordVectors
from hvparse.runtime.kernel import Floats, Ints
from hvparse.semantic.crf.classifier import RootClassifier
from hvparse.semantic.crf.linear import Linear
from hvparse.semantic.crf.network import Network
from hvparse.semantic.features.listings import Listings


@dataclass(frozen=True)
class Crf:
    """Its scorers were trained apart. Their weights are scaled so that their sum is their mean."""

    keys: Ints
    """[feature]"""
    known_values: Ints
    """Phrase entries."""
    listings: Listings
    extra_sources: Sequence[str]
    """The sources of the extra features that training had."""
    linear: Linear
    """It has no weights if the corpus was large."""
    embeddings: Ints
    """[feature, channel] for the first features, in multiples of `EMBEDDING_STEP`."""
    network: Network
    """It has no layers if the corpus had nothing to find but one root a text."""
    transitions: Floats
    """[2, state]: the scores of pushes, and of pops."""
    vectors: WordVectors | None
    classifier: RootClassifier | None
    classifier_weight: float
