"""A batch of texts as arrays: where the words are, and hash keys of their forms."""

import datetime
import functools
import itertools
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from hvparse.ml.hashing import code_points, mix
from hvparse.runtime.kernel import Flags, Ints, kernel, signed, subroutine
from hvparse.text.tokens import Tokens, split_joined
from hvparse.trees.utterance import Now, Utterance, as_utterance

if TYPE_CHECKING:
    from hvparse.semantic.data.mentions import Mention

# Rows of `Sentences.forms`.
WORD, SHAPE, STEM, PREFIX, SUFFIX, ENDING, LITERAL = range(7)
_FORMS = 7
_NEW_LINE, _SPACE, _ZERO, _NINE = map(ord, "\n 09")

NO_MATCHES: Ints = np.empty((0, 3), np.int64)


@dataclass(eq=False)
class Sentences:
    """Words are numbered across the texts, which are laid end to end.

    A model's `Preprocessor` may show its scorers other words than the literal ones, such as one
    placeholder for every numeral. Catalogs and values always go by the literal words.
    """

    starts: Ints
    """[sentence + 1]"""
    offsets: Ints
    """[2, word]: where it starts and ends in its own text."""
    forms: Ints
    """[7, word]: keys that are equal for equal words, shapes, affixes and literal words.

    Only a word with digits has a positive shape.
    """
    spelling: str
    """The folded words that scorers see, one a line."""
    utterances: Sequence[Utterance]
    """[sentence]: its text as typed, with its time, context and prompt."""
    literal_spelling: str
    """The folded words that were said, one a line."""
    matches: Ints
    """[match, (first word, the word after the last, class)]: typed values, as phrase matches."""
    mentions: Sequence[Sequence["Mention"]] = ()
    """[sentence]: the spans that say typed values. It is empty unless the model has types."""

    @classmethod
    def of(cls, inputs: Sequence[str | Utterance]) -> "Sentences":
        """With the tokenisation that all models share. For one model, use its `Preprocessor`."""
        utterances = list(map(as_utterance, inputs))
        texts = [utterance.text for utterance in utterances]
        joined = " ".join(texts)
        runs, spelling = split_joined(joined)
        lengths = np.array([*map(len, texts), *runs], np.int64)
        letters = code_points(joined + spelling)
        starts, offsets, forms = _locate_words(lengths, len(texts), letters, len(joined))
        return cls(starts, offsets, forms, spelling, utterances, spelling, NO_MATCHES)

    def words(self) -> list[list[str]]:
        """[sentence]: the words that scorers see."""
        return self._by_sentence(self.spelling.split("\n"))

    def literal_words(self) -> list[list[str]]:
        """[sentence]: the words that were said."""
        return self._by_sentence(self._literal_words)

    def tokens(self) -> list[Tokens]:
        """[sentence]: the words that were said, with their offsets."""
        starts, ends = map(self._by_sentence, self.offsets.tolist())
        return list(map(Tokens, self.literal_words(), starts, ends))

    def tokens_of(self, sentence: int) -> Tokens:
        first = self.starts.item(sentence)
        last = self.starts.item(sentence + 1)
        starts, ends = self.offsets[:, first:last].tolist()
        return Tokens(self._literal_words[first:last], starts, ends)

    def sentences_of(self, words: Sequence[int]) -> list[int]:
        """The sentence of each of these words of the batch."""
        numbers: list[int] = self.starts[1:].searchsorted(words, "right").tolist()
        return numbers

    def mentions_of(self, sentence: int) -> Sequence["Mention"]:
        return self.mentions[sentence] if self.mentions else ()

    def now_of(self, sentence: int) -> Now:
        """When it was said; by default, the local time at which the batch first needed that."""
        return self.utterances[sentence].now or self._clock

    @functools.cached_property
    def _clock(self) -> Now:
        return datetime.datetime.now().replace(microsecond=0)

    def seen_as(self, words: Sequence[str]) -> "Sentences":
        """With these `words` [word] shown to scorers in place of the literal ones."""
        forms = forms_of(words)
        forms[LITERAL] = self.forms[LITERAL]
        return Sentences(
            starts=self.starts,
            offsets=self.offsets,
            forms=forms,
            spelling="\n".join(words),
            utterances=self.utterances,
            literal_spelling=self.literal_spelling,
            matches=self.matches,
            mentions=self.mentions,
        )

    def only(self, chosen: Flags) -> "Sentences":
        """Those that are `chosen` [sentence]."""
        lengths = np.diff(self.starts)
        kept = np.repeat(chosen, lengths)

        matches = self.matches[kept[self.matches[:, 0]]]
        matches[:, :2] -= np.cumsum(~kept)[matches[:, :1]]

        def kept_lines(spelling: str) -> str:
            return "\n".join(itertools.compress(spelling.split("\n"), kept.tolist()))

        return Sentences(
            starts=np.append(0, np.cumsum(lengths[chosen])),
            offsets=self.offsets.compress(kept, axis=1),
            forms=self.forms.compress(kept, axis=1),
            spelling=kept_lines(self.spelling),
            utterances=list(itertools.compress(self.utterances, chosen.tolist())),
            literal_spelling=kept_lines(self.literal_spelling),
            matches=matches,
            mentions=list(itertools.compress(self.mentions, chosen.tolist())),
        )

    @functools.cached_property
    def _literal_words(self) -> list[str]:
        return self.literal_spelling.split("\n")

    def _by_sentence(self, items: list[Any]) -> list[list[Any]]:
        starts = self.starts.tolist()
        return list(map(items.__getitem__, map(slice, starts, starts[1:])))


def places_of(wanted: Container[str], words: Iterable[str]) -> list[int]:
    """Where the `wanted` ones are among the `words`, with no Python loop over the others."""
    return list(itertools.compress(itertools.count(), map(wanted.__contains__, words)))


def forms_of(words: Sequence[str]) -> Ints:
    """[7, word]: `Sentences.forms`, for folded words."""
    return _forms_of_lines(code_points("\n".join(words)), len(words))


@kernel
def _locate_words(lengths: Ints, count: int, letters: Ints, typed: int) -> tuple[Ints, Ints, Ints]:
    """The starts, offsets and forms of `Sentences`, from the output of `split_joined`.

    `lengths` are those of `count` texts, and then of the gaps and runs in them. The first `typed`
    of the `letters` are the texts, with a space between each; the rest are their folded words.
    """
    words = signed(len(lengths) > count + 1)
    for at in range(typed, len(letters)):
        words += letters[at] == _NEW_LINE
    starts = np.empty(count + 1, np.int64)
    offsets = np.empty((2, words), np.int64)
    forms = np.empty((_FORMS, words), np.int64)
    run = count
    line = typed
    starts[0] = text = text_start = place = run_end = 0
    for word in range(words):
        if place < run_end:
            place += 1
        else:
            place += lengths[run]
            run_end = place + lengths[run + 1]
            run += 2
        while place > text_start + lengths[text]:
            text_start += lengths[text] + 1
            text += 1
            starts[text] = word
        offsets[0, word] = place - text_start
        while place < run_end and letters[place] != _SPACE:
            place += 1
        offsets[1, word] = place - text_start
        line = _fill_forms(letters, line, forms, word) + 1
    for later in range(text + 1, count + 1):
        starts[later] = words
    return starts, offsets, forms


@kernel
def _forms_of_lines(letters: Ints, count: int) -> Ints:
    forms = np.empty((_FORMS, count), np.int64)
    line = 0
    for word in range(count):
        line = _fill_forms(letters, line, forms, word) + 1
    return forms


@subroutine
def _fill_forms(letters: Ints, first: int, forms: Ints, word: int) -> int:
    """Fill in the forms of the word whose line starts at `first`, and return where that ends."""
    last = first
    while last < len(letters) and letters[last] != _NEW_LINE:
        last += 1
    whole = shape = stem = prefix = suffix = ending = 0
    has_digits = False
    for at in range(first, last):
        letter = signed(letters[at])
        whole = signed(mix(whole, letter))
        stem = whole if at - first < 5 else stem
        prefix = whole if at - first < 3 else prefix
        suffix = signed(mix(suffix, letter)) if last - at <= 3 else suffix
        ending = signed(mix(ending, letter)) if last - at <= 2 else ending
        is_digit = _ZERO <= letter <= _NINE
        has_digits |= is_digit
        shape = (shape * 61 + (_ZERO if is_digit else letter)) & 2**48 - 1
    if not has_digits:  # Then the shape is the word's length and its script, roughly.
        letter = signed(letters[first]) if last > first else 0
        script = letter >> 13 if letter >> 13 else -max(letter >> 9, 1)
        shape = -1 - (16 * (script + 32) + min((last - first + 1) // 2, 4))
    forms[WORD, word] = whole
    forms[SHAPE, word] = shape
    forms[STEM, word] = stem
    forms[PREFIX, word] = prefix
    forms[SUFFIX, word] = suffix
    forms[ENDING, word] = ending
    forms[LITERAL, word] = whole
    return last
