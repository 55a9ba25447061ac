"""Catalog entries that sound like what a speech recogniser wrote: "tie food" for "Thai food".

Two spellings sound alike if they have the same Metaphone key (Philips 1990), with voicing and word
breaks ignored, and are also close letter by letter.
"""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import jellyfish

from hvparse.text.tokens import Span, tokenize, words_of
from hvparse.trees.examples import Result, Stretch
from hvparse.trees.meaning import Concept, Meaning, comparable

_LONGEST_NAME = 5  # Words.
_LEAST_SIMILARITY = 0.7
_UNVOICED = str.maketrans("0BDGJVWZ", "TPTKXFFS", " HY")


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

        spans = [(moved(start, self.start), moved(end, self.end)) for start, end, _ in result.unexplained]
        trust = self.similarity**2
        return Result(
            text,
            Meaning(map(restore, result.meaning)),
            result.confidence * trust,
            alternatives=tuple(
                other._replace(meaning=Meaning(map(restore, other.meaning)), confidence=other.confidence * trust)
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
            by_sound.setdefault(_sound(words_of(entry)), []).append(entry)
        by_sound.pop("", None)  # Metaphone knows only the Latin script.
        return by_sound

    def respelling(self, text: str, doubtful: Sequence[Span]) -> Respelling | None:
        """The closest entry for any words that overlap the `doubtful` characters."""
        found = [
            each
            for each in self._respellings(text)
            if any(start < each.end and each.start < end for start, end in doubtful)
        ]
        # "tie" is no slip if it is part of an entry that was said in full.
        exact = [each for each in found if each.similarity == 1]
        near = (
            each
            for each in found
            if not any(other.start < each.end and each.start < other.end for other in exact)
        )
        return max(near, key=lambda each: each.similarity * len(each.entry), default=None)

    def _respellings(self, text: str) -> Iterator[Respelling]:
        words, starts, ends = tokenize(text)
        for first in range(len(words)):
            for last in range(first + 1, min(first + _LONGEST_NAME, len(words)) + 1):
                said = words[first:last]
                for entry in self._by_sound.get(_sound(said), ()):
                    listed = words_of(entry)
                    similarity = jellyfish.jaro_winkler_similarity("".join(said), "".join(listed))
                    if similarity >= _LEAST_SIMILARITY:
                        similarity = 1.0 if said == listed else min(similarity, 0.99)
                        yield Respelling(starts[first], ends[last - 1], entry, similarity)


def _sound(words: Sequence[str]) -> str:
    """Numbers that sound alike are still different numbers, so they are kept as they are."""
    keys = (jellyfish.metaphone(word).translate(_UNVOICED) if word.isalpha() else word for word in words)
    joined = "".join(key.lstrip("AEIOU") if at else key for at, key in enumerate(keys))
    return "".join(letter for at, letter in enumerate(joined) if letter.isdecimal() or letter != joined[at - 1 : at])
