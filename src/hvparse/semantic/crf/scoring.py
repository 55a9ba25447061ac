"""Scoring words with a trained CRF."""

from typing import NamedTuple

import numpy as np

from hvparse.lattice.moves import PARTS
from hvparse.runtime.kernel import Flags, Floats, Ints, kernel
from hvparse.semantic.crf.linear import Linear, add_linear_scores
from hvparse.semantic.crf.listed import charge_unlisted
from hvparse.semantic.crf.network import GRAIN, Network, embed, run_network
from hvparse.semantic.data.phrases import Phrases, find_phrases
from hvparse.semantic.features.word_features import known_features

_WORDS_AT_ONCE = 48  # The network's rows then stay in the cache.


class Scorer(NamedTuple):
    phrases: Phrases
    feature_index: Ints
    kinds: int
    """A bit for each kind of feature that it has."""
    linear: Linear
    vectors: Ints
    network: Network
    listed: Ints
    encoder_share: float


@kernel
def score_words(
    scorer: Scorer, forms: Ints, starts: Ints, matches: Ints, encoded: Floats
) -> tuple[Floats, Ints, Flags]:
    """The scores [word, unit, part], the matches, and the words that nothing vouches for.

    `matches` are found unless some are given. An encoder's scores are mixed in, if there are any.
    """
    phrases, index, kinds, linear, vectors, network, listed, share = scorer
    if not len(matches):
        matches = find_phrases(phrases, forms, starts)[0]
    (features, new), first = known_features(index, kinds, forms, starts, matches), 0
    scores = np.zeros((starts[-1], network.by_word.shape[1] // PARTS, PARTS), np.float32)
    no_noise = np.empty(0, np.float32)
    for last in range(1, len(starts)):
        if starts[last] - starts[first] >= _WORDS_AT_ONCE or last == len(starts) - 1:
            own = scores[starts[first] : starts[last]]
            if len(linear.places):
                add_linear_scores(linear, features, first, last, own)
            stream = embed(vectors, GRAIN, features, first, last)
            run_network(network, stream, starts[first : last + 1], no_noise, 0, own)
            first = last
    flat = scores.reshape(-1)
    for at, score in enumerate(encoded.reshape(-1)):
        flat[at] += share * (score - flat[at])
    if len(listed):
        charge_unlisted(scores, matches, new, starts, listed)
    return scores, matches, new
