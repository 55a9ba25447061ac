"""From words to an encoder's pieces, and from the pieces' scores back to words."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from hvparse.runtime.kernel import Floats
from hvparse.semantic.data.sentences import Sentences

LONGEST_WINDOW = 512


class Phrasing(NamedTuple):
    words: Sequence[str]
    spaced: Sequence[bool]
    """[word]: whether anything stood between it and the word before."""


class Pieces(NamedTuple):
    windows: list[list[int]]
    """A text that is longer than the encoder's window is read in several."""
    pooling: Floats
    """[word, piece]: a word's score is the mean of its pieces'."""


def phrasings(sentences: Sentences) -> list[Phrasing]:
    starts, ends = sentences.offsets
    spaced = (starts != np.roll(ends, 1)).tolist()
    firsts = sentences.starts.tolist()
    return [
        Phrasing(words, spaced[first : first + len(words)])
        for words, first in zip(sentences.words(), firsts, strict=False)
    ]


def cut(tokenizer: Tokenizer, phrasing: Phrasing) -> Pieces:
    """The encoder sees folded words too, so case and punctuation still change nothing."""
    text, spans = "", []
    for word, spaced in zip(*phrasing, strict=True):
        text += " " * (spaced and bool(text)) + word
        spans.append((len(text) - len(word), len(text)))
    first = tokenizer.encode(text)
    windows = [first, *first.overflowing]
    starts, ends = (
        np.array([span for window in windows for span in window.offsets]).reshape(-1, 2).T
    )
    words = np.array(spans)
    shared = (starts < words[:, 1:]) & (ends > words[:, :1])
    pooling = shared / np.maximum(shared.sum(axis=1, keepdims=True), 1)
    return Pieces([window.ids for window in windows], pooling.astype(np.float32))
