"""The one reader of bracketed trees: from text straight to a forest's arrays."""

import sys

import numpy as np

from hvparse.errors import InputError, PathLike, excerpt, place
from hvparse.ml.hash_table import new_table, number_of
from hvparse.ml.hashing import mix
from hvparse.runtime.kernel import Ints, kernel
from hvparse.trees.forest import ARITY, HEAD, LABEL, WORD, Forest
from hvparse.trees.tree import unescape

MAX_BRACKETS = 2_000_000
"""Of a tree, a line of trees or an n-best list. The scanner sets aside 150 bytes for each."""

_OFFSET = 3
_OPEN, _CLOSE, _SPACE = b"() "
_SOUND, _UNCLOSED, _UNOPENED, _EMPTY, _UNTAGGED, _OUTSIDE = range(6)
_FAULTS = {
    _UNCLOSED: "the tree that starts at {} is never closed; add the missing )",
    _UNOPENED: "one ) too many at {}; remove it, or write a bracket in a word as -RRB-",
    _EMPTY: "the bracket at {} is empty; give it a word, as in (NN dog), or remove it",
    _UNTAGGED: "the word at {} has no bracket to itself; write each word as (TAG word), "
    "and a bracket in a word as -LRB- or -RRB-",
    _OUTSIDE: "expected a tree such as (NP (NN dog)), but found {}; remove it, or check that "
    "no ) closes the tree early",
}


def parse_brackets(text: str, path: PathLike, line: int) -> Forest:
    """Read the trees in `text`, which starts on `line` of `path`.

    A tree with at most a label in it, such as `(())`, is a failed parse.
    """
    if len(text) > MAX_BRACKETS and text.count("(") > MAX_BRACKETS:
        raise InputError(
            f"{place(path, line)}: what starts here has over {MAX_BRACKETS:,} brackets; "
            "put each tree on a line of its own, and check that it is closed"
        )
    data = text.encode()
    fault, offset, spans, rows, tree_ends = _scan(np.frombuffer(data + b" ", np.uint8))
    if fault != _SOUND:
        found = excerpt(data[offset:].decode().partition("\n")[0], 30)
        where = place(path, line + data.count(b"\n", 0, offset))
        raise InputError(f"{where}: {_FAULTS[fault].format(found)}")
    symbols = [
        sys.intern(unescape(data[start:end].decode()) if is_word else data[start:end].decode())
        for start, end, is_word in spans.tolist()
    ]
    return Forest.pack(symbols, rows, tree_ends)


@kernel
def _scan(data: Ints) -> tuple[int, int, Ints, Ints, Ints]:
    """data: [byte], ending in a space.

    Returns a fault and its offset, then symbols as [symbol, (start, end, is a word)], the flat
    rows of the trees, and where each tree's rows end.
    """
    brackets = 1
    for byte in data:
        brackets += byte == _OPEN
    spans = np.empty((2 * brackets, 3), np.int32)
    spans[0, 0] = spans[0, 1] = spans[0, 2] = 0  # Symbol 0 is the missing label.
    rows = np.empty((brackets, 4), np.int32)
    tree_ends = np.empty(brackets, np.int32)
    unclosed = np.empty((brackets, 4), np.int32)  # [bracket, (LABEL, WORD, ARITY, _OFFSET)]
    table = new_table(2 * brackets)
    symbol_count = np.int64(1)
    fault = _SOUND
    offset = depth = row_count = tree_count = first_row = token_count = 0
    first_empty = -1
    while offset < len(data) and fault == _SOUND:
        byte = data[offset]
        top = depth - 1
        if byte <= _SPACE:
            offset += 1
        elif byte == _OPEN:
            if depth and unclosed[top, WORD] >= 0:
                fault = _UNTAGGED
                offset = unclosed[top, _OFFSET]
                break
            unclosed[depth, LABEL] = unclosed[depth, ARITY] = 0
            unclosed[depth, WORD] = -1
            unclosed[depth, _OFFSET] = offset
            depth += 1
            offset += 1
        elif byte == _CLOSE:
            if not depth:
                fault = _UNOPENED
                break
            depth -= 1
            offset += 1
            if unclosed[top, WORD] < 0 and not unclosed[top, ARITY] and first_empty < 0:
                first_empty = unclosed[top, _OFFSET]
            if not depth and token_count < 2:  # A failed parse becomes one bare node.
                row_count = first_row
                first_empty = -1
                unclosed[top, LABEL] = unclosed[top, ARITY] = 0
            for column in range(HEAD):
                rows[row_count, column] = unclosed[top, column]
            rows[row_count, HEAD] = -1
            row_count += 1
            if depth:
                unclosed[depth - 1, ARITY] += 1
            elif first_empty >= 0:
                fault = _EMPTY
                offset = first_empty
            else:
                tree_ends[tree_count] = first_row = row_count
                tree_count += 1
                token_count = 0
        elif not depth:
            fault = _OUTSIDE
        elif unclosed[top, ARITY] or unclosed[top, WORD] >= 0:
            fault = _UNTAGGED
        else:
            is_word = unclosed[top, LABEL] != 0
            start = offset
            key = np.int64(is_word)
            while byte > _SPACE and byte != _OPEN and byte != _CLOSE:
                key = mix(key, byte)
                offset += 1
                byte = data[offset]
            symbol = number_of(table, key, symbol_count)
            if symbol == symbol_count:
                spans[symbol, 0] = start
                spans[symbol, 1] = offset
                spans[symbol, 2] = is_word
                symbol_count += 1
            unclosed[top, WORD if is_word else LABEL] = symbol
            token_count += 1
    if fault == _SOUND and depth:
        fault = _UNCLOSED
        offset = unclosed[0, _OFFSET]
    return fault, offset, spans[:symbol_count], rows[:row_count], tree_ends[:tree_count]
