"""The kernels that turn folded words into vectors.

A word that the table has whole gets its row. Any other is cut into pieces by greedy longest
match, as in WordPiece (Wu et al. 2016), and gets the sum of their rows. If it is one typo away
from words of the table, it gets mostly their mean:

    vector = 0.3 * sum(pieces) + 0.7 * mean(neighbours)

Neighbours are found by symmetric deletion, as in SymSpell: two words are neighbours if they are
equal once at most one letter, not the first, is left out of each.

A saved model's answers depend on all of this, so it must not change.
"""

from typing import NamedTuple

import numpy as np

from hvparse.ml.hash_table import index_of, position_of, replace_by_positions, short_key
from hvparse.ml.hashing import mix
from hvparse.runtime.kernel import Floats, Ints, kernel, signed, subroutine, unsigned
from hvparse.runtime.simd import prefetch

LONGEST_PIECE = 32
MIDDLE_CODE = 7.5
NO_LETTER = -1

_LONGEST_WORD = 64  # Letters after these are not read, which bounds a vector's length.
_SHORTEST_TYPO = 4  # Shorter words have too many neighbours.
_NEIGHBOURS_SHARE = 0.7
_NEW_LINE = ord("\n")
_HASH_SIGN = ord("#")
_FIRST_LETTER = ord("A")  # Digits, signs and ## come before it, and have no neighbours.
_PREFETCH_DISTANCE = 8  # Words.


class Indexes(NamedTuple):
    pieces: Ints
    """A hash table from a piece to its row."""
    deletions: Ints
    """A hash table from a word with one letter left out to a position in `deletion_rows`."""
    deletion_rows: Ints


def build_indexes(letters: Ints, count: int) -> Indexes:
    """From the code points of `count` pieces, one on each line."""
    piece_keys, deletion_keys, deletion_rows = _keys_of_lines(letters, count)
    return Indexes(index_of(piece_keys), index_of(deletion_keys), deletion_rows)


@kernel
def embed_lines(
    pieces: Ints,
    deletions: Ints,
    deletion_rows: Ints,
    codes: Ints,
    piece_scales: Floats,
    dimension_scales: Floats,
    letters: Ints,
) -> Floats:
    """[word, dimension], from the `Indexes`, and the code points of a word on each line."""
    count = signed(len(letters) > 0)
    for letter in letters:
        count += letter == _NEW_LINE
    vectors = np.zeros((count, len(dimension_scales)), np.float32)
    rows = np.empty(2 * LONGEST_PIECE + _LONGEST_WORD, np.int64)  # Neighbours, then pieces.
    whole_rows = _rows_of_lines(pieces, letters, count)
    first = 0
    for word in range(count):
        later = whole_rows[min(word + _PREFETCH_DISTANCE, count - 1)]
        prefetch(codes, later * codes.shape[1])
        prefetch(codes, (later + 1) * codes.shape[1] - 1)
        prefetch(piece_scales, later)
        last = _end_of_line(letters, first)
        end = min(last, first + _LONGEST_WORD)
        rows[0] = whole_rows[word]
        neighbours = 0
        used = 1
        if rows[0] < 0:
            neighbours = _find_neighbours(
                pieces, deletions, deletion_rows, letters, first, end, rows
            )
            used = _cut(pieces, letters, first, end, rows, neighbours)
        for at in range(used):
            share = 1 - _NEIGHBOURS_SHARE if neighbours else 1.0
            if at < neighbours:
                share = _NEIGHBOURS_SHARE / neighbours
            scale = np.float32(share * piece_scales[rows[at]])
            _add_row(vectors, word, codes, rows[at], scale, dimension_scales)
        first = last + 1
    return vectors


@kernel
def _rows_of_lines(pieces: Ints, letters: Ints, count: int) -> Ints:
    """[word]: its row, if the table has it whole; or -1."""
    rows = np.empty(count, np.int32)
    first = 0
    for word in range(count):
        last = _end_of_line(letters, first)
        rows[word] = word_key(letters, first, min(last, first + _LONGEST_WORD), NO_LETTER, False)
        first = last + 1
    replace_by_positions(pieces, rows)
    return rows


@kernel
def _keys_of_lines(letters: Ints, count: int) -> tuple[Ints, Ints, Ints]:
    piece_keys = np.empty(count, np.int32)
    deletion_keys = np.empty(len(letters), np.int32)
    deletion_rows = np.empty(len(letters), np.int32)
    first = found = 0
    for row in range(count):
        end = _end_of_line(letters, first)
        piece_keys[row] = word_key(letters, first, end, NO_LETTER, False)
        if _SHORTEST_TYPO < end - first <= LONGEST_PIECE and letters[first] >= _FIRST_LETTER:
            for left_out in range(first + 1, end):
                deletion_keys[found] = word_key(letters, first, end, left_out, False)
                deletion_rows[found] = row
                found += 1
        first = end + 1
    return piece_keys, deletion_keys[:found], deletion_rows[:found]


@subroutine
def _find_neighbours(
    pieces: Ints,
    deletions: Ints,
    deletion_rows: Ints,
    letters: Ints,
    first: int,
    end: int,
    rows: Ints,
) -> int:
    """Put the rows of a word's neighbours at the start of `rows`, and return how many."""
    if not _SHORTEST_TYPO <= end - first <= LONGEST_PIECE or letters[first] < _FIRST_LETTER:
        return 0
    found = 0
    for at in range(first, end):
        key = word_key(letters, first, end, at if at > first else NO_LETTER, False)
        position = position_of(deletions, key)
        if position >= 0:
            rows[found] = deletion_rows[position]
            found += 1
        rows[found] = position_of(pieces, key) if end - first > _SHORTEST_TYPO else -1
        found += rows[found] >= 0
    return found


@subroutine
def _cut(pieces: Ints, letters: Ints, first: int, end: int, rows: Ints, used: int) -> int:
    """Put the rows of a word's pieces after the `used` ones, and return how many are used then."""
    continues = False
    while first < end:
        row, length = _longest_piece(pieces, letters, first, end, continues)
        if row < 0:  # A piece of the other kind says more than none.
            row, length = _longest_piece(pieces, letters, first, end, not continues)
        continues = row >= 0
        if continues:
            rows[used] = row
            used += 1
        first += length
    return used


@subroutine
def _longest_piece(
    pieces: Ints, letters: Ints, first: int, end: int, continues: bool
) -> tuple[int, int]:
    """The longest piece that starts at `first`, and its length; or -1, and one letter to skip."""
    for length in range(min(end - first, LONGEST_PIECE), 0, -1):
        key = word_key(letters, first, first + length, NO_LETTER, continues)
        row = signed(position_of(pieces, key))
        if row >= 0:
            return row, length
    return -1, 1


@subroutine
def word_key(letters: Ints, first: int, end: int, left_out: int, continues: bool) -> np.int32:
    """Of these letters, less the one `left_out`; after the ## of a piece that `continues`."""
    key = signed(mix(signed(mix(0, _HASH_SIGN)), _HASH_SIGN)) if continues else 0
    for at in range(first, end):
        if at != left_out:
            key = signed(mix(key, signed(letters[at])))
    return short_key(key)


@subroutine
def _end_of_line(letters: Ints, at: int) -> int:
    while at < len(letters) and letters[at] != _NEW_LINE:
        at += 1
    return at


@subroutine
def _add_row(
    vectors: Floats, word: int, codes: Ints, row: int, scale: np.float32, dimension_scales: Floats
) -> None:
    half = unsigned(codes.shape[1])
    middle = np.float32(MIDDLE_CODE)
    for low in range(half):
        level = np.float32(codes[row, low] & 15) - middle
        vectors[word, low] += level * scale * dimension_scales[low]
    for low in range(half):
        level = np.float32(codes[row, low] >> 4) - middle
        vectors[word, half + low] += level * scale * dimension_scales[half + low]
