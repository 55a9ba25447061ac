"""Finding the training word that a new word is a typo of, by symmetric deletion.

Two words are one edit apart only if they become equal when at most one letter of each is deleted,
so an index of deletions finds the candidates without trying every edit.
"""

import functools

import numpy as np

from hvparse.ml.vectors.table import WordVectors
from hvparse.runtime.memo import Memo
from hvparse.semantic.doubt.usage import ENTRY_COUNT, ENTRY_WORD, Usage
from hvparse.text.spelling import is_typo

_LONGEST_WORD = 24


class Speller:
    def __init__(self, usage: Usage, vectors: WordVectors | None) -> None:
        self._usage = usage
        self._vectors = vectors
        self.corrections = Memo(self._correction, len)
        """By a word that training lacked: the likeliest that was meant, or ""."""

    def _correction(self, word: str) -> str:
        if not word.isalpha() or len(word) > _LONGEST_WORD or word in self._real_words:
            return ""
        found = (pair for form in _deletions(word) for pair in self._by_deletion.get(form, ()))
        # Without a list of the language's words, a short one may well be another word.
        near = (
            (count, meant)
            for count, meant in found
            if (_is_one_slip(word, meant) if self._vectors else is_typo(word, meant))
        )
        return max(near, default=(0, ""))[1]

    @functools.cached_property
    def _real_words(self) -> frozenset[str]:
        return frozenset(self._vectors.pieces.split("\n") if self._vectors else ())

    @functools.cached_property
    def _by_deletion(self) -> dict[str, list[tuple[float, str]]]:
        words = self._usage.words
        entries = self._usage.entries
        counts = np.bincount(entries[:, ENTRY_WORD], entries[:, ENTRY_COUNT], len(words))
        index: dict[str, list[tuple[float, str]]] = {}
        for count, word in zip(counts.tolist(), words, strict=True):
            for form in _deletions(word) if len(word) <= _LONGEST_WORD else ():
                index.setdefault(form, []).append((count, word))
        return index


def _deletions(word: str) -> set[str]:
    return {word, *(word[:at] + word[at + 1 :] for at in range(len(word)))}


def _is_one_slip(said: str, meant: str) -> bool:
    """Given that they share a deletion. People seldom lose or change a word's first letter."""
    differences = sum(a != b for a, b in zip(said, meant, strict=False))
    if sorted(said) == sorted(meant):
        return differences == 2
    is_one_edit = len(said) != len(meant) or differences == 1
    return is_one_edit and said[0] == meant[0] and max(len(said), len(meant)) > 3
