"""What the model observes at each word: the word, its lexical classes, its form, its neighbours."""

import dataclasses
import enum
import functools
import itertools
import struct
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import regex

from hvparse.runtime.kernel import Flags, Ints, kernel
from hvparse.runtime.memo import Memo
from hvparse.semantic.data.gazetteer import Gazetteer
from hvparse.semantic.data.sentences import Sentences
from hvparse.semantic.hvs.classes import FIRST_LISTED, NONE, SILENT, UNKNOWN, Classes
from hvparse.text.numbers import Numbers


class Stream(enum.IntEnum):
    """Each stream has a distribution of its own, given the stack."""

    WORD = 0
    SHAPE = 1
    PREFIX = 2
    SUFFIX = 3
    CATALOG = 4
    KNOWN_VALUE = 5
    PREVIOUS = 6
    NEXT = 7


_RARE = 2  # Words seen this seldom stand in for those never seen.
_AFFIX = 3  # Letters.
_SHAPES = 3
_COMMON_WORD, _RARE_WORD, _NUMBER = range(_SHAPES)
_DIGIT = regex.compile(r"\d")
_OUTCOMES = struct.Struct(f"{len(Stream)}q")


@dataclass
class Lexicon:
    words: list[str]
    """The training words, commonest first."""
    common_count: int
    numbers: Numbers
    catalog: Classes
    known_values: Classes
    neighbours: bool

    @classmethod
    def learn(
        cls,
        sentences: Sentences,
        numbers: Numbers,
        catalog: Gazetteer,
        values: Gazetteer,
        *,
        neighbours: bool,
    ) -> "Lexicon":
        counts = Counter(itertools.chain.from_iterable(sentences.words()))
        return cls(
            [word for word, _ in counts.most_common()],
            sum(count > _RARE for count in counts.values()),
            numbers,
            Classes.learn(catalog, sentences),
            Classes.learn(values, sentences),
            neighbours,
        )

    @functools.cached_property
    def _ids(self) -> dict[str, int]:
        return _numbered(self.words)

    @functools.cached_property
    def _affix_ids(self) -> dict[str, int]:
        rare = self.words[self.common_count :]
        return _numbered(list(dict.fromkeys(affix for word in rare for affix in _affixes(word))))

    @property
    def choices(self) -> list[int]:
        """How many outcomes each stream has."""
        words = FIRST_LISTED + len(self.words)
        affixes = FIRST_LISTED + len(self._affix_ids)
        classes = self.catalog.count, self.known_values.count
        return [words, _SHAPES, affixes, affixes, *classes, words, words]

    def with_catalog(self, whole: Gazetteer, added: Gazetteer) -> "Lexicon":
        """Entries for a label that training had no catalog for go among its known values."""
        known = self.known_values.catalog.merged_with(added.without(self.catalog.labels))
        return dataclasses.replace(
            self,
            catalog=Classes(whole, self.catalog.seen),
            known_values=Classes(known, self.known_values.seen),
        )

    def observe(self, sentences: Sentences) -> tuple[Ints, Flags]:
        """The outcomes [word, stream]; and the words that are not known, listed or numbers."""
        words = sentences.spelling.split("\n") if sentences.spelling else []
        described = bytearray().join(map(self._descriptions.__getitem__, words))
        outcomes = np.frombuffer(described, np.int64).reshape(-1, len(Stream))
        self.catalog.mark(sentences, outcomes, Stream.CATALOG)
        self.known_values.mark(sentences, outcomes, Stream.KNOWN_VALUE)
        return outcomes, _put_in_context(outcomes, sentences.starts, self.neighbours)

    @functools.cached_property
    def _descriptions(self) -> Memo[str, bytes]:
        return Memo(self._describe, len)

    def _describe(self, word: str) -> bytes:
        """The outcomes of a word that stands alone."""
        number = self._ids.get(word, UNKNOWN)
        shape = _COMMON_WORD
        prefix = SILENT
        suffix = SILENT
        if number == UNKNOWN or number - FIRST_LISTED >= self.common_count:
            shape = _RARE_WORD
            prefix, suffix = (self._affix_ids.get(affix, UNKNOWN) for affix in _affixes(word))
        if self.numbers.is_part(word):
            shape = _NUMBER
        neighbour = NONE if self.neighbours else SILENT
        return _OUTCOMES.pack(number, shape, prefix, suffix, SILENT, SILENT, neighbour, neighbour)


@kernel
def _put_in_context(outcomes: Ints, starts: Ints, neighbours: bool) -> Flags:
    """Fill in each word's neighbours, and flag the new words."""
    for sentence in range(len(starts) - 1 if neighbours else 0):
        for word in range(starts[sentence] + 1, starts[sentence + 1]):
            outcomes[word, Stream.PREVIOUS.value] = outcomes[word - 1, Stream.WORD.value]
            outcomes[word - 1, Stream.NEXT.value] = outcomes[word, Stream.WORD.value]
    new = np.zeros(len(outcomes), np.bool_)
    for word in range(len(outcomes)):
        own = outcomes[word]
        if own[Stream.WORD.value] != UNKNOWN:
            continue
        # A new word that a catalog lists is as good as known: its class speaks for it.
        if max(own[Stream.CATALOG.value], own[Stream.KNOWN_VALUE.value]) > NONE:
            for stream in range(Stream.SUFFIX.value + 1):
                own[stream] = SILENT
        else:
            new[word] = own[Stream.SHAPE.value] != _NUMBER
    return new


def _affixes(word: str) -> tuple[str, str]:
    """For digits the pattern stands in for the ending: 7:30 is like 9:15."""
    return word[:_AFFIX], _DIGIT.sub("0", word) if word[-1:].isdecimal() else word[-_AFFIX:]


def _numbered(names: Sequence[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(names, start=FIRST_LISTED)}
