"""From a batch's parses and their results to confidences that mean right and complete."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from hvparse.ml.vectors.table import WordVectors
from hvparse.runtime.kernel import Floats, Ints, Pinned
from hvparse.semantic.crf.scoring import CrfInputs
from hvparse.semantic.data.sentences import Sentences
from hvparse.semantic.data.symbols import Inventory
from hvparse.semantic.decode.scored_parses import ScoredParses
from hvparse.semantic.doubt.accounting import FACTOR, account
from hvparse.semantic.doubt.marks import KIND, NEW_WORD, SENTENCE, UNEXPLAINED, WEIGHT
from hvparse.semantic.doubt.model import Doubt
from hvparse.semantic.doubt.reporting import scale_confidences, stretches
from hvparse.semantic.doubt.tables import code_points, tables_of
from hvparse.semantic.doubt.typos import Speller
from hvparse.text.tokens import Span
from hvparse.trees.examples import Result
from hvparse.trees.meaning import Concept, Meaning
from hvparse.trees.schema import Schema

_NO_VALUES = np.empty((0, 4), np.int64)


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

    def __init__(
        self, doubt: Doubt, inventory: Inventory, vectors: WordVectors | None, schema: Schema
    ) -> None:
        self._tables = tables_of(doubt.usage, inventory, vectors)
        self._weights = doubt.weights.copy()
        self._least_probability = doubt.least_probability
        self._schema = schema
        self._speller = Speller(doubt.usage, vectors)
        self._account = Pinned(account)

    def judge(
        self, sentences: Sentences, inputs: CrfInputs, scored: ScoredParses, results: list[Result]
    ) -> Readings:
        """Lower the confidences of the best parses' `results`, and say what each leaves out."""
        accounts = self.account(sentences, inputs, scored)
        marks = accounts.marks_by_sentence()
        if values := self._values_over_marks(results, marks):
            accounts = self.account(sentences, inputs, scored, np.array(values, np.int64))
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
        self,
        sentences: Sentences,
        inputs: CrfInputs,
        scored: ScoredParses,
        values: Ints = _NO_VALUES,
    ) -> Accounts:
        """`values` are as `_values_over_marks` gives them."""
        found = self._account(
            self._tables,
            self._weights,
            self._least_probability,
            scored.best,
            scored.brackets,
            sentences.matches,
            values,
            sentences.forms,
            sentences.starts,
            sentences.offsets,
            code_points(sentences.spelling + "\n"),
            inputs.word_vectors,
            inputs.root_log_probabilities,
        )
        return Accounts._make(found)

    def _values_over_marks(
        self, results: list[Result], marks: dict[int, list[Mark]]
    ) -> list[tuple[int, int, int, bool]]:
        """Each as its sentence, start and end, and whether it is an entity beside the meaning.

        A value may have taken the rest of a number or a path. And a Rasa bot marks none of the
        times and amounts that it takes from Duckling, but its reply has them.
        """
        found = []
        for number, own in marks.items():
            if not (unexplained := [mark for mark in own if mark.kind == UNEXPLAINED]):
                continue
            result = results[number]
            for start, end in _value_spans(result.meaning):
                if any(start < mark.end and mark.start < end for mark in unexplained):
                    found.append((number, start, end, False))
            if self._schema.duckling:
                from hvparse.formats.duckling import duckling_entities  # Seldom needed.

                for entity in duckling_entities(result.text, self._schema, None):
                    found.append((number, entity["start"], entity["end"], True))
        return found


def _value_spans(concepts: tuple[Concept, ...]) -> list[Span]:
    spans = []
    for _, value, start, end, children in concepts:
        if children:
            spans += _value_spans(children)
        elif value is not None and start is not None and end is not None:
            spans.append((start, end))
    return spans
