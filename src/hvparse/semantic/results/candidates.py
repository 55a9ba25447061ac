"""The meanings of a batch's k-best parses."""

from collections.abc import Iterable

from hvparse.semantic.data.sentences import Sentences
from hvparse.semantic.decode.scored_parses import LEAST_DUPLICATE, ScoredParses
from hvparse.semantic.slots.building import MeaningBuilder
from hvparse.trees.examples import Alternative
from hvparse.trees.meaning import Meaning, Outline, outline

_ByOutline = dict[tuple[Outline, ...], Alternative]


class Candidates:
    """A meaning is built only when it is asked for, as that costs more than finding its parse."""

    def __init__(
        self, builder: MeaningBuilder, ordered: bool, sentences: Sentences, scored: ScoredParses
    ) -> None:
        self._builder = builder
        self._ordered = ordered
        self._sentences = sentences
        self._parses = scored.parses
        self._probabilities = scored.probabilities

    def meaning(self, sentence: int, parse: int) -> Meaning:
        return self._built(sentence, parse)[0]

    def _built(self, sentence: int, parse: int) -> tuple[Meaning, float]:
        """With a factor on its probability, if it leaves typed values unread."""
        first, last = self._parses.bracket_starts[parse : parse + 2].tolist()
        brackets = self._parses.brackets[first:last].tolist()
        meaning, trust, unread = self._builder.build(self._sentences, sentence, brackets)
        return meaning, trust if unread and self._sentences.mentions_of(sentence) else 1.0

    def ranked(self, sentence: int) -> list[int]:
        """A sentence's parses, the likeliest first."""
        own = range(*self._parses.starts[sentence : sentence + 2].tolist())
        return sorted(own, key=self._probabilities.item, reverse=True)

    def best_after_merging(self, sentence: int, best: Meaning) -> Alternative:
        """Among the parses that may turn out to mean what the `best` does."""
        key_of = self._parses.keys[:, 1].item
        first, *others = self.ranked(sentence)
        alike = [
            parse
            for parse in others
            if self._probabilities.item(parse) >= LEAST_DUPLICATE and key_of(parse) == key_of(first)
        ]
        leader = Alternative(best, self._probabilities.item(first))
        merged = self.merged(sentence, alike, {outline(best, ordered=self._ordered): leader})
        return max(merged.values(), key=lambda each: each.confidence)

    def merged(
        self, sentence: int, parses: Iterable[int], merged: _ByOutline, most: int | None = None
    ) -> _ByOutline:
        """Add up to `most` meanings in all. Parses with one meaning add their probabilities."""
        for parse in parses:
            meaning, trust = self._built(sentence, parse)
            key = outline(meaning, ordered=self._ordered)
            if key not in merged and len(merged) == most:
                break
            first, probability = merged.get(key, (meaning, 0.0))
            merged[key] = Alternative(first, probability + trust * self._probabilities.item(parse))
        return merged
