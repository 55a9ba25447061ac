"""Finding the training word that a new word is a typo of, by symmetric deletion.

Two words are one edit apart only if they become equal when at most one letter of each is deleted,
so an index of deletions finds the candidates without trying every edit.
"""

import functools
import operator

import numpy as np

from hvparse.ml.vectors.table import WordVectors
from hvparse.runtime.memo import Memo
from hvparse.semantic.doubt.usage import ENTRY_COUNT, ENTRY_WORD, Usage
from hvparse.text.spelling import differs_by_a_sign, is_typo
from hvparse.text.tokens import is_alphabetic

_LONGEST_WORD = 24


class Speller:
    def __init__(self, usage: Usage, vectors: WordVectors | None) -> None:
        self._usage = usage
        self._vectors = vectors
        self.corrections = Memo(self._correction, len)
        """By a word that training lacked: the likeliest that was meant, or ""."""

    def _correction(self, word: str) -> str:
        if not is_alphabetic(word) or len(word) > _LONGEST_WORD or word in self._real_words:
            return ""
        # Without a list of the language's words, a short one may well be another word.
        is_near = _is_one_edit if self._vectors else is_typo
        found = "".join([self._by_deletion.get(form, "") for form in _deletions(word)])
        near = [
            (self._counts[meant], meant)
            for meant in found.split("\n")[:-1]
            if is_near(word, meant) or differs_by_a_sign(word, meant)
        ]
        return max(near, default=(0, ""))[1]

    @functools.cached_property
    def _real_words(self) -> frozenset[str]:
        return frozenset(self._vectors.pieces.split("\n") if self._vectors else ())

    @functools.cached_property
    def _counts(self) -> dict[str, float]:
        words = self._usage.words
        entries = self._usage.entries
        counts = np.bincount(entries[:, ENTRY_WORD], entries[:, ENTRY_COUNT], len(words))
        return dict(zip(words, counts.tolist(), strict=True))

    @functools.cached_property
    def _by_deletion(self) -> dict[str, str]:
        """The words are in one string, as a list each would keep the cycle collector busy."""
        index: dict[str, str] = {}
        for word in self._usage.words:
            for form in _deletions(word) if len(word) <= _LONGEST_WORD else ():
                index[form] = f"{index.get(form, '')}{word}\n"
        return index


def _deletions(word: str) -> set[str]:
    return {word[:at] + word[at + 1 :] for at in range(len(word) + 1)}


def _is_one_edit(said: str, meant: str) -> bool:
    """Given that they share a deletion. People seldom lose or change a word's first letter."""
    differences = sum(map(operator.ne, said, meant))
    if len(said) == len(meant) and sorted(said) == sorted(meant):
        return differences == 2
    is_one_edit = len(said) != len(meant) or differences == 1
    return is_one_edit and said[0] == meant[0] and max(len(said), len(meant)) > 3
