"""From utterances to the words and matches that one model sees.

In a model with typed slots, numerals are delexicalised: scorers see one placeholder for them all,
so that the unit and the context choose the slot, and never which number it is.
"""

import bisect
import dataclasses
import functools
import itertools
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from hvparse.runtime.kernel import Ints
from hvparse.runtime.memo import Memo
from hvparse.semantic.data.annotation import Annotation
from hvparse.semantic.data.gazetteer import Gazetteer
from hvparse.semantic.data.mentions import Mention, Recogniser
from hvparse.semantic.data.new_names import HIDDEN_WORD, NewNames
from hvparse.semantic.data.phrases import NUMBER, class_of
from hvparse.semantic.data.sentences import NO_MATCHES, Sentences, places_of
from hvparse.semantic.data.slot_types import SlotTypes
from hvparse.semantic.data.tokenisation import Retokeniser, Tokenisation
from hvparse.text.tokens import words_of
from hvparse.trees.utterance import Utterance

_PLACEHOLDERS = {"number": "0", "ordinal": "0th"}
_DIGITS = re.compile(r"\d+")
# A numeral keeps its identity if this share of its uses are no value, as "one" in "the red one".
_NO_VALUE = 0.25


class Preprocessor:
    def __init__(
        self, tokenisation: Tokenisation, slot_types: SlotTypes, catalog: Gazetteer
    ) -> None:
        self.tokenisation = tokenisation
        self.slot_types = slot_types
        self._retokenise = Retokeniser(tokenisation, catalog)
        self._cased = frozenset(tokenisation.cased)
        self._cased_words = {word for cased in self._cased for word in words_of(cased)}
        self._lexical = frozenset(tokenisation.lexical_numerals)
        self._new_names = None
        if tokenisation.trusted_names:
            self._new_names = NewNames(tokenisation.trusted_names, catalog)
        self._has_durations = "duration" in slot_types.types
        self.recognise = None
        if slot_types.forms:
            self.recognise = Recogniser(slot_types.language, slot_types.types)
        self.delexicalised = Memo(self._delexicalised, len)
        """By folded word: what the scorers of a model with typed slots see."""

    def with_catalog(self, catalog: Gazetteer) -> "Preprocessor":
        return Preprocessor(self.tokenisation, self.slot_types, catalog)

    def __call__(self, inputs: Sequence[str | Utterance]) -> Sentences:
        sentences = self._retokenise(Sentences.of(inputs))
        hidden = self._new_names.places(sentences) if self._new_names else []
        if not (self._cased or self.recognise or hidden) or not sentences.spelling:
            return sentences
        literal = sentences.spelling.split("\n")
        words = literal.copy()
        if self._cased:
            self._restore_case(words, sentences)
        if self.recognise:
            words = list(map(self.delexicalised.__getitem__, words))
        for place in hidden:
            words[place] = HIDDEN_WORD
        if words != literal:
            sentences = sentences.seen_as(words)
        if self.recognise:
            sentences.mentions = [self.recognise(each.text) for each in sentences.utterances]
            sentences.matches = _as_phrase_matches(sentences, self._has_durations)
        return sentences

    def with_lexical_numerals(self, annotations: Sequence[Annotation]) -> "Preprocessor":
        """One that lets scorers see the numerals which these examples often use as plain words."""
        uses: Counter[str] = Counter()
        plain: Counter[str] = Counter()
        for annotation in annotations if self.recognise else ():
            spans = [span for node in annotation.nodes for span in node.copies]
            # Beside a typed value, stray digits are more often a part of it than a word.
            has_typed = any(node.form for node in annotation.nodes)
            for at, word in enumerate(annotation.tokens.words):
                if self.delexicalised[word] != word:
                    uses[word] += 1
                    is_copied = any(first <= at < last for first, last in spans)
                    plain[word] += not (is_copied or (has_typed and not word.isalpha()))
        lexical = sorted(word for word, count in uses.items() if plain[word] >= _NO_VALUE * count)
        tokenisation = dataclasses.replace(self.tokenisation, lexical_numerals=lexical)
        return Preprocessor(tokenisation, self.slot_types, self._retokenise.catalog)

    def _restore_case(self, words: list[str], sentences: Sentences) -> None:
        """Give those `words` [word] whose case tells meanings apart their spelling as typed."""
        places = places_of(self._cased_words, words)
        if not places:
            return
        numbers = sentences.sentences_of(places)
        starts, ends = sentences.offsets.take(places, axis=1).tolist()
        for place, number, start, end in zip(places, numbers, starts, ends, strict=True):
            typed = sentences.utterances[number].text[start:end]
            if typed in self._cased:
                words[place] = typed

    def _delexicalised(self, word: str) -> str:
        assert self.recognise
        if word in self._lexical:
            return word
        for match in self.recognise.grammar.matches(word):
            if match.end - match.start == len(word) and not match.latent:
                return _PLACEHOLDERS.get(match.type) or _DIGITS.sub("0", word)
        return word


def _as_phrase_matches(sentences: Sentences, has_durations: bool) -> Ints:
    """The mentions that are no part of a longer one of their type."""
    if not any(sentences.mentions):
        return NO_MATCHES
    starts, ends = sentences.offsets.tolist()
    own_words = itertools.pairwise(sentences.starts.tolist())
    rows = []
    for mentions, (low, high) in zip(sentences.mentions, own_words, strict=True):
        for mention in outermost(mentions, has_durations) if len(mentions) > 1 else mentions:
            first = bisect.bisect_right(ends, mention.start, low, high)
            last = bisect.bisect_left(starts, mention.end, low, high)
            if first < last:
                rows.append((first, last, mention_class(mention.type, mention.latent)))
    return np.array(sorted(rows), np.int64) if rows else NO_MATCHES


def outermost(mentions: Sequence[Mention], has_durations: bool) -> list[Mention]:
    """Those that no earlier one of their type holds, unless that is latent.

    If a slot takes durations, one holds all types, or the 20 of "1 hour 20" would look like a
    number for another slot.
    """
    reach: dict[str, int] = {}
    kept = []
    for mention in mentions:
        is_in_duration = has_durations and mention.end <= reach.get("duration", 0)
        if mention.end > reach.get(mention.type, 0) and not is_in_duration:
            kept.append(mention)
            if not mention.latent:
                reach[mention.type] = mention.end
    return kept


@functools.cache
def mention_class(kind: str, latent: bool) -> int:
    """The class of phrase match that a mention of this type is."""
    return class_of(f"<latent {kind}>" if latent else f"<{kind}>", NUMBER)
