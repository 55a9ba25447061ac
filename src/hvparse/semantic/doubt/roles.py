"""The part that each word of a text plays, by its lexicon's classes and its place.

Phrases are matched greedily from the left, longest first.
"""

import numpy as np

from hvparse.ml.hashing import mix
from hvparse.runtime.kernel import Ints, kernel, signed, subroutine
from hvparse.semantic.data.phrases import CLASS, FIRST, LAST, Phrases, find_phrases
from hvparse.semantic.data.sentences import WORD
from hvparse.semantic.doubt import lexicon

# Roles. Those from `PROHIBITION` on are cues: signs that the request is not the plain one.
CONTENT, FUNCTION, HARMLESS = range(3)
PROHIBITION, NEGATION, EXCEPTION, CONDITION, QUALIFIER, QUESTION, REVERSAL = range(3, 10)
ROLES = 10
NEGATIVE = (PROHIBITION, NEGATION, EXCEPTION, REVERSAL)
OPPOSITE = ROLES  # A kind of context only: whether a word is one depends on the parse.

# Rows of what `find_roles` returns.
ROLE = 0
CLASSES = 1
PHRASE_END = 2  # For the first word of a phrase, the word after its last. Otherwise zero.

BOUNDARY = 1  # The key that stands for either end of a text.

_EDGE_PHRASE = lexicon.COURTESY | lexicon.HESITATION
_MAY_BE_HARMLESS = _EDGE_PHRASE | lexicon.OPENING


@kernel
def find_roles(phrases: Phrases, forms: Ints, starts: Ints, offsets: Ints) -> Ints:
    """[row, word]"""
    roles = np.zeros((3, forms.shape[1]), np.int64)
    for word in range(forms.shape[1]):
        roles[PHRASE_END, word] = word + 1
    matches, _ = find_phrases(phrases, forms, starts)
    taken = 0
    for match in range(len(matches)):
        first = matches[match, FIRST]
        is_longest = match + 1 == len(matches) or matches[match + 1, FIRST] != first
        if is_longest and first >= taken:
            taken = matches[match, LAST]
            for word in range(first, taken):
                roles[CLASSES, word] = matches[match, CLASS]
                roles[PHRASE_END, word] = taken if word == first else 0
    for sentence in range(len(starts) - 1):
        _assign(roles, forms, offsets, starts[sentence], starts[sentence + 1])
    return roles


@subroutine
def follows_pause(offsets: Ints, word: int) -> bool:
    """Whether there is more than a space before a word, such as a comma. It must not be first."""
    return bool(offsets[0, word] - offsets[1, word - 1] > 1)


@subroutine
def _assign(roles: Ints, forms: Ints, offsets: Ints, first: int, last: int) -> None:
    closing = last  # Where the courtesies that end the text start.
    while closing > first and roles[CLASSES, closing - 1] & _EDGE_PHRASE:
        closing -= 1
    opening = True  # Nothing but harmless words has come yet.
    clause_starts = True
    before = 0  # The classes of the last phrase that was not harmless.
    word = first
    while word < last:
        end = roles[PHRASE_END, word]
        classes = roles[CLASSES, word]
        pause_before = word > first and follows_pause(offsets, word)
        set_off = pause_before and (end == last or follows_pause(offsets, end))
        clause_starts |= pause_before
        mentioned = before & lexicon.QUOTING and not pause_before
        stutters = end < last and forms[WORD, word] == forms[WORD, end] and end == word + 1
        is_polite = classes & (lexicon.OPENING | lexicon.COURTESY)
        is_filler = classes & lexicon.HESITATION or (stutters and classes & lexicon.FUNCTION)
        answers = classes & lexicon.DENIAL and end < last and follows_pause(offsets, end)
        leads_in = opening and (is_polite or answers or classes & lexicon.CONNECTIVE)

        if is_filler or leads_in or (is_polite and set_off) or (word >= closing and not mentioned):
            role = HARMLESS
        elif is_polite and end > word + 1:
            role = FUNCTION
        else:
            role = _role_in_request(classes, before, opening, clause_starts or end >= closing)

        for each in range(word, end):
            roles[ROLE, each] = role
        if role != HARMLESS:
            opening = False
            clause_starts = classes & lexicon.CONNECTIVE != 0
            before = classes
        word = end


@subroutine
def _role_in_request(classes: int, before: int, is_first: bool, at_clause_edge: bool) -> int:
    embedded = before & lexicon.EMBEDDING
    if is_first and classes & lexicon.QUESTION:
        return QUESTION
    if classes & lexicon.PROHIBITION:
        return PROHIBITION
    if classes & lexicon.NEGATION:
        return PROHIBITION if at_clause_edge else NEGATION
    if classes & lexicon.EXCEPTION:
        return EXCEPTION
    if classes & lexicon.CONDITION:
        return QUESTION if embedded else CONDITION
    if classes & lexicon.QUALIFIER:
        return FUNCTION if embedded else QUALIFIER
    if at_clause_edge and classes & lexicon.REVERSAL:
        return REVERSAL
    return FUNCTION if classes & (lexicon.FUNCTION | lexicon.CONNECTIVE) else CONTENT


@subroutine
def cue_context(roles: Ints, keys: Ints, offsets: Ints, word: int, last: int) -> int:
    """A key for a cue and what it bears on: the next content word of its clause.

    A question bears on the whole request, so it is known by its first word alone. The "if" of
    "tell me if" stands for any question.
    """
    if roles[ROLE, word] == QUESTION:
        return BOUNDARY if roles[CLASSES, word] & lexicon.CONDITION else signed(keys[word])
    end = roles[PHRASE_END, word]
    target = BOUNDARY
    for later in range(end, last):
        if follows_pause(offsets, later):
            break
        if roles[ROLE, later] == CONTENT:
            target = signed(keys[later])
            break
    return signed(mix(signed(keys[end - 1]), target))


@subroutine
def follows_break(roles: Ints, offsets: Ints, first: int, word: int) -> bool:
    """Whether a connective or a pause comes before this word, with only harmless words between."""
    for earlier in range(word - 1, first - 1, -1):
        if roles[CLASSES, earlier] & lexicon.CONNECTIVE or follows_pause(offsets, earlier + 1):
            return True
        if not roles[CLASSES, earlier] & _MAY_BE_HARMLESS:
            break
    return False


@subroutine
def may_open(roles: Ints, word: int) -> bool:
    """Whether a word counts as the first of a request, if it comes first."""
    return not roles[CLASSES, word] & (lexicon.CONNECTIVE | _MAY_BE_HARMLESS)
