"""Spelling variants: missing accents, typos at one edit, and inflection at either end of a word."""

import bisect
import functools
import itertools
import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

_SHORTEST_STEM = 3
LONGEST_AFFIX = 3
# Shorter words are too often that near to another: Ireland is no typo for Iceland.
_SHORTEST_MISTYPED = 5
_SHORTEST_MISSPELT = 8  # For a substituted letter.
_LAST_LETTER = "\U0010ffff"
# The accents of Latin, Greek and Cyrillic, the vowel points of Hebrew and Arabic, and skin tones.
# The marks of other scripts are letters in their own right.
_ACCENTS = re.compile("[\u0300-\u036f\u05b0-\u05bd\u064b-\u0655\U0001f3fb-\U0001f3ff]")
_BASE_LETTERS = str.maketrans({"ı": "i", "ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe"})
_DIGRAPHS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})


def without_accents(word: str) -> str:
    """A folded word as a keyboard with only plain letters types it."""
    if word.isascii():
        return word
    plain = _ACCENTS.sub("", unicodedata.normalize("NFD", word)).translate(_BASE_LETTERS)
    return unicodedata.normalize("NFC", plain)


def plain_spellings(words: Iterable[str]) -> dict[str, str]:
    """The accented words, by each way to type them plainly. Where two share one, the first wins."""
    spellings: dict[str, str] = {}
    for word in itertools.filterfalse(str.isascii, words):
        for plain in {without_accents(word), without_accents(word.translate(_DIGRAPHS))} - {word}:
            spellings.setdefault(plain, word)
    return spellings


def shared_start(one: str, other: str) -> int:
    return len(os.path.commonprefix([one, other]))  # noqa: RUF071


def is_typo(said: str, meant: str) -> bool:
    """A letter added, lost or swapped, or an accent missed; in a long word, any letter changed."""
    if not (said[:1].isalpha() and meant[:1].isalpha()):
        return False
    same = shared_start(said, meant)
    shorter = min(len(said), len(meant))
    a = said[same:]
    b = meant[same:]
    if same == shorter:
        return shorter >= _SHORTEST_STEM and len(a + b) <= 1
    changed = a[1:] == b[1:] and (shorter >= _SHORTEST_MISSPELT or not (a[0] + b[0]).isascii())
    swapped = a[1::-1] == b[:2] and a[2:] == b[2:]
    return shorter >= _SHORTEST_MISTYPED and (
        changed or swapped or (same > 0 and (a[1:] == b or a == b[1:]))
    )


def differs_by_a_sign(said: str, meant: str) -> bool:
    """A vowel sign or tone mark added or lost. In Thai, a word here is one letter and its signs."""
    same = shared_start(said, meant)
    shorter, longer = sorted([said[same:], meant[same:]], key=len)
    return bool(longer) and longer[1:] == shorter and unicodedata.category(longer[0])[0] == "M"


def is_variant(said: str, meant: str) -> bool:
    """A typo, another ending, or a particle joined to the front, as in Arabic."""
    if not (said[:1].isalpha() and meant[:1].isalpha()):
        return False
    same = shared_start(said, meant)
    shorter, longer = sorted([len(said), len(meant)])
    return (
        same >= max(_SHORTEST_STEM, shorter - 2, longer - LONGEST_AFFIX)
        or (said.endswith(meant) and shorter >= max(_SHORTEST_STEM, longer - LONGEST_AFFIX))
        or is_typo(said, meant)
    )


class Vocabulary:
    """Finds the word that was meant without trying them all: sorted words serve as a trie."""

    def __init__(self, *words: Iterable[str]) -> None:
        self._words = sorted(itertools.chain(*words))

    def _among(self, tried: Iterable[str]) -> set[str]:
        words = self._words
        last = len(words) - 1
        return {w for w in tried if words and words[bisect.bisect_left(words, w, 0, last)] == w}

    def nearest(self, word: str, *, inflected: bool) -> list[str]:
        """The word itself if it is here; else those that it may be a variant of, best first."""
        return [word] if self._among([word]) else self.others_near(word, inflected=inflected)

    def others_near(self, word: str, *, inflected: bool) -> list[str]:
        if len(word) < _SHORTEST_STEM:
            return []
        tried = itertools.chain(self._edits(word), self._forms(word) if inflected else ())
        alike = is_variant if inflected else is_typo
        near = [w for w in self._among(tried) - {word} if alike(word, w)]
        return sorted(near, key=lambda w: (not is_typo(word, w), -shared_start(word, w), w))

    def _edits(self, word: str) -> Iterator[str]:
        """With a letter lost, swapped, added or changed, while some word begins in that way."""
        for at in range(len(word) + 1):
            start = word[:at]
            rest = word[at:]
            yield from (start + rest[1:], start + rest[1::-1] + rest[2:])
            first, last = self._longer_than(start)
            if first == last:
                return
            while first < last:
                longer = self._words[first][: at + 1]
                yield from (longer + rest, longer + rest[1:])
                first = bisect.bisect_left(self._words, longer + _LAST_LETTER, first + 1, last)

    def _forms(self, word: str) -> list[str]:
        """With another ending, or with less in front."""
        stem = word[: max(_SHORTEST_STEM, len(word) - LONGEST_AFFIX)]
        shortened = [word[cut + 1 :] for cut in range(LONGEST_AFFIX)]
        return [stem, *self._words[slice(*self._longer_than(stem))], *shortened]

    def _longer_than(self, start: str) -> tuple[int, int]:
        """Where the words that go on from this beginning start and end."""
        first = bisect.bisect_right(self._words, start)
        return first, bisect.bisect_left(self._words, start + _LAST_LETTER, first)


class _Edit(NamedTuple):
    from_front: int
    from_back: int
    ending: str


class Inflection:
    """A lemmatiser by analogy, learnt from how a slot's values write the words that were said."""

    def __init__(self, written: Mapping[str, str]) -> None:
        self.written = written

    def explains(self, said: str, meant: str) -> bool:
        """Whether training had some word changed in just this way."""
        return said == meant or _change(said, meant) in self._changes

    @functools.cached_property
    def _changes(self) -> set[tuple[str, str, str]]:
        return {_change(word, written.casefold()) for word, written in self.written.items()}

    def guess(self, word: str, as_typed: str) -> str:
        """Change a new word as most of the known words that end, or start, as it does."""
        for edge in _edges(word) if len(word) == len(as_typed) else ():
            counts = self._edits.get(edge, Counter())
            for (front, back, ending), count in counts.most_common(1):
                changes_this_edge = front if edge[0] else back or ending
                if count > 1 and 3 * count >= 2 * counts.total() and changes_this_edge:
                    return as_typed[front : len(as_typed) - back] + ending
        return as_typed

    @functools.cached_property
    def _edits(self) -> dict[tuple[bool, str], Counter[_Edit]]:
        edits: dict[tuple[bool, str], Counter[_Edit]] = defaultdict(Counter)
        for word, written in sorted(self.written.items()):
            front, back, ending = _change(word, written.casefold())
            edit = _Edit(len(front), len(back), ending)
            for at_front, letters in _edges(word):
                if len(letters) >= (edit.from_front if at_front else edit.from_back):
                    edits[at_front, letters][edit] += 1
        return edits


def _change(said: str, meant: str) -> tuple[str, str, str]:
    """What is cut from the front and from the back, and the new ending."""
    if said.endswith(meant):
        return said.removesuffix(meant), "", ""
    same = shared_start(said, meant)
    return "", said[same:], meant[same:]


def _edges(word: str) -> list[tuple[bool, str]]:
    """Its longest endings and beginnings first."""
    sizes = range(min(LONGEST_AFFIX, len(word) - 2), 0, -1) if word[:1].isalpha() else range(0)
    return [edge for size in sizes for edge in ((False, word[-size:]), (True, word[:size]))]
