"""A batch's weighed readings, and their meanings."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from hvparse.lattice.parses import Parses
from hvparse.runtime.kernel import Floats, Ints, kernel
from hvparse.semantic.data.sentences import Sentences
from hvparse.semantic.slots.building import MeaningBuilder
from hvparse.text.tokens import Tokens
from hvparse.trees.examples import Alternative
from hvparse.trees.meaning import Meaning, Outline, outline

SHARE, NOVELTY, CONFIDENCE, _TWINS, _END = range(5)
_LEAST_TWIN = 0.01

_ByOutline = dict[tuple[Outline, ...], Alternative]


class ScoredParses(NamedTuple):
    leaders: Floats
    """[sentence, 5]: its best reading's share, or -1; its novelty; the confidence; how many other
    readings may turn out to mean the same; and where the best one's brackets end."""
    brackets: Ints
    """Those of each best reading, for Python to fetch in one go."""
    shares: Floats
    """[reading]: its probability, before calibration."""
    evidence: Floats
    """[reading, column]: what a judge went by."""
    parses: Parses


class Candidates:
    """Meanings are built only when they are asked for."""

    def __init__(
        self,
        builder: MeaningBuilder,
        ordered: bool,
        texts: Sequence[str],
        sentences: Sentences,
        scored: ScoredParses,
    ) -> None:
        self._builder, self._ordered = builder, ordered
        self._texts, self._sentences = texts, sentences
        self._words: list[str] = []
        self.parses, self.shares = scored.parses, scored.shares

    def tokens(self, sentence: int) -> Tokens:
        self._words = self._words or self._sentences.spelling.split("\n")
        first, last = self._sentences.starts[sentence : sentence + 2].tolist()
        return Tokens(self._words[first:last], *self._sentences.offsets[:, first:last].tolist())

    def meaning(self, sentence: int, parse: int) -> Meaning:
        first, last = self.parses.bracket_starts[parse : parse + 2].tolist()
        brackets = self.parses.brackets[first:last].tolist()
        return self._builder.build(self._texts[sentence], brackets, self.tokens, sentence)[0]

    def ranked(self, sentence: int) -> list[int]:
        own = range(*self.parses.starts[sentence : sentence + 2].tolist())
        return sorted(own, key=self.shares.item, reverse=True)

    def best_of_twins(self, sentence: int, best: Meaning) -> Alternative:
        """Among the readings that may turn out to mean what the `best` does."""
        keys, (first, *others) = self.parses.keys[:, 1], self.ranked(sentence)
        alike = (r for r in others if keys[r] == keys[first] and self.shares[r] >= _LEAST_TWIN)
        merged = {outline(best, ordered=self._ordered): Alternative(best, self.shares.item(first))}
        return max(self.merged(sentence, alike, merged).values(), key=lambda each: each.confidence)

    def merged(
        self, sentence: int, parses: Iterable[int], merged: _ByOutline, most: int | None = None
    ) -> _ByOutline:
        """Add up to `most` meanings in all: spans that give the same values make one reading."""
        for parse in parses:
            meaning = self.meaning(sentence, parse)
            key = outline(meaning, ordered=self._ordered)
            if key not in merged and len(merged) == most:
                break
            first, share = merged.get(key, (meaning, 0.0))
            merged[key] = Alternative(first, share + self.shares.item(parse))
        return merged


@kernel
def find_leaders(parses: Parses, shares: Floats, novelties: Floats) -> tuple[Floats, Ints]:
    """The first two fields of `Weighed`, with confidences that are not calibrated."""
    starts, _, keys, _, _, cuts, brackets = parses
    rows, chosen = np.empty((len(novelties), 5)), np.empty(brackets.shape, np.int32)
    end = 0
    for sentence in range(len(rows)):
        best, share, twins = -1, -1.0, 0
        for parse in range(starts[sentence], starts[sentence + 1]):
            if shares[parse] > share:
                best, share = parse, shares[parse]
        for parse in range(starts[sentence], starts[sentence + 1] if best >= 0 else 0):
            alike = keys[parse, 1] == keys[best, 1] and shares[parse] >= _LEAST_TWIN
            twins += alike and parse != best
        for bracket in range(cuts[best], cuts[best + 1] if best >= 0 else 0):
            for column in range(brackets.shape[1]):
                chosen[end, column] = brackets[bracket, column]
            end += 1
        row = rows[sentence]
        row[SHARE], row[NOVELTY], row[CONFIDENCE] = share, novelties[sentence], min(share, 1.0)
        row[_TWINS], row[_END] = twins, end
    return rows, chosen[:end]
