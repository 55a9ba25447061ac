"""From a batch's parses and their results to confidences that mean right and complete."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from hvparse.ml.hashing import code_points
from hvparse.ml.vectors.table import WordVectors
from hvparse.runtime.kernel import Floats, Ints, Pinned
from hvparse.semantic.crf.scoring import CrfInputs
from hvparse.semantic.data.sentences import Sentences
from hvparse.semantic.data.symbols import Inventory
from hvparse.semantic.decode.scored_parses import PROBABILITY, ScoredParses
from hvparse.semantic.doubt.accounting import FACTOR, account
from hvparse.semantic.doubt.marks import NEW_WORD, SENTENCE, UNEXPLAINED, WEIGHT_UNITS
from hvparse.semantic.doubt.model import Doubt, has_values
from hvparse.semantic.doubt.reporting import scale_confidences, stretches
from hvparse.semantic.doubt.tables import tables_of
from hvparse.semantic.doubt.typos import Speller
from hvparse.text.tokens import Span
from hvparse.trees.examples import Result, Stretch
from hvparse.trees.meaning import Concept, Meaning
from hvparse.trees.schema import Schema

_NO_VALUES = np.empty((0, 4), np.int64)
_new = tuple.__new__  # A named tuple's own constructor is a Python function.


class Mark(NamedTuple):
    kind: int
    start: int
    end: int
    weight: float
    """For a cut, its term in the log-odds of a split. For harmless words, 1 if a value had them."""


class MarkedResults(NamedTuple):
    """The results of some texts; and by a text's number, what calls for a second parse."""

    results: list[Result]
    marks: dict[int, list[Mark]]
    typos: dict[int, dict[str, str]]
    """The word that each probable typo stands for."""


class Accounts(NamedTuple):
    verdicts: Floats
    """[sentence, column]"""
    features: Floats
    """[sentence, feature]: what the score was made of."""
    marks: Ints
    """[mark, column]"""


class Accountant:
    """It holds no state that accounting changes."""

    def __init__(
        self, doubt: Doubt, inventory: Inventory, vectors: WordVectors | None, schema: Schema
    ) -> None:
        self._schema = schema
        self._may_have_values = has_values(inventory) or bool(schema.duckling)
        self._speller = Speller(doubt.usage, vectors)
        tables = tables_of(doubt.usage, inventory, vectors)
        self._account = Pinned(account, tables, doubt.weights.copy(), doubt.least_probability)

    def lower_confidences(
        self, sentences: Sentences, inputs: CrfInputs, scored: ScoredParses, results: list[Result]
    ) -> MarkedResults:
        """Lower the confidences of the best parses' `results`, and say what each leaves out."""
        accounts = self.account(sentences, inputs, scored)
        if self._may_have_values and (values := self._values_over_marks(results, accounts.marks)):
            accounts = self._amended(
                accounts, sentences, inputs, scored, np.array(values, np.int64)
            )
        with_unread = []
        for result, factor in zip(results, accounts.verdicts[:, FACTOR].tolist(), strict=True):
            scale_confidences(result, factor)
            if result.unexplained:
                with_unread.append(result)
            if not factor and result.meaning:
                result.meaning = Meaning()
                result.alternatives = ()
                result.refused = "out_of_scope"

        marked = MarkedResults(results, defaultdict(list), defaultdict(dict))
        words: list[str] = []
        for number, kind, start, end, detail in accounts.marks.tolist():
            if kind == UNEXPLAINED:
                result = results[number]
                result.unexplained += (_new(Stretch, (start, end, result.text[start:end])),)
            elif kind == NEW_WORD:
                words = words or sentences.spelling.split("\n")
                if meant := self._speller.corrections[words[detail]]:
                    marked.typos[number][words[detail]] = meant
            else:
                marked.marks[number].append(_new(Mark, (kind, start, end, detail / WEIGHT_UNITS)))
        for result in with_unread:
            result.unexplained = stretches(result.text, [own[:2] for own in result.unexplained])
        return marked

    def account(
        self,
        sentences: Sentences,
        inputs: CrfInputs,
        scored: ScoredParses,
        values: Ints = _NO_VALUES,
    ) -> Accounts:
        """`values` are as `_values_over_marks` gives them."""
        found = self._account(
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

    def _amended(
        self,
        accounts: Accounts,
        sentences: Sentences,
        inputs: CrfInputs,
        scored: ScoredParses,
        values: Ints,
    ) -> Accounts:
        """Account again for the few sentences that have these `values`."""
        stands = np.ones(len(scored.best), np.bool_)
        stands[values[:, 0]] = False
        best = scored.best.copy()
        best[stands, PROBABILITY] = -1  # As if they had no parse, so that they are skipped.
        again = self.account(sentences, inputs, scored._replace(best=best), values)
        return Accounts(
            np.where(stands[:, None], accounts.verdicts, again.verdicts),
            np.where(stands[:, None], accounts.features, again.features),
            np.concatenate([accounts.marks[stands[accounts.marks[:, SENTENCE]]], again.marks]),
        )

    def _values_over_marks(
        self, results: list[Result], marks: Ints
    ) -> list[tuple[int, int, int, bool]]:
        """Each as its sentence, start and end, and whether it is an entity beside the meaning.

        A value may have taken the rest of a number or a path. And a Rasa bot marks none of the
        times and amounts that it takes from Duckling, but its reply has them.
        """
        found = []
        for number, kind, first, last, _ in marks.tolist():
            if kind != UNEXPLAINED:
                continue
            result = results[number]
            for start, end in _value_spans(result.meaning):
                if start < last and first < end:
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
