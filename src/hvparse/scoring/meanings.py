"""Scores for meanings: exact match, intents, concept accuracy, slot values and labelled spans."""

import functools
from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from hvparse.errors import InputError, excerpt
from hvparse.scoring.edit_distance import edit_distance, unordered_distance
from hvparse.scoring.matches import Matches
from hvparse.scoring.mistakes import intent_of
from hvparse.scoring.significance import Ratio
from hvparse.text.tokens import tokenize, words_of
from hvparse.trees.examples import Example
from hvparse.trees.meaning import Meaning, comparable, outline


class MeaningScores:
    """Compares test meanings with gold ones. Every score keeps its counts for each sentence."""

    def __init__(
        self, gold: Sequence[Example], test: Sequence[Example], *, ordered: bool = False
    ) -> None:
        self.pairs = list(zip(gold, test, strict=False))
        self.ordered = ordered
        for ours, theirs in self.pairs:
            if ours.text != theirs.text and words_of(ours.text) != words_of(theirs.text):
                raise InputError(
                    f"{theirs.source}: the text is {excerpt(theirs.text)}, but {ours.source} has "
                    f"{excerpt(ours.text)}; give one result for each example, in the same order"
                )
        if len(gold) != len(test):
            raise InputError(
                f"{max(gold, test, key=len)[len(self.pairs)].source}: no partner, as there are "
                f"{len(gold)} examples and {len(test)} results; give one result for each example"
            )
        if not gold:
            raise InputError("there is nothing to score; give at least one example")

    @functools.cached_property
    def exact_match(self) -> Ratio:
        return Ratio.share(
            [gold.meaning.matches(test.meaning, ordered=self.ordered) for gold, test in self.pairs]
        )

    @functools.cached_property
    def intent_accuracy(self) -> Ratio:
        return Ratio.share(
            [intent_of(gold.meaning) == intent_of(test.meaning) for gold, test in self.pairs]
        )

    @functools.cached_property
    def concept_accuracy(self) -> Ratio:
        """(hits - insertions) / gold concepts, which is 1 - edits / gold concepts."""
        shape = functools.partial(outline, ordered=self.ordered, values=False)
        distance = edit_distance if self.ordered else unordered_distance
        sizes = np.array([sum(1 for _ in gold.meaning.walk()) for gold, _ in self.pairs])
        edits = [distance(shape(gold.meaning), shape(test.meaning)) for gold, test in self.pairs]
        return Ratio(sizes - np.array(edits), sizes)

    @functools.cached_property
    def slot_values(self) -> Matches:
        """A slot is its value and the labels above it, less the intent."""
        return Matches.count(
            (_slot_values(gold.meaning), _slot_values(test.meaning)) for gold, test in self.pairs
        )

    def spans(self, *, roots: bool = True) -> Matches:
        """PARSEVAL: a concept is right when its label and its words are."""
        return Matches.count(
            (_brackets(gold, roots), _brackets(test, roots)) for gold, test in self.pairs
        )

    def measures(self) -> dict[str, Ratio]:
        """Every score that the gold meanings can support, by name."""
        measures = {"exact_match": self.exact_match}
        concepts = [
            (path, concept) for gold, _ in self.pairs for path, concept in gold.meaning.walk()
        ]
        if any(len(path) == 1 and concept.value is None for path, concept in concepts):
            measures["intent_accuracy"] = self.intent_accuracy
        if concepts:
            measures["concept_accuracy"] = self.concept_accuracy
        if any(concept.value is not None for _, concept in concepts):
            measures |= self.slot_values.measures("slot_value")
        if marked := [path for path, concept in concepts if concept.start is not None]:
            # Where only slots are marked, an intent's span could only ever count as wrong.
            measures |= self.spans(roots=min(map(len, marked)) == 1).measures("labelled")
        return measures


def _slot_values(meaning: Meaning) -> Iterator[Hashable]:
    for path, concept in meaning.walk():
        if concept.value is not None:
            yield path[1:] or path, comparable(concept.value)


def _brackets(example: Example, roots: bool) -> Iterator[Hashable]:
    tokens = tokenize(example.text)
    for path, concept in example.meaning.walk():
        if concept.start is not None and concept.end is not None and (roots or len(path) > 1):
            yield concept.label, tokens.covering(concept.start, concept.end)
