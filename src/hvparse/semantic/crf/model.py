"""A trained CRF."""

from dataclasses import dataclass

from hvparse.semantic.crf.linear import Linear
from hvparse.semantic.crf.listings import Listings
from hvparse.semantic.crf.network import Network
from hvparse.work.kernel import Floats, Ints


@dataclass(frozen=True)
class Crf:
    """Its scorers were trained apart, and their weights scaled so that it takes their mean."""

    keys: Ints
    """[clue]"""
    known_values: Ints
    """Phrase entries."""
    listings: Listings
    linear: Linear
    """It has no votes if the corpus was large."""
    vectors: Ints
    """[clue, channel], in grains."""
    network: Network
    steps: Floats
