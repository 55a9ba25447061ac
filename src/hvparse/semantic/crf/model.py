"""A trained CRF."""

from dataclasses import dataclass

from hvparse.runtime.kernel import Floats, Ints
from hvparse.semantic.crf.linear import Linear
from hvparse.semantic.crf.network import Network
from hvparse.semantic.features.listings import Listings


@dataclass(frozen=True)
class Crf:
    """Its scorers were trained apart, and their weights scaled so that it takes their mean."""

    keys: Ints
    """[feature]"""
    known_values: Ints
    """Phrase entries."""
    listings: Listings
    linear: Linear
    """It has no votes if the corpus was large."""
    vectors: Ints
    """[feature, channel], in grains."""
    network: Network
    transitions: Floats
