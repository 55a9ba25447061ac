"""Findings: the stretches of a parsed text to report, to leave out, to correct or to cut at.

Each `find_` function adds its findings after the first `count`, and returns the new count.
"""

from hvparse.ml.hash_table import position_of, short_key
from hvparse.runtime.kernel import Floats, Ints, subroutine
from hvparse.semantic.doubt import words
from hvparse.semantic.doubt.lexicon import AFTERTHOUGHT, COURTESY, HESITATION, OPENING
from hvparse.semantic.doubt.roles import (
    CLASSES,
    CONTENT,
    HARMLESS,
    PHRASE_END,
    ROLE,
    follows_pause,
)
from hvparse.semantic.doubt.rows import COPIES, OWN_ROW
from hvparse.semantic.doubt.tables import Tables, Text, has_context
from hvparse.semantic.doubt.typos import may_be_typo

# Kinds of finding.
UNEXPLAINED = 0
HARMLESS_WORDS = 1  # Its weight is 1 if the parse took them for part of a value.
POSSIBLE_TYPO = 2  # Its detail is the number of its word in the batch.
CUT = 3  # Its weight is its term in the log-odds of a split, which `commands` sums.
# Columns of a finding. It starts and ends at offsets in its text.
SENTENCE, KIND, START, END, DETAIL = range(5)
WEIGHT_UNITS = 1000  # A weight is kept as a detail, times this.
MOST_FINDINGS_A_WORD = 5

_LEAST_MISFIT = 0.45  # Of importance * (1 - fit), for a word to be listed.
_LEAST_CUE_ODDS = 0.4
_KEYWORD_SUPPORT = 0.4
SURE = 0.9
"""Only a text whose parse is less sure than this is parsed again on slight grounds."""


@subroutine
def find_unexplained(
    tables: Tables,
    text: Text,
    weights: Floats,
    odds: Floats,
    sentence: int,
    findings: Ints,
    count: int,
) -> int:
    """A stretch runs on over words that say little."""
    first = text.starts[sentence]
    last = text.starts[sentence + 1]
    runs_on = False
    for word in range(first, last):
        misfit = weights[word, words.IMPORTANCE] * (1 - weights[word, words.FIT])
        if misfit > _LEAST_MISFIT or odds[word] > _LEAST_CUE_ODDS:
            left = right = word
            while left > first and _continues_word(text, left):
                left -= 1
            while right + 1 < last and _continues_word(text, right + 1):
                right += 1
            start = text.offsets[0, left]
            end = text.offsets[1, right]
            if runs_on or (
                count
                and findings[count - 1, SENTENCE] == sentence
                and start < findings[count - 1, END]
            ):
                findings[count - 1, END] = end
            else:
                count = add_finding(findings, count, sentence, UNEXPLAINED, start, end, 0.0)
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
def find_harmless(
    tables: Tables,
    text: Text,
    weights: Floats,
    confidence: float,
    keeps_keywords: bool,
    sentence: int,
    findings: Ints,
    count: int,
) -> int:
    """The harmless phrases of a text that may be parsed better without them."""
    before = count
    first = text.starts[sentence]
    last = text.starts[sentence + 1]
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
            start = text.offsets[0, word]
            stop = text.offsets[1, end - 1]
            detail = float(WEIGHT_UNITS * in_value)
            count = add_finding(findings, count, sentence, HARMLESS_WORDS, start, stop, detail)
            any_in_value |= in_value
            left -= end - word
            removed_to = end
    return count if left and (any_in_value or confidence < SURE) else before


@subroutine
def find_typos(tables: Tables, text: Text, sentence: int, findings: Ints, count: int) -> int:
    """The words that neither the examples nor the lexicon have, and that may be typos."""
    for word in range(text.starts[sentence], text.starts[sentence + 1]):
        first = text.letter_starts[word]
        last = text.letter_starts[word + 1] - 1
        if is_new_word(tables, text, word) and may_be_typo(tables.typos, text.letters, first, last):
            start = text.offsets[0, word]
            end = text.offsets[1, word]
            count = add_finding(findings, count, sentence, POSSIBLE_TYPO, start, end, float(word))
    return count


@subroutine
def is_new_word(tables: Tables, text: Text, word: int) -> bool:
    is_new = position_of(tables.word_index, short_key(text.keys[word])) < 0
    return bool(is_new and not text.roles[CLASSES, word])


@subroutine
def add_finding(
    findings: Ints, count: int, sentence: int, kind: int, start: int, end: int, detail: float
) -> int:
    findings[count, SENTENCE] = sentence
    findings[count, KIND] = kind
    findings[count, START] = start
    findings[count, END] = end
    findings[count, DETAIL] = int(detail)
    return count + 1
