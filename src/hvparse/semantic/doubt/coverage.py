"""Coverage: how well each parse of a batch explains the words of its text, in one kernel.

factor on confidence = sigmoid(completeness score) / (1 + the odds of the strongest cue)
"""

import numpy as np

from hvparse.lattice.parses import BRACKET_STACK, FIRST_WORD, LAST_WORD
from hvparse.runtime.kernel import Floats, Ints, kernel, subroutine
from hvparse.semantic.data.phrases import FIRST, LAST
from hvparse.semantic.data.sentences import WORD
from hvparse.semantic.decode.scored_parses import (
    BRACKETS_END,
    CONFIDENCE,
    PROBABILITY,
)
from hvparse.semantic.doubt.completeness import FEATURES, ROOT_ODDS, SUPPORT, write_features
from hvparse.semantic.doubt.cues import weigh_cues
from hvparse.semantic.doubt.cuts import find_cuts
from hvparse.semantic.doubt.findings import (
    DETAIL,
    MOST_FINDINGS_A_WORD,
    SURE,
    find_harmless,
    find_typos,
    find_unexplained,
)
from hvparse.semantic.doubt.roles import HARMLESS, PHRASE_END, ROLE, find_roles
from hvparse.semantic.doubt.rows import COPIES, TYPED_IN, find_roots
from hvparse.semantic.doubt.tables import Tables, Text, line_starts
from hvparse.semantic.doubt.words import weigh_words

# Columns of the scores.
SCORE = 0  # The log-odds that the parse is in scope and complete, cues apart.
FACTOR = 1  # Zero if the text is refused.
# Columns of a value that the parse's brackets do not show in full.
_SENTENCE, _START, _END, _IS_ENTITY = range(4)
_CERTAIN = 30.0
_SOME_SUPPORT = 0.3
_NO_SUPPORT = 0.05
_WITHOUT_SUPPORT = 3.0  # On the least probability, if no word points to the parse's concepts.


@kernel
def check_coverage(
    tables: Tables,
    feature_weights: Floats,
    least_probability: float,
    best: Floats,
    brackets: Ints,
    matches: Ints,
    values: Ints,
    forms: Ints,
    starts: Ints,
    offsets: Ints,
    letters: Ints,
    vectors: Floats,
    root_log_probabilities: Floats,
) -> tuple[Floats, Floats, Ints]:
    """Each sentence's scores and features, and the findings."""
    roles = find_roles(tables.phrases, forms, starts, offsets)
    tops, wordless = _tops(best, brackets, starts)
    _uncover_unread(tables.stacks, matches, starts, tops)
    _cover_values(tables.stacks, values, starts, offsets, tops, roles)
    all_roots = find_roots(tables.stacks, tops, starts, wordless)
    text = Text(
        starts, offsets, forms[WORD], letters, line_starts(letters), vectors, roles, tops, all_roots
    )
    weights = weigh_words(tables, text)

    scores = np.zeros((len(best), 2))
    features = np.zeros((len(best), FEATURES))
    findings = np.empty((MOST_FINDINGS_A_WORD * len(tops), DETAIL + 1), np.int64)
    cue_odds = np.zeros(len(tops))
    total = np.empty(vectors.shape[1], np.float32)
    count = 0
    for sentence in range(len(best)):
        first = starts[sentence]
        last = starts[sentence + 1]
        if best[sentence, PROBABILITY] < 0 or first == last:
            continue
        roots = all_roots.rows[all_roots.starts[sentence] : all_roots.starts[sentence + 1]]
        if not len(roots):  # It was parsed as out of scope, which strange words only confirm.
            scores[sentence, SCORE] = _CERTAIN
            scores[sentence, FACTOR] = 1.0
            count = find_harmless(tables, text, weights, 0.0, False, sentence, findings, count)
            continue
        own = features[sentence]
        write_features(
            tables, text, weights, best[sentence], root_log_probabilities, sentence, total, own
        )
        weigh_cues(tables, text, weights, roots, first, last, cue_odds)
        score = worst_cue = 0.0
        for feature in range(FEATURES):
            score += feature_weights[feature] * own[feature]
        for word in range(first, last):
            worst_cue = max(worst_cue, cue_odds[word])
        scores[sentence, SCORE] = score
        completeness = 1 / (1 + np.exp(-score))
        scores[sentence, FACTOR] = completeness / (1 + worst_cue)

        confidence = best[sentence, CONFIDENCE] * scores[sentence, FACTOR]
        before = count
        count = find_unexplained(tables, text, weights, cue_odds, sentence, findings, count)
        all_explained = count == before
        least = least_probability
        if all_explained and own[SUPPORT] > _SOME_SUPPORT:
            least = 0.0  # A strange value alone does not make a text unrelated.
        elif not all_explained and own[SUPPORT] < _NO_SUPPORT:
            least *= _WITHOUT_SUPPORT
        # A parse can be probable only because it alone can hold so many strange words.
        probability = min(best[sentence, PROBABILITY], 1 / (1 + np.exp(-own[ROOT_ODDS])))
        if probability * completeness < least:
            scores[sentence, FACTOR] = 0.0
        # "Hello" is kept if it says all of a text, or one of several roots.
        keeps_keywords = all_explained or len(roots) > 1
        count = find_harmless(
            tables, text, weights, confidence, keeps_keywords, sentence, findings, count
        )
        if confidence < SURE:
            count = find_typos(tables, text, sentence, findings, count)
        count = find_cuts(tables, text, confidence, all_explained, sentence, findings, count)
    return scores, features, findings[:count]


@kernel
def _tops(best: Floats, brackets: Ints, starts: Ints) -> tuple[Ints, Ints]:
    """Each word's stack in the best parses, and [root, (sentence, stack)] for those with no word.

    Brackets come children first.
    """
    wordless = np.empty((len(brackets), 2), np.int64)
    tops = np.zeros(starts[-1], np.int64)
    bracket = count = 0
    for sentence in range(len(best)):
        if best[sentence, PROBABILITY] < 0:
            bracket = int(best[sentence, BRACKETS_END])
        while bracket < best[sentence, BRACKETS_END]:
            for word in range(brackets[bracket, FIRST_WORD], brackets[bracket, LAST_WORD]):
                if not tops[starts[sentence] + word]:
                    tops[starts[sentence] + word] = brackets[bracket, BRACKET_STACK]
            if brackets[bracket, FIRST_WORD] == brackets[bracket, LAST_WORD]:
                wordless[count, 0] = sentence
                wordless[count, 1] = brackets[bracket, BRACKET_STACK]
                count += 1
            bracket += 1
    return tops, wordless[:count]


@kernel
def _uncover_unread(stacks: Ints, matches: Ints, starts: Ints, tops: Ints) -> None:
    """A typed value is read only from its match, so the rest of its bracket goes to its parent."""
    matched = np.zeros(len(tops), np.bool_)
    for match in range(len(matches)):
        for word in range(matches[match, FIRST], matches[match, LAST]):
            matched[word] = True
    for sentence in range(len(starts) - 1):
        first = starts[sentence]
        while first < starts[sentence + 1]:
            last = first
            has_match = False
            while last < starts[sentence + 1] and tops[last] == tops[first]:
                has_match |= matched[last]
                last += 1
            parent = stacks[tops[first], TYPED_IN]
            for word in range(first, last):
                if has_match and parent > 0 and not matched[word]:
                    tops[word] = parent
            first = last


@subroutine
def _cover_values(
    stacks: Ints, values: Ints, starts: Ints, offsets: Ints, tops: Ints, roles: Ints
) -> None:
    """Give all the words of each copied value the stack that some of them have.

    The words of an entity that is reported beside the meaning become harmless, but are no phrase.
    """
    for value in range(len(values)):
        sentence = values[value, _SENTENCE]
        first = starts[sentence]
        while first < starts[sentence + 1] and offsets[1, first] <= values[value, _START]:
            first += 1
        last = first
        stack = -1
        while last < starts[sentence + 1] and offsets[0, last] < values[value, _END]:
            stack = tops[last] if stacks[tops[last], COPIES] else stack
            last += 1
        for word in range(first, last):
            if values[value, _IS_ENTITY]:
                roles[ROLE, word] = HARMLESS
                roles[PHRASE_END, word] = 0
            elif stack >= 0:
                tops[word] = stack
