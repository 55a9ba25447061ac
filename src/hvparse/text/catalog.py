"""Catalogs: the values that a label can take, and their aliases."""

import functools
import math
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any

from hvparse.errors import InputError, excerpt
from hvparse.text.patterns import LONGEST_MATCH, compile_pattern
from hvparse.text.tokens import words_of
from hvparse.trees.meaning import as_text

Entries = dict[str, dict[str, list[str]]]
Phrase = tuple[str, ...]

REGEX = "$regex"
"""In place of a value: its aliases are regular expressions, whose matches are their own values."""
_WILD = "\0"  # Starts no word.

_SHAPE = '{"LABEL": {"value": ["alias", ...]}} or {"LABEL": ["value", ...]}'


class Catalog:
    """Built from `{"LABEL": {"value": ["alias", ...]}}`; a plain list of values also serves."""

    def __init__(self, entries: Mapping[str, Any] = MappingProxyType({})) -> None:
        if not isinstance(entries, Mapping):
            raise InputError(f"a catalog maps labels to values; write {_SHAPE}")
        self.entries: Entries = {
            unicodedata.normalize("NFC", _text(label, "labels")): _aliases_by_value(label, values)
            for label, values in entries.items()
        }
        for _, source in self._patterns():
            compile_pattern(source)

    def merged_with(self, other: "Catalog") -> "Catalog":
        """Both catalogs' entries. Where they give one alias two values, `other` wins."""
        entries = {label: dict(values) for label, values in self.entries.items()}
        for label, values in other.entries.items():
            if label not in entries:
                entries[label] = values
                continue
            taken = {tuple(words_of(name)) for _, name in _names(values)}
            kept = {
                value: [a for a in aliases if value == REGEX or tuple(words_of(a)) not in taken]
                for value, aliases in entries[label].items()
            }
            entries[label] = kept | {
                value: kept.get(value, []) + aliases for value, aliases in values.items()
            }
        return Catalog(entries)

    @functools.cached_property
    def phrases(self) -> dict[Phrase, dict[str, list[str]]]:
        """For the words of each value and alias: the values they can mean, by label.

        A value's own name comes before another value's alias, and then the order is alphabetical.
        A regular expression stands here as phrases of wildcards, one for each length, with its
        labels and no values. `PhraseFinder` gives those for its matches.
        """
        names = sorted(
            (name != value, label, value, tuple(words_of(name)))
            for label, values in self.entries.items()
            for value, name in _names(values)
        )
        phrases: dict[Phrase, dict[str, list[str]]] = {}
        for _, label, value, phrase in names:
            if phrase:
                phrases.setdefault(phrase, {}).setdefault(label, []).append(value)
        for label, source in self._patterns():
            for length in range(1, LONGEST_MATCH + 1):
                phrases.setdefault((_WILD + source,) * length, {})[label] = []
        return phrases

    def _patterns(self) -> list[tuple[str, str]]:
        return sorted(
            (label, source)
            for label, values in self.entries.items()
            for source in values.get(REGEX, ())
        )


class PhraseFinder:
    """Finds a set of phrases in sentences."""

    def __init__(self, phrases: Iterable[Phrase]) -> None:
        self._phrases = set(phrases)
        lengths: dict[str, set[int]] = {}
        for phrase in self._phrases:
            lengths.setdefault(phrase[0], set()).add(len(phrase))
        self._lengths = {word: sorted(found, reverse=True) for word, found in lengths.items()}
        self._wildcards = sorted(word for word in lengths if word.startswith(_WILD))

    def every(self, words: Sequence[str]) -> Iterator[tuple[int, Phrase]]:
        """Each occurrence and where it starts: from the left, and longest first."""
        if not self._wildcards:
            return self._listed(words)
        found = [*self._listed(words), *self._matched(words)]
        return iter(sorted(found, key=lambda match: (match[0], -len(match[1]))))

    def _matched(self, words: Sequence[str]) -> Iterator[tuple[int, Phrase]]:
        for wildcard in self._wildcards:
            pattern = compile_pattern(wildcard.removeprefix(_WILD))
            for start, length in pattern.matches(words):
                yield start, (wildcard,) * length

    def _listed(self, words: Sequence[str]) -> Iterator[tuple[int, Phrase]]:
        for start, word in enumerate(words):
            for length in self._lengths.get(word, ()):
                phrase = tuple(words[start : start + length])
                if len(phrase) == length and phrase in self._phrases:
                    yield start, phrase

    def longest(self, words: Sequence[str]) -> Iterator[tuple[int, Phrase]]:
        """Occurrences that do not overlap, taken greedily."""
        end = 0
        for start, phrase in self.every(words):
            if start >= end:
                end = start + len(phrase)
                yield start, phrase


def _names(values: dict[str, list[str]]) -> Iterator[tuple[str, str]]:
    """Each value with its own name, and with each alias."""
    for value, aliases in values.items():
        if value != REGEX:
            yield from ((value, name) for name in (value, *aliases))


def _aliases_by_value(label: str, values: object) -> dict[str, list[str]]:
    place = f"values of {excerpt(label)}"
    if isinstance(values, list | tuple | set | frozenset):
        return {_text(value, place): [] for value in values}
    if not isinstance(values, Mapping):
        raise InputError(f"the {place} are neither a list nor an object; write {_SHAPE}")
    return {
        _text(value, place): [
            _text(alias, f"aliases of {excerpt(str(value))}")
            for alias in (aliases if isinstance(aliases, list | tuple) else [aliases])
        ]
        for value, aliases in values.items()
    }


def _text(item: object, place: str) -> str:
    if isinstance(item, str | int) or (isinstance(item, float) and math.isfinite(item)):
        return as_text(item)
    raise InputError(f"{excerpt(repr(item))} is among the {place}; give strings or numbers")
