"""Feature templates: which attributes of a site each feature joins."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hvparse.ml.hash_table import new_table, number_of
from hvparse.ml.hashing import mix, text_key
from hvparse.rerank.sites import ATTRIBUTES, KINDS, Sites
from hvparse.runtime.kernel import Ints, kernel


class Family(NamedTuple):
    """Templates that look at much the same things, so that many sites share all their features."""

    sites: str  # One of KINDS.
    templates: Sequence[str]  # Each names attributes, with spaces between.


class Reads(NamedTuple):
    """Lists of attributes, in the form that kernels take."""

    starts: Ints  # [list + 1]
    places: Ints  # [attribute, (relative, column)]
    seeds: Ints  # [list]


class CompiledFamilies(NamedTuple):
    kinds: Ints  # [family]
    views: Reads  # For each family, all that its templates read.
    starts: Ints  # [family + 1]: where its templates start.
    templates: Reads


def compile_families(families: Sequence[Family]) -> CompiledFamilies:
    views = [" ".join(sorted(set(" ".join(family.templates).split()))) for family in families]
    return CompiledFamilies(
        np.array([KINDS[family.sites] for family in families], np.int64),
        _compile(views, views),
        np.cumsum([0, *(len(family.templates) for family in families)]),
        _compile(
            [template for family in families for template in family.templates],
            [f"{family.sites} {template}" for family in families for template in family.templates],
        ),
    )


def _compile(lists: list[str], names: list[str]) -> Reads:
    places = [ATTRIBUTES[name] for names in lists for name in names.split()]
    return Reads(
        np.cumsum([0, *(len(names.split()) for names in lists)]),
        np.array(places, np.int64).reshape(-1, 2),
        np.array([text_key(name) for name in names], np.int64),
    )


@kernel
def read_keys(sites: Sites, chosen: Ints, reads: Reads, first: int, last: int) -> Ints:
    """[list, chosen site]: a key for what each list from `first` up to `last` sees at a site."""
    values, rows = sites.values, sites.rows
    starts, places, seeds = reads
    keys = np.empty((last - first, len(chosen)), np.int64)
    for number in range(first, last):
        own = keys[number - first]
        for place in range(len(chosen)):
            own[place] = seeds[number]
        for read in range(starts[number], starts[number + 1]):
            # Unsigned indices spare this, the hottest loop, Numba's tests for negative ones.
            relative, column = np.uint32(places[read, 0]), places[read, 1]
            for place in range(len(chosen)):
                value = values[np.uint32(rows[np.uint32(chosen[place]), relative] + column)]
                own[place] = own[place] * 0x5851F42D4C957F2D + value
        for place in range(len(chosen)):
            own[place] = mix(own[place], own[place] >> 32)
    return keys


@kernel
def find_parts(sites: Sites, families: CompiledFamilies, family: int) -> tuple[Ints, Ints]:
    """A part is a set of sites that look the same to a family.

    Returns each site's part, or -1 where the family does not apply, and a site of each part.
    """
    parts, examples = np.empty(len(sites.kinds), np.int32), np.empty(len(sites.kinds), np.int32)
    count = 0
    for site in range(len(parts)):
        parts[site], examples[count] = -1, site
        count += sites.kinds[site] & families.kinds[family] != 0
    keys = read_keys(sites, examples[:count], families.views, family, family + 1)
    table = new_table(2 * count)
    part_count = np.int64(0)
    for place in range(count):
        site = examples[place]
        parts[site] = number_of(table, keys[0, place], part_count)
        if parts[site] == part_count:
            examples[part_count] = site
            part_count += 1
    return parts, examples[:part_count]
