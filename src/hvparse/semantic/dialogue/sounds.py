"""Catalog entries that sound like what a speech recogniser wrote: "tie food" for "Thai food".

Two spellings sound alike if they have the same Metaphone key (Philips 1990), with voicing and word
breaks ignored, and are also close letter by letter.
"""

import functools
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import jellyfish

from hvparse.text.tokens import Span, tokenize, words_of
from hvparse.trees.examples import Result, Stretch
from hvparse.trees.meaning import Concept, Meaning, comparable

_LONGEST_NAME = 5  # Words.
_TRUST = 0.9  # In a respelling, beside its similarity.
# The least similarity of the letters (Jaro-Winkler).
_IF_SAME_SOUND = 0.5
_IF_ONE_OFF = 0.88
_SHORTEST_ONE_OFF = 4
_MERGED = str.maketrans("0BDGJVZ", "TPTKXFS", " AEIOUHWY")
_CONSONANTS = "FKLMNPRSTX"
_REPEATED_LETTER = re.compile(r"([A-Z])\1+")


class Respelling(NamedTuple):
    """Some characters of a text, and the entry that they sound like."""

    start: int
    end: int
    entry: str
    similarity: float

    def applied_to(self, text: str) -> str:
        return text[: self.start] + self.entry + text[self.end :]

    def is_value_in(self, meaning: Meaning) -> bool:
        """Whether a parse of the respelt text took the entry for a value."""
        values = (concept.value for _, concept in meaning.walk() if concept.value is not None)
        return comparable(self.entry) in map(comparable, values)

    def restored(self, result: Result, text: str) -> Result:
        """A result of the respelt text, with offsets in the original `text`."""
        entry_end = self.start + len(self.entry)

        def moved(offset: int, if_inside: int) -> int:
            if offset >= entry_end:
                return offset - entry_end + self.end
            return if_inside if offset > self.start else offset

        def restore(concept: Concept) -> Concept:
            concept = concept._replace(children=tuple(map(restore, concept.children)))
            if concept.start is None or concept.end is None:
                return concept
            return concept._replace(
                start=moved(concept.start, self.start), end=moved(concept.end, self.end)
            )

        spans = [
            (moved(start, self.start), moved(end, self.end)) for start, end, _ in result.unexplained
        ]
        trust = self.similarity * _TRUST
        return Result(
            text,
            Meaning(map(restore, result.meaning)),
            result.confidence * trust,
            alternatives=tuple(
                other._replace(
                    meaning=Meaning(map(restore, other.meaning)),
                    confidence=other.confidence * trust,
                )
                for other in result.alternatives
            ),
            unexplained=tuple(Stretch(start, end, text[start:end]) for start, end in spans),
        )


class SoundIndex:
    """It is built at the first look-up, as a catalog can be large and most texts need none."""

    def __init__(self, entries: Callable[[], Iterable[str]]) -> None:
        self._entries = entries

    @functools.cached_property
    def _by_sound(self) -> dict[str, list[str]]:
        by_sound: dict[str, list[str]] = {}
        for entry in self._entries():
            for sound in _sounds(words_of(entry)):
                by_sound.setdefault(sound, []).append(entry)
        by_sound.pop("", None)  # Metaphone knows only the Latin script.
        return by_sound

    def respelling(self, text: str, doubtful: Sequence[Span]) -> Respelling | None:
        """The closest entry for any words that overlap the `doubtful` characters."""
        words, starts, ends = tokenize(text)
        in_doubt = [
            any(start < word_end and word_start < end for start, end in doubtful)
            for word_start, word_end in zip(starts, ends, strict=True)
        ]
        found = {}
        for first in range(len(words)):
            for last in range(first + 1, min(first + _LONGEST_NAME, len(words)) + 1):
                if any(in_doubt[first:last]):
                    for entry, similarity in self._sounding_like(words[first:last]):
                        # Best is a long, close entry that takes few words that were understood.
                        merit = len(entry) * similarity**4 / 4 ** in_doubt[first:last].count(False)
                        found[Respelling(starts[first], ends[last - 1], entry, similarity)] = merit
        # A word is no slip if it is part of an entry that was said in full.
        exact = [each for each in found if each.similarity == 1]
        near = (
            each
            for each in found
            if not any(other.start < each.end and each.start < other.end for other in exact)
        )
        return max(near, key=found.__getitem__, default=None)

    def _sounding_like(self, said: Sequence[str]) -> Iterator[tuple[str, float]]:
        sounds = _sounds(said)
        for sound in sorted({*sounds, *itertools.chain.from_iterable(map(_one_off, sounds))}):
            for entry in self._by_sound.get(sound, ()):
                listed = words_of(entry)
                similarity = jellyfish.jaro_winkler_similarity("".join(said), "".join(listed))
                if similarity >= (_IF_SAME_SOUND if sound in sounds else _IF_ONE_OFF):
                    yield entry, 1.0 if said == listed else min(similarity, 0.99)


def _sounds(words: Sequence[str]) -> set[str]:
    """Word by word, and run together. Numbers that sound alike still differ, so they are kept."""
    keys = set()
    for parts in (words, ["".join(words)]) if all(map(str.isalpha, words)) else (words,):
        key = "".join(
            jellyfish.metaphone(p).translate(_MERGED) if p.isalpha() else p for p in parts
        )
        keys.add(_REPEATED_LETTER.sub(r"\1", key))
    return keys


def _one_off(sound: str) -> Iterator[str]:
    """With one consonant more or less. Short keys are too often that near to another."""
    for at in range(len(sound) + 1 if len(sound) >= _SHORTEST_ONE_OFF and sound.isalpha() else 0):
        yield sound[:at] + sound[at + 1 :]
        yield from (sound[:at] + consonant + sound[at:] for consonant in _CONSONANTS)
