"""What the model observes at each word: the word, its lexical classes, its form, its neighbours."""

import dataclasses
import enum
import functools
import itertools
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import regex

from hvparse.errors import InputError, excerpt
from hvparse.lattice.corpus import starts_of
from hvparse.semantic.hvs.classes import FIRST_LISTED, NONE, SILENT, UNKNOWN, Classes
from hvparse.text.catalog import Catalog
from hvparse.text.numbers import Numbers
from hvparse.work.kernel import Flags, Ints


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
_AFFIX = 3
_COMMON_WORD, _RARE_WORD, NUMBER = range(3)
_DIGIT = regex.compile(r"\d")


class Observations(NamedTuple):
    """Sentences laid end to end."""

    starts: Ints
    outcomes: Ints
    """[word, stream]"""
    identities: Ints
    """[word]: equal for equal words, known or not."""

    @property
    def words(self) -> Ints:
        """[word]: its number in the lexicon, or `UNKNOWN`."""
        return np.maximum(self.outcomes[:, Stream.WORD], UNKNOWN)

    @property
    def new(self) -> Flags:
        """[word]: not met in training, not listed in a catalog, and not a number."""
        words, shapes = self.outcomes[:, Stream.WORD], self.outcomes[:, Stream.SHAPE]
        return np.asarray((words == UNKNOWN) & (shapes != NUMBER))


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
        sentences: Sequence[Sequence[str]],
        numbers: Numbers,
        catalog: Catalog,
        values: Catalog,
        *,
        neighbours: bool,
    ) -> "Lexicon":
        counts = Counter(itertools.chain.from_iterable(sentences))
        return cls(
            [word for word, _ in counts.most_common()],
            sum(count > _RARE for count in counts.values()),
            numbers,
            Classes.learn(catalog, sentences),
            Classes.learn(values, sentences),
            neighbours,
        )

    @functools.cached_property
    def ids(self) -> dict[str, int]:
        return _numbered(self.words)

    @functools.cached_property
    def _affix_ids(self) -> dict[str, int]:
        rare = self.words[self.common_count :]
        return _numbered(list(dict.fromkeys(affix for word in rare for affix in _affixes(word))))

    @property
    def choices(self) -> list[int]:
        """How many outcomes each stream has."""
        words, affixes = FIRST_LISTED + len(self.words), FIRST_LISTED + len(self._affix_ids)
        return [
            words,
            3,
            affixes,
            affixes,
            self.catalog.count,
            self.known_values.count,
            words,
            words,
        ]

    def with_catalog(self, extra: Catalog, labels: Collection[str]) -> "Lexicon":
        """Entries for a label that training had no catalog for go among its known values."""
        learnt = {label for seen in self.catalog.seen for label in seen}
        usable = sorted({*labels, *self.catalog.catalog.entries})
        if unknown := [label for label in extra.entries if label not in usable]:
            raise InputError(
                f"the catalog's label {excerpt(unknown[0])} is new to this model; "
                f"train with the catalog, or use {', '.join(filter(None, usable))}"
            )
        others = Catalog({k: values for k, values in extra.entries.items() if k not in learnt})
        return dataclasses.replace(
            self,
            catalog=self.catalog.with_entries(extra),
            known_values=self.known_values.with_entries(others),
        )

    def observe(self, sentences: Sequence[Sequence[str]]) -> Observations:
        starts = starts_of([len(words) for words in sentences])
        distinct: dict[str, int] = {}
        identities = np.array(
            [distinct.setdefault(word, len(distinct)) for words in sentences for word in words],
            dtype=np.int64,
        )
        described = np.array([self._describe(word) for word in distinct], dtype=np.int64)
        outcomes = described.reshape(-1, len(Stream))[identities]
        outcomes[:, Stream.CATALOG] = self.catalog.mark(sentences, starts)
        outcomes[:, Stream.KNOWN_VALUE] = self.known_values.mark(sentences, starts)
        words = outcomes[:, Stream.WORD]
        if self.neighbours:
            inside = np.ones(len(words) + 1, dtype=np.bool_)
            inside[starts] = False
            outcomes[1:, Stream.PREVIOUS] = np.where(inside[1:-1], words[:-1], NONE)
            outcomes[:-1, Stream.NEXT] = np.where(inside[1:-1], words[1:], NONE)
        # A new word that a catalog lists is as good as known: its class speaks for it.
        listed = np.maximum(outcomes[:, Stream.CATALOG], outcomes[:, Stream.KNOWN_VALUE]) > NONE
        outcomes[listed & (words == UNKNOWN), : Stream.SUFFIX + 1] = SILENT
        return Observations(starts, outcomes, identities)

    def _describe(self, word: str) -> tuple[int, ...]:
        """The outcomes of a word that stands alone."""
        number = self.ids.get(word, UNKNOWN)
        shape, prefix, suffix = _COMMON_WORD, SILENT, SILENT
        if number == UNKNOWN or number - FIRST_LISTED >= self.common_count:
            shape = _RARE_WORD
            prefix, suffix = (self._affix_ids.get(affix, UNKNOWN) for affix in _affixes(word))
        if self.numbers.is_part(word):
            shape = NUMBER
        neighbour = NONE if self.neighbours else SILENT
        return number, shape, prefix, suffix, SILENT, SILENT, neighbour, neighbour


def _affixes(word: str) -> tuple[str, str]:
    """For digits the pattern stands in for the ending: 7:30 is like 9:15."""
    return word[:_AFFIX], _DIGIT.sub("0", word) if word[-1:].isdecimal() else word[-_AFFIX:]


def _numbered(names: Sequence[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(names, start=FIRST_LISTED)}
