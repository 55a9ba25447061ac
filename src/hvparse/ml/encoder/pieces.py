"""Cutting words into an encoder's pieces, and pooling the pieces' outputs back into words.

tokenizers 1.0 gives neither offsets nor overflowing windows. Both are worked out here, from
what every version gives, so that a model's answers do not depend on the version.
"""

import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from hvparse.runtime.kernel import Floats
from hvparse.runtime.memo import Memo, letters_in

LONGEST_WINDOW = 512
WORD_START_MARKS = "▁Ġ"  # SentencePiece's and byte-level BPE's.


class Words(NamedTuple):
    """A text as the encoder sees it."""

    words: Sequence[str]
    spaced: Sequence[bool]
    """[word]: whether anything stood between it and the word before."""

    @classmethod
    def spaced_out(cls, tokens: Sequence[str]) -> "Words":
        return cls(tokens, [True] * len(tokens))


class Pieces(NamedTuple):
    windows: list[list[int]]
    """A text that is longer than the encoder's window is encoded in several."""
    pooling: Floats
    """[word, piece]: a word's output is the mean of its pieces'."""


class _Chunk(NamedTuple):
    """The pieces of the words between two spaces."""

    ids: list[int]
    overlaps: Floats
    """[word, piece]: 1 where they share a letter."""


class PieceCutter:
    """A Hugging Face tokenizer, from its JSON, whose truncation length is the window's."""

    def __init__(self, description: str) -> None:
        settings = json.loads(description)
        tokenizer = Tokenizer.from_str(json.dumps(settings | {"padding": None, "truncation": None}))
        self._tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
        self._continuation = settings["model"].get("continuing_subword_prefix") or ""
        self._special_ids = {token["id"] for token in settings["added_tokens"]}
        # Then a lone start mark has no space to stand for, and counts as the word's first letter.
        self._drops_spaces = "WhitespaceSplit" in json.dumps(settings["pre_tokenizer"])
        self._chunks = Memo(self._cut_chunk, letters_in)

        bare = self._ids("a")
        framed = self._tokenizer.encode("a").ids
        start = framed.index(bare[0])
        self._opening = framed[:start]
        self._closing = framed[start + len(bare) :]
        window = min(settings["truncation"]["max_length"], LONGEST_WINDOW)
        self._room = max(window - len(self._opening) - len(self._closing), 1)

    def cut(self, text: Words) -> Pieces:
        starts = [at for at, spaced in enumerate(text.spaced) if spaced or not at]
        chunks = [
            self._chunks[" " if start else "", *text.words[start:end]]
            for start, end in zip(starts, [*starts[1:], len(text.words)], strict=False)
        ]
        ids = [piece for chunk in chunks for piece in chunk.ids]
        overlaps = np.zeros((len(text.words), len(ids)), np.float32)
        column = 0
        for row, chunk in zip(starts, chunks, strict=True):
            words, pieces = chunk.overlaps.shape
            overlaps[row : row + words, column : column + pieces] = chunk.overlaps
            column += pieces
        overlaps /= np.maximum(overlaps.sum(axis=1, keepdims=True), 1)

        firsts = range(0, max(len(ids), 1), self._room)
        windows = [self.framed(ids[first : first + self._room]) for first in firsts]
        pooling = np.zeros((len(text.words), sum(map(len, windows))), np.float32)
        places = np.arange(len(ids))
        frames = places // self._room * (len(self._opening) + len(self._closing))
        pooling[:, places + frames + len(self._opening)] = overlaps
        return Pieces(windows, pooling)

    def framed(self, ids: Sequence[int]) -> list[int]:
        """With the special pieces that open and close a window, such as [CLS] and [SEP]."""
        return [*self._opening, *ids, *self._closing]

    def first_window(self, text: str) -> list[int]:
        return self.framed(self._ids(text)[: self._room])

    def _cut_chunk(self, chunk: tuple[str, ...]) -> _Chunk:
        """`chunk` is a space, or nothing at the start of a text, and then the words."""
        space, *words = chunk
        ids = self._ids("".join(chunk))
        piece_lengths = np.array(list(map(self._length, ids)), np.int64)
        word_lengths = np.array([sum(map(self._length, self._ids(word))) for word in words])
        # The totals differ only where an unknown piece hides its length; then scale one to fit.
        piece_ends = piece_lengths.cumsum() * word_lengths.sum()
        word_ends = word_lengths.cumsum() * piece_lengths.sum()
        piece_starts = np.append(0, piece_ends)[:-1]
        word_starts = np.append(0, word_ends)[:-1]
        overlaps = (piece_starts < word_ends[:, None]) & (piece_ends > word_starts[:, None])
        if self._drops_spaces or not space:
            overlaps[0] |= piece_ends == 0
        return _Chunk(ids, overlaps.astype(np.float32))

    def _ids(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def _length(self, piece: int) -> int:
        """In the tokenizer's own letters."""
        if piece in self._special_ids:
            return 1
        spelling = str(self._tokenizer.id_to_token(piece))
        return len(spelling.removeprefix(self._continuation).lstrip(WORD_START_MARKS))
