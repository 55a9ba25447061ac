"""PARSEVAL (Black et al., 1991): labelled bracket scores, with every sentence counted.

A bracket is a label over a span of words. Under Collins's conventions, punctuation is left out of
spans, PRT counts as ADVP, and neither tags nor a wrapper root make brackets.
"""

import functools
import itertools
from collections.abc import Iterable

import numpy as np

from hvparse.errors import InputError, PathLike, excerpt, place
from hvparse.formats.penn import one_tree_each, pair_entries, read_entries
from hvparse.ml.hash_table import new_table, number_of
from hvparse.ml.hashing import mix, text_key
from hvparse.runtime.kernel import Ints, kernel
from hvparse.scoring.matches import Matches
from hvparse.trees.forest import ARITY, END, LABEL, START, Forest
from hvparse.trees.tree import WRAPPERS, Tree, category

PUNCTUATION = frozenset({",", ":", "``", "''", "."})
_SAME_LABELS = {"PRT": "ADVP"}
# Parsers and treebanks spell these tokens in several ways.
_SAME_WORDS = {"-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"} | dict.fromkeys(
    ("``", "''", "“", "”"), '"'
)


def score_tree_files(gold_path: PathLike, test_path: PathLike) -> Matches:
    """Score a file of parses. A failed parse keeps its place, and matches nothing."""
    golds, tests = (one_tree_each(read_entries(path)) for path in (gold_path, test_path))
    return _score_pairs(
        (gold.trees, test.trees, place(gold_path, gold.line), place(test_path, test.line))
        for gold, test in pair_entries(golds, tests, gold_path, test_path)
    )


def score_trees(golds: Iterable[Tree], tests: Iterable[Tree]) -> Matches:
    """Score parses that are in memory. `Tree("")` is a failed parse."""
    golds = list(golds)
    tests = list(tests)
    if len(golds) != len(tests):
        raise InputError(f"{len(golds)} gold trees but {len(tests)} parses; give one for each")
    return _score_pairs(
        (Forest.of([gold]), Forest.of([test]), "the gold tree", "the parses")
        for gold, test in zip(golds, tests, strict=True)
    )


def _score_pairs(pairs: Iterable[tuple[Forest, Forest, str, str]]) -> Matches:
    rows = []
    for sentence, (gold, test, gold_place, test_place) in enumerate(pairs, start=1):
        test = test if len(test) else Forest.of([Tree("")])
        require_same_words(gold, test, sentence, gold_place, test_place)
        found = match_brackets(gold, test)
        rows.append((found.matched[0], found.gold[0], found.test[0]))
    return Matches.of_rows(rows)


def require_same_words(
    gold: Forest, test: Forest, sentence: int, gold_place: str, test_place: str
) -> None:
    """Refuse a parse of another sentence. A failed parse fits any."""
    gold_words = gold.words()
    test_words = test.words()
    if not test_words or gold_words == test_words:
        return
    for position, pair in enumerate(itertools.zip_longest(gold_words, test_words), start=1):
        expected, found = (word and _SAME_WORDS.get(word, word).replace("\\", "") for word in pair)
        if expected != found:
            expected, found = ("missing" if word is None else excerpt(word) for word in pair)
            raise InputError(
                f"{test_place}: sentence {sentence} is out of step with {gold_place}: word "
                f"{position} is {found} here and {expected} there; give the same sentences in "
                "the same order, with (()) for a failed parse"
            )


def match_brackets(gold: Forest, tests: Forest) -> Matches:
    """Score each tree of `tests` against the one tree of `gold`, over the same words."""
    gold_counts, test_counts = count_brackets([gold, tests], tagged=gold)
    return Matches(
        np.minimum(gold_counts, test_counts).sum(axis=1),
        np.full(len(tests), gold_counts.sum()),
        test_counts.sum(axis=1),
    )


def count_brackets(forests: list[Forest], tagged: Forest) -> list[Ints]:
    """For each forest, [tree, bracket] counts. `tagged`'s first tree says what is punctuation."""
    tags = tagged.nodes[tagged.leaves(), LABEL].tolist()
    counted = (tagged.symbols[tag] not in PUNCTUATION for tag in tags)
    positions = np.array([0, *itertools.accumulate(map(int, counted))])
    table = new_table(sum(len(forest.nodes) for forest in forests))
    total = 0
    numbered = []
    for forest in forests:
        labels = np.array([_scored_label(symbol) for symbol in forest.symbols], np.int64)
        brackets, total = _number_brackets(forest.nodes, labels, positions, table, total)
        numbered.append(brackets)
    return [forest.count(found, total) for forest, found in zip(forests, numbered, strict=True)]


@functools.lru_cache(maxsize=1 << 16)
def _scored_label(label: str) -> int:
    """The label's hash. Its lowest bit is set for the labels of wrapper roots, such as TOP."""
    label = category(label)
    return text_key(_SAME_LABELS.get(label, label)) & ~1 | (label in WRAPPERS)


@kernel
def _number_brackets(
    nodes: Ints, labels: Ints, positions: Ints, table: Ints, total: int
) -> tuple[Ints, int]:
    """labels: [symbol]; positions: [word + 1], how many words before each one count.

    Returns each node's bracket, or -1 where it has none, and how many the table now holds.
    """
    brackets = np.empty(len(nodes), np.int64)
    for node in range(len(nodes)):
        label = labels[nodes[node, LABEL]]
        start = nodes[node, START]
        end = nodes[node, END]
        wraps = label & 1 and end - start == len(positions) - 1
        brackets[node] = -1
        if nodes[node, ARITY] and not wraps and positions[start] < positions[end]:
            key = mix(mix(label, positions[start]), positions[end])
            brackets[node] = number_of(table, key, total)
            total += brackets[node] == total
    return brackets, total
