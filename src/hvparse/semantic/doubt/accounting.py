"""Accounting for every word of a batch of parsed texts, in one kernel."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from hvparse.lattice.parses import BRACKET_STACK, FIRST_WORD, LAST_WORD
from hvparse.ml.vectors.table import WordVectors
from hvparse.runtime.kernel import Floats, Ints, Pinned, kernel
from hvparse.semantic.data.sentences import WORD, Sentences
from hvparse.semantic.data.symbols import Inventory
from hvparse.semantic.decode.scored_parses import (
    BRACKETS_END,
    CONFIDENCE,
    PROBABILITY,
    ScoredParses,
)
from hvparse.semantic.doubt import marks as marking
from hvparse.semantic.doubt.completeness import BEST_SUPPORT, FEATURES, write_features
from hvparse.semantic.doubt.cues import weigh_cues
from hvparse.semantic.doubt.model import Doubt
from hvparse.semantic.doubt.roles import find_roles
from hvparse.semantic.doubt.tables import Tables, Text, code_points, embed, line_starts, tables_of
from hvparse.semantic.doubt.usage import MEANS_NOTHING, list_roots
from hvparse.semantic.doubt.words import weigh_words

# Columns of `Accounts.verdicts`.
SCORE = 0  # The log-odds that the parse is in scope and complete, cues apart.
FACTOR = 1  # On its confidence: that probability, and that no cue changes the request.
# It is zero if the text is refused.
_CERTAIN = 30.0
_SOME_SUPPORT = 0.3


class Mark(NamedTuple):
    kind: int
    start: int
    end: int
    weight: float


class Accounts(NamedTuple):
    verdicts: Floats
    """[sentence, column]"""
    features: Floats
    """[sentence, feature]: what the score was made of."""
    marks: Floats
    """[mark, column]"""

    def marks_by_sentence(self) -> dict[int, list[Mark]]:
        found = defaultdict(list)
        for sentence, kind, start, end, weight in self.marks.tolist():
            found[int(sentence)].append(Mark(int(kind), int(start), int(end), weight))
        return found


class Accountant:
    """It holds no state that accounting changes."""

    def __init__(self, doubt: Doubt, inventory: Inventory, vectors: WordVectors | None) -> None:
        self._tables = tables_of(doubt.usage, inventory, vectors)
        self._weights = doubt.weights.copy()
        self._least_score = doubt.least_score
        self._vectors = vectors
        self._account = Pinned(_account)

    def account(self, sentences: Sentences, scored: ScoredParses) -> Accounts:
        found = self._account(
            self._tables,
            self._weights,
            self._least_score,
            scored.best,
            scored.brackets,
            sentences.forms,
            sentences.starts,
            sentences.offsets,
            code_points(sentences.spelling + "\n"),
            embed(self._vectors, sentences.spelling, sentences.forms.shape[1]),
        )
        return Accounts._make(found)


@kernel
def _account(
    tables: Tables,
    feature_weights: Floats,
    least_score: float,
    best: Floats,
    brackets: Ints,
    forms: Ints,
    starts: Ints,
    offsets: Ints,
    letters: Ints,
    vectors: Floats,
) -> tuple[Floats, Floats, Floats]:
    """The fields of `Accounts`."""
    roles = find_roles(tables.phrases, forms, starts, offsets)
    tops = _tops(best, brackets, starts)
    text = Text(starts, offsets, forms[WORD], letters, line_starts(letters), vectors, roles, tops)
    weights = weigh_words(tables, text)

    verdicts = np.zeros((len(best), 2))
    features = np.zeros((len(best), FEATURES))
    marks = np.empty((marking.MOST_MARKS_A_WORD * len(tops), marking.WEIGHT + 1))
    cue_odds = np.zeros(len(tops))
    rows = np.empty(len(tables.stacks) + 1, np.int64)
    total = np.empty(vectors.shape[1], np.float32)
    count = 0
    for sentence in range(len(best)):
        first, last = starts[sentence], starts[sentence + 1]
        if best[sentence, PROBABILITY] < 0 or first == last:
            continue
        if tables.stacks[tops[first], MEANS_NOTHING]:  # Strange words only confirm that.
            verdicts[sentence, SCORE] = _CERTAIN
            verdicts[sentence, FACTOR] = 1.0
            count = marking.mark_harmless(tables, text, weights, 0.0, False, sentence, marks, count)
            continue
        roots = rows[: list_roots(tables.stacks, tops, first, last, rows)]
        own = features[sentence]
        write_features(tables, text, weights, best[sentence], roots, first, last, total, own)
        weigh_cues(tables, text, weights, roots, first, last, cue_odds)
        score = worst_cue = 0.0
        for feature in range(FEATURES):
            score += feature_weights[feature] * own[feature]
        for word in range(first, last):
            worst_cue = max(worst_cue, cue_odds[word])
        verdicts[sentence, SCORE] = score
        verdicts[sentence, FACTOR] = 1 / (1 + np.exp(-score)) / (1 + worst_cue)

        confidence = best[sentence, CONFIDENCE] * verdicts[sentence, FACTOR]
        before = count
        count = marking.mark_unexplained(tables, text, weights, cue_odds, sentence, marks, count)
        all_explained = count == before
        # A strange value alone does not make a text unrelated.
        if score < least_score and not (all_explained and own[BEST_SUPPORT] > _SOME_SUPPORT):
            verdicts[sentence, FACTOR] = 0.0
        # "Hello" is kept if it says all of a text, or one of several roots.
        keeps_keywords = all_explained or len(roots) > 1
        count = marking.mark_harmless(
            tables, text, weights, confidence, keeps_keywords, sentence, marks, count
        )
        count = marking.mark_cuts(tables, text, confidence, sentence, marks, count)
    return verdicts, features, marks[:count]


@kernel
def _tops(best: Floats, brackets: Ints, starts: Ints) -> Ints:
    """[word]: its stack in its sentence's best parse. Brackets come children first."""
    tops = np.zeros(starts[-1], np.int64)
    bracket = 0
    for sentence in range(len(best)):
        while bracket < best[sentence, BRACKETS_END]:
            for word in range(brackets[bracket, FIRST_WORD], brackets[bracket, LAST_WORD]):
                if not tops[starts[sentence] + word]:
                    tops[starts[sentence] + word] = brackets[bracket, BRACKET_STACK]
            bracket += 1
    return tops
