"""A catalog as a model holds it: in a few arrays, so that a million entries open at once."""

import dataclasses
import functools
import itertools
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from hvparse.formats.model_file import Arrays, Fields, require
from hvparse.ml.hashing import mix
from hvparse.runtime.kernel import Ints
from hvparse.runtime.memo import Memo, letters_in
from hvparse.semantic.data.phrases import (
    ONLY_A_BEGINNING,
    Phrases,
    entries_of,
    find_phrases,
    in_order,
)
from hvparse.semantic.data.sentences import LITERAL, Sentences, forms_of
from hvparse.text.catalog import REGEX, Catalog
from hvparse.text.patterns import compile_pattern
from hvparse.text.tokens import Span

_END = b"\xff"  # Ends each text; UTF-8 has no such byte.
_NAMES_AT_ONCE = 20_000


@dataclass(frozen=True)
class Gazetteer:
    """Labels and values are numbered. A name is a value or an alias; only its key is kept."""

    labels: list[str]
    patterns: list[list[str]]
    """[label]: its regular expressions."""
    spellings: list[list[bytes]]
    """[label]: the words of its names, one a line, in chunks."""
    values: bytes
    """The text of each value, end to end."""
    label_of_value: Ints
    keys: Ints
    """[entry], ascending: of the names and their prefixes."""
    names: Ints
    """[entry]: twice its value's number, and one more for an alias; or `ONLY_A_BEGINNING`."""

    @classmethod
    def of(cls, catalog: Catalog) -> "Gazetteer":
        entries: list[Ints] = [np.empty((0, 2), np.int64)]
        spellings = []
        texts = []
        sizes: list[int] = []
        for listed in catalog.entries.values():
            values = [value for value in listed if value != REGEX]
            first = sum(sizes)
            aliases = [own for value, own in listed.items() if value != REGEX]
            names = [*values, *itertools.chain.from_iterable(aliases)]
            numbers = 2 * np.arange(first, first + len(values))
            numbers = np.append(numbers, np.repeat(numbers + 1, list(map(len, aliases))))
            spellings.append(list[bytes]())
            for at in range(0, len(names), _NAMES_AT_ONCE):
                sentences = Sentences.of(names[at : at + _NAMES_AT_ONCE])
                entries.append(entries_of(sentences, numbers[at : at + _NAMES_AT_ONCE]))
                spellings[-1].append(sentences.spelling.encode())
            texts.append(_ended(values))
            sizes.append(len(values))
        return cls(
            list(catalog.entries),
            [list(values.get(REGEX, ())) for values in catalog.entries.values()],
            spellings,
            b"".join(texts),
            np.repeat(np.arange(len(sizes), dtype=np.int32), sizes),
            *_sorted_by_key(*np.concatenate(entries).T),
        )

    def merged_with(self, other: "Gazetteer") -> "Gazetteer":
        """Where both have an alias under one label, `other` wins."""
        labels = list(dict.fromkeys(self.labels + other.labels))
        numbers = {label: number for number, label in enumerate(labels)}
        renumbered = np.array([numbers[label] for label in other.labels], np.int32)
        patterns = [list[str]() for _ in labels]
        spellings = [list[bytes]() for _ in labels]
        for part in (self, other):
            for label, sources, words in zip(
                part.labels, part.patterns, part.spellings, strict=True
            ):
                patterns[numbers[label]] += sources
                spellings[numbers[label]] += words

        aliases = np.flatnonzero((self.names != ONLY_A_BEGINNING) & (self.names % 2 == 1))
        named = other.names != ONLY_A_BEGINNING
        lost = np.isin(  # A key plus a label's number is as good a key for the pair.
            self.keys[aliases] + self.label_of_value[self.names[aliases] // 2],
            other.keys[named] + renumbered[other.label_of_value[other.names[named] // 2]],
        )
        names = np.concatenate([self.names, other.names + named * 2 * len(self.label_of_value)])
        names[aliases[lost]] = ONLY_A_BEGINNING
        return Gazetteer(
            labels,
            patterns,
            spellings,
            self.values + other.values,
            np.concatenate([self.label_of_value, renumbered[other.label_of_value]]),
            *_sorted_by_key(np.concatenate([self.keys, other.keys]), names),
        )

    def without(self, labels: Collection[str]) -> "Gazetteer":
        """One in which nothing is found under these labels."""
        kept = np.array([label not in labels for label in self.labels], np.int64)
        names = np.where(self.entries(kept)[:, 1], self.names, ONLY_A_BEGINNING)
        patterns = [own * keep for own, keep in zip(self.patterns, kept.tolist(), strict=True)]
        return dataclasses.replace(self, patterns=patterns, names=names)

    @functools.cached_property
    def meanings(self) -> Mapping[tuple[str, ...], Mapping[str, Sequence[str]]]:
        """For any words: the values that they can mean, by label.

        A value's own name comes before another value's alias, and then the order is alphabetical.
        """
        return Memo(self._meanings, letters_in)

    @functools.cached_property
    def words(self) -> Mapping[str, Sequence[str]]:
        """For any label: the words of its names, sorted."""
        return Memo(self._words)

    def entries(self, classes: Ints) -> Ints:
        """For a table of `Phrases`, given the class of each label."""
        class_of_value = np.append(classes[self.label_of_value], ONLY_A_BEGINNING)
        return np.column_stack([self.keys, class_of_value[self.names // 2]])

    def find(self, sentences: Sentences) -> Ints:
        """[match, (first word, the word after the last, label)], in order."""
        found = self.find_names(sentences)
        return in_order([found, self.find_patterns(sentences)]) if self.has_patterns else found

    def find_names(self, sentences: Sentences) -> Ints:
        """`find`, without the regular expressions."""
        return find_phrases(self._phrases, sentences.forms, sentences.starts)[0]

    def spans(self, words: Sequence[str]) -> set[Span]:
        """Where these words hold a name."""
        found = find_phrases(self._phrases, forms_of(words), np.array([0, len(words)]))[0]
        return {(first, last) for first, last, _ in found.tolist()}

    def find_patterns(self, sentences: Sentences) -> Ints:
        """`find`, for the regular expressions alone."""
        found = {
            (first + start, first + start + length, label)
            for first, words in zip(
                sentences.starts.tolist(), sentences.literal_words(), strict=False
            )
            for label, sources in enumerate(self.patterns)
            for source in sources
            for start, length in compile_pattern(source).matches(words)
        }
        return np.array(sorted(found), np.int64).reshape(-1, 3)

    @functools.cached_property
    def has_patterns(self) -> bool:
        return any(self.patterns)

    def value_names(self) -> list[str]:
        """Every value, of every label."""
        return [value.decode(errors="replace") for value in self.values.split(_END)[:-1]]

    def values_by_label(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {label: [] for label in self.labels}
        for value, label in zip(self.value_names(), self.label_of_value.tolist(), strict=True):
            found[self.labels[label]].append(value)
        return found

    def to_stored(self) -> tuple[Fields, Arrays]:
        words = _ended("\n".join(self.words[label]) for label in self.labels)
        return {"labels": self.labels, "patterns": self.patterns}, {
            "words": np.frombuffer(words, np.uint8),
            "values": np.frombuffer(self.values, np.uint8),
            "label_of_value": self.label_of_value,
            "keys": self.keys,
            "names": self.names,
        }

    @classmethod
    def from_stored(cls, fields: Fields, arrays: Arrays) -> "Gazetteer":
        values = arrays["values"].tobytes()
        spellings = [[own] for own in arrays["words"].tobytes().split(_END)[:-1]]
        described = zip(fields["labels"], fields["patterns"], spellings, strict=True)
        checked = Catalog({label: {REGEX: sources} for label, sources, _ in described}).entries
        count = values.count(_END)
        keys = arrays["keys"]
        names = arrays["names"]
        require(names + 1, np.int32, (len(keys),), 2 * count)
        if len(checked) != len(spellings) or (keys[1:] < keys[:-1]).any():
            raise ValueError("the catalog has a label twice, or its keys are out of order")
        return cls(
            list(checked),
            [own[REGEX] for own in checked.values()],
            spellings,
            values,
            require(arrays["label_of_value"], np.int32, (count,), len(checked) - 1),
            require(keys, np.int64, names.shape),
            names,
        )

    def _meanings(self, words: tuple[str, ...]) -> dict[str, list[str]]:
        if not len(self.keys):
            return {}
        key = 0
        ends = self._value_ends
        found = []
        for word in forms_of(words)[LITERAL].tolist():
            key = int(mix(key, word))
        for name in self.names[self.keys.searchsorted(key) : self.keys.searchsorted(key, "right")]:
            if name != ONLY_A_BEGINNING:
                value, is_alias = divmod(int(name), 2)
                text = self.values[ends[value - 1] + 1 if value else 0 : ends[value]]
                label = self.labels[self.label_of_value[value]]
                found.append((is_alias, label, text.decode(errors="replace")))
        meanings: dict[str, list[str]] = {}
        for _, label, meant in sorted(found):
            meanings.setdefault(label, []).append(meant)
        return meanings

    def _words(self, label: str) -> list[str]:
        chunks = self.spellings[self.labels.index(label)] if label in self.labels else []
        lines = (chunk.decode(errors="replace").split("\n") for chunk in chunks)
        return sorted(dict.fromkeys(itertools.chain.from_iterable(lines)))

    @functools.cached_property
    def _value_ends(self) -> Ints:
        return np.flatnonzero(np.frombuffer(self.values, np.uint8) == ord(_END))

    @functools.cached_property
    def _phrases(self) -> Phrases:
        return Phrases.of_entries(self.entries(np.arange(len(self.labels))))


def _ended(texts: Iterable[str]) -> bytes:
    return "\udcff".join([*texts, ""]).encode(errors="surrogateescape")  # Which gives `_END`.


def _sorted_by_key(keys: Ints, names: Ints) -> tuple[Ints, Ints]:
    """Many names share a prefix, and one entry serves them all."""
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    names = names[order].astype(np.int32)
    repeated = np.flatnonzero(keys[1:] == keys[:-1]) + 1
    needless = repeated[names[repeated] == ONLY_A_BEGINNING]
    return np.delete(keys, needless), np.delete(names, needless)
