"""The CRF's sparse features, as hashed keys. Its linear model and its network share them.

Each word has its spelling, shape and affixes, its position, and its bigrams and trigram. A phrase
match adds its class at each of its words, and its class with the word beside each end. Extra
features come from Python. A word that training lacked is known only by its shape and affixes.
"""

from typing import NamedTuple

import numpy as np

from hvparse.ml.hash_table import position_of, prefetch_key, short_key
from hvparse.ml.hashing import Whole, mix
from hvparse.runtime.kernel import Flags, Ints, kernel
from hvparse.semantic.data.phrases import (
    CLASS,
    FIRST,
    LAST,
    LISTED,
    SOURCE_BITS,
    SOURCE_MASK,
    matches_between,
)
from hvparse.semantic.data.sentences import ENDING, PREFIX, SHAPE, STEM, SUFFIX, WORD
from hvparse.semantic.features.extra import KEY

# Kinds of feature, after the six forms of a word. A key's low bits hold its kind.
POSITION, BIGRAM, NEIGHBOURS, TRIGRAM = range(6, 10)
MATCH, MATCH_START, MATCH_END, IN_CATALOG = range(10, 14)
EXTRA = 15
KINDS = 16
ALL_KINDS = 2**KINDS - 1
CONJUNCTIONS = BIGRAM, NEIGHBOURS, TRIGRAM, MATCH_START, MATCH_END
WHOLE_UTTERANCE = -1
"""In place of a word, for an extra feature."""

_MOST_PER_WORD = 13  # Features, apart from those of matches and the extra ones.
_BOUNDARY = 1  # Stands for the word before the first, and the word after the last.
_PREFETCH_DISTANCE = 32  # Features.


class Features(NamedTuple):
    """For some sentences, in the order that they were asked for."""

    word_starts: Ints
    """[sentence + 1]: where its words start."""
    starts: Ints
    """[sentence + 1]: where its features start."""
    words: Ints
    """[feature]: its word, counted in its own sentence; or `WHOLE_UTTERANCE`."""
    keys: Ints
    """[feature]: its key; or, after `look_up`, its number."""


@kernel
def feature_key(kind: Whole, value: Whole) -> np.int32:
    return np.int32(short_key(mix(value, kind)) & -KINDS | kind)


@kernel
def find_features(
    forms: Ints, starts: Ints, matches: Ints, extras: Ints, chosen: Ints, unknown: Flags
) -> Features:
    """For the `chosen` sentences. `unknown` [word] hides a word's identity."""
    room = len(extras)
    for sentence in chosen:
        room += _MOST_PER_WORD * (starts[sentence + 1] - starts[sentence])
    for match in range(len(matches)):
        room += 2 + matches[match, LAST] - matches[match, FIRST]
    words = np.empty(room, np.int32)
    keys = np.empty(room, np.int32)
    word_starts = np.zeros(len(chosen) + 1, np.int64)
    feature_starts = np.zeros(len(chosen) + 1, np.int64)
    names = np.empty(forms.shape[1], np.int64)
    for word in range(len(names)):  # Unknown numbers keep their pattern; other words are alike.
        names[word] = max(forms[SHAPE, word], 0) if unknown[word] else forms[WORD, word]
    count = 0
    for number in range(len(chosen)):
        sentence = chosen[number]
        first = starts[sentence]
        last = starts[sentence + 1]
        own = matches_between(matches, first, last)
        for word in range(first, last):
            in_catalog = 0
            for match in range(len(own)):
                if own[match, FIRST] <= word < own[match, LAST]:
                    in_catalog |= own[match, CLASS] & SOURCE_MASK == LISTED
            before = names[word - 1] if word > first else _BOUNDARY
            after = names[word + 1] if word + 1 < last else _BOUNDARY
            position = 1 + min(word - first, 3) + 4 * min(last - word, 3)
            keys[count] = feature_key(WORD, names[word])
            for form in (SHAPE, STEM, PREFIX, SUFFIX, ENDING):
                keys[count + form] = feature_key(form, forms[form, word])
            keys[count + 6] = feature_key(POSITION, 0)  # The bias.
            keys[count + 7] = feature_key(POSITION, position)
            keys[count + 8] = feature_key(BIGRAM, mix(before, names[word]))
            keys[count + 9] = feature_key(NEIGHBOURS, mix(before, after))
            keys[count + 10] = feature_key(TRIGRAM, mix(mix(before, names[word]), after))
            keys[count + 11] = feature_key(IN_CATALOG, in_catalog)
            keys[count + 12] = feature_key(BIGRAM, mix(names[word], _BOUNDARY))  # If it is last.
            for _ in range(_MOST_PER_WORD if word + 1 == last else _MOST_PER_WORD - 1):
                words[count] = word - first
                count += 1

        for match in range(len(own)):
            start = own[match, FIRST]
            end = own[match, LAST]
            nested = False  # Within a longer match.
            for other in range(len(own)):
                if own[other, FIRST] > start:
                    break
                nested |= own[other, LAST] >= end + (own[other, FIRST] == start)
            for word in range(start, end):
                place = (word == start) + 2 * (word + 1 == end) + 4 * (end - start > 2)
                words[count] = word - first
                keys[count] = feature_key(MATCH, mix(2 * own[match, CLASS] + nested, place))
                count += 1
            if not nested:
                label = own[match, CLASS] >> SOURCE_BITS  # Whatever its source.
                before = names[start - 1] if start > first else _BOUNDARY
                after = names[end] if end < last else _BOUNDARY
                words[count] = start - first
                keys[count] = feature_key(MATCH_START, mix(label, before))
                words[count + 1] = end - 1 - first
                keys[count + 1] = feature_key(MATCH_END, mix(label, after))
                count += 2

        own = matches_between(extras, sentence, sentence + 1)
        for extra in range(len(own) if last > first else 0):
            words[count] = WHOLE_UTTERANCE
            keys[count] = feature_key(EXTRA, own[extra, KEY])
            count += 1
        word_starts[number + 1] = word_starts[number] + last - first
        feature_starts[number + 1] = count
    return Features(word_starts, feature_starts, words[:count], keys[:count])


@kernel
def known_features(
    index: Ints, kinds: int, forms: Ints, starts: Ints, matches: Ints, extras: Ints
) -> tuple[Features, Flags]:
    """The features that `index` has, numbered; and the new words.

    A word is new if training lacked it, and it is neither a number nor in a phrase match.
    """
    new = np.empty(forms.shape[1], np.bool_)
    for word in range(len(new)):
        new[word] = position_of(index, feature_key(WORD, forms[WORD, word])) < 0
    every = np.empty(len(starts) - 1, np.int64)
    for sentence in range(len(every)):
        every[sentence] = sentence
    features = look_up(index, kinds, find_features(forms, starts, matches, extras, every, new))
    for word in range(len(new)):
        new[word] &= forms[SHAPE, word] < 0
    for match in range(len(matches)):
        for word in range(matches[match, FIRST], matches[match, LAST]):
            new[word] = False
    return features, new


@kernel
def look_up(index: Ints, kinds: int, features: Features) -> Features:
    """Number the features in place, and drop those that `index` lacks or `kinds` has no bit for."""
    starts = features.starts
    words = features.words
    keys = features.keys
    for feature in range(len(keys)):
        prefetch_key(index, keys[min(feature + _PREFETCH_DISTANCE, len(keys) - 1)])
        is_wanted = kinds >> (keys[feature] & KINDS - 1) & 1
        keys[feature] = position_of(index, keys[feature]) if is_wanted else -1
    count = 0
    first = 0
    for sentence in range(1, len(starts)):
        for feature in range(first, starts[sentence]):
            words[count] = words[feature]
            keys[count] = keys[feature]
            count += keys[feature] >= 0
        first = starts[sentence]
        starts[sentence] = count
    return Features(features.word_starts, starts, words[:count], keys[:count])
