"""Feature contexts: the places in a list's trees where templates apply, and what they see.

A context is a node under a parent, or a candidate's root. From it, an attribute such as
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
# Bits that say which families of features apply at a context.
PHRASES = 1
WORDS = 2
MODIFIERS = 4
KINDS = {"phrases": PHRASES, "words": WORDS, "modifiers": MODIFIERS, "children": PHRASES | WORDS}

_NODE_WIDTH = len(NODE_ATTRIBUTES)
_WORD_WIDTH = len(WORD_ATTRIBUTES)
_LINK_WIDTH = len(LINK_ATTRIBUTES)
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


class Contexts(NamedTuple):
    """One context for each link of a forest, in order, and then one for each root."""

    values: Ints  # A row for each node, a row of zeros for no node, then a row for each context.
    rows: Ints  # [context, relative]: where each relative's row starts in `values`.
    kinds: Ints  # [context]
    membership: Ints  # [context, candidate]: 1 where the candidate has the context.
    heads: Ints  # [node]: the head's position among the children.
    head_words: Ints  # [node]: the head word's position in the sentence.
    sentence: Ints  # [word, attribute], as the first stage's best candidate tags it.
    nodes: Ints  # These three are the forest's.
    links: Ints
    roots: Ints

    def labels(self) -> Ints:
        """[node]: the key of its label."""
        return self.values[_LABEL : len(self.nodes) * ROW_WIDTH : ROW_WIDTH]

    def totals(self, scores: Floats) -> Floats:
        """[candidate]: the sum of the scores [context] of the contexts that it has."""
        return _weighted_sum(scores, self.membership)

    def signatures(self) -> Ints:
        """[context]: a linear hash of `membership`'s rows, 0 where all candidates are equal."""
        return _signatures(self.membership)


def find_contexts(forest: Forest, rules: HeadRules, favourite: int = 0) -> Contexts:
    """Words outside a node are seen with the tags that the `favourite` candidate gives them."""
    symbols = forest.symbols
    nodes = forest.nodes
    links = forest.links
    leaves = np.flatnonzero(nodes[:, WORD] >= 0)
    packed = [
        packed_attributes(symbols[word], symbols[tag])
        for tag, word in nodes[leaves, : WORD + 1].tolist()
    ]
    words = np.frombuffer(b"".join([*packed, bytes(8 * _WORD_WIDTH)]), np.int64)
    words = words.reshape(-1, _WORD_WIDTH)
    context_count = len(links) + len(forest)
    contexts = Contexts(
        values=np.zeros((len(nodes) + 1) * ROW_WIDTH + context_count * _LINK_WIDTH, np.int64),
        rows=np.full((context_count, len(RELATIVES)), len(nodes) * ROW_WIDTH, np.int32),
        kinds=np.empty(context_count, np.int8),
        membership=np.zeros((context_count, len(forest)), np.int8),
        heads=rules.heads(forest),
        head_words=np.empty(len(nodes), np.int32),
        sentence=words[leaves.searchsorted(forest.leaves(favourite))],
        nodes=nodes,
        links=links,
        roots=forest.roots,
    )
    marks_before = np.cumsum([0, *(contexts.sentence[:, _MARK] != 0).tolist(), 0])
    table = contexts.values[: (len(nodes) + 1) * ROW_WIDTH].reshape(-1, ROW_WIDTH)
    _describe_nodes(contexts, table, np.array([text_key(symbol) for symbol in symbols]), words)
    _describe_surroundings(nodes, contexts.sentence, marks_before, table)
    _describe_links(contexts, marks_before, table)
    _find_membership(nodes, links, forest.roots, contexts.membership)
    return contexts


@kernel
def _bucket(count: Whole) -> np.int64:
    """Small counts stay apart; larger ones share ever wider buckets, up to 9."""
    return np.int64(min(count, 5) + (count > 6) + (count > 9) + (count > 14) + (count > 22))


@kernel
def _anchor(table: Ints, node: int, anchor: int, words: Ints, word: Whole) -> None:
    for column in range(_WORD_WIDTH):
        table[node, _NODE_WIDTH + anchor * _WORD_WIDTH + column] = words[word, column]


@kernel
def _describe_nodes(contexts: Contexts, table: Ints, labels: Ints, words: Ints) -> None:
    """What lies inside each node. table: [node + 1, column]; words: [leaf + 1, attribute]."""
    nodes = contexts.nodes
    links = contexts.links
    heads = contexts.heads
    head_words = contexts.head_words
    anchors = np.empty((len(nodes), _BEFORE), np.int32)
    leaf = 0
    no_word = len(words) - 1
    for node in range(len(nodes)):
        row = table[node]
        arity = nodes[node, ARITY]
        first = nodes[node, FIRST_LINK]
        label = labels[nodes[node, LABEL]]
        row[_LABEL] = row[_SPINE] = row[_TAGS] = label
        row[_LENGTH] = _bucket(nodes[node, END] - nodes[node, START])
        if not arity:
            anchors[node, _HEAD_WORD] = anchors[node, _FIRST] = anchors[node, _LAST] = leaf
            anchors[node, _OBJECT] = no_word
            head_words[node] = nodes[node, START]
            leaf += 1
            continue
        head = links[first + heads[node]]
        anchors[node, _HEAD_WORD] = anchors[head, _HEAD_WORD]
        head_words[node] = head_words[head]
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
        row[_RULE] = rule
        row[_TAGGED_RULE] = tagged_rule
        row[_OUTLINE] = outline
        row[_TAGS] = tags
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
        start = nodes[node, START]
        end = nodes[node, END]
        table[node, _REST] = _bucket(length - end - marks_before[length] + marks_before[end])
        for anchor in range(_BEFORE, _AFTER2 + 1):
            step, after = divmod(anchor - _BEFORE, 2)
            position = end + step if after else start - 1 - step
            if 0 <= position < length:
                _anchor(table, node, anchor, sentence, np.int32(position))


@kernel
def _describe_links(contexts: Contexts, marks_before: Ints, table: Ints) -> None:
    """Each context's kind, its relatives, and how it stands to them."""
    values = contexts.values
    rows = contexts.rows
    kinds = contexts.kinds
    nodes = contexts.nodes
    links = contexts.links
    heads = contexts.heads
    head_words = contexts.head_words
    for context in range(len(rows)):
        node = links[context] if context < len(links) else contexts.roots[context - len(links)]
        rows[context, SELF] = node * ROW_WIDTH
        rows[context, LINK] = table.size + context * _LINK_WIDTH
        kinds[context] = MODIFIERS | (PHRASES if nodes[node, ARITY] else WORDS)
    for parent in range(len(nodes)):
        arity = nodes[parent, ARITY]
        first = nodes[parent, FIRST_LINK]
        for position in range(arity):
            context = first + position
            head = links[first + heads[parent]]
            node = links[context]
            link = rows[context, LINK]
            rows[context, PARENT] = parent * ROW_WIDTH
            rows[context, HEAD] = head * ROW_WIDTH
            if position > 0:
                rows[context, LEFT] = links[context - 1] * ROW_WIDTH
            if position + 1 < arity:
                rows[context, RIGHT] = links[context + 1] * ROW_WIDTH
            if position > 1:
                other = links[context - 2]
                rows[context, LEFT2] = other * ROW_WIDTH
                parallel = 0
                for column in (_LABEL, _RULE, _OUTLINE, _TAGS, _NODE_WIDTH, _NODE_WIDTH + _SHAPE):
                    parallel = 2 * parallel + (table[node, column] == table[other, column])
                values[link + _PARALLEL] = parallel
                values[link + _BALANCE] = table[node, _LENGTH] - table[other, _LENGTH]
            if position == heads[parent]:
                kinds[context] ^= MODIFIERS
                continue
            after = position > heads[parent]
            rows[context, INNER] = rows[context, LEFT if after else RIGHT]
            rows[context, OUTER] = rows[context, RIGHT if after else LEFT]
            values[link + _SIDE] = 1 + after
            values[link + _DISTANCE] = _bucket(abs(head_words[node] - head_words[head]))
            values[link + _SIBLINGS] = min(abs(position - heads[parent]), 3)
            marks = marks_before[head_words[node]] - marks_before[head_words[head]]
            values[link + _MARKS] = min(abs(marks), 3)


@kernel
def _find_membership(nodes: Ints, links: Ints, roots: Ints, membership: Ints) -> None:
    of_node = np.zeros((len(nodes), membership.shape[1]), np.int8)
    for candidate in range(len(roots)):
        of_node[roots[candidate], candidate] = membership[len(links) + candidate, candidate] = 1
    for node in range(len(nodes) - 1, -1, -1):
        for link in range(nodes[node, FIRST_LINK], nodes[node, FIRST_LINK] + nodes[node, ARITY]):
            child = links[link]
            for candidate in range(membership.shape[1]):
                membership[link, candidate] = of_node[node, candidate]
                of_node[child, candidate] += of_node[node, candidate]


@kernel
def _signatures(membership: Ints) -> Ints:
    keys = np.zeros(membership.shape[1], np.int64)
    for candidate in range(1, len(keys)):
        keys[candidate] = mix(mix(candidate, candidate), candidate)
        keys[0] -= keys[candidate]
    signatures = np.zeros(len(membership), np.int64)
    for context in range(len(membership)):
        for candidate in range(len(keys)):
            signatures[context] += membership[context, candidate] * keys[candidate]
    return signatures


@kernel
def _weighted_sum(by_context: Floats, membership: Ints) -> Floats:
    totals = np.zeros(membership.shape[1])
    for context in range(len(by_context)):
        for candidate in range(len(totals)):
            totals[candidate] += by_context[context] * membership[context, candidate]
    return totals
