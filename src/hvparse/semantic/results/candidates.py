"""The meanings of a batch's k-best parses."""

from hvparse.lattice.parses import COARSE_KEY
from hvparse.semantic.data.sentences import Sentences
from hvparse.semantic.decode.scored_parses import LEAST_DUPLICATE, ScoredParses
from hvparse.semantic.slots.building import MeaningBuilder
from hvparse.semantic.slots.resolvers import Bracket
from hvparse.trees.examples import Alternative
from hvparse.trees.meaning import Meaning, Outline, outline

_ByOutline = dict[tuple[Outline, ...], tuple[Meaning, float]]
"""Distinct meanings, each with the sum of the probabilities of its parses."""


class Candidates:
    """A meaning is built only when it is asked for, as that costs more than finding its parse."""

    def __init__(
        self, builder: MeaningBuilder, ordered: bool, sentences: Sentences, scored: ScoredParses
    ) -> None:
        self._builder = builder
        self._ordered = ordered
        self._sentences = sentences
        parses = scored.parses
        self._starts = parses.starts.tolist()
        self._bracket_starts = parses.bracket_starts.tolist()
        self._brackets = parses.brackets
        self._coarse_keys = parses.keys[:, COARSE_KEY]
        """[parse]: where these differ, the meanings nearly always do."""
        self._probabilities: list[float] = scored.probabilities.tolist()

    def meaning(self, sentence: int, parse: int) -> Meaning:
        return self._builder.build(self._sentences, sentence, self._brackets_of(parse))[0]

    def best_after_merging(self, sentence: int, best: Meaning) -> tuple[Meaning, float]:
        """Among the parses that may turn out to mean what the `best` does."""
        first, *others = self.ranked(sentence)
        merged = {outline(best, ordered=self._ordered): (best, self._probabilities[first])}
        for parse in others:
            if self._probabilities[parse] < LEAST_DUPLICATE:
                break
            if self._coarse_keys[parse] == self._coarse_keys[first]:
                self._merge(merged, sentence, parse, self._brackets_of(parse))
        return max(merged.values(), key=lambda pair: pair[1])

    def rivals(
        self, sentence: int, best: Meaning, best_brackets: list[Bracket], most: int
    ) -> list[Alternative]:
        """Up to `most` other meanings, likeliest first. The `best_brackets` give the `best`."""
        best_outline = outline(best, ordered=self._ordered)
        merged = {best_outline: (best, 0.0)}
        keys = set()
        for parse in self.ranked(sentence):
            key = self._coarse_keys.item(parse)
            if len(merged) > most and key not in keys:
                break
            keys.add(key)
            brackets = self._brackets_of(parse)
            if brackets != best_brackets:
                self._merge(merged, sentence, parse, brackets)
            if len(merged) > most + 1:
                merged.popitem()
                break
        del merged[best_outline]
        return sorted(map(Alternative._make, merged.values()), key=lambda each: -each.confidence)

    def ranked(self, sentence: int) -> list[int]:
        """A sentence's parses, the likeliest first."""
        own = range(self._starts[sentence], self._starts[sentence + 1])
        return sorted(own, key=self._probabilities.__getitem__, reverse=True)

    def _brackets_of(self, parse: int) -> list[Bracket]:
        own = self._brackets[self._bracket_starts[parse] : self._bracket_starts[parse + 1]]
        brackets: list[Bracket] = own.tolist()
        return brackets

    def _merge(
        self, merged: _ByOutline, sentence: int, parse: int, brackets: list[Bracket]
    ) -> None:
        """Add a parse to its meaning. It counts for less if it leaves typed values unread."""
        meaning, trust, unread = self._builder.build(self._sentences, sentence, brackets)
        probability = self._probabilities[parse]
        if unread and self._sentences.mentions_of(sentence):
            probability *= trust
        key = outline(meaning, ordered=self._ordered)
        first, so_far = merged.get(key, (meaning, 0.0))
        merged[key] = first, so_far + probability
