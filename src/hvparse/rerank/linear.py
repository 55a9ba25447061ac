"""A linear model over tree features, as in Collins (2000), with no hidden values.

    score(candidate) = sum over features of weight * count

Most features occur in the same few subsets of a list's candidates. So they are grouped by their
pattern of counts, and a pattern's weights are summed once.
"""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from hvparse.ml.hash_table import KEY, NUMBER, new_table, number_of
from hvparse.ml.hashing import Whole
from hvparse.rerank.contexts import Contexts
from hvparse.rerank.templates import (
    CompiledFamilies,
    Family,
    compile_families,
    find_parts,
    read_keys,
)
from hvparse.rerank.vocabulary import NEITHER, feature_key
from hvparse.runtime.kernel import Floats, Ints, kernel

# Adds to a gradient, given the gradient of the loss by each candidate's score.
Backward = Callable[[Floats, Floats], None]


class Patterns(NamedTuple):
    """A list's features, grouped by which candidates have them. What all share is left out."""

    features: Ints  # [feature]
    starts: Ints  # [pattern + 1]: where its features start.
    counts: Ints  # [pattern, candidate]


class LinearModel:
    widths = (1, 1, 1, 1)

    def __init__(self, families: Sequence[Family]) -> None:
        self.families = families
        self._compiled = compile_families(families)

    def encode(self, contexts: Contexts) -> Patterns:
        return Patterns(*_find_patterns(contexts, self._compiled, contexts.signatures()))

    def score(self, patterns: Patterns, weights: Floats) -> tuple[Floats, Backward]:
        return _score(*patterns, weights), functools.partial(_backward, *patterns)


@kernel
def _find_patterns(
    contexts: Contexts, families: CompiledFamilies, signatures: Ints
) -> tuple[Ints, Ints, Ints]:
    """signatures: [context]. Returns the arrays of `Patterns`."""
    most = len(signatures) * families.starts[-1]
    features = np.empty(most, np.int32)
    patterns = np.empty(most, np.int32)
    counts: Ints = np.zeros((1024, len(contexts.roots)), np.int8)
    pattern_table = new_table(len(counts))
    feature_count = 0
    pattern_count = np.int64(0)
    for family in range(len(families.kinds)):
        keys, part_signatures, part_counts = _varying_parts(contexts, families, family, signatures)
        part_count = keys.shape[1]
        table = new_table(2 * part_count)
        # Parts that differ can still share a feature. Each is chained to the last that had it.
        earlier = np.empty(part_count, np.int32)
        latest = np.empty(part_count, np.int32)
        sums = np.empty(part_count, np.int64)
        for template in range(len(keys)):
            if pattern_count + part_count > len(counts):
                counts, pattern_table = _enlarged(counts, pattern_table, pattern_count + part_count)
            for slot in range(len(table)):
                table[slot, NUMBER] = -1
            distinct = np.int64(0)
            for part in range(part_count):
                sums[distinct] = 0
                latest[distinct] = -1
                number = number_of(table, keys[template, part], distinct)
                distinct += number == distinct
                sums[number] += part_signatures[part]
                earlier[part] = latest[number]
                latest[number] = part
            for place in range(int(distinct)):
                if not sums[place]:
                    continue
                part = latest[place]
                pattern = number_of(pattern_table, sums[place], pattern_count)
                features[feature_count] = feature_key(keys[template, part], NEITHER)
                patterns[feature_count] = pattern
                feature_count += 1
                if pattern == pattern_count:
                    pattern_count += 1
                    while part >= 0:
                        for candidate in range(counts.shape[1]):
                            counts[pattern, candidate] += part_counts[part, candidate]
                        part = earlier[part]
    grouped, starts = _group(features[:feature_count], patterns, pattern_count)
    return grouped, starts, counts[:pattern_count].copy()


@kernel
def _varying_parts(
    contexts: Contexts, families: CompiledFamilies, family: int, signatures: Ints
) -> tuple[Ints, Ints, Ints]:
    """The parts that candidates differ in: keys [template, part], signatures, and counts."""
    parts, representatives = find_parts(contexts, families, family)
    membership = contexts.membership
    sums = np.zeros(len(representatives), np.int64)
    places = np.empty(len(representatives), np.int32)
    for context in range(len(parts)):
        if parts[context] >= 0:
            sums[parts[context]] += signatures[context]
    varying = 0
    for part in range(len(representatives)):
        places[part] = varying if sums[part] else -1
        sums[varying] = sums[part]
        representatives[varying] = representatives[part]
        varying += places[part] >= 0
    counts = np.zeros((varying, membership.shape[1]), np.int8)
    for context in range(len(parts)):
        place = places[parts[context]] if parts[context] >= 0 else -1
        if place >= 0:
            for candidate in range(membership.shape[1]):
                counts[place, candidate] += membership[context, candidate]
    first = families.starts[family]
    last = families.starts[family + 1]
    return (
        read_keys(contexts, representatives[:varying], families.templates, first, last),
        sums,
        counts,
    )


@kernel
def _enlarged(counts: Ints, table: Ints, needed: Whole) -> tuple[Ints, Ints]:
    larger = np.zeros((2 * needed, counts.shape[1]), np.int8)
    larger_table = new_table(2 * needed)
    for slot in range(len(table)):
        pattern = table[slot, NUMBER]
        if pattern >= 0:
            number_of(larger_table, table[slot, KEY], pattern)
            for candidate in range(counts.shape[1]):
                larger[pattern, candidate] = counts[pattern, candidate]
    return larger, larger_table


@kernel
def _group(features: Ints, patterns: Ints, pattern_count: Whole) -> tuple[Ints, Ints]:
    """Sort features by their patterns, and say where each pattern's start."""
    grouped = np.empty(len(features), np.int32)
    starts = np.zeros(pattern_count + 2, np.int32)
    for place in range(len(features)):
        starts[patterns[place] + 2] += 1
    for pattern in range(2, len(starts)):
        starts[pattern] += starts[pattern - 1]
    for place in range(len(features)):
        grouped[starts[patterns[place] + 1]] = features[place]
        starts[patterns[place] + 1] += 1
    return grouped, starts[:-1]


@kernel
def _score(features: Ints, starts: Ints, counts: Ints, weights: Floats) -> Floats:
    scores = np.zeros(counts.shape[1])
    for pattern in range(len(counts)):
        total = 0.0
        for place in range(starts[pattern], starts[pattern + 1]):
            if features[place] >= 0:
                total += weights[features[place] >> 2]
        for candidate in range(len(scores)):
            scores[candidate] += total * counts[pattern, candidate]
    return scores


@kernel
def _backward(
    features: Ints, starts: Ints, counts: Ints, score_gradients: Floats, gradient: Floats
) -> None:
    for pattern in range(len(counts)):
        of_pattern = 0.0
        for candidate in range(len(score_gradients)):
            of_pattern += score_gradients[candidate] * counts[pattern, candidate]
        for place in range(starts[pattern], starts[pattern + 1]):
            if features[place] >= 0:
                gradient[features[place] >> 2] += of_pattern
