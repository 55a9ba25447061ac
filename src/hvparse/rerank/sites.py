"""The places in a list's trees where features look, and what they can see there.

A site is a node under a parent, or a candidate's root. From it, an attribute such as
`parent.last.word` reads a relative (the parent), one of its anchors (its last word), and one of
that word's attributes. The relative defaults to the node itself and the anchor to its head word.
"""

from typing import NamedTuple

import numpy as np

from hvparse.ml.hashing import Whole, mix, text_key
from hvparse.rerank.words import WORD_ATTRIBUTES, packed_attributes
from hvparse.runtime.kernel import Floats, Ints, kernel
from hvparse.trees.forest import ARITY, END, FIRST_LINK, LABEL, START, WORD, Forest
from hvparse.trees.heads import HeadRules

# Siblings: `head` heads the parent, and `inner` and `outer` are next towards and away from it.
RELATIVES = ("self", "parent", "head", "left", "right", "left2", "inner", "outer", "link")
SELF, PARENT, HEAD, LEFT, RIGHT, LEFT2, INNER, OUTER, LINK = range(len(RELATIVES))
# `object` heads the head word's first modifier to the right, as a preposition's noun does.
ANCHORS = ("", "first", "last", "object", "before", "after", "before2", "after2")
_HEAD_WORD, _FIRST, _LAST, _OBJECT, _BEFORE, _AFTER, _BEFORE2, _AFTER2 = range(len(ANCHORS))
NODE_ATTRIBUTES = ("label", "rule", "tagged_rule", "spine", "length", "rest", "outline", "tags")
_LABEL, _RULE, _TAGGED_RULE, _SPINE, _LENGTH, _REST, _OUTLINE, _TAGS = range(len(NODE_ATTRIBUTES))
LINK_ATTRIBUTES = ("side", "distance", "siblings", "marks", "parallel", "balance")
_SIDE, _DISTANCE, _SIBLINGS, _MARKS, _PARALLEL, _BALANCE = range(len(LINK_ATTRIBUTES))
# Bits that say which families of features apply at a site.
PHRASES, WORDS, MODIFIERS = 1, 2, 4
KINDS = {"phrases": PHRASES, "words": WORDS, "modifiers": MODIFIERS, "children": PHRASES | WORDS}

_NODE_WIDTH, _WORD_WIDTH, _LINK_WIDTH = map(
    len, (NODE_ATTRIBUTES, WORD_ATTRIBUTES, LINK_ATTRIBUTES)
)
ROW_WIDTH = _NODE_WIDTH + len(ANCHORS) * _WORD_WIDTH
_TAG, _MARK, _SHAPE = (WORD_ATTRIBUTES.index(name) for name in ("tag", "mark", "shape"))

# Each attribute's relative, and its column in that relative's row.
ATTRIBUTES = {name: (LINK, column) for column, name in enumerate(LINK_ATTRIBUTES)} | {
    f"{relative}.{name}".removeprefix("self."): (number, column)
    for number, relative in enumerate(RELATIVES[:LINK])
    for column, name in enumerate(
        NODE_ATTRIBUTES
        + tuple(f"{anchor}.{name}".lstrip(".") for anchor in ANCHORS for name in WORD_ATTRIBUTES)
    )
}


class Sites(NamedTuple):
    """One site for each link of a forest, in order, and then one for each root."""

    values: Ints  # A row for each node, a row of zeros for no node, then a row for each site.
    rows: Ints  # [site, relative]: where each relative's row starts in `values`.
    kinds: Ints  # [site]
    holders: Ints  # [site, candidate]: 1 where it has the site.
    heads: Ints  # [node]: the head's position among the children.
    head_words: Ints  # [node]: the head word's position in the sentence.
    sentence: Ints  # [word, attribute], as the first stage's best candidate tags it.
    nodes: Ints  # These three are the forest's.
    links: Ints
    roots: Ints

    def labels(self) -> Ints:
        """[node]: the key of its label."""
        return self.values[_LABEL : len(self.nodes) * ROW_WIDTH : ROW_WIDTH]

    def totals(self, nodes: Ints, scores: Floats) -> Floats:
        """[candidate]: the sum of the scores of those of `nodes` that it has."""
        by_node = np.zeros(len(self.nodes))
        by_node[nodes] = scores
        return _weighted_sum(by_node[np.concatenate([self.links, self.roots])], self.holders)

    def signatures(self) -> Ints:
        """[site]: keys that add up as rows of `holders` do: to 0 if all candidates are equal."""
        return _signatures(self.holders)


def find_sites(forest: Forest, rules: HeadRules, favourite: int = 0) -> Sites:
    """Words outside a node are seen with the tags that the `favourite` candidate gives them."""
    symbols, nodes, links = forest.symbols, forest.nodes, forest.links
    leaves = np.flatnonzero(nodes[:, WORD] >= 0)
    packed = [
        packed_attributes(symbols[word], symbols[tag])
        for tag, word in nodes[leaves, : WORD + 1].tolist()
    ]
    words = np.frombuffer(b"".join([*packed, bytes(8 * _WORD_WIDTH)]), np.int64)
    words = words.reshape(-1, _WORD_WIDTH)
    site_count = len(links) + len(forest)
    sites = Sites(
        np.zeros((len(nodes) + 1) * ROW_WIDTH + site_count * _LINK_WIDTH, np.int64),
        np.full((site_count, len(RELATIVES)), len(nodes) * ROW_WIDTH, np.int32),
        np.empty(site_count, np.int8),
        np.zeros((site_count, len(forest)), np.int8),
        rules.heads(forest),
        np.empty(len(nodes), np.int32),
        words[leaves.searchsorted(forest.leaves(favourite))],
        nodes,
        links,
        forest.roots,
    )
    marks_before = np.cumsum([0, *(sites.sentence[:, _MARK] != 0).tolist(), 0])
    table = sites.values[: (len(nodes) + 1) * ROW_WIDTH].reshape(-1, ROW_WIDTH)
    _describe_nodes(sites, table, np.array([text_key(symbol) for symbol in symbols]), words)
    _describe_surroundings(nodes, sites.sentence, marks_before, table)
    _describe_links(sites, marks_before, table)
    _find_holders(nodes, links, forest.roots, sites.holders)
    return sites


@kernel
def _bucket(count: Whole) -> np.int64:
    """Small counts stay apart; larger ones share ever wider buckets, up to 9."""
    return np.int64(min(count, 5) + (count > 6) + (count > 9) + (count > 14) + (count > 22))


@kernel
def _anchor(table: Ints, node: int, anchor: int, words: Ints, word: Whole) -> None:
    for column in range(_WORD_WIDTH):
        table[node, _NODE_WIDTH + anchor * _WORD_WIDTH + column] = words[word, column]


@kernel
def _describe_nodes(sites: Sites, table: Ints, labels: Ints, words: Ints) -> None:
    """What lies inside each node. table: [node + 1, column]; words: [leaf + 1, attribute]."""
    nodes, links, heads, head_words = sites.nodes, sites.links, sites.heads, sites.head_words
    anchors = np.empty((len(nodes), _BEFORE), np.int32)
    leaf, no_word = 0, len(words) - 1
    for node in range(len(nodes)):
        row, arity, first = table[node], nodes[node, ARITY], nodes[node, FIRST_LINK]
        label = labels[nodes[node, LABEL]]
        row[_LABEL] = row[_SPINE] = row[_TAGS] = label
        row[_LENGTH] = _bucket(nodes[node, END] - nodes[node, START])
        if not arity:
            anchors[node, _HEAD_WORD] = anchors[node, _FIRST] = anchors[node, _LAST] = leaf
            anchors[node, _OBJECT], head_words[node] = no_word, nodes[node, START]
            leaf += 1
            continue
        head = links[first + heads[node]]
        anchors[node, _HEAD_WORD], head_words[node] = anchors[head, _HEAD_WORD], head_words[head]
        anchors[node, _FIRST] = anchors[links[first], _FIRST]
        anchors[node, _LAST] = anchors[links[first + arity - 1], _LAST]
        anchors[node, _OBJECT] = anchors[head, _OBJECT]
        if anchors[node, _OBJECT] == no_word and heads[node] + 1 < arity:
            anchors[node, _OBJECT] = anchors[links[first + heads[node] + 1], _HEAD_WORD]
        rule = tagged_rule = outline = label
        tags = np.int64(0)
        for child in links[first : first + arity]:
            rule = mix(rule, table[child, _LABEL])
            tagged_rule = mix(tagged_rule + words[anchors[child, _HEAD_WORD], _TAG], rule)
            outline = mix(outline, table[child, _RULE] + table[child, _LABEL])
            tags = mix(tags, table[child, _TAGS])
        row[_RULE], row[_TAGGED_RULE], row[_OUTLINE], row[_TAGS] = rule, tagged_rule, outline, tags
        same = table[head, _LABEL] == label
        row[_SPINE] = table[head, _SPINE] if same else mix(label, table[head, _SPINE])
    for node in range(len(nodes)):
        for anchor in range(_BEFORE):
            _anchor(table, node, anchor, words, anchors[node, anchor])


@kernel
def _describe_surroundings(nodes: Ints, sentence: Ints, marks_before: Ints, table: Ints) -> None:
    """What lies around each node. marks_before: [word + 2], counts of punctuation."""
    length = len(sentence)
    for node in range(len(nodes)):
        start, end = nodes[node, START], nodes[node, END]
        table[node, _REST] = _bucket(length - end - marks_before[length] + marks_before[end])
        for anchor in range(_BEFORE, _AFTER2 + 1):
            step, after = divmod(anchor - _BEFORE, 2)
            position = end + step if after else start - 1 - step
            if 0 <= position < length:
                _anchor(table, node, anchor, sentence, np.int32(position))


@kernel
def _describe_links(sites: Sites, marks_before: Ints, table: Ints) -> None:
    """Each site's kind, its relatives, and how it stands to them."""
    values, rows, kinds = sites.values, sites.rows, sites.kinds
    nodes, links, heads, head_words = sites.nodes, sites.links, sites.heads, sites.head_words
    for site in range(len(rows)):
        node = links[site] if site < len(links) else sites.roots[site - len(links)]
        rows[site, SELF] = node * ROW_WIDTH
        rows[site, LINK] = table.size + site * _LINK_WIDTH
        kinds[site] = MODIFIERS | (PHRASES if nodes[node, ARITY] else WORDS)
    for parent in range(len(nodes)):
        arity, first = nodes[parent, ARITY], nodes[parent, FIRST_LINK]
        for position in range(arity):
            site, head = first + position, links[first + heads[parent]]
            node, link = links[site], rows[site, LINK]
            rows[site, PARENT], rows[site, HEAD] = parent * ROW_WIDTH, head * ROW_WIDTH
            if position > 0:
                rows[site, LEFT] = links[site - 1] * ROW_WIDTH
            if position + 1 < arity:
                rows[site, RIGHT] = links[site + 1] * ROW_WIDTH
            if position > 1:
                other = links[site - 2]
                rows[site, LEFT2] = other * ROW_WIDTH
                parallel = 0
                for column in (_LABEL, _RULE, _OUTLINE, _TAGS, _NODE_WIDTH, _NODE_WIDTH + _SHAPE):
                    parallel = 2 * parallel + (table[node, column] == table[other, column])
                values[link + _PARALLEL] = parallel
                values[link + _BALANCE] = table[node, _LENGTH] - table[other, _LENGTH]
            if position == heads[parent]:
                kinds[site] ^= MODIFIERS
                continue
            after = position > heads[parent]
            rows[site, INNER] = rows[site, LEFT if after else RIGHT]
            rows[site, OUTER] = rows[site, RIGHT if after else LEFT]
            values[link + _SIDE] = 1 + after
            values[link + _DISTANCE] = _bucket(abs(head_words[node] - head_words[head]))
            values[link + _SIBLINGS] = min(abs(position - heads[parent]), 3)
            marks = marks_before[head_words[node]] - marks_before[head_words[head]]
            values[link + _MARKS] = min(abs(marks), 3)


@kernel
def _find_holders(nodes: Ints, links: Ints, roots: Ints, holders: Ints) -> None:
    of_node = np.zeros((len(nodes), holders.shape[1]), np.int8)
    for candidate in range(len(roots)):
        of_node[roots[candidate], candidate] = holders[len(links) + candidate, candidate] = 1
    for node in range(len(nodes) - 1, -1, -1):
        for link in range(nodes[node, FIRST_LINK], nodes[node, FIRST_LINK] + nodes[node, ARITY]):
            child = links[link]
            for candidate in range(holders.shape[1]):
                holders[link, candidate] = of_node[node, candidate]
                of_node[child, candidate] += of_node[node, candidate]


@kernel
def _signatures(holders: Ints) -> Ints:
    keys = np.zeros(holders.shape[1], np.int64)
    for candidate in range(1, len(keys)):
        keys[candidate] = mix(mix(candidate, candidate), candidate)
        keys[0] -= keys[candidate]
    signatures = np.zeros(len(holders), np.int64)
    for site in range(len(holders)):
        for candidate in range(len(keys)):
            signatures[site] += holders[site, candidate] * keys[candidate]
    return signatures


@kernel
def _weighted_sum(by_site: Floats, holders: Ints) -> Floats:
    totals = np.zeros(holders.shape[1])
    for site in range(len(by_site)):
        for candidate in range(len(totals)):
            totals[candidate] += by_site[site] * holders[site, candidate]
    return totals
