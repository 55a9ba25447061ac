"""Where a text may be cut into commands: at a connective, at a pause, or before an opening word.

A cut's weight is its term in the log-odds of a split. `commands` adds the other terms.
"""

import numpy as np

from hvparse.ml.hash_table import position_of, short_key
from hvparse.runtime.kernel import Ints, subroutine
from hvparse.semantic.doubt.findings import CUT, SURE, WEIGHT_UNITS, add_finding, is_new_word
from hvparse.semantic.doubt.lexicon import CONNECTIVE, QUOTING
from hvparse.semantic.doubt.roles import (
    CLASSES,
    EXCEPTION,
    HARMLESS,
    PHRASE_END,
    QUALIFIER,
    ROLE,
    follows_pause,
    may_open,
)
from hvparse.semantic.doubt.tables import Tables, Text
from hvparse.semantic.doubt.usage import CONTINUES, OPENS

_AT_CONNECTIVE = 3.8
_AT_PAUSE = 2.5
_OPENING_WEIGHT = 0.5  # On the log of the odds that the next word opens a request.
_CLAUSES_WEIGHT = -2.5  # On the number of further clauses that one request has in this corpus.
_UNSEEN_OPENING = 0.2  # Added to the count of the requests that a word opens.
_MOST_OPENING_ODDS = 100.0
_OPENER_ODDS = 3.0
_USUAL_CLAUSES = 0.15  # Where one request has more, an opener must be surer still.
_LEAST_OPENING_SHARE = 0.3
_LONGEST_CONNECTIVE = 3  # Letters.


@subroutine
def find_cuts(
    tables: Tables,
    text: Text,
    confidence: float,
    all_explained: bool,
    sentence: int,
    findings: Ints,
    count: int,
) -> int:
    """Add findings after the first `count`, and return the new count."""
    # A parse that explains every word is cut only before one that mostly opens requests.
    opener_odds = _OPENER_ODDS * (1 + (tables.further_clauses / _USUAL_CLAUSES) ** 2)
    least_odds = opener_odds if all_explained else confidence
    first = text.starts[sentence]
    said = -1  # The last word that was neither harmless nor a connective.
    connective = pause = -1  # The first of each since then.
    is_subordinate = False  # The clause so far is one such as "if I leave now".
    for word in range(first, text.starts[sentence + 1]):
        if word > first and pause < 0 and follows_pause(text.offsets, word):
            pause = word
        if connective < 0 and text.roles[CLASSES, word] & CONNECTIVE:
            connective = word
        if not may_open(text.roles, word):
            continue
        if said < 0 or (is_subordinate and pause >= 0):
            is_subordinate = EXCEPTION <= text.roles[ROLE, word] <= QUALIFIER
        # No command ends with "my", as it would before the "next" of "my next train".
        elif not is_subordinate and (pause >= 0 or not text.roles[CLASSES, said] & QUOTING):
            odds, share = _opening(tables, text.keys[word])
            weight = _OPENING_WEIGHT * np.log(min(odds, _MOST_OPENING_ODDS))
            weight += _CLAUSES_WEIGHT * tables.further_clauses
            # With nothing to announce a command, the surer the parse, the more the word must say.
            least_share = _LEAST_OPENING_SHARE + (1 - _LEAST_OPENING_SHARE) * confidence
            may_be_bare = said > first and confidence < SURE and share > least_share
            if odds > least_odds and (connective >= 0 or pause >= 0 or may_be_bare):
                count = _add_cuts(
                    tables, text, said, connective, pause, weight, sentence, findings, count
                )
        said = word
        connective = pause = -1
    return count


@subroutine
def _opening(tables: Tables, key: int) -> tuple[float, float]:
    """The odds that a word opens a request after a break, and the share of its uses that do."""
    known = position_of(tables.word_index, short_key(key))
    if known < 0:
        return _UNSEEN_OPENING, 0.0
    opens = tables.openings[known, OPENS]
    odds = (opens + _UNSEEN_OPENING) / (tables.openings[known, CONTINUES] + 1)
    return odds, opens / max(tables.word_counts[known], 1.0)


@subroutine
def _add_cuts(
    tables: Tables,
    text: Text,
    said: int,
    connective: int,
    pause: int,
    weight: float,
    sentence: int,
    findings: Ints,
    count: int,
) -> int:
    """After the word `said`. A connective is left out of both parts."""
    if connective >= 0:
        start = text.offsets[1, connective - 1]
        end = text.offsets[1, max(text.roles[PHRASE_END, connective] - 1, connective)]
        detail = WEIGHT_UNITS * (weight + _AT_CONNECTIVE)
        return add_finding(findings, count, sentence, CUT, start, end, detail)
    if pause >= 0:
        end = text.offsets[0, pause]
        return add_finding(
            findings, count, sentence, CUT, end, end, WEIGHT_UNITS * (weight + _AT_PAUSE)
        )
    start = text.offsets[0, said]
    end = text.offsets[0, said + 1]
    if text.roles[ROLE, said] <= HARMLESS:  # It is no cue.
        count = add_finding(findings, count, sentence, CUT, end, end, WEIGHT_UNITS * weight)
    # A short new word may be the "and" of a language that has no lexicon.
    if text.offsets[1, said] - start <= _LONGEST_CONNECTIVE and is_new_word(tables, text, said):
        count = add_finding(findings, count, sentence, CUT, start, end, WEIGHT_UNITS * weight)
    return count
