"""A batch of texts as arrays: where the words are, and keys for their spellings."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hvparse.ml.hashing import mix
from hvparse.runtime.kernel import Flags, Ints, kernel, signed, subroutine
from hvparse.text.tokens import Tokens, split_joined
from hvparse.trees.utterance import Utterance, as_utterance

# Rows of `Sentences.forms`.
WORD, SHAPE, STEM, PREFIX, SUFFIX, ENDING = range(6)
_NEW_LINE, _SPACE, _ZERO, _NINE = map(ord, "\n 09")


class Sentences(NamedTuple):
    """Words are numbered across the texts, which are laid end to end."""

    starts: Ints
    """[sentence + 1]"""
    offsets: Ints
    """[2, word]: where it starts and ends in its own text."""
    forms: Ints
    """[6, word]: keys that are equal for equal words, shapes, beginnings and endings.

    Only a word with digits has a positive shape.
    """
    spelling: str
    """A folded word a line."""
    utterances: Sequence[Utterance]
    """[sentence]: its text as typed, with its time, context and prompt."""

    @classmethod
    def of(cls, inputs: Sequence[str | Utterance]) -> "Sentences":
        utterances = list(map(as_utterance, inputs))
        texts = [utterance.text for utterance in utterances]
        joined = " ".join(texts)
        runs, spelling = split_joined(joined)
        lengths = np.array([*map(len, texts), *runs], np.int64)
        letters = np.frombuffer((joined + spelling).encode("utf-32-le", "surrogatepass"), np.uint32)
        return cls(*_spell(lengths, len(texts), letters, len(joined)), spelling, utterances)

    def words(self) -> list[list[str]]:
        every, starts = self.spelling.split("\n"), self.starts.tolist()
        return list(map(every.__getitem__, map(slice, starts, starts[1:])))

    def tokens(self) -> list[Tokens]:
        cuts = list(itertools.starmap(slice, itertools.pairwise(self.starts.tolist())))
        starts, ends = (map(side.__getitem__, cuts) for side in self.offsets.tolist())
        return list(map(Tokens, self.words(), starts, ends))

    def only(self, chosen: Flags) -> "Sentences":
        """Those that are `chosen` [sentence]."""
        lengths = np.diff(self.starts)
        kept = np.repeat(chosen, lengths)
        spelling = "\n".join(itertools.compress(self.spelling.split("\n"), kept.tolist()))
        offsets, forms = (rows.compress(kept, axis=1) for rows in (self.offsets, self.forms))
        starts = np.append(0, np.cumsum(lengths[chosen]))
        utterances = list(itertools.compress(self.utterances, chosen.tolist()))
        return Sentences(starts, offsets, forms, spelling, utterances)


@kernel
def _spell(lengths: Ints, count: int, letters: Ints, typed: int) -> tuple[Ints, Ints, Ints]:
    """`lengths` are those of `count` texts, and then of the gaps and runs in them.

    The first `typed` of the `letters` are the texts; the rest are their folded words.
    """
    words = signed(len(lengths) > count + 1)
    for at in range(typed, len(letters)):
        words += letters[at] == _NEW_LINE
    starts, offsets = np.empty(count + 1, np.int64), np.empty((2, words), np.int64)
    forms, run, line = np.empty((6, words), np.int64), count, typed
    starts[0] = text = origin = place = run_end = 0
    for word in range(words):
        if place < run_end:
            place += 1
        else:
            place += lengths[run]
            run, run_end = run + 2, place + lengths[run + 1]
        while place > origin + lengths[text]:
            text, origin = text + 1, origin + lengths[text] + 1
            starts[text] = word
        offsets[0, word] = place - origin
        while place < run_end and letters[place] != _SPACE:
            place += 1
        offsets[1, word] = place - origin
        line = _describe(letters, line, forms, word) + 1
    for later in range(text + 1, count + 1):
        starts[later] = words
    return starts, offsets, forms


@subroutine
def _describe(letters: Ints, first: int, forms: Ints, word: int) -> int:
    """Fill in the forms of the word whose line starts at `first`, and return where that ends."""
    last = first
    while last < len(letters) and letters[last] != _NEW_LINE:
        last += 1
    whole = pattern = stem = prefix = suffix = ending = 0
    digits = False
    for at in range(first, last):
        letter = signed(letters[at])
        whole = signed(mix(whole, letter))
        stem, prefix = whole if at - first < 5 else stem, whole if at - first < 3 else prefix
        suffix = signed(mix(suffix, letter)) if last - at <= 3 else suffix
        ending = signed(mix(ending, letter)) if last - at <= 2 else ending
        digits |= _ZERO <= letter <= _NINE
        pattern = (pattern * 61 + (_ZERO if _ZERO <= letter <= _NINE else letter)) & 2**48 - 1
    if not digits:  # Then the shape is the script, near enough, and how long the word is.
        letter = signed(letters[first]) if last > first else 0
        script = letter >> 13 if letter >> 13 else -max(letter >> 9, 1)
        pattern = -1 - (16 * (script + 32) + min((last - first + 1) // 2, 4))
    forms[WORD, word], forms[SHAPE, word], forms[STEM, word] = whole, pattern, stem
    forms[PREFIX, word], forms[SUFFIX, word], forms[ENDING, word] = prefix, suffix, ending
    return last
