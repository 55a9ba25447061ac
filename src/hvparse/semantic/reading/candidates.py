"""A batch's weighed readings, and their meanings."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from hvparse.lattice.readings import Readings
from hvparse.semantic.reading.building import MeaningBuilder
from hvparse.semantic.sentences import Sentences
from hvparse.text.tokens import Tokens
from hvparse.trees.examples import Reading
from hvparse.trees.meaning import Meaning, Outline, outline
from hvparse.work.kernel import Floats, Ints, kernel

SHARE, NOVELTY, CONFIDENCE, _TWINS, _END = range(5)
_LEAST_TWIN = 0.01

_ByOutline = dict[tuple[Outline, ...], Reading]


class Weighed(NamedTuple):
    leaders: Floats
    """[sentence, 5]: its best reading's share, or -1; its novelty; the confidence; how many other
    readings may turn out to mean the same; and where the best one's brackets end."""
    brackets: Ints
    """Those of each best reading, for Python to fetch in one go."""
    shares: Floats
    """[reading]: its probability, before calibration."""
    evidence: Floats
    """[reading, column]: what a judge went by."""
    readings: Readings


class Candidates:
    """Meanings are built only when they are asked for."""

    def __init__(
        self,
        builder: MeaningBuilder,
        ordered: bool,
        texts: Sequence[str],
        sentences: Sentences,
        weighed: Weighed,
    ) -> None:
        self._builder, self._ordered = builder, ordered
        self._texts, self._sentences = texts, sentences
        self._words: list[str] = []
        self.readings, self.shares = weighed.readings, weighed.shares

    def tokens(self, sentence: int) -> Tokens:
        self._words = self._words or self._sentences.spelling.split("\n")
        first, last = self._sentences.starts[sentence : sentence + 2].tolist()
        return Tokens(self._words[first:last], *self._sentences.offsets[:, first:last].tolist())

    def meaning(self, sentence: int, reading: int) -> Meaning:
        first, last = self.readings.bracket_starts[reading : reading + 2].tolist()
        brackets = self.readings.brackets[first:last].tolist()
        return self._builder.build(self._texts[sentence], brackets, self.tokens, sentence)[0]

    def ranked(self, sentence: int) -> list[int]:
        own = range(*self.readings.starts[sentence : sentence + 2].tolist())
        return sorted(own, key=self.shares.item, reverse=True)

    def best_of_twins(self, sentence: int, best: Meaning) -> Reading:
        """Among the readings that may turn out to mean what the `best` does."""
        keys, (first, *others) = self.readings.keys[:, 1], self.ranked(sentence)
        alike = (r for r in others if keys[r] == keys[first] and self.shares[r] >= _LEAST_TWIN)
        merged = {outline(best, ordered=self._ordered): Reading(best, self.shares.item(first))}
        return max(self.merged(sentence, alike, merged).values(), key=lambda each: each.confidence)

    def merged(
        self, sentence: int, readings: Iterable[int], merged: _ByOutline, most: int | None = None
    ) -> _ByOutline:
        """Add up to `most` meanings in all: spans that give the same values make one reading."""
        for reading in readings:
            meaning = self.meaning(sentence, reading)
            key = outline(meaning, ordered=self._ordered)
            if key not in merged and len(merged) == most:
                break
            first, share = merged.get(key, (meaning, 0.0))
            merged[key] = Reading(first, share + self.shares.item(reading))
        return merged


@kernel
def find_leaders(readings: Readings, shares: Floats, novelties: Floats) -> tuple[Floats, Ints]:
    """The first two fields of `Weighed`, with confidences that are not calibrated."""
    starts, _, keys, _, _, cuts, brackets = readings
    rows, chosen = np.empty((len(novelties), 5)), np.empty(brackets.shape, np.int32)
    end = 0
    for sentence in range(len(rows)):
        best, share, twins = -1, -1.0, 0
        for reading in range(starts[sentence], starts[sentence + 1]):
            if shares[reading] > share:
                best, share = reading, shares[reading]
        for reading in range(starts[sentence], starts[sentence + 1] if best >= 0 else 0):
            alike = keys[reading, 1] == keys[best, 1] and shares[reading] >= _LEAST_TWIN
            twins += alike and reading != best
        for bracket in range(cuts[best], cuts[best + 1] if best >= 0 else 0):
            for column in range(brackets.shape[1]):
                chosen[end, column] = brackets[bracket, column]
            end += 1
        row = rows[sentence]
        row[SHARE], row[NOVELTY], row[CONFIDENCE] = share, novelties[sentence], min(share, 1.0)
        row[_TWINS], row[_END] = twins, end
    return rows, chosen[:end]
