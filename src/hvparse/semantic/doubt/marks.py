"""The stretches of a parsed text that call for more: to report, to leave out, or to cut at."""

import numpy as np

from hvparse.ml.hash_table import position_of, short_key
from hvparse.runtime.kernel import Floats, Ints, subroutine
from hvparse.semantic.doubt import words
from hvparse.semantic.doubt.lexicon import (
    AFTERTHOUGHT,
    CONNECTIVE,
    COURTESY,
    HESITATION,
    OPENING,
    QUOTING,
)
from hvparse.semantic.doubt.roles import (
    CLASSES,
    CONTENT,
    EXCEPTION,
    HARMLESS,
    PHRASE_END,
    QUALIFIER,
    ROLE,
    follows_pause,
    may_open,
)
from hvparse.semantic.doubt.rows import COPIES, OWN_ROW
from hvparse.semantic.doubt.tables import Tables, Text, has_context
from hvparse.semantic.doubt.usage import CONTINUES, OPENS

# Kinds of mark.
UNEXPLAINED = 0
HARMLESS_WORDS = 1  # Its weight is 1 if the parse took them for part of a value.
NEW_WORD = 2  # It may be a typo. Its detail is its number in the batch.
CUT = 3  # Its weight is its term in the log-odds of a split, which `rewording` sums.
# Columns of a mark. It starts and ends at offsets in its text.
SENTENCE, KIND, START, END, DETAIL = range(5)
WEIGHT_UNITS = 1000  # A weight is kept as a detail, times this.
MOST_MARKS_A_WORD = 5

_LEAST_MISFIT = 0.45  # Of importance * (1 - fit), for a word to be listed.
_LEAST_CUE_ODDS = 0.4
_KEYWORD_SUPPORT = 0.4
_SURE = 0.9
_AT_CONNECTIVE = 3.8
_AT_PAUSE = 2.5
_OPENING_WEIGHT = 0.5  # On the log of the odds that the next word opens a request.
_OPENER_ODDS = 3.0
_MOST_OPENING_ODDS = 100.0
_CLAUSES_WEIGHT = -2.5
_UNSEEN_OPENING = 0.2  # Added to the count of the requests that a word opens.
_LONGEST_CONNECTIVE = 3  # Letters.


@subroutine
def mark_unexplained(
    tables: Tables,
    text: Text,
    weights: Floats,
    odds: Floats,
    sentence: int,
    marks: Ints,
    count: int,
) -> int:
    """Each of these functions adds marks after the first `count`, and returns the new count.

    A stretch runs on over words that say little.
    """
    first, last = text.starts[sentence], text.starts[sentence + 1]
    runs_on = False
    for word in range(first, last):
        misfit = weights[word, words.IMPORTANCE] * (1 - weights[word, words.FIT])
        if misfit > _LEAST_MISFIT or odds[word] > _LEAST_CUE_ODDS:
            left = right = word
            while left > first and _continues_word(text, left):
                left -= 1
            while right + 1 < last and _continues_word(text, right + 1):
                right += 1
            start, end = text.offsets[0, left], text.offsets[1, right]
            if runs_on or (
                count and marks[count - 1, SENTENCE] == sentence and start < marks[count - 1, END]
            ):
                marks[count - 1, END] = end
            else:
                count = _add(marks, count, sentence, UNEXPLAINED, start, end, 0.0)
            runs_on = True
        elif tables.stacks[text.tops[word], COPIES] or text.roles[ROLE, word] == CONTENT:
            runs_on = False
    return count


@subroutine
def _continues_word(text: Text, word: int) -> bool:
    """Whether it is written as one with the word before, as the "st" of "31st" is."""
    own = text.letter_starts[word]
    are_ascii = max(text.letters[own], text.letters[own - 2]) < 128
    return bool(are_ascii and text.offsets[1, word - 1] == text.offsets[0, word])


@subroutine
def mark_harmless(
    tables: Tables,
    text: Text,
    weights: Floats,
    confidence: float,
    keeps_keywords: bool,
    sentence: int,
    marks: Ints,
    count: int,
) -> int:
    """The harmless phrases of a text that may be parsed better without them."""
    before = count
    first, last = text.starts[sentence], text.starts[sentence + 1]
    left = last - first
    removed_to = first
    any_in_value = False
    for word in range(first, last):
        end = text.roles[PHRASE_END, word]
        if text.roles[ROLE, word] != HARMLESS or not end:
            continue
        in_value = is_meant = False
        classes = text.roles[CLASSES, word]
        is_ordinary = classes & AFTERTHOUGHT or not classes & (COURTESY | HESITATION | OPENING)
        runs_on = word > max(first, removed_to) and not follows_pause(text.offsets, word)
        for each in range(word, end):
            stack = tables.stacks[text.tops[each]]
            if stack[COPIES]:
                in_value = True
                is_meant |= bool(is_ordinary and runs_on)
                is_meant |= has_context(tables, stack[OWN_ROW], HARMLESS, text.keys[each])
            is_meant |= keeps_keywords and weights[each, words.SUPPORT] > _KEYWORD_SUPPORT
        if not is_meant:
            start, stop = text.offsets[0, word], text.offsets[1, end - 1]
            count = _add(
                marks, count, sentence, HARMLESS_WORDS, start, stop, WEIGHT_UNITS * 1.0 * in_value
            )
            any_in_value |= in_value
            left -= end - word
            removed_to = end
    return count if left and (any_in_value or confidence < _SURE) else before


@subroutine
def mark_new_words(
    tables: Tables, text: Text, confidence: float, sentence: int, marks: Ints, count: int
) -> int:
    """Those of an unsure text that neither the examples nor the lexicon have."""
    for word in range(text.starts[sentence], text.starts[sentence + 1]):
        if confidence < _SURE and _is_new(tables, text, word):
            start, end = text.offsets[0, word], text.offsets[1, word]
            count = _add(marks, count, sentence, NEW_WORD, start, end, float(word))
    return count


@subroutine
def mark_cuts(
    tables: Tables,
    text: Text,
    confidence: float,
    all_explained: bool,
    sentence: int,
    marks: Ints,
    count: int,
) -> int:
    """The gaps where one command may end and another start."""
    # A parse that explains every word is cut only before one that mostly opens requests.
    least_odds = _OPENER_ODDS if all_explained else confidence
    first, last = text.starts[sentence], text.starts[sentence + 1]
    said = -1  # The last word that was neither harmless nor a connective.
    connective = pause = -1  # The first of each since then.
    is_subordinate = False  # The clause so far is one such as "if I leave now".
    for word in range(first, last):
        if word > first and pause < 0 and follows_pause(text.offsets, word):
            pause = word
        if connective < 0 and text.roles[CLASSES, word] & CONNECTIVE:
            connective = word
        if not may_open(text.roles, word):
            continue
        known = position_of(tables.word_index, short_key(text.keys[word]))
        opens = tables.openings[known, OPENS] if known >= 0 else 0
        continues = tables.openings[known, CONTINUES] if known >= 0 else 0
        odds = (opens + _UNSEEN_OPENING) / (continues + 1)
        weight = _OPENING_WEIGHT * np.log(min(odds, _MOST_OPENING_ODDS))
        weight += _CLAUSES_WEIGHT * tables.further_clauses
        if said < 0 or (is_subordinate and pause >= 0):
            is_subordinate = EXCEPTION <= text.roles[ROLE, word] <= QUALIFIER
        elif is_subordinate or odds <= least_odds:
            pass
        elif pause < 0 and text.roles[CLASSES, said] & QUOTING:
            pass  # No command ends before the "next" of "my next train".
        elif connective >= 0:
            start = text.offsets[1, connective - 1]
            end = text.offsets[1, max(text.roles[PHRASE_END, connective] - 1, connective)]
            count = _add(
                marks, count, sentence, CUT, start, end, WEIGHT_UNITS * (weight + _AT_CONNECTIVE)
            )
        elif pause >= 0:
            start = text.offsets[0, pause]
            count = _add(
                marks, count, sentence, CUT, start, start, WEIGHT_UNITS * (weight + _AT_PAUSE)
            )
        elif said > first and _may_start_unannounced(tables, known, confidence):
            end = text.offsets[0, said + 1]
            if text.roles[ROLE, said] <= HARMLESS:
                count = _add(marks, count, sentence, CUT, end, end, WEIGHT_UNITS * weight)
            # A short new word may be the "and" of a language that has no lexicon.
            start = text.offsets[0, said]
            if text.offsets[1, said] - start <= _LONGEST_CONNECTIVE and _is_new(tables, text, said):
                count = _add(marks, count, sentence, CUT, start, end, WEIGHT_UNITS * weight)
        said = word
        connective = pause = -1
    return count


@subroutine
def _may_start_unannounced(tables: Tables, known: int, confidence: float) -> bool:
    if known < 0 or confidence > _SURE:
        return False
    return bool(
        tables.openings[known, OPENS] > (0.3 + 0.7 * confidence) * tables.word_counts[known]
    )


@subroutine
def _is_new(tables: Tables, text: Text, word: int) -> bool:
    is_new = position_of(tables.word_index, short_key(text.keys[word])) < 0
    return bool(is_new and not text.roles[CLASSES, word])


@subroutine
def _add(
    marks: Ints, count: int, sentence: int, kind: int, start: int, end: int, detail: float
) -> int:
    marks[count, SENTENCE] = sentence
    marks[count, KIND] = kind
    marks[count, START] = start
    marks[count, END] = end
    marks[count, DETAIL] = int(detail)
    return count + 1
