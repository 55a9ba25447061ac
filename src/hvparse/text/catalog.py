"""Catalogs: the values that a label can take, and their aliases."""

import functools
import math
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any

from hvparse.errors import InputError, excerpt
from hvparse.text.tokens import words_of
from hvparse.trees.meaning import as_text

Entries = dict[str, dict[str, list[str]]]
Phrase = tuple[str, ...]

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

    def merged_with(self, other: "Catalog") -> "Catalog":
        """Both catalogs' entries. Where they give one alias two values, `other` wins."""
        entries = {label: dict(values) for label, values in self.entries.items()}
        for label, values in other.entries.items():
            taken = {tuple(words_of(name)) for value in values for name in (value, *values[value])}
            kept = {
                value: [alias for alias in aliases if tuple(words_of(alias)) not in taken]
                for value, aliases in entries.get(label, {}).items()
            }
            entries[label] = kept | {
                value: kept.get(value, []) + aliases for value, aliases in values.items()
            }
        return Catalog(entries)

    @functools.cached_property
    def phrases(self) -> dict[Phrase, dict[str, list[str]]]:
        """For the words of each value and alias: the values they can mean, by label.

        A value's own name comes before another value's alias, and then the order is alphabetical.
        """
        names = sorted(
            (name != value, label, value, tuple(words_of(name)))
            for label, values in self.entries.items()
            for value, aliases in values.items()
            for name in (value, *aliases)
        )
        phrases: dict[Phrase, dict[str, list[str]]] = {}
        for _, label, value, phrase in names:
            if phrase:
                phrases.setdefault(phrase, {}).setdefault(label, []).append(value)
        return phrases


class PhraseFinder:
    """Finds a set of phrases in sentences."""

    def __init__(self, phrases: Iterable[Phrase]) -> None:
        self._phrases = set(phrases)
        lengths: dict[str, set[int]] = {}
        for phrase in self._phrases:
            lengths.setdefault(phrase[0], set()).add(len(phrase))
        self._lengths = {word: sorted(found, reverse=True) for word, found in lengths.items()}

    def every(self, words: Sequence[str]) -> Iterator[tuple[int, Phrase]]:
        """Each occurrence and where it starts: from the left, and longest first."""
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
