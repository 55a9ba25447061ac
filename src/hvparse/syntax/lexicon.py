"""The lexicon: P(word | a tag's latent state), with back-off for rare and unknown words.

Entries form a tree for each tag: the tag, a kind of word, its endings, and the word itself. An
entry is smoothed towards the one above it, and a new word takes the lowest entry that fits.
"""

from typing import NamedTuple

import numpy as np

from hvparse.ml.hash_table import positions_of
from hvparse.ml.hashing import mix
from hvparse.runtime.kernel import Floats, Ints, kernel
from hvparse.runtime.simd import total
from hvparse.syntax.inside_outside import MAX_STATES, load, spread, store
from hvparse.syntax.spelling import COLUMNS

_KIND, _LETTER, _ENDING, _WORD, _LOWER = (
    COLUMNS[name] for name in ("kind", "suffix1", "suffix3", "word", "lower")
)
_LEVELS = 5
# How many occurrences the entry above is worth.
_WORD_PRIOR = 2.0
_CLASS_PRIOR = 5.0
_SMOOTHING = 0.1  # The share of every word that ignores its tag's state.


class Backoff(NamedTuple):
    """What training needs to know of the entries."""

    order: Ints  # Every entry, each after the one above it.
    above: Ints  # [entry], or -1 for a tag's own.
    tags: Ints  # [entry]


def build_lexicon(spellings: Ints, tags: Ints) -> tuple[Ints, Backoff, Ints]:
    """From a corpus's tagged words: the entries' keys in order, their tree, and each word's own."""
    paths = _paths(spellings, tags, _WORD)
    keys, first, entries = np.unique(paths.ravel(), return_index=True, return_inverse=True)
    words, levels = np.divmod(first, _LEVELS)
    backoff = Backoff(
        np.argsort(levels, kind="stable"), np.where(levels, entries[first - 1], -1), tags[words]
    )
    return keys, backoff, entries[_LEVELS - 1 :: _LEVELS]


@kernel
def _paths(spellings: Ints, tags: Ints, word_column: int) -> Ints:
    """[word, level]: the keys of its entries, from the tag's down."""
    paths = np.empty((len(tags), _LEVELS), np.int64)
    for word in range(len(tags)):
        paths[word, 0] = mix(np.int64(0), np.int64(tags[word]))
        for level, column in enumerate((_KIND, _LETTER, _ENDING)):
            paths[word, level + 1] = mix(paths[word, level], spellings[word, column])
        paths[word, -1] = mix(paths[word, 0] + 1, spellings[word, word_column])
    return paths


def find_entries(table: Ints, spellings: Ints, tags: Ints) -> Ints:
    """The lowest entry for each word with its tag, from the `index_of` the lexicon's keys.

    A new word may be known in lower case.
    """
    paths = _paths(spellings, tags, _WORD)
    lowered = _paths(spellings, tags, _LOWER)[:, -1]
    keys = np.column_stack([paths[:, -1], lowered, paths[:, -2::-1]])
    places = positions_of(table, keys)
    return np.asarray(places[np.arange(len(keys)), (places >= 0).argmax(axis=1)].clip(0))


@kernel
def estimate_emissions(counts: Floats, backoff: Backoff, shares: Floats) -> Floats:
    """counts: [entry, state] of words; shares: [symbol, state], each state's part of its symbol.

    Returns P(state | entry) / P(state | tag), which is P(word | state) / P(word | tag).
    """
    order, above, tags = backoff
    pooled = counts.copy()
    for entry in order[::-1]:
        if above[entry] >= 0:
            # Classes stand in for new words, so a common word counts no more than a rare one.
            weight = spread(1 / max(total(load(counts, entry)), 1))
            store(pooled, above[entry], load(pooled, above[entry]) + load(pooled, entry) * weight)
    emissions = np.empty((len(counts), MAX_STATES), np.float32)
    for entry in order:
        of_tag = load(shares, tags[entry])
        prior = load(pooled, above[entry]) if above[entry] >= 0 else of_tag
        strength = _WORD_PRIOR if total(load(counts, entry)) > 0 else _CLASS_PRIOR
        row = load(pooled, entry) + prior * spread(strength)
        row = row * spread(1 / total(row))
        store(pooled, entry, row)
        row = row * spread(1 - _SMOOTHING) + of_tag * spread(_SMOOTHING)
        store(emissions, entry, row / (of_tag + spread(1e-20)))
    return emissions
