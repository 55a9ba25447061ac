"""A linear model over tree features, with no hidden values."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from hvparse.ml.hash_table import new_table, number_of
from hvparse.ml.hashing import Whole
from hvparse.rerank.sites import Sites
from hvparse.rerank.templates import (
    CompiledFamilies,
    Family,
    compile_families,
    find_parts,
    read_keys,
)
from hvparse.rerank.vocabulary import NEITHER, feature_key
from hvparse.runtime.kernel import Floats, Ints, kernel

# Adds to a gradient, given the slope of the loss in each candidate's score.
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

    def encode(self, sites: Sites) -> Patterns:
        return Patterns(*_find_patterns(sites, self._compiled, sites.signatures()))

    def score(self, patterns: Patterns, weights: Floats) -> tuple[Floats, Backward]:
        return _score(*patterns, weights), lambda slopes, into: _backward(*patterns, slopes, into)


@kernel
def _find_patterns(
    sites: Sites, families: CompiledFamilies, signatures: Ints
) -> tuple[Ints, Ints, Ints]:
    """signatures: [site]. Returns the arrays of `Patterns`."""
    most = len(signatures) * families.starts[-1]
    features, patterns = np.empty(most, np.int32), np.empty(most, np.int32)
    counts: Ints = np.zeros((1024, len(sites.roots)), np.int8)
    pattern_table = new_table(len(counts))
    feature_count, pattern_count = 0, np.int64(0)
    for family in range(len(families.kinds)):
        keys, part_signatures, part_counts = _varying_parts(sites, families, family, signatures)
        part_count = keys.shape[1]
        table = new_table(2 * part_count)
        # Parts that differ can still share a feature. Each is chained to the last that had it.
        earlier, latest = np.empty(part_count, np.int32), np.empty(part_count, np.int32)
        sums = np.empty(part_count, np.int64)
        for template in range(len(keys)):
            if pattern_count + part_count > len(counts):
                counts, pattern_table = _enlarged(counts, pattern_table, pattern_count + part_count)
            for slot in range(len(table)):
                table[slot, 1] = -1
            distinct = np.int64(0)
            for part in range(part_count):
                sums[distinct], latest[distinct] = 0, -1
                number = number_of(table, keys[template, part], distinct)
                distinct += number == distinct
                sums[number] += part_signatures[part]
                earlier[part], latest[number] = latest[number], part
            for place in range(int(distinct)):
                if not sums[place]:
                    continue
                part, pattern = latest[place], number_of(pattern_table, sums[place], pattern_count)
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
    sites: Sites, families: CompiledFamilies, family: int, signatures: Ints
) -> tuple[Ints, Ints, Ints]:
    """The parts that candidates differ in: keys [template, part], signatures, and counts."""
    parts, examples = find_parts(sites, families, family)
    holders = sites.holders
    sums, places = np.zeros(len(examples), np.int64), np.empty(len(examples), np.int32)
    for site in range(len(parts)):
        if parts[site] >= 0:
            sums[parts[site]] += signatures[site]
    varying = 0
    for part in range(len(examples)):
        places[part] = varying if sums[part] else -1
        sums[varying], examples[varying] = sums[part], examples[part]
        varying += places[part] >= 0
    counts = np.zeros((varying, holders.shape[1]), np.int8)
    for site in range(len(parts)):
        place = places[parts[site]] if parts[site] >= 0 else -1
        if place >= 0:
            for candidate in range(holders.shape[1]):
                counts[place, candidate] += holders[site, candidate]
    first, last = families.starts[family], families.starts[family + 1]
    return read_keys(sites, examples[:varying], families.templates, first, last), sums, counts


@kernel
def _enlarged(counts: Ints, table: Ints, needed: Whole) -> tuple[Ints, Ints]:
    larger, larger_table = np.zeros((2 * needed, counts.shape[1]), np.int8), new_table(2 * needed)
    for slot in range(len(table)):
        pattern = table[slot, 1]
        if pattern >= 0:
            number_of(larger_table, table[slot, 0], pattern)
            for candidate in range(counts.shape[1]):
                larger[pattern, candidate] = counts[pattern, candidate]
    return larger, larger_table


@kernel
def _group(features: Ints, patterns: Ints, pattern_count: Whole) -> tuple[Ints, Ints]:
    """Sort features by their patterns, and say where each pattern's start."""
    grouped, starts = np.empty(len(features), np.int32), np.zeros(pattern_count + 2, np.int32)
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
def _backward(features: Ints, starts: Ints, counts: Ints, slopes: Floats, gradient: Floats) -> None:
    for pattern in range(len(counts)):
        slope = 0.0
        for candidate in range(len(slopes)):
            slope += slopes[candidate] * counts[pattern, candidate]
        for place in range(starts[pattern], starts[pattern + 1]):
            if features[place] >= 0:
                gradient[features[place] >> 2] += slope
