"""Feature templates: which attributes of a context each feature joins."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hvparse.ml.hash_table import new_table, number_of
from hvparse.ml.hashing import mix, text_key
from hvparse.rerank.contexts import ATTRIBUTES, KINDS, Contexts
from hvparse.runtime.kernel import Ints, kernel


class Family(NamedTuple):
    """Templates that read much the same attributes, so many contexts share all their features."""

    kind: str  # The contexts that it applies in: one of KINDS.
    templates: Sequence[str]  # Each names attributes, with spaces between.


class AttributeLists(NamedTuple):
    """Lists of attributes, in the form that kernels take."""

    starts: Ints  # [list + 1]
    places: Ints  # [attribute, (relative, column)]
    seeds: Ints  # [list]


class CompiledFamilies(NamedTuple):
    kinds: Ints  # [family]
    inputs: AttributeLists  # For each family, all that its templates read.
    starts: Ints  # [family + 1]: where its templates start.
    templates: AttributeLists


def compile_families(families: Sequence[Family]) -> CompiledFamilies:
    inputs = [" ".join(sorted(set(" ".join(family.templates).split()))) for family in families]
    return CompiledFamilies(
        np.array([KINDS[family.kind] for family in families], np.int64),
        _compile(inputs, inputs),
        np.cumsum([0, *(len(family.templates) for family in families)]),
        _compile(
            [template for family in families for template in family.templates],
            [f"{family.kind} {template}" for family in families for template in family.templates],
        ),
    )


def _compile(lists: list[str], names: list[str]) -> AttributeLists:
    places = [ATTRIBUTES[name] for names in lists for name in names.split()]
    return AttributeLists(
        np.cumsum([0, *(len(names.split()) for names in lists)]),
        np.array(places, np.int64).reshape(-1, 2),
        np.array([text_key(name) for name in names], np.int64),
    )


@kernel
def read_keys(
    contexts: Contexts, chosen: Ints, lists: AttributeLists, first: int, last: int
) -> Ints:
    """[list, chosen context]: a key for what each list from `first` up to `last` reads there."""
    values = contexts.values
    rows = contexts.rows
    starts, places, seeds = lists
    keys = np.empty((last - first, len(chosen)), np.int64)
    for number in range(first, last):
        own = keys[number - first]
        for place in range(len(chosen)):
            own[place] = seeds[number]
        for read in range(starts[number], starts[number + 1]):
            # Unsigned indices spare this, the hottest loop, Numba's tests for negative ones.
            relative = np.uint32(places[read, 0])
            column = places[read, 1]
            for place in range(len(chosen)):
                value = values[np.uint32(rows[np.uint32(chosen[place]), relative] + column)]
                own[place] = own[place] * 0x5851F42D4C957F2D + value
        for place in range(len(chosen)):
            own[place] = mix(own[place], own[place] >> 32)
    return keys


@kernel
def find_parts(contexts: Contexts, families: CompiledFamilies, family: int) -> tuple[Ints, Ints]:
    """A part is a set of contexts that look the same to a family.

    Returns each context's part, or -1 where the family does not apply, and a context of each part.
    """
    parts = np.empty(len(contexts.kinds), np.int32)
    representatives = np.empty(len(contexts.kinds), np.int32)
    count = 0
    for context in range(len(parts)):
        parts[context] = -1
        representatives[count] = context
        count += contexts.kinds[context] & families.kinds[family] != 0
    keys = read_keys(contexts, representatives[:count], families.inputs, family, family + 1)
    table = new_table(2 * count)
    part_count = np.int64(0)
    for place in range(count):
        context = representatives[place]
        parts[context] = number_of(table, keys[0, place], part_count)
        if parts[context] == part_count:
            representatives[part_count] = context
            part_count += 1
    return parts, representatives[:part_count]
