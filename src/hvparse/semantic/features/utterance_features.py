"""An utterance as one vector, for the root classifier.

It has three TF-IDF blocks, each of length 1: words and word bigrams; the letter trigrams of each
word; and the extra features. Dense inputs and a bias follow. A feature counts once in a text.
"""

from typing import NamedTuple

import numpy as np

from hvparse.ml.hash_table import index_of, position_of, prefetch_key, short_key
from hvparse.ml.hashing import Whole, code_points, mix
from hvparse.ml.linear_classifier import SparseRows
from hvparse.runtime.kernel import Floats, Ints, kernel, signed, subroutine
from hvparse.semantic.data.phrases import matches_between
from hvparse.semantic.data.sentences import WORD, Sentences
from hvparse.semantic.features.extra import KEY

# A key's low bits hold its block.
_WORDS, _LETTERS, _EXTRAS = range(3)
_BLOCKS = 4
_BOUNDARY = ord("\n")  # Of a word, or of a text.
_BIAS = 0.5


class Bags(NamedTuple):
    """The sparse features of some utterances."""

    starts: Ints
    """[sentence + 1]"""
    keys: Ints
    """[feature]"""


class Vocabulary(NamedTuple):
    keys: Ints
    """[feature]"""
    idf: Floats
    """[feature + 1]: its inverse document frequency, and then that of any unknown feature."""
    table: Ints

    @classmethod
    def of(cls, keys: Ints, idf: Floats) -> "Vocabulary":
        return cls(keys, idf, index_of(keys))

    @classmethod
    def learn(cls, bags: Bags, most: int) -> "Vocabulary":
        """With the `most` frequent features."""
        count = len(bags.starts) - 1
        sentences = np.arange(count).repeat(np.diff(bags.starts))
        pairs = np.sort(bags.keys.astype(np.int64) << 32 | sentences)
        distinct = pairs[np.diff(pairs, prepend=-1) != 0]
        keys, counts = np.unique(distinct >> 32, return_counts=True)
        kept = np.argsort(-counts, kind="stable")[:most]
        idf = 1 + np.log((1 + count) / (1 + np.append(counts[kept], 0)))
        return cls.of(keys[kept].astype(np.int32), idf.astype(np.float16).astype(np.float32))

    def columns(self, dense: int) -> int:
        """Of the vectors, if they have this many dense inputs."""
        return len(self.keys) + dense + 1


def bags_of(sentences: Sentences, extras: Ints) -> Bags:
    return find_bags(bounded_letters(sentences), sentences.forms, sentences.starts, extras)


def bounded_letters(sentences: Sentences) -> Ints:
    """The code points of the words, each with a boundary on both sides."""
    return code_points(f"\n{sentences.spelling}\n")


@subroutine
def _key(block: int, value: Whole) -> np.int32:
    return np.int32(short_key(mix(value, block)) & -_BLOCKS | block)


@kernel
def find_bags(letters: Ints, forms: Ints, starts: Ints, extras: Ints) -> Bags:
    """From `bounded_letters`."""
    words = forms[WORD]
    keys = np.empty(2 * len(words) + len(starts) + len(letters) + len(extras), np.int32)
    key_starts = np.zeros(len(starts), np.int64)
    count = 0
    at = 0
    for sentence in range(len(starts) - 1):
        previous = _BOUNDARY
        for word in range(starts[sentence], starts[sentence + 1]):
            keys[count] = _key(_WORDS, words[word])
            keys[count + 1] = _key(_WORDS, mix(previous, words[word]))
            count += 2
            previous = words[word]
            at += 1
            while letters[at] != _BOUNDARY:
                trigram = (
                    signed(letters[at - 1]) << 42
                    | signed(letters[at]) << 21
                    | signed(letters[at + 1])
                )
                keys[count] = _key(_LETTERS, trigram)
                count += 1
                at += 1
        keys[count] = _key(_WORDS, mix(previous, _BOUNDARY))
        count += 1
        own = matches_between(extras, sentence, sentence + 1)
        for extra in range(len(own)):
            keys[count] = _key(_EXTRAS, own[extra, KEY])
            count += 1
        key_starts[sentence + 1] = count
    return Bags(key_starts, keys[:count])


@kernel
def vectorise(vocabulary: Vocabulary, bags: Bags, dense: Floats) -> SparseRows:
    """`dense` is [sentence, dimension].

    Unknown features count towards a block's length, so an unfamiliar text has a short vector.
    """
    known = len(vocabulary.keys)
    room = len(bags.keys) + dense.size + len(dense)
    starts = np.zeros(len(bags.starts), np.int64)
    columns = np.empty(room, np.int32)
    values = np.empty(room, np.float32)
    is_present = np.zeros(known, np.bool_)
    squares = np.empty(_BLOCKS, np.float32)
    count = 0
    for sentence in range(len(dense)):
        for block in range(_BLOCKS):
            squares[block] = 1e-20
        own = bags.keys[bags.starts[sentence] : bags.starts[sentence + 1]]
        for key in own:
            prefetch_key(vocabulary.table, key)
        for key in own:
            column = position_of(vocabulary.table, key)
            if column >= 0:
                if is_present[column]:
                    continue
                is_present[column] = True
                columns[count] = column
                count += 1
            squares[key & _BLOCKS - 1] += vocabulary.idf[column] * vocabulary.idf[column]
        for block in range(_BLOCKS):
            squares[block] = 1 / np.sqrt(squares[block])
        for entry in range(starts[sentence], count):
            column = columns[entry]
            is_present[column] = False
            values[entry] = vocabulary.idf[column] * squares[vocabulary.keys[column] & _BLOCKS - 1]
        for dimension in range(dense.shape[1]):
            columns[count] = known + dimension
            values[count] = dense[sentence, dimension]
            count += 1
        columns[count] = known + dense.shape[1]
        values[count] = _BIAS
        count += 1
        starts[sentence + 1] = count
    return SparseRows(starts, columns[:count], values[:count])
