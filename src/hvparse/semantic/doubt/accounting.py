"""Accounting for every word of a batch of parsed texts, in one kernel."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from hvparse.lattice.parses import BRACKET_STACK, FIRST_WORD, LAST_WORD
from hvparse.ml.vectors.table import WordVectors
from hvparse.runtime.kernel import Floats, Ints, Pinned, kernel, subroutine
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
from hvparse.semantic.doubt.marks import KIND, NEW_WORD, SENTENCE, UNEXPLAINED, WEIGHT
from hvparse.semantic.doubt.model import Doubt
from hvparse.semantic.doubt.reporting import scale_confidences, stretches
from hvparse.semantic.doubt.roles import find_roles
from hvparse.semantic.doubt.tables import Tables, Text, code_points, embed, line_starts, tables_of
from hvparse.semantic.doubt.typos import Speller
from hvparse.semantic.doubt.usage import COPIES, MEANS_NOTHING, list_roots
from hvparse.semantic.doubt.words import weigh_words
from hvparse.trees.examples import Result
from hvparse.trees.meaning import Meaning

# Columns of `Accounts.verdicts`.
SCORE = 0  # The log-odds that the parse is in scope and complete, cues apart.
FACTOR = 1  # On its confidence: that probability, and that no cue changes the request.
# It is zero if the text is refused.
_CERTAIN = 30.0
_SOME_SUPPORT = 0.3
_NO_VALUES = np.empty((0, 3), np.int64)


class Mark(NamedTuple):
    kind: int
    start: int
    end: int
    weight: float


class Readings(NamedTuple):
    """The results of some texts; and by a text's number, what calls for a second reading."""

    results: list[Result]
    marks: dict[int, list[Mark]]
    typos: dict[int, dict[str, str]]
    """The word that each probable typo stands for."""


class Accounts(NamedTuple):
    verdicts: Floats
    """[sentence, column]"""
    features: Floats
    """[sentence, feature]: what the score was made of."""
    marks: Floats
    """[mark, column]"""

    def marks_by_sentence(self) -> dict[int, list[Mark]]:
        found = defaultdict(list)
        for sentence, kind, start, end, weight in self.marks[
            self.marks[:, KIND] != NEW_WORD
        ].tolist():
            found[int(sentence)].append(Mark(int(kind), int(start), int(end), weight))
        return found


class Accountant:
    """It holds no state that accounting changes."""

    def __init__(self, doubt: Doubt, inventory: Inventory, vectors: WordVectors | None) -> None:
        self._tables = tables_of(doubt.usage, inventory, vectors)
        self._weights = doubt.weights.copy()
        self._least_score = doubt.least_score
        self._vectors = vectors
        self._speller = Speller(doubt.usage, vectors)
        self._account = Pinned(_account)

    def judge(self, sentences: Sentences, scored: ScoredParses, results: list[Result]) -> Readings:
        """Lower the confidences of the best parses' `results`, and say what each leaves out."""
        accounts = self.account(sentences, scored)
        marks = accounts.marks_by_sentence()
        if widened := _values_over_marks(results, marks):
            accounts = self.account(sentences, scored, np.array(widened, np.int64))
            marks = accounts.marks_by_sentence()
        for result, factor in zip(results, accounts.verdicts[:, FACTOR].tolist(), strict=True):
            scale_confidences(result, factor)
            if not factor and result.meaning:
                result.meaning = Meaning()
                result.alternatives = ()
                result.refused = "out_of_scope"
        for number, own in marks.items():
            if spans := [(start, end) for kind, start, end, _ in own if kind == UNEXPLAINED]:
                result = results[number]
                spans += [(start, end) for start, end, _ in result.unexplained]
                result.unexplained = stretches(result.text, spans)
        return Readings(results, marks, self._typos(sentences, accounts.marks))

    def _typos(self, sentences: Sentences, marks: Floats) -> dict[int, dict[str, str]]:
        typos: dict[int, dict[str, str]] = defaultdict(dict)
        if new_words := marks[marks[:, KIND] == NEW_WORD].tolist():
            words = sentences.spelling.split("\n")
            for mark in new_words:
                word = words[int(mark[WEIGHT])]
                if meant := self._speller.corrections[word]:
                    typos[int(mark[SENTENCE])][word] = meant
        return typos

    def account(
        self, sentences: Sentences, scored: ScoredParses, values: Ints = _NO_VALUES
    ) -> Accounts:
        """`values` [value, (sentence, start, end)] took in more words than their brackets have."""
        found = self._account(
            self._tables,
            self._weights,
            self._least_score,
            scored.best,
            scored.brackets,
            values,
            sentences.forms,
            sentences.starts,
            sentences.offsets,
            code_points(sentences.spelling + "\n"),
            embed(self._vectors, sentences.spelling, sentences.forms.shape[1]),
        )
        return Accounts._make(found)


def _values_over_marks(
    results: list[Result], marks: dict[int, list[Mark]]
) -> list[tuple[int, int, int]]:
    """The values that hold unexplained words, as when one took the rest of a number or a path."""
    found = []
    for number, own in marks.items():
        waiting = list(results[number].meaning)
        while waiting:
            _, value, start, end, children = waiting.pop()
            waiting += children
            if value is not None and start is not None and end is not None:
                for mark in own:
                    if mark.kind == UNEXPLAINED and start < mark.end and mark.start < end:
                        found.append((number, start, end))
    return found


@kernel
def _account(
    tables: Tables,
    feature_weights: Floats,
    least_score: float,
    best: Floats,
    brackets: Ints,
    values: Ints,
    forms: Ints,
    starts: Ints,
    offsets: Ints,
    letters: Ints,
    vectors: Floats,
) -> tuple[Floats, Floats, Floats]:
    """The fields of `Accounts`."""
    roles = find_roles(tables.phrases, forms, starts, offsets)
    tops = _tops(best, brackets, starts)
    _widen_values(tables.stacks, values, starts, offsets, tops)
    text = Text(starts, offsets, forms[WORD], letters, line_starts(letters), vectors, roles, tops)
    weights = weigh_words(tables, text)

    verdicts = np.zeros((len(best), 2))
    features = np.zeros((len(best), FEATURES))
    marks = np.empty((marking.MOST_MARKS_A_WORD * len(tops), WEIGHT + 1))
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
        count = marking.mark_new_words(tables, text, confidence, sentence, marks, count)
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


@subroutine
def _widen_values(stacks: Ints, values: Ints, starts: Ints, offsets: Ints, tops: Ints) -> None:
    """Give all the words of each copied value the stack that some of them have."""
    for value in range(len(values)):
        sentence, start, end = values[value, 0], values[value, 1], values[value, 2]
        first = starts[sentence]
        while first < starts[sentence + 1] and offsets[1, first] <= start:
            first += 1
        last = first
        stack = -1
        while last < starts[sentence + 1] and offsets[0, last] < end:
            stack = tops[last] if stacks[tops[last], COPIES] else stack
            last += 1
        for word in range(first, last if stack >= 0 else first):
            tops[word] = stack
