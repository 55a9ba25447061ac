"""The log-linear model whose words have hidden values, which are summed out.

From Koo and Collins (2005, "Hidden-variable models for discriminative reranking"):

    score(tree) = log of the sum over assignments h of exp(sum over dependencies (g, m) of
                  weights . features(tree, g, m, h[g], h[m]))

A word's domain is a few values for each of its classes: its spelling, its tag or its supersenses.
A factor joins a modifier m to its governor g, and is tiled by the pairs of their classes. A feature
has one weight that all values share, and one for each value or pair of values in its scope.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hvparse.ml.hashing import mix
from hvparse.rerank.contexts import ATTRIBUTES, HEAD, SELF, Contexts
from hvparse.rerank.linear import Backward
from hvparse.rerank.propagation import ABSORBED, FACTOR, KEPT, exponentiate, inside, outside
from hvparse.rerank.templates import Family, compile_families, find_parts, read_keys
from hvparse.rerank.vocabulary import BOTH, GOVERNOR, MODIFIER, feature_key
from hvparse.rerank.words import WORD_ATTRIBUTES, word_attributes
from hvparse.runtime.kernel import Floats, Ints, kernel
from hvparse.trees.forest import ARITY, FIRST_LINK

MOST_VALUES = 16
_ENDS = np.array([HEAD, SELF])
_TILE_FACTOR, _TOP, _LEFT, _HEIGHT, _WIDTH = range(5)


class Domain(NamedTuple):
    classes: Sequence[str]  # Word attributes; each one that a word has is a class.
    values: int  # For each class.
    tag_values: int  # For a class that is the word's tag.
    modifier_templates: Sequence[str]
    governor_templates: Sequence[str]
    pair_templates: Sequence[str]


class Factors(NamedTuple):
    """A list's candidates as steps of belief propagation. Item 0 governs the roots."""

    features: Ints  # [tile, template]
    tiles: Ints  # [tile, 5]: its factor, and the block of that factor's values that it covers.
    shapes: Ints  # [factor, (governor's values, modifier's values)]
    steps: Ints  # [step, 3]
    last_items: Ints  # [candidate]
    word_count: int  # Item 0, then one for each leaf of the forest, in order.


class HiddenModel:
    def __init__(self, domain: Domain) -> None:
        if not 0 < len(domain.classes) == len(set(domain.classes) & set(WORD_ATTRIBUTES)):
            raise ValueError("the classes are not distinct word attributes")
        counts = domain.values, domain.tag_values
        if not all(type(count) is int and 1 <= count <= MOST_VALUES for count in counts):
            raise ValueError("the number of hidden values is out of range")
        self.domain = domain
        self._side = side = max(domain.values, domain.tag_values)
        self.widths = (1, 1 + side, 1 + side, 1 + side * side)
        by_scope = {
            MODIFIER: domain.modifier_templates,
            GOVERNOR: domain.governor_templates,
            BOTH: domain.pair_templates,
        }
        self._scopes = np.array(
            [scope for scope, group in by_scope.items() for _ in group], np.int64
        )
        templates = [template for group in by_scope.values() for template in group]
        # A last template, which is no feature, keeps apart the factors whose domains differ.
        seen = [f"{name} head.{name}" for name in ("tag", *domain.classes)]
        self._family = compile_families([Family("modifiers", [*templates, " ".join(seen)])])
        self._columns = np.array([ATTRIBUTES[name][1] for name in ("tag", *domain.classes)])

    def encode(self, contexts: Contexts) -> Factors:
        domain = self.domain
        factor_of, representatives = find_parts(contexts, self._family, 0)
        template_keys = read_keys(
            contexts, representatives, self._family.templates, 0, len(self._scopes)
        )
        rows = contexts.rows[representatives[:, None], _ENDS]
        classes = contexts.values.take(rows[:, :, None] + self._columns)
        return Factors(
            *_tile(classes, template_keys, self._scopes, domain.values, domain.tag_values),
            *_order_steps(contexts, factor_of),
        )

    def score(self, factors: Factors, weights: Floats) -> tuple[Floats, Backward]:
        potentials, messages, log_sums = self._inside(factors, weights)

        def backward(score_gradients: Floats, gradient: Floats) -> None:
            _, pairs = self._outside(factors, potentials, messages, score_gradients)
            _scatter(factors.features, factors.tiles, self._side, pairs, gradient)

        return log_sums[factors.last_items], backward

    def posteriors(self, factors: Factors, weights: Floats, candidate: int) -> Floats:
        """[leaf, value]: the posteriors of one candidate's words; other leaves get zeros."""
        potentials, messages, _ = self._inside(factors, weights)
        chosen = np.zeros(len(factors.last_items))
        chosen[candidate] = 1
        beliefs, _ = self._outside(factors, potentials, messages, chosen)
        return beliefs[1 : factors.word_count]

    def value_names(self, word: str, tag: str) -> list[tuple[str, int]]:
        """A word's domain, as (class, number), in the order of its posterior."""
        attributes = word_attributes(word, tag)
        classes = [attributes[name] for name in self.domain.classes if attributes[name]]
        count = self.domain.tag_values if tag in classes[:1] else self.domain.values
        return [(name, number) for name in classes for number in range(1, count + 1)]

    def _inside(self, factors: Factors, weights: Floats) -> tuple[Floats, Floats, Floats]:
        most = factors.shapes.max()
        potentials = np.empty((len(factors.shapes), most, most))
        _gather(factors.features, factors.tiles, self._side, weights, potentials)
        scales = exponentiate(potentials, factors.shapes)
        return potentials, *inside(
            factors.steps, factors.word_count, factors.shapes, potentials, scales
        )

    def _outside(
        self, factors: Factors, potentials: Floats, messages: Floats, shares: Floats
    ) -> tuple[Floats, Floats]:
        beliefs = np.zeros(messages.shape)
        beliefs[factors.last_items, 0] = shares
        return beliefs, outside(factors.steps, factors.shapes, potentials, messages, beliefs)


@kernel
def _tile(
    classes: Ints, template_keys: Ints, scopes: Ints, values: int, tag_values: int
) -> tuple[Ints, Ints, Ints]:
    """classes: [factor, (governor, modifier), 1 + class], tag first and 0 for none;
    template_keys: [template, factor]; scopes: [template]. Returns features, tiles and shapes.
    """
    shapes = np.empty((len(classes), 2), np.int32)
    sizes = np.empty((len(classes), 2), np.int32)
    tile_count = 0
    for factor in range(len(classes)):
        tiles_here = 1
        for end in range(2):
            count = 1
            for column in range(2, classes.shape[2]):
                count += classes[factor, end, column] != 0
            tag = classes[factor, end, 0]
            first = classes[factor, end, 1]
            sizes[factor, end] = 1 if first == 0 else tag_values if first == tag else values
            shapes[factor, end] = count * sizes[factor, end]
            tiles_here *= count
        tile_count += tiles_here
    features = np.empty((tile_count, len(scopes)), np.int32)
    tiles = np.empty((tile_count, 5), np.int32)
    tile = 0
    for factor in range(len(classes)):
        height = sizes[factor, 0]
        width = sizes[factor, 1]
        for row in range(shapes[factor, 0] // height):
            for column in range(shapes[factor, 1] // width):
                tiles[tile, _TILE_FACTOR] = factor
                tiles[tile, _TOP] = row * height
                tiles[tile, _HEIGHT] = height
                tiles[tile, _LEFT] = column * width
                tiles[tile, _WIDTH] = width
                for template in range(len(scopes)):
                    key = template_keys[template, factor]
                    scope = scopes[template]
                    if scope & GOVERNOR:
                        key = mix(key, classes[factor, 0, 1 + row])
                    if scope & MODIFIER:
                        key = mix(key, classes[factor, 1, 1 + column])
                    features[tile, template] = feature_key(key, scope)
                tile += 1
    return features, tiles, shapes


@kernel
def _order_steps(contexts: Contexts, factor_of: Ints) -> tuple[Ints, Ints, int]:
    """factor_of: [context]. Returns steps, each candidate's last item, and the count of words."""
    nodes = contexts.nodes
    links = contexts.links
    roots = contexts.roots
    word_count = 1
    step_count = len(roots)
    for node in range(len(nodes)):
        word_count += nodes[node, ARITY] == 0
        step_count += max(nodes[node, ARITY] - 1, 0)
    steps = np.empty((step_count, 3), np.int32)
    item_of = np.empty(len(nodes), np.int32)
    word = step = 0
    for node in range(len(nodes)):
        first = nodes[node, FIRST_LINK]
        arity = nodes[node, ARITY]
        word += arity == 0
        head = first + contexts.heads[node]
        item_of[node] = item_of[links[head]] if arity else word
        for link in range(first, first + arity):
            if link != head:
                steps[step, KEPT] = item_of[node]
                steps[step, ABSORBED] = item_of[links[link]]
                steps[step, FACTOR] = factor_of[link]
                item_of[node] = word_count + step
                step += 1
    last_items = np.empty(len(roots), np.int32)
    for candidate in range(len(roots)):
        steps[step, KEPT] = 0
        steps[step, ABSORBED] = item_of[roots[candidate]]
        steps[step, FACTOR] = factor_of[len(links) + candidate]
        last_items[candidate] = word_count + step
        step += 1
    return steps, last_items, word_count


@kernel
def _gather(features: Ints, tiles: Ints, side: int, weights: Floats, potentials: Floats) -> None:
    """Sum each tile's weights into the log-potentials [factor, governor's value, modifier's]."""
    sums = np.empty((4, 1 + side * side))  # [scope, weight]
    for tile in range(len(tiles)):
        sums[:] = 0.0
        for address in features[tile]:
            if address >= 0:
                scope = np.uint32(address & 3)
                start = np.uint32(address >> 2)
                for weight in range(np.uint32(1 + (side * side if scope == BOTH else side))):
                    sums[scope, weight] += weights[start + weight]
        shared = sums[MODIFIER, 0] + sums[GOVERNOR, 0] + sums[BOTH, 0]
        factor = tiles[tile, _TILE_FACTOR]
        top = tiles[tile, _TOP]
        left = tiles[tile, _LEFT]
        for row in range(tiles[tile, _HEIGHT]):
            for column in range(tiles[tile, _WIDTH]):
                single = sums[GOVERNOR, 1 + row] + sums[MODIFIER, 1 + column]
                pair = sums[BOTH, 1 + row * side + column]
                potentials[factor, top + row, left + column] = shared + single + pair


@kernel
def _scatter(features: Ints, tiles: Ints, side: int, pairs: Floats, gradient: Floats) -> None:
    """The transpose of `_gather`: add the log-potentials' gradients to the weights'."""
    sums = np.empty((4, 1 + side * side))
    for tile in range(len(tiles)):
        sums[:] = 0.0
        factor = tiles[tile, _TILE_FACTOR]
        top = tiles[tile, _TOP]
        left = tiles[tile, _LEFT]
        shared = 0.0
        for row in range(tiles[tile, _HEIGHT]):
            for column in range(tiles[tile, _WIDTH]):
                of_pair = pairs[factor, top + row, left + column]
                shared += of_pair
                sums[GOVERNOR, 1 + row] += of_pair
                sums[MODIFIER, 1 + column] += of_pair
                sums[BOTH, 1 + row * side + column] = of_pair
        sums[MODIFIER, 0] = sums[GOVERNOR, 0] = sums[BOTH, 0] = shared
        for address in features[tile]:
            if address >= 0:
                scope = np.uint32(address & 3)
                start = np.uint32(address >> 2)
                for weight in range(np.uint32(1 + (side * side if scope == BOTH else side))):
                    gradient[start + weight] += sums[scope, weight]
