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
from hvparse.semantic.doubt.rows import COPIES, EVOKES, OWN_ROW, ROOT_ROW
from hvparse.semantic.doubt.tables import COUNT, Tables, Text, entry_of, has_context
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
_REACH = 6  # Words from a negative cue to the concept that expresses it.
_OPPOSITE_ODDS = 3.0
_UNSUPPORTED_ODDS = 1.2
_TELLING_SHARE = 0.25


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

        if odds[word] and (role in role_of.NEGATIVE or role <= HARMLESS):
            for near in range(max(word - _REACH, first), min(word + _REACH + 1, last)):
                if tables.negates[text.tops[near]]:  # The meaning has the negation.
                    odds[word] = 0.0

        if stack[EVOKES] and (word + 1 == last or text.tops[word + 1] != text.tops[word]):
            unsupported = _UNSUPPORTED_ODDS
            for each in range(concept_start, word + 1):
                unsupported = min(unsupported, (1 - weights[each, OWN_FIT]) * _UNSUPPORTED_ODDS)
            odds[word] = max(
                odds[word], _odds_of_guess(tables, text, word, first, last, unsupported)
            )


@subroutine
def _odds_of_guess(
    tables: Tables, text: Text, word: int, first: int, last: int, if_new: float
) -> float:
    """That the value which `word` evokes is a guess. `if_new` holds if it had none of the words.

    A word supports a value that it often evoked, or that it evokes in a good share of its uses.
    """
    stack = tables.stacks[text.tops[word]]
    odds = np.inf
    for each in range(first, last):
        entry = entry_of(tables, stack[OWN_ROW], text.keys[each])
        is_own = text.tops[each] == text.tops[word]
        if entry >= 0 and (is_own or text.roles[ROLE, each] == role_of.CONTENT):
            times = tables.scores[entry, COUNT]
            in_root = entry_of(tables, stack[ROOT_ROW], text.keys[each])
            share = times / tables.scores[in_root, COUNT] if in_root >= 0 else 1.0
            odds = min(odds, max(1 - share / _TELLING_SHARE, 0.0) * _UNSUPPORTED_ODDS / times)
    return if_new if odds == np.inf else odds


@subroutine
def _odds_of_cue(tables: Tables, text: Text, rows: Ints, word: int, last: int) -> float:
    role = text.roles[ROLE, word]
    context = cue_context(text.roles, text.keys, text.offsets, word, last)
    # A root such as "deny" explains a "no", but not the "do not" of another root's request.
    is_phrase = text.roles[PHRASE_END, word] > word + 1
    rate = 0.0
    for row in rows:
        if has_context(tables, row, role, context):
            return 0.0
        if role == role_of.REVERSAL and entry_of(tables, row, text.keys[word]) >= 0:
            return 0.0
        if tables.rates[row, role] < 1:
            rate = max(rate, tables.rates[row, role])
        elif not (is_phrase and role == role_of.PROHIBITION):
            return 0.0
    return float(_PRIORS[role] / rate) if rate else 0.0


@subroutine
def _is_opposite(tables: Tables, roots: Ints, key: int) -> bool:
    opposed = 0
    for row in roots:
        opposed += has_context(tables, row, role_of.OPPOSITE, key)
    return opposed == len(roots)
