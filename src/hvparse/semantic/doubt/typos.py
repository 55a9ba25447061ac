"""Finding the training word that a new word is a typo of, by symmetric deletion.

Two words are one edit apart only if they become equal when at most one letter of each is deleted,
so an index of deletions finds the candidates without trying every edit.
"""

import operator
from typing import NamedTuple

import numpy as np

from hvparse.ml.hash_table import index_of, position_of
from hvparse.ml.hashing import code_points
from hvparse.ml.vectors.lookup import NO_LETTER, word_key
from hvparse.ml.vectors.table import WordVectors
from hvparse.runtime.kernel import Ints, kernel, subroutine
from hvparse.runtime.memo import Memo
from hvparse.semantic.doubt.usage import ENTRY_COUNT, ENTRY_WORD, Usage
from hvparse.text.spelling import differs_by_a_sign, is_typo
from hvparse.text.tokens import is_alphabetic

_LONGEST_WORD = 24
_NEW_LINE = ord("\n")


class TypoIndex(NamedTuple):
    """Two hash tables, with which a kernel rules out nearly all new words."""

    deletions: Ints
    """Of the training words."""
    real_words: Ints
    """Those that the word vectors have."""


@subroutine
def may_be_typo(index: TypoIndex, letters: Ints, first: int, end: int) -> bool:
    """Whether the word of these `letters` is no real one, and shares a training word's deletion."""
    if end - first > _LONGEST_WORD:
        return False
    if position_of(index.real_words, word_key(letters, first, end, NO_LETTER, False)) >= 0:
        return False
    for left_out in range(first, end + 1):  # The last is no letter of it.
        if position_of(index.deletions, word_key(letters, first, end, left_out, False)) >= 0:
            return True
    return False


class Speller:
    def __init__(self, usage: Usage, vectors: WordVectors | None) -> None:
        self._words = usage.words
        entries = usage.entries
        self._counts = np.bincount(
            entries[:, ENTRY_WORD], entries[:, ENTRY_COUNT], len(usage.words)
        )
        # Without a list of the language's words, a short one may well be another word.
        self._is_near = _is_one_edit if vectors else is_typo
        keys, words = _deletions(code_points("\n".join([*usage.words, ""])))
        order = np.argsort(keys)
        self._keys = keys[order]
        self._word_of_key = words[order]
        self.index = TypoIndex(
            index_of(keys), vectors.indexes.pieces if vectors else index_of(keys[:0])
        )
        self.corrections = Memo(self._correction, len)
        """By a word that `may_be_typo`: the likeliest that was meant, or ""."""

    def _correction(self, word: str) -> str:
        if not is_alphabetic(word):
            return ""
        keys, _ = _deletions(code_points(word + "\n"))
        firsts = self._keys.searchsorted(keys).tolist()
        lasts = self._keys.searchsorted(keys, "right").tolist()
        candidates = {
            self._words[number]: self._counts[number]
            for first, last in zip(firsts, lasts, strict=True)
            if first < last
            for number in self._word_of_key[first:last].tolist()
        }
        near = [
            (count, meant)
            for meant, count in candidates.items()
            if self._is_near(word, meant) or differs_by_a_sign(word, meant)
        ]
        return max(near, default=(0, ""))[1]


@kernel
def _deletions(letters: Ints) -> tuple[Ints, Ints]:
    """The keys of each line with one letter or none left out, and the line of each key."""
    keys = np.empty(len(letters), np.int32)
    lines = np.empty(len(letters), np.int32)
    count = line = first = 0
    for end in range(len(letters)):
        if letters[end] == _NEW_LINE:
            if end - first <= _LONGEST_WORD:
                for left_out in range(first, end + 1):
                    keys[count] = word_key(letters, first, end, left_out, False)
                    lines[count] = line
                    count += 1
            line += 1
            first = end + 1
    return keys[:count], lines[:count]


def _is_one_edit(said: str, meant: str) -> bool:
    """Given that they share a deletion. People seldom lose or change a word's first letter."""
    differences = sum(map(operator.ne, said, meant))
    if len(said) == len(meant) and sorted(said) == sorted(meant):
        return differences == 2
    is_one_edit = len(said) != len(meant) or differences == 1
    return is_one_edit and said[0] == meant[0] and max(len(said), len(meant)) > 3
