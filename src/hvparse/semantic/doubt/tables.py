"""A model's word usage, laid out for the kernel that checks coverage."""

from typing import NamedTuple

import numpy as np

from hvparse.ml.hash_table import index_of, position_of
from hvparse.ml.hashing import Whole, code_points
from hvparse.ml.vectors.table import WordVectors
from hvparse.runtime.kernel import Flags, Floats, Ints, kernel, subroutine
from hvparse.semantic.data.phrases import Phrases
from hvparse.semantic.data.sentences import WORD, forms_of
from hvparse.semantic.data.symbols import Inventory
from hvparse.semantic.doubt.roles import CONTENT, NEGATION
from hvparse.semantic.doubt.rows import (
    COPIES,
    MEANS_NOTHING,
    OWN_ROW,
    ROOT_ROW,
    Roots,
    context_key,
    context_keys,
    rows_of_stacks,
)
from hvparse.semantic.doubt.typos import TypoIndex
from hvparse.semantic.doubt.usage import CONTINUES, OPENS, Usage

# Columns of `Tables.scores`.
SURPRISAL = 0  # -log of the share of the row's words that are as rare in it as this one.
SHARE = 1  # The share of the word's examples that are this row's.
USUALNESS = 2  # -log of the share of the row's examples that lack the word.
COUNT = 3

_NEW_LINE = ord("\n")
_LEAST_USUAL = 0.15  # Of a row's examples.


class Tables(NamedTuple):
    stacks: Ints
    negates: Flags
    """[stack]: whether it holds an inner concept that expresses a negation."""
    phrases: Phrases
    rates: Floats
    openings: Ints
    further_clauses: float
    """How many a request has on average, up to one."""
    word_index: Ints
    """By a word's key: its number in `Usage.words`."""
    word_counts: Floats
    """[word]: how many examples have it."""
    specificity: Floats
    """[word]: 1 for a word of a single root, and towards 0 for one that every root has."""
    letters: Ints
    letter_starts: Ints
    """[word + 1]. Each word ends with a line break."""
    typos: TypoIndex
    context_index: Ints
    entry_index: Ints
    """By `context_key(row, CONTENT, word key)`."""
    entry_words: Ints
    scores: Floats
    """[entry, column]"""
    row_starts: Ints
    """[row + 1]: where its entries are."""
    directions: Floats
    """[dimension, entry]: word vectors of length 1. There may be no dimensions."""
    centroids: Floats
    """[row, dimension]: of length 1."""


class Text(NamedTuple):
    """A batch of parsed sentences, as the kernels see it."""

    starts: Ints
    offsets: Ints
    keys: Ints
    letters: Ints
    letter_starts: Ints
    vectors: Floats
    roles: Ints
    tops: Ints
    """[word]: its stack in its sentence's best parse."""
    roots: Roots


@subroutine
def entry_of(tables: Tables, row: Whole, key: Whole) -> int:
    """-1 if the row has not had the word."""
    return int(position_of(tables.entry_index, context_key(row, CONTENT, key)))


@subroutine
def has_context(tables: Tables, row: Whole, role: Whole, key: Whole) -> bool:
    return bool(position_of(tables.context_index, context_key(row, role, key)) >= 0)


def tables_of(
    usage: Usage, inventory: Inventory, vectors: WordVectors | None, typos: TypoIndex
) -> Tables:
    stacks = rows_of_stacks(inventory)
    rows, words, counts = usage.entries.T.astype(np.int64)
    keys = forms_of(usage.words)[WORD]
    row_count = len(usage.examples)
    row_starts = np.searchsorted(rows, np.arange(row_count + 1))

    roots = np.unique(stacks[stacks[:, MEANS_NOTHING] == 0, ROOT_ROW])
    is_root = np.isin(rows, roots)
    frequency = np.minimum(counts / (usage.examples[rows] + 1.0), 0.999)
    # P(row | word), if all roots were equally common.
    total = np.bincount(words, frequency * is_root, len(keys))[words] + 1e-9
    share = np.minimum(frequency / total, 1.0)
    entropy = np.bincount(words, -share * is_root * np.log(share + 1e-9), len(keys))
    specificity = np.clip(1 - entropy / np.log(len(roots) + 3), 0, 1)
    usualness = -np.log1p(-frequency) * specificity[words] * (frequency > _LEAST_USUAL)
    scores = np.column_stack([_surprisal(rows, counts, usage.rates), share, usualness, counts])

    spelling = "".join(word + "\n" for word in usage.words)
    letters = code_points(spelling).copy()
    embedded = vectors.embed(spelling[:-1])[words] if vectors else np.zeros((len(words), 0))
    centroids = np.zeros((row_count, embedded.shape[1]))
    np.add.at(centroids, rows, embedded * counts[:, None] ** 0.75)
    is_negating = (usage.rates[stacks[:, OWN_ROW], NEGATION] == 1) & (stacks[:, COPIES] == 0)
    opens, continues = usage.openings[:, [OPENS, CONTINUES]].sum(axis=0).tolist()
    return Tables(
        stacks=stacks,
        negates=np.array([is_negating[list(path[2:])].any() for path in inventory.stacks.paths]),
        phrases=Phrases.of_entries(usage.phrases),
        rates=usage.rates.astype(np.float64),
        openings=usage.openings.astype(np.int64),
        further_clauses=min(continues / (opens + 1), 1.0),
        word_index=index_of((keys >> 32).astype(np.int32)),
        word_counts=np.bincount(words, counts * is_root, len(keys)).astype(np.float64),
        specificity=specificity,
        letters=letters,
        letter_starts=line_starts(letters),
        typos=typos,
        context_index=index_of(usage.contexts.copy()),
        entry_index=index_of(context_keys(rows.copy(), CONTENT, keys[words])),
        entry_words=words.copy(),
        scores=scores,
        row_starts=row_starts,
        directions=np.ascontiguousarray(_unit(embedded).T),
        centroids=_unit(centroids),
    )


@kernel
def line_starts(letters: Ints) -> Ints:
    """[line + 1], for lines that each end with a line break."""
    starts = np.zeros(len(letters) + 1, np.int64)
    count = 0
    for at, letter in enumerate(letters):
        if letter == _NEW_LINE:
            count += 1
            starts[count] = at + 1
    return starts[: count + 1]


def _unit(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-9), np.float32)


def _surprisal(rows: Ints, counts: Ints, rates: Floats) -> Floats:
    """[entry]. Within a row, `counts` fall."""
    if not len(rows):
        return np.zeros(0)
    is_new_count = np.append(True, (np.diff(rows) != 0) | (np.diff(counts) != 0))
    first_alike = np.flatnonzero(is_new_count)[np.cumsum(is_new_count) - 1]
    before = np.cumsum(counts) - counts
    commoner = before[first_alike] - before[np.searchsorted(rows, rows)]
    as_rare = 1 - commoner / np.bincount(rows, counts)[rows]
    return np.asarray(-np.log(np.clip(as_rare + rates[rows, CONTENT], 1e-9, 1.0)))
