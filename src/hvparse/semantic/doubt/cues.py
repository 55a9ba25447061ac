"""Cues that the request is not the one parsed: a negation, a condition, a question, an opposite.

A cue is explained if the parse's roots had it in the same context, or usually have its like.
Otherwise it changes the request, by Bayes's rule, with the odds

    (how often people change a request in this way) / (how often such a cue is new to these roots)

So "don't" is alarming among plain commands, and much less so among complaints.
"""

import numpy as np

from hvparse.runtime.kernel import Floats, Ints, subroutine
from hvparse.semantic.doubt import roles as role_of
from hvparse.semantic.doubt.lexicon import POLAR
from hvparse.semantic.doubt.roles import CLASSES, HARMLESS, PHRASE_END, ROLE, ROLES, cue_context
from hvparse.semantic.doubt.rows import COPIES, EVOKES, OWN_ROW
from hvparse.semantic.doubt.tables import Tables, Text, entry_of, has_context
from hvparse.semantic.doubt.words import FIT, OWN_FIT

_PRIORS = np.zeros(ROLES)
_PRIORS[role_of.PROHIBITION] = 0.1
_PRIORS[role_of.NEGATION] = 0.01
_PRIORS[role_of.EXCEPTION] = 0.1
_PRIORS[role_of.CONDITION] = 0.03
_PRIORS[role_of.QUALIFIER] = 0.01
_PRIORS[role_of.QUESTION] = 0.003
_PRIORS[role_of.REVERSAL] = 0.02
_IN_VALUE = 0.1  # On the prior: a cue in a copied value is more likely to be part of it.
_OPPOSITE_ODDS = 3.0
_UNSUPPORTED_ODDS = 0.5


@subroutine
def weigh_cues(
    tables: Tables, text: Text, weights: Floats, roots: Ints, first: int, last: int, odds: Floats
) -> None:
    """Fill in `odds` [word] for one sentence, whose root rows are `roots`."""
    has_polarity = False
    concept_start = first
    for word in range(first, last):
        stack = tables.stacks[text.tops[word]]
        role = text.roles[ROLE, word]
        if text.tops[word] != text.tops[concept_start]:
            concept_start = word

        if role > HARMLESS and text.roles[PHRASE_END, word]:
            if not stack[COPIES]:
                own = _odds_of_cue(tables, text, roots, word, last)
            elif word > concept_start or role == role_of.EXCEPTION:  # Titles start with "If".
                own = _IN_VALUE * _odds_of_cue(tables, text, stack[OWN_ROW:][:1], word, last)
            else:
                own = 0.0
            for each in range(word, text.roles[PHRASE_END, word]):
                odds[each] = own

        if not stack[COPIES] and role != HARMLESS and not has_polarity:
            # After "turn off", the "on" of "on the porch" is no opposite.
            if _is_opposite(tables, roots, text.keys[word]):
                odds[word] = max(odds[word], _OPPOSITE_ODDS)
            elif text.roles[CLASSES, word] & POLAR and weights[word, FIT] == 1:
                has_polarity = True

        if stack[EVOKES] and (word + 1 == last or text.tops[word + 1] != text.tops[word]):
            # A value is supported by its own words, or by a content word anywhere that it had.
            support = 0.0
            for each in range(first, last):
                is_own = concept_start <= each <= word
                if is_own or text.roles[ROLE, each] == role_of.CONTENT:
                    had = entry_of(tables, stack[OWN_ROW], text.keys[each]) >= 0
                    support = max(support, 1.0 if had else weights[each, OWN_FIT] * is_own)
            odds[word] = max(odds[word], (1 - support) * _UNSUPPORTED_ODDS)


@subroutine
def _odds_of_cue(tables: Tables, text: Text, rows: Ints, word: int, last: int) -> float:
    role = text.roles[ROLE, word]
    context = cue_context(text.roles, text.keys, word, last)
    rate = 1e-9
    for row in rows:
        if has_context(tables, row, role, context) or tables.rates[row, role] == 1:
            return 0.0
        if role == role_of.REVERSAL and entry_of(tables, row, text.keys[word]) >= 0:
            return 0.0
        rate = max(rate, tables.rates[row, role])
    return float(_PRIORS[role] / rate)


@subroutine
def _is_opposite(tables: Tables, roots: Ints, key: int) -> bool:
    opposed = 0
    for row in roots:
        opposed += has_context(tables, row, role_of.OPPOSITE, key)
    return opposed == len(roots)
