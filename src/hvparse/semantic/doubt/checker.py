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
from hvparse.semantic.doubt.coverage import FACTOR, check_coverage
from hvparse.semantic.doubt.findings import POSSIBLE_TYPO, SENTENCE, UNEXPLAINED, WEIGHT_UNITS
from hvparse.semantic.doubt.model import Doubt, has_values
from hvparse.semantic.doubt.reporting import scale_confidences, stretches
from hvparse.semantic.doubt.tables import tables_of
from hvparse.semantic.doubt.typos import Speller
from hvparse.text.tokens import Span
from hvparse.trees.examples import Result, Stretch
from hvparse.trees.meaning import Concept, Meaning
from hvparse.trees.schema import Schema

# On the confidence where meanings have values. A word that is left out may be part of one, or
# change one, and the completeness score lets that pass where a few examples make new words usual.
_WORDS_LEFT_OUT = 0.75
_NO_VALUES = np.empty((0, 4), np.int64)
_new = tuple.__new__  # A named tuple's own constructor is a Python function.


class Finding(NamedTuple):
    kind: int
    start: int
    end: int
    weight: float
    """For a cut, its term in the log-odds of a split. For harmless words, 1 if a value had them."""


class CheckedResults(NamedTuple):
    """The results of some texts; and by a text's number, what calls for a second parse."""

    results: list[Result]
    findings: dict[int, list[Finding]]
    typos: dict[int, dict[str, str]]
    """The word that each probable typo stands for."""


class Coverage(NamedTuple):
    scores: Floats
    """[sentence, column]"""
    features: Floats
    """[sentence, feature]: what the score was made of."""
    findings: Ints
    """[finding, column]"""


class CoverageChecker:
    """It holds no state that checking changes."""

    def __init__(
        self, doubt: Doubt, inventory: Inventory, vectors: WordVectors | None, schema: Schema
    ) -> None:
        self._schema = schema
        self._may_have_values = has_values(inventory) or bool(schema.duckling)
        self._speller = Speller(doubt.usage, vectors)
        tables = tables_of(doubt.usage, inventory, vectors, self._speller.index)
        self._check = Pinned(check_coverage, tables, doubt.weights.copy(), doubt.least_probability)

    def lower_confidences(
        self, sentences: Sentences, inputs: CrfInputs, scored: ScoredParses, results: list[Result]
    ) -> CheckedResults:
        """Lower the confidences of the best parses' `results`, and say what each leaves out."""
        coverage = self.check(sentences, inputs, scored)
        if self._may_have_values and (
            values := self._values_over_findings(results, coverage.findings)
        ):
            coverage = self._amended(
                coverage, sentences, inputs, scored, np.array(values, np.int64)
            )
        with_unread = []
        for result, factor in zip(results, coverage.scores[:, FACTOR].tolist(), strict=True):
            scale_confidences(result, factor)
            if result.unexplained:
                with_unread.append(result)
            if not factor and result.meaning:
                result.meaning = Meaning()
                result.alternatives = ()
                result.refused = "out_of_scope"

        checked = CheckedResults(results, defaultdict(list), defaultdict(dict))
        words: list[str] = []
        for number, kind, start, end, detail in coverage.findings.tolist():
            if kind == UNEXPLAINED:
                result = results[number]
                if self._may_have_values and not result.unexplained:
                    scale_confidences(result, _WORDS_LEFT_OUT)
                result.unexplained += (_new(Stretch, (start, end, result.text[start:end])),)
            elif kind == POSSIBLE_TYPO:
                words = words or sentences.spelling.split("\n")
                if meant := self._speller.corrections[words[detail]]:
                    checked.typos[number][words[detail]] = meant
            else:
                checked.findings[number].append(
                    _new(Finding, (kind, start, end, detail / WEIGHT_UNITS))
                )
        for result in with_unread:
            result.unexplained = stretches(result.text, [own[:2] for own in result.unexplained])
        return checked

    def check(
        self,
        sentences: Sentences,
        inputs: CrfInputs,
        scored: ScoredParses,
        values: Ints = _NO_VALUES,
    ) -> Coverage:
        """`values` are as `_values_over_findings` gives them."""
        found = self._check(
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
        return Coverage._make(found)

    def _amended(
        self,
        coverage: Coverage,
        sentences: Sentences,
        inputs: CrfInputs,
        scored: ScoredParses,
        values: Ints,
    ) -> Coverage:
        """Check again the few sentences that have these `values`."""
        stands = np.ones(len(scored.best), np.bool_)
        stands[values[:, 0]] = False
        best = scored.best.copy()
        best[stands, PROBABILITY] = -1  # As if they had no parse, so that they are skipped.
        again = self.check(sentences, inputs, scored._replace(best=best), values)
        return Coverage(
            np.where(stands[:, None], coverage.scores, again.scores),
            np.where(stands[:, None], coverage.features, again.features),
            np.concatenate(
                [coverage.findings[stands[coverage.findings[:, SENTENCE]]], again.findings]
            ),
        )

    def _values_over_findings(
        self, results: list[Result], findings: Ints
    ) -> list[tuple[int, int, int, bool]]:
        """Each as its sentence, start and end, and whether it is an entity beside the meaning.

        A value may have taken the rest of a number or a path. And a Rasa bot marks none of the
        times and amounts that it takes from Duckling, but its reply has them.
        """
        found = []
        for number, kind, first, last, _ in findings.tolist():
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
