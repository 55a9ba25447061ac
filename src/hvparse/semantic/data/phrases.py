"""Phrase matching, for gazetteer features: catalog entries, training's values, and number words.

A phrase's key is a rolling hash of its words. The table also holds the key of each of its prefixes,
so it works as a trie: matching extends a phrase word by word until its key is absent.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hvparse.formats.model_file import Arrays, require
from hvparse.ml.hash_table import index_of, position_of, prefetch_key, short_key
from hvparse.ml.hashing import mix, text_key
from hvparse.runtime.kernel import Ints, kernel, signed, subroutine
from hvparse.semantic.data.sentences import LITERAL, Sentences

# Columns of a match.
FIRST, LAST, CLASS = range(3)
# The source of a match: a number or other typed value, a catalog, or training's values. The last
# has several grades, KNOWN + grade, by how often the phrase was that value where it occurred.
NUMBER, LISTED, KNOWN = range(3)
GRADES = 4
SOURCE_BITS = 3
SOURCE_MASK = 2**SOURCE_BITS - 1
_GRADE_FLOORS = np.array([0.15, 0.5, 0.75])
ONLY_A_BEGINNING = -1
"""The class of an entry that is only the prefix of a phrase."""


def class_of(label: str, source: int) -> int:
    """A hash of the label, with the source in its low bits."""
    return (text_key(label) >> 16 & 0xFFFFFFFFFF) << SOURCE_BITS | source


class Phrases(NamedTuple):
    """A table of phrases and their prefixes, sorted by key."""

    entries: Ints
    """[entry, (key, class)]"""
    table: Ints
    """A hash index into `entries`."""

    @classmethod
    def of_entries(cls, *parts: Ints) -> "Phrases":
        entries = np.concatenate(parts)
        # A large catalog's come sorted, and a stable sort then only merges the parts.
        entries = entries.take(np.argsort(entries[:, 0], kind="stable"), axis=0)
        later = np.flatnonzero(entries[1:, 0] == entries[:-1, 0]) + 1
        tied = np.union1d(later - 1, later)
        entries[tied] = in_order([entries[tied]])
        repeats = later[entries[later, 1] == entries[later - 1, 1]]
        entries = np.delete(entries, repeats, axis=0) if len(repeats) else entries
        return cls(entries, index_of((entries[:, 0] >> 32).astype(np.int32)))


def entries_of(phrases: Sentences, classes: Ints) -> Ints:
    """[entry, (key, class)] for these phrases, each with its class."""
    spans = np.column_stack([phrases.starts[:-1], phrases.starts[1:], classes])
    return _entries(phrases.forms, spans)


def known_values(sentences: Sentences, values: Ints) -> tuple[Ints, Ints]:
    """Entries for training's `values` [value, (first, last, class)], and their matches in it.

    Matches are graded leave-one-out. Otherwise every value in training would be a known one, and
    the scorers would learn to rely on that.
    """
    # A value that is wholly a typed one is left out: which number it is must not choose its slot.
    reach = np.zeros(sentences.forms.shape[1], np.int64)
    np.maximum.at(reach, sentences.matches[:, FIRST], sentences.matches[:, LAST])
    values = values[np.maximum.accumulate(reach)[values[:, FIRST]] < values[:, LAST]]
    phrases = Phrases.of_entries(_entries(sentences.forms, values))
    matches, found = find_phrases(phrases, sentences.forms, sentences.starts)
    true = np.isin(_row_keys(matches), _row_keys(values))
    times = np.bincount(found, minlength=len(phrases.entries))
    true_times = np.bincount(found, true, len(phrases.entries))

    def grades(true_times: Ints, times: Ints) -> Ints:
        return np.searchsorted(_GRADE_FLOORS, true_times / (times + 0.5))

    entries = phrases.entries.copy()
    entries[:, 1] += grades(true_times, times) * (entries[:, 1] != ONLY_A_BEGINNING)
    elsewhere = true_times[found] - true
    matches[:, CLASS] += grades(elsewhere, times[found] - 1)
    return entries, matches[elsewhere > 0]


def pack_entries(entries: Ints) -> Arrays:
    """For a model file. Classes are few, so each is stored once."""
    classes, numbers = np.unique(entries[:, 1], return_inverse=True)
    numbers = numbers.astype(np.min_scalar_type(len(classes)))
    return {"phrase_keys": entries[:, 0], "phrase_classes": numbers, "classes": classes}


def unpack_entries(arrays: Arrays) -> Ints:
    keys = arrays["phrase_keys"]
    classes = arrays["classes"][arrays["phrase_classes"]]
    return require(np.column_stack([keys, classes]), np.int64, (len(keys), 2))


def in_order(parts: Sequence[Ints]) -> Ints:
    """Matches as `find_phrases` lists them: from the left, and shortest first."""
    matches = np.concatenate(parts)
    return matches[np.lexsort(matches.T[::-1])]


@kernel
def merged_matches(some: Ints, others: Ints) -> Ints:
    """`in_order` for two lists that are each in order."""
    matches = np.empty((len(some) + len(others), 3), np.int64)
    one = 0
    for match in range(len(matches)):
        other = match - one
        takes_one = other == len(others) or (
            one < len(some)
            and (some[one, FIRST], some[one, LAST], some[one, CLASS])
            <= (others[other, FIRST], others[other, LAST], others[other, CLASS])
        )
        for column in range(3):
            matches[match, column] = some[one, column] if takes_one else others[other, column]
        one += takes_one
    return matches


def _row_keys(spans: Ints) -> Ints:
    first, last, classes = spans.T
    return np.asarray((first * 1024 + last - first) * 0x9E3779B1 + classes)


@kernel
def _entries(forms: Ints, spans: Ints) -> Ints:
    size = 0
    for span in range(len(spans)):
        size += spans[span, LAST] - spans[span, FIRST]
    entries = np.empty((size, 2), np.int64)
    for span in range(len(spans)):
        key = 0
        for word in range(spans[span, FIRST], spans[span, LAST]):
            key = signed(mix(key, forms[LITERAL, word]))
            size -= 1
            entries[size, 0] = key
            entries[size, 1] = (
                spans[span, CLASS] if word + 1 == spans[span, LAST] else ONLY_A_BEGINNING
            )
    return entries


@kernel
def find_phrases(phrases: Phrases, forms: Ints, starts: Ints) -> tuple[Ints, Ints]:
    """[match, (first word, the word after the last, class)], and each match's entry."""
    entries = phrases.entries
    room = 2 * forms.shape[1] + 16
    while True:  # Twice, if the first pass counts more matches than there is room for.
        matches = np.empty((room, 3), np.int64)
        found = np.empty(room, np.int64)
        count = 0
        for sentence in range(len(starts) - 1):
            _prefetch_short_phrases(phrases.table, forms, starts[sentence], starts[sentence + 1])
            for first in range(starts[sentence], starts[sentence + 1]):
                key = 0
                for word in range(first, starts[sentence + 1]):
                    key = signed(mix(key, forms[LITERAL, word]))
                    entry = position_of(phrases.table, short_key(key))
                    if entry < 0:
                        break
                    while entry < len(entries) and entries[entry, 0] < key:
                        entry += 1
                    while entry < len(entries) and entries[entry, 0] == key:
                        if entries[entry, 1] != ONLY_A_BEGINNING:
                            if count < room:
                                matches[count, FIRST] = first
                                matches[count, LAST] = word + 1
                                matches[count, CLASS] = entries[entry, 1]
                                found[count] = entry
                            count += 1
                        entry += 1
        if count <= room:
            return matches[:count], found[:count]
        room = count


@subroutine
def _prefetch_short_phrases(table: Ints, forms: Ints, first: int, last: int) -> None:
    """Most matching ends at a phrase's first word or its second."""
    previous = 0
    for word in range(first, last):
        prefetch_key(table, short_key(mix(previous, forms[LITERAL, word])))
        previous = signed(mix(0, forms[LITERAL, word]))
        prefetch_key(table, short_key(previous))


@kernel
def matches_between(matches: Ints, first: int, last: int) -> Ints:
    """The matches that start from word `first` and before word `last`, by binary search."""
    low = 0
    high = len(matches)
    while low < high:
        middle = (low + high) // 2
        if matches[middle, FIRST] < first:
            low = middle + 1
        else:
            high = middle
    while high < len(matches) and matches[high, FIRST] < last:
        high += 1
    return matches[low:high]
