"""A model's tokenisation conventions, applied after the tokeniser that all models share."""

import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import regex

from hvparse.runtime.memo import Memo
from hvparse.semantic.data.gazetteer import Gazetteer
from hvparse.semantic.data.sentences import NO_MATCHES, Sentences, forms_of, places_of
from hvparse.text.spelling import plain_spellings, without_accents

SHORTEST_STEM = 3
SHORTEST_REST = 2
_SHORTEST_UNSEEN_STEM = 4
_LONGEST_COMPOUND = 60


@dataclass(frozen=True)
class Tokenisation:
    """What training showed. With no vocabulary, as before format 3, no word is changed."""

    vocabulary: list[str] = field(default_factory=list)
    """The words to leave as they are, commonest first."""
    marks: list[str] = field(default_factory=list)
    """Punctuation that tells meanings apart, and so counts as a word."""
    lone_marks: list[str] = field(default_factory=list)
    """Punctuation such as ":)", which counts in a text that has no other word."""
    cased: list[str] = field(default_factory=list)
    """Spellings whose case tells meanings apart."""
    lexical_numerals: list[str] = field(default_factory=list)
    """The numerals that scorers see as themselves, in a model with typed slots."""
    trusted_names: dict[str, list[str]] = field(default_factory=dict)
    """For each catalog label whose new names are hidden from scorers: those that are not new."""
    prefixes: dict[str, list[str]] = field(default_factory=dict)
    """For each label whose values start compounds: the words that end those values."""
    suffixes: dict[str, list[str]] = field(default_factory=dict)
    """For each label whose values end compounds: the words that start those values."""


class _Insertion(NamedTuple):
    sentence: int
    place: int
    """The word of the batch that it goes before."""
    start: int
    end: int
    word: str


class Retokeniser:
    """Respells an unknown word as the known one without its accents, or splits it as a compound."""

    def __init__(self, conventions: Tokenisation, catalog: Gazetteer) -> None:
        self._conventions = conventions
        self.catalog = catalog
        self._known = frozenset(conventions.vocabulary)
        self._accented = plain_spellings(conventions.vocabulary)
        self._may_split = bool(catalog.labels or conventions.prefixes or conventions.suffixes)
        self._pieces = Memo(self._pieces_of, len)
        self._marks = _pattern_of(conventions.marks)
        self._lone_marks = _pattern_of(conventions.marks + conventions.lone_marks)

    def __call__(self, sentences: Sentences) -> Sentences:
        changes = self._changes(sentences.spelling)
        insertions = list(self._marks_in(sentences)) if self._lone_marks else []
        if not changes and not insertions:
            return sentences
        words = sentences.spelling.split("\n") if sentences.spelling else []
        offsets = sentences.offsets.copy()
        for place in places_of(changes, words):
            first, rest = changes[words[place]]
            start, end = offsets[:, place].tolist()
            if not rest:
                words[place] = first
            elif end - start == len(words[place]):  # Else folding has moved the joint.
                (sentence,) = sentences.sentences_of([place])
                insertions.append(_Insertion(sentence, place + 1, start + len(first), end, rest))
                offsets[1, place] = start + len(first)
                words[place] = first

        starts = sentences.starts
        if insertions:
            insertions.sort()
            for insertion in reversed(insertions):
                words.insert(insertion.place, insertion.word)
            numbers = np.array([insertion[:4] for insertion in insertions])
            offsets = np.ascontiguousarray(np.insert(offsets, numbers[:, 1], numbers[:, 2:].T, 1))
            starts = starts + numbers[:, 0].searchsorted(np.arange(len(starts)))
        spelling = "\n".join(words)
        forms = forms_of(words)
        return Sentences(
            starts, offsets, forms, spelling, sentences.utterances, spelling, NO_MATCHES
        )

    def _changes(self, spelling: str) -> dict[str, tuple[str, str]]:
        is_plain = spelling.isascii()
        if not self._known or (is_plain and not self._may_split and not self._accented):
            return {}
        words = spelling.split("\n")
        if self._may_split:
            unknown = set(words) - self._known
        else:
            unknown = self._accented.keys() & words
            unknown.update(() if is_plain else itertools.filterfalse(str.isascii, words))
        return {word: pieces for word in unknown if (pieces := self._pieces[word])}

    def _marks_in(self, sentences: Sentences) -> Iterator[_Insertion]:
        for sentence, length in enumerate(np.diff(sentences.starts).tolist()):
            pattern = self._marks if length else self._lone_marks
            for mark in pattern.finditer(sentences.utterances[sentence].text) if pattern else ():
                first, last = sentences.tokens_of(sentence).covering(*mark.span())
                if first == last:  # It is no part of a word, as the sign of -5 is.
                    place = int(sentences.starts[sentence]) + first
                    yield _Insertion(sentence, place, *mark.span(), mark[1] or mark[2])

    def _pieces_of(self, word: str) -> tuple[str, str] | None:
        """The word that it should be, and ""; or the two parts of a compound."""
        if not word or word in self._known or len(word) > _LONGEST_COMPOUND:
            return None
        plain = without_accents(word)
        respelt = plain if plain in self._known else self._accented.get(plain)
        respelt = respelt or self._listed_accented.get(plain)
        if not respelt and plain != word and plain in self._listed_words:
            respelt = plain
        pieces = (respelt, "") if respelt else self._split(word)
        return pieces if pieces and word not in self._listed_words else None

    def _split(self, word: str) -> tuple[str, str] | None:
        """At the longest stem that training has shown to compound, or that the catalog lists."""
        if not (self._may_split and word[:1].isalpha()):
            return None
        prefixes, suffixes = self._stems
        for size in range(len(word) - SHORTEST_REST, SHORTEST_STEM - 1, -1):
            stem = word[:size]
            rest = word[size:]
            if stem in prefixes:
                return stem, rest
            if word[-size:] in suffixes:
                return word[:-size], word[-size:]
            # Where training had no such compound, only a known word may follow the name.
            is_long = size >= _SHORTEST_UNSEEN_STEM and len(rest) >= SHORTEST_STEM
            if is_long and rest in self._known and self.catalog.meanings[stem,]:
                return stem, rest
        return None

    @functools.cached_property
    def _stems(self) -> list[set[str]]:
        return [
            {word for label, seen in side.items() for word in (*seen, *self.catalog.words[label])}
            for side in (self._conventions.prefixes, self._conventions.suffixes)
        ]

    @functools.cached_property
    def _listed_words(self) -> frozenset[str]:
        """A catalog can be large, so this is made only when some word is about to change."""
        return frozenset().union(*map(self.catalog.words.__getitem__, self.catalog.labels))

    @functools.cached_property
    def _listed_accented(self) -> dict[str, str]:
        chunks = itertools.chain.from_iterable(self.catalog.spellings)
        texts = (chunk.decode(errors="replace") for chunk in chunks if not chunk.isascii())
        return plain_spellings(dict.fromkeys(word for text in texts for word in text.split("\n")))


def _pattern_of(marks: list[str]) -> "regex.Pattern[str] | None":
    """It finds none inside a word, as in an address, and takes a repeated mark for one."""
    mark = "|".join(map(regex.escape, sorted(marks, key=len, reverse=True)))
    return regex.compile(rf"(?<!\w)({mark})\1*|({mark})\2*(?!\w)") if marks else None
