"""Counting how the training examples use words.

A word outside any copied value counts for the roots of its example, and for the concept that it is
aligned with. How often a row meets something new is estimated from what it met only once (Good
1953, "The population frequencies of species"), and smoothed towards the whole corpus:

    rate[row] = (seen once in the row + weight * rate of the corpus) / (size of the row + weight)
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hvparse.ml.hashing import Whole, mix
from hvparse.runtime.kernel import Flags, Floats, Ints, kernel, signed, subroutine
from hvparse.semantic.data.phrases import Phrases
from hvparse.semantic.data.roots import name_in_words, root_stacks, schema_texts
from hvparse.semantic.data.sentences import WORD, Sentences, forms_of
from hvparse.semantic.data.symbols import Inventory, Kind
from hvparse.semantic.data.training_set import TrainingSet
from hvparse.semantic.doubt import roles as role_of
from hvparse.semantic.doubt.lexicon import Lexicon, lexicon_for
from hvparse.semantic.doubt.roles import (
    BOUNDARY,
    CONTENT,
    HARMLESS,
    PHRASE_END,
    ROLE,
    ROLES,
    cue_context,
    find_roles,
    follows_break,
    may_open,
)
from hvparse.semantic.doubt.rows import (
    BIGRAM,
    COPIES,
    EVOKES,
    OWN_ROW,
    VALUE,
    Roots,
    context_key,
    context_keys,
    find_roots,
    row_count,
    rows_of_stacks,
)
from hvparse.semantic.doubt.usage import CONTINUES, OPENS, Usage
from hvparse.text.tokens import words_of
from hvparse.trees.meaning import Meaning

# Columns of an event. Its kind is `CONTENT` for any word, `BIGRAM`, or a role in its context.
_SENTENCE, _WORD, _ROW, _KIND, _CONTEXT = range(5)

# Before any example is seen, and by how many observations a prior or the corpus outweighs a row.
_PRIOR_NEW_WORDS = 0.2
_PRIOR_NEW_BIGRAMS = 0.4
_PRIOR_NEW_CUES = 0.002
_TOKEN_WEIGHT = 10
_PRIOR_CUE_WEIGHT = 100
_CORPUS_CUE_WEIGHT = 20
_LEAST_NEW_WORDS = 0.01  # Generated examples repeat themselves more than people do.
_USUAL_CUE = 0.3  # A cue that this share of a row's examples have is part of how it is said.
_NEGATING_SHARE = 0.55  # A concept expresses negation if this share of its examples have a cue,
_NEGATING_RATIO = 3.0  # and that is this many times the share of the others.
_USUAL_SIDE = 0.15  # The opposite of a word that this share have is a cue,
_RARE_SIDE = 0.2  # unless it is at least this common beside that word.
_NEGATED_WORD = 0.02  # So is a negated form of a word that this share have.
_USUAL_IN_VALUES = 0.005  # A harmless word that this share of a slot's values have is meant.


def count_usage(
    training_set: TrainingSet, chosen: Flags, sentences: Sentences, tops: Ints
) -> Usage:
    """From the `chosen` examples. `tops` [word] are the stacks of their Viterbi paths, or -1."""
    inventory = training_set.inventory
    stacks = rows_of_stacks(inventory)
    rows = row_count(stacks)
    keys = sentences.forms[WORD]
    spelling = sentences.spelling.split("\n")
    lexicon = lexicon_for(training_set.language, spelling)
    phrases = Phrases.of_entries(lexicon.entries)
    roles = find_roles(phrases, sentences.forms, sentences.starts, sentences.offsets)
    meanings = [annotation.example.meaning for annotation in training_set.annotations(chosen)]
    roots = find_roots(stacks, tops, sentences.starts, _bare_roots(inventory, meanings))
    events, places = _events(stacks, tops, roots, roles, keys, sentences.starts, sentences.offsets)
    # Each example counts once for a word, a bigram or a cue.
    events = events[_first_of_each(events[:, _SENTENCE] << 32 ^ events[:, _CONTEXT])]
    in_row = events[_first_of_each(events[:, _SENTENCE] * rows + events[:, _ROW])]
    examples = np.bincount(in_row[:, _ROW], minlength=rows)
    _, first, counts = np.unique(events[:, _CONTEXT], return_index=True, return_counts=True)
    distinct = events[first]

    by_row = _words_by_row(distinct, counts, spelling, rows, training_set.unstored_words)
    opposites = _opposites(by_row, examples, lexicon)
    _add_descriptions(training_set, stacks, by_row)
    words = sorted(set().union(*by_row))
    numbers = {word: number for number, word in enumerate(words)}
    entries = [
        (row, numbers[word], count)
        for row, own in enumerate(by_row)
        for word, count in sorted(own.items(), key=lambda pair: (-pair[1], pair[0]))
    ]

    openings = np.zeros((len(words), 2), np.int32)
    for at in np.flatnonzero(places >= 0).tolist():
        if spelling[at] in numbers:
            openings[numbers[spelling[at]], places[at]] += 1

    is_content = roles[ROLE, distinct[:, _WORD]] == CONTENT
    copies = np.zeros(rows, np.bool_)
    copies[stacks[:, OWN_ROW]] = stacks[:, COPIES]
    rates = _rates(distinct, counts, is_content, examples, copies)
    rates[_negating_rows(inventory, stacks, tops, roles, sentences.starts), role_of.NEGATION] = 1.0
    is_stray = counts < np.maximum(2, _USUAL_IN_VALUES * examples[distinct[:, _ROW]])
    kinds = distinct[:, _KIND]
    contexts = distinct[(kinds != CONTENT) & ~((kinds == HARMLESS) & is_stray), _CONTEXT]
    return Usage(
        words,
        np.array(entries, np.int32).reshape(-1, 3),
        examples.astype(np.int32),
        np.concatenate([contexts, opposites]).astype(np.int32),
        rates.astype(np.float32),
        openings,
        lexicon.entries,
    )


def _words_by_row(
    distinct: Ints, counts: Ints, spelling: list[str], rows: int, secrets: Collection[str]
) -> list[Counter[str]]:
    by_row: list[Counter[str]] = [Counter() for _ in range(rows)]
    events = np.column_stack([distinct[:, _ROW], distinct[:, _WORD], counts])
    for row, at, count in events[distinct[:, _KIND] == CONTENT].tolist():
        if spelling[at] not in secrets:
            by_row[row][spelling[at]] = count
    return by_row


def _add_descriptions(training_set: TrainingSet, stacks: Ints, by_row: list[Counter[str]]) -> None:
    """The words of a root's name, and of what its schema says of it, fit it too."""
    for label, stack in root_stacks(training_set.inventory):
        counts = by_row[stacks[stack, OWN_ROW]]
        if counts and not stacks[stack, EVOKES]:
            for text in (name_in_words(label), *schema_texts(label, training_set.schema)):
                counts |= Counter(dict.fromkeys(words_of(text), 1))


def _negating_rows(
    inventory: Inventory, stacks: Ints, tops: Ints, roles: Ints, starts: Ints
) -> list[int]:
    """The inner concepts that go with a negative cue, as NOT(topping) does with "but no"."""
    sentence_of = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    negated = set(sentence_of[np.isin(roles[ROLE], role_of.NEGATIVE)].tolist())
    having: dict[int, set[int]] = defaultdict(set)
    pairs = np.unique((sentence_of * len(stacks) + tops)[tops >= 0])
    for sentence, top in zip(
        *(part.tolist() for part in np.divmod(pairs, len(stacks))), strict=True
    ):
        for stack in inventory.stacks.paths[top][2:]:
            having[stack].add(sentence)
    by_row: dict[int, set[int]] = defaultdict(set)
    for stack, own in having.items():
        if not stacks[stack, COPIES]:
            by_row[int(stacks[stack, OWN_ROW])] |= own

    def is_negating(own: set[int]) -> bool:
        share = len(own & negated) / len(own)
        elsewhere = len(negated - own) / max(len(starts) - 1 - len(own), 1)
        return len(own) > 1 and share > max(_NEGATING_SHARE, _NEGATING_RATIO * elsewhere)

    return [row for row, own in by_row.items() if is_negating(own)]


def _bare_roots(inventory: Inventory, meanings: Sequence[Meaning]) -> Ints:
    """[root, (sentence, stack)]: those with no value and no child, which a path may not hold."""
    stacks = {
        top.label: stack
        for stack, top in enumerate(inventory.tops)
        if inventory.stacks.depths[stack] == 1 and top.kind == Kind.PLAIN
    }
    found = [
        (sentence, stacks[root.label])
        for sentence, meaning in enumerate(meanings)
        for root in meaning
        if root.value is None and not root.children and root.label in stacks
    ]
    return np.array(found, np.int64).reshape(-1, 2)


def _first_of_each(keys: Ints) -> Ints:
    return np.unique(keys, return_index=True)[1]


@kernel
def _events(
    stacks: Ints, tops: Ints, roots: Roots, roles: Ints, keys: Ints, starts: Ints, offsets: Ints
) -> tuple[Ints, Ints]:
    """[event, column]; and [word]: `OPENS`, `CONTINUES` or -1."""
    room = 0
    for sentence in range(len(starts) - 1):
        words = starts[sentence + 1] - starts[sentence]
        room += (4 * (roots.starts[sentence + 1] - roots.starts[sentence]) + 2) * (words + 1)
    events = np.empty((room, _CONTEXT + 1), np.int64)
    places = np.full(len(keys), -1)
    count = 0
    for sentence in range(len(starts) - 1):
        first = starts[sentence]
        last = starts[sentence + 1]
        rows = roots.rows[roots.starts[sentence] : roots.starts[sentence + 1]]
        if first == last or tops[first] < 0 or not len(rows):
            continue
        previous = BOUNDARY
        opened = False
        for word in range(first, last):
            role = roles[ROLE, word]
            own_row = stacks[tops[word], OWN_ROW]
            is_cue = role > HARMLESS and roles[PHRASE_END, word] > 0
            context = cue_context(roles, keys, offsets, word, last) if is_cue else 0
            if may_open(roles, word):
                if not opened:
                    places[word] = OPENS
                elif follows_break(roles, offsets, first, word):
                    places[word] = CONTINUES
                opened = True

            key = signed(keys[word])
            if stacks[tops[word], COPIES]:
                key = VALUE
                # A value's words are not kept. This event only counts the row's examples.
                count = _add(events, count, sentence, word, own_row, BIGRAM, VALUE)
                if is_cue:
                    count = _add(events, count, sentence, word, own_row, role, context)
                elif role == HARMLESS:
                    count = _add(events, count, sentence, word, own_row, role, keys[word])
            else:
                count = _add(events, count, sentence, word, own_row, CONTENT, key)
                for row in rows:
                    count = _add(events, count, sentence, word, row, CONTENT, key)
                    if is_cue:
                        count = _add(events, count, sentence, word, row, role, context)
                    if is_cue and role == role_of.QUESTION:
                        count = _add(events, count, sentence, word, row, role, BOUNDARY)
            if role != HARMLESS and not key == previous == VALUE:
                for row in rows:
                    count = _add(events, count, sentence, word, row, BIGRAM, mix(previous, key))
                previous = key
        for row in rows:
            count = _add(events, count, sentence, last - 1, row, BIGRAM, mix(previous, BOUNDARY))
    return events[:count], places


@subroutine
def _add(
    events: Ints, count: int, sentence: int, word: int, row: int, kind: int, key: Whole
) -> int:
    events[count, _SENTENCE] = sentence
    events[count, _WORD] = word
    events[count, _ROW] = row
    events[count, _KIND] = kind
    events[count, _CONTEXT] = context_key(row, kind, key)
    return count + 1


def _rates(
    distinct: Ints, counts: Ints, is_content: Flags, examples: Ints, copies: Flags
) -> Floats:
    """`distinct` are the different events, which occur `counts` times. The last two are [row]."""
    kinds = distinct[:, _KIND]

    def row_sums(chosen: Flags, amounts: NDArray[Any]) -> Floats:
        return np.bincount(distinct[chosen, _ROW], amounts[chosen], len(examples)).astype(float)

    def smoothed(
        once: Floats, size: NDArray[Any], prior: float, weights: tuple[int, int]
    ) -> Floats:
        """Rows that copy values, and rows that do not, are smoothed apart."""
        prior_weight, corpus_weight = weights
        corpus = (np.bincount(copies, once, 2) + prior_weight * prior) / (
            np.bincount(copies, size, 2) + prior_weight
        )
        rate = (once + corpus_weight * corpus[copies.astype(int)]) / (size + corpus_weight)
        return np.asarray(rate)

    rates = np.ones((len(examples), ROLES))
    for kind, chosen, prior in (
        (CONTENT, (kinds == CONTENT) & is_content, _PRIOR_NEW_WORDS),
        (BIGRAM, kinds == BIGRAM, _PRIOR_NEW_BIGRAMS),
    ):
        once = row_sums(chosen, counts == 1)
        rate = smoothed(once, row_sums(chosen, counts), prior, (_TOKEN_WEIGHT, _TOKEN_WEIGHT))
        rates[:, kind] = np.maximum(rate, _LEAST_NEW_WORDS)
    negative = [role_of.PROHIBITION, role_of.NEGATION]
    for role in range(role_of.PROHIBITION, ROLES):
        once = row_sums(kinds == role, counts == 1)
        rate = smoothed(once, examples, _PRIOR_NEW_CUES, (_PRIOR_CUE_WEIGHT, _CORPUS_CUE_WEIGHT))
        alike = np.isin(kinds, negative if role in negative else [role])
        is_usual = row_sums(alike, counts) > _USUAL_CUE * examples
        # A root that is asked for with "what" may still not be one for "where".
        rates[:, role] = np.where(is_usual & (role != role_of.QUESTION), 1.0, rate)
    return np.minimum(rates, 1.0)


def _opposites(by_row: list[Counter[str]], examples: Ints, lexicon: Lexicon) -> Ints:
    """The contexts of words that are the opposite of how a row is usually said."""
    pairs = [*lexicon.opposites, *((other, one) for one, other in lexicon.opposites)]
    found: list[tuple[int, str]] = []
    for row, counts in enumerate(by_row):
        least = _USUAL_SIDE * examples[row]
        for word, count in counts.items():
            if count >= _NEGATED_WORD * examples[row]:
                forms = lexicon.negations_of(word)
                found += [(row, form) for form in forms if counts[form] < _RARE_SIDE * count]
        for usual, opposite in pairs:
            times = sum(counts.get(word, 0) for word in usual)
            if times > least and sum(counts[word] for word in opposite) < _RARE_SIDE * times:
                found += [(row, word) for word in sorted(opposite)]
    keys = forms_of([word for _, word in found])[WORD]
    return context_keys(np.array([row for row, _ in found], np.int64), role_of.OPPOSITE, keys)
