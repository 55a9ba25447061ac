"""How well each word of a text fits the text's parse, and what it costs if it does not.

A word outside the values *fits* if the examples of the parse's concepts had it, or by degrees if
they had one near it in spelling or in vector space. Its cost is its surprisal, by its importance:

    cost = importance * (1 - fit) * -log(how often a word is new to this root)

A word that they had costs by how rare it was among them.
"""

import numpy as np

from hvparse.ml.hash_table import position_of, short_key
from hvparse.runtime.kernel import Floats, Ints, kernel, subroutine, unsigned
from hvparse.semantic.doubt import roles as role_of
from hvparse.semantic.doubt import tables as score_of
from hvparse.semantic.doubt.roles import CONTENT, HARMLESS, ROLE, ROLES
from hvparse.semantic.doubt.rows import COPIES, MEANS_NOTHING, OWN_ROW, ROOT_ROW
from hvparse.semantic.doubt.tables import Tables, Text, entry_of

# Columns of what `weigh_words` returns.
IMPORTANCE, FIT, COST = range(3)
SUPPORT = 3  # How far it points to these concepts and to no others, from 0 to 1.
USUALNESS = 4  # How much it would have been missed.
OWN_FIT = 5  # Its fit to the concept that it is aligned with, if that is not a root.
_COLUMNS = 6

_IMPORTANCES = np.ones(ROLES)
_IMPORTANCES[role_of.FUNCTION] = 0.2
_IMPORTANCES[role_of.QUESTION] = 0.5
_LEAST_SPREAD = 0.3  # The importance that is left to a word that every root has.
_FREE_SURPRISAL = 1.0
# The cosines at which a word starts to fit, and fits in full.
_FAR = 0.3
_NEAR = 0.8
_TYPO_FIT = 0.9
_NEIGHBOURS = 96  # A new word is compared with this many of a row's commonest.
_SHORTEST_STEM = 4


@kernel
def weigh_words(tables: Tables, text: Text) -> Floats:
    """[word, column]. A word in a copied value has zeros."""
    weights = np.zeros((len(text.keys), _COLUMNS))
    cosines = np.empty(_NEIGHBOURS, np.float32)
    for sentence in range(len(text.starts) - 1):
        roots = text.roots.rows[text.roots.starts[sentence] : text.roots.starts[sentence + 1]]
        for word in range(text.starts[sentence], text.starts[sentence + 1]):
            if len(roots) and not tables.stacks[text.tops[word], COPIES]:
                _weigh(tables, text, word, roots, cosines, weights[word])
    return weights


@subroutine
def _weigh(
    tables: Tables, text: Text, word: int, roots: Ints, cosines: Floats, out: Floats
) -> None:
    role = text.roles[ROLE, word]
    stack = tables.stacks[text.tops[word]]
    root = roots[0] if stack[MEANS_NOTHING] else stack[ROOT_ROW]
    known = int(position_of(tables.word_index, short_key(text.keys[word])))
    importance = _IMPORTANCES[role]
    if known >= 0:
        importance *= _LEAST_SPREAD + (1 - _LEAST_SPREAD) * tables.specificity[known]

    new_surprisal = -np.log(tables.rates[root, CONTENT])
    surprisal = new_surprisal
    for index in range(len(roots) + (stack[OWN_ROW] != stack[ROOT_ROW])):
        row = roots[index] if index < len(roots) else stack[OWN_ROW]
        fit = 1.0
        entry = entry_of(tables, row, text.keys[word])
        if entry >= 0:
            rarity = max(tables.scores[entry, score_of.SURPRISAL] - _FREE_SURPRISAL, 0.0)
            surprisal = min(surprisal, rarity)
        elif role == CONTENT:
            fit, entry = _nearest(tables, text, word, row, known < 0, cosines)
            surprisal = min(surprisal, (1 - fit) * new_surprisal)
        if entry < 0:
            continue
        out[FIT] = max(out[FIT], fit)
        out[SUPPORT] = max(out[SUPPORT], importance * fit * tables.scores[entry, score_of.SHARE])
        if index < len(roots):
            out[USUALNESS] += fit * tables.scores[entry, score_of.USUALNESS]
        else:
            out[OWN_FIT] = fit
    # A harmless word costs nothing, but may still be what says "greeting".
    out[IMPORTANCE] = importance * (role != HARMLESS)
    out[COST] = out[IMPORTANCE] * surprisal


@subroutine
def _nearest(
    tables: Tables, text: Text, word: int, row: int, may_be_typo: bool, cosines: Floats
) -> tuple[float, int]:
    """How well a word fits a row that has not had it, and the nearest entry, or -1."""
    first = tables.row_starts[row]
    count = min(tables.row_starts[row + 1] - first, _NEIGHBOURS)
    spelling = text.letters[text.letter_starts[word] : text.letter_starts[word + 1] - 1]
    for entry in range(first, first + count * may_be_typo):
        other = tables.entry_words[entry]
        letters = tables.letters[tables.letter_starts[other] : tables.letter_starts[other + 1] - 1]
        if is_spelt_alike(spelling, letters):
            return _TYPO_FIT, entry

    for neighbour in range(unsigned(count)):
        cosines[neighbour] = 0
    squares = 1e-12
    for dimension in range(text.vectors.shape[1]):
        value = text.vectors[word, dimension]
        squares += value * value
        directions = tables.directions[dimension, first : first + count]
        for neighbour in range(unsigned(count)):
            cosines[neighbour] += value * directions[neighbour]
    fit = 0.0
    nearest = -1
    for neighbour in range(count):
        closeness = (cosines[neighbour] / np.sqrt(squares) - _FAR) / (_NEAR - _FAR)
        if closeness > fit:
            fit = closeness
            nearest = first + neighbour
    return min(fit, 1.0), nearest


@subroutine
def is_spelt_alike(one: Ints, other: Ints) -> bool:
    """One letter added, lost, changed or swapped; or another ending on the same stem."""
    shorter = min(len(one), len(other))
    longer = max(len(one), len(other))
    start = end = 0
    while start < shorter and one[start] == other[start]:
        start += 1
    while start + end < shorter and one[len(one) - 1 - end] == other[len(other) - 1 - end]:
        end += 1
    if start >= max(_SHORTEST_STEM, shorter - 2, longer - 4):
        return True
    if longer == shorter == start + end + 2:
        swapped = one[start] == other[start + 1] and one[start + 1] == other[start]
        return bool(swapped and shorter >= 3)
    # In a short word, a changed letter mostly makes another word.
    return start + end == longer - 1 and longer >= _SHORTEST_STEM + (longer == shorter)
