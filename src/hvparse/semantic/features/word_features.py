"""Features: what can be seen at a word. Both scorers work from these alone."""

from typing import NamedTuple

import numpy as np

from hvparse.ml.hash_table import expect, position_of, short_key
from hvparse.ml.hashing import Whole, mix
from hvparse.runtime.kernel import Flags, Ints, kernel
from hvparse.semantic.data.phrases import CLASS, FIRST, LAST, LISTED, matches_between
from hvparse.semantic.data.sentences import ENDING, PREFIX, SHAPE, STEM, SUFFIX, WORD

# Kinds of feature, after the six forms of a word. A key's low bits hold its kind.
PLACE, PAIR, AROUND, TRIPLE, MARK, PHRASE_START, PHRASE_END, COVER = range(6, 14)
JOINT = PAIR, AROUND, TRIPLE, PHRASE_START, PHRASE_END
KINDS = 16
_A_WORD = 13  # The most features that a word has, apart from its marks.
_EDGE = 1
_AHEAD = 32  # Features.


class Features(NamedTuple):
    """For some sentences, in the order that they were asked for."""

    word_starts: Ints
    """[sentence + 1]"""
    starts: Ints
    """[sentence + 1]"""
    words: Ints
    """[feature]: the word that it is seen at, counted in its own sentence."""
    keys: Ints
    """[feature]: its key; or, after `numbered`, its number."""


@kernel
def feature_key(kind: Whole, seen: Whole) -> np.int32:
    return np.int32(short_key(mix(seen, kind)) & -KINDS | kind)


@kernel
def find_features(forms: Ints, starts: Ints, matches: Ints, chosen: Ints, new: Flags) -> Features:
    """For the `chosen` sentences. A word that is `new` is known only by its form."""
    room = 0
    for sentence in chosen:
        room += _A_WORD * (starts[sentence + 1] - starts[sentence])
    for match in range(len(matches)):
        room += 2 + matches[match, LAST] - matches[match, FIRST]
    words, keys = np.empty(room, np.int32), np.empty(room, np.int32)
    word_starts = np.zeros(len(chosen) + 1, np.int64)
    feature_starts = np.zeros(len(chosen) + 1, np.int64)
    names = np.empty(forms.shape[1], np.int64)
    for word in range(forms.shape[1]):  # New numbers keep their pattern; new words are all alike.
        names[word] = max(forms[SHAPE, word], 0) if new[word] else forms[WORD, word]
    count = 0
    for number in range(len(chosen)):
        first, last = starts[chosen[number]], starts[chosen[number] + 1]
        own = matches_between(matches, first, last)
        for word in range(first, last):
            cover = 0  # To be in no list at all is a feature too.
            for match in range(len(own)):
                if own[match, FIRST] <= word < own[match, LAST]:
                    cover |= own[match, CLASS] & 7 == LISTED
            before = names[word - 1] if word > first else _EDGE
            after = names[word + 1] if word + 1 < last else _EDGE
            keys[count] = feature_key(WORD, names[word])
            for form in (SHAPE, STEM, PREFIX, SUFFIX, ENDING):
                keys[count + form] = feature_key(form, forms[form, word])
            keys[count + 6] = feature_key(PLACE, 0)
            keys[count + 7] = feature_key(PLACE, 1 + min(word - first, 3) + 4 * min(last - word, 3))
            keys[count + 8] = feature_key(PAIR, mix(before, names[word]))
            keys[count + 9] = feature_key(AROUND, mix(before, after))
            keys[count + 10] = feature_key(TRIPLE, mix(mix(before, names[word]), after))
            keys[count + 11] = feature_key(COVER, cover)
            keys[count + 12] = feature_key(PAIR, mix(names[word], _EDGE))
            for _ in range(_A_WORD if word + 1 == last else _A_WORD - 1):
                words[count] = word - first
                count += 1

        for match in range(len(own)):
            start, end, nested = own[match, FIRST], own[match, LAST], False
            for other in range(len(own)):
                if own[other, FIRST] > start:
                    break
                nested |= own[other, LAST] >= end + (own[other, FIRST] == start)
            mark = 2 * own[match, CLASS] + nested
            for word in range(start, end):
                place = (word == start) + 2 * (word + 1 == end) + 4 * (end - start > 2)
                words[count], keys[count] = word - first, feature_key(MARK, mix(mark, place))
                count += 1
            if not nested:
                before = names[start - 1] if start > first else _EDGE
                after = names[end] if end < last else _EDGE
                keys[count] = feature_key(PHRASE_START, mix(mark >> 4, before))
                keys[count + 1] = feature_key(PHRASE_END, mix(mark >> 4, after))
                words[count], words[count + 1] = start - first, end - 1 - first
                count += 2
        word_starts[number + 1] = word_starts[number] + last - first
        feature_starts[number + 1] = count
    return Features(word_starts, feature_starts, words[:count], keys[:count])


@kernel
def known_features(
    index: Ints, kinds: int, forms: Ints, starts: Ints, matches: Ints
) -> tuple[Features, Flags]:
    """The features that `index` has, numbered; and the words that nothing vouches for."""
    new, every = np.empty(forms.shape[1], np.bool_), np.empty(len(starts) - 1, np.int64)
    for word in range(len(new)):
        new[word] = position_of(index, feature_key(WORD, forms[WORD, word])) < 0
    for sentence in range(len(every)):
        every[sentence] = sentence
    features = numbered(index, kinds, find_features(forms, starts, matches, every, new))
    for word in range(len(new)):
        new[word] &= forms[SHAPE, word] < 0
    for match in range(len(matches)):
        for word in range(matches[match, FIRST], matches[match, LAST]):
            new[word] = False
    return features, new


@kernel
def numbered(index: Ints, kinds: int, features: Features) -> Features:
    """Number the features in place, and drop those that `index` lacks or `kinds` has no bit for."""
    _, starts, words, keys = features
    for feature in range(len(keys)):
        expect(index, keys[min(feature + _AHEAD, len(keys) - 1)])
        keys[feature] = (
            position_of(index, keys[feature]) if kinds >> (keys[feature] & KINDS - 1) & 1 else -1
        )
    count = first = 0
    for sentence in range(1, len(starts)):
        for feature in range(first, starts[sentence]):
            words[count], keys[count] = words[feature], keys[feature]
            count += keys[feature] >= 0
        first, starts[sentence] = starts[sentence], count
    return Features(features.word_starts, starts, words[:count], keys[:count])
