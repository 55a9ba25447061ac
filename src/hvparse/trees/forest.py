"""Trees as integer arrays, with each repeated subtree stored once.

The 50 best parses of a sentence differ in a few places, so most work is done once for them all.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from hvparse.errors import InputError, excerpt
from hvparse.ml.hash_table import new_table, number_of
from hvparse.ml.hashing import mix
from hvparse.runtime.kernel import Ints, kernel
from hvparse.trees.tree import TRACE, Tree, from_rows

# Columns of a node. A flat row has the first four; a missing word or head is -1.
LABEL, WORD, ARITY, HEAD, START, END, FIRST_LINK = range(7)


@dataclass(frozen=True, eq=False, slots=True)
class Forest:
    """A sequence of trees. A node is a distinct subtree at a distinct place in the sentence."""

    symbols: list[str]  # What LABEL and WORD number.
    nodes: Ints  # [node, column], children before parents. A trace has START == END.
    links: Ints  # [link]: the children of each node in turn.
    roots: Ints  # [tree]
    sentence_keys: Ints  # [tree]: equal for trees over the same words, and 0 for no words.

    @classmethod
    def pack(cls, symbols: list[str], rows: Ints, tree_ends: Ints) -> "Forest":
        """Share the subtrees of trees that are given as flat rows, children first."""
        trace = symbols.index(TRACE) if TRACE in symbols else -1
        nodes, links, roots, sentence_keys = _share_subtrees(rows, tree_ends, trace)
        return cls(symbols, nodes.copy(), links.copy(), roots, sentence_keys)

    @classmethod
    def of(cls, trees: Iterable[Tree]) -> "Forest":
        numbers: dict[str, int] = {}
        rows = []
        tree_ends = []
        for tree in trees:
            for label, word, arity, head in tree.rows():
                if word is None and not arity and tree.children:
                    raise InputError(f"{excerpt(label)} has no word and no children; remove it")
                word_number = -1 if word is None else numbers.setdefault(word, len(numbers))
                label_number = numbers.setdefault(label, len(numbers))
                rows.append((label_number, word_number, arity, -1 if head is None else head))
            tree_ends.append(len(rows))
        flat = np.array(rows, np.int32).reshape(-1, 4)
        return cls.pack(list(numbers), flat, np.array(tree_ends, np.int32))

    def __len__(self) -> int:
        return len(self.roots)

    def __getitem__(self, position: int) -> Tree:
        symbols = self.symbols
        return from_rows(
            (symbols[label], None if word < 0 else symbols[word], arity, None if head < 0 else head)
            for label, word, arity, head in self.nodes[self.members(position), :START].tolist()
        )

    def __iter__(self) -> Iterator[Tree]:
        """Each distinct subtree is built once."""
        symbols = self.symbols
        links = self.links.tolist()
        built = list[Tree]()
        columns = self.nodes[:, [LABEL, WORD, ARITY, HEAD, FIRST_LINK]].T.tolist()
        for label, word, arity, head, first in zip(*columns, strict=True):
            children = tuple(map(built.__getitem__, links[first : first + arity])) if arity else ()
            text = None if word < 0 else symbols[word]
            built.append(Tree(symbols[label], children, text, None if head < 0 else head))
        return map(built.__getitem__, self.roots.tolist())

    def members(self, position: int) -> Ints:
        """The nodes of one tree, from left to right, children before their parent."""
        return _members(self.nodes, self.links, self.roots[position])

    def leaves(self, position: int = 0) -> Ints:
        """The node of each word in one tree; traces are left out."""
        members = self.members(position)
        rows = self.nodes[members]
        return members[(rows[:, WORD] >= 0) & (rows[:, START] < rows[:, END])]

    def words(self, position: int = 0) -> list[str]:
        return [self.symbols[word] for word in self.nodes[self.leaves(position), WORD].tolist()]

    def count(self, kinds: Ints, kind_count: int) -> Ints:
        """[tree, kind]: how many nodes of each kind a tree has. A node of kind -1 has none."""
        counts = np.zeros((len(self), kind_count), np.int64)
        _count_kinds(self.nodes, self.links, self.roots, kinds, counts)
        return counts


@kernel
def _share_subtrees(rows: Ints, tree_ends: Ints, trace: int) -> tuple[Ints, Ints, Ints, Ints]:
    """rows: [row, 4]; tree_ends: [tree], one past its last row. Returns a Forest's arrays."""
    nodes = np.empty((len(rows), 7), np.int32)
    links = np.empty(len(rows), np.int32)
    roots = np.empty(len(tree_ends), np.int32)
    sentence_keys = np.empty(len(tree_ends), np.int64)
    finished = np.empty(len(rows), np.int32)  # Subtrees that wait for their parent.
    table = new_table(len(rows))
    node_count = link_count = row = np.int64(0)
    for tree in range(len(tree_ends)):
        depth = end = sentence_key = np.int64(0)
        while row < tree_ends[tree]:
            arity = rows[row, ARITY]
            depth -= arity
            start = nodes[finished[depth], START] if arity else end
            if rows[row, WORD] >= 0 and rows[row, LABEL] != trace:
                end += 1
                sentence_key = mix(sentence_key, rows[row, WORD])
            key = mix(mix(mix(start, rows[row, LABEL]), rows[row, WORD]), rows[row, HEAD])
            for child in range(arity):
                key = mix(key, finished[depth + child])
            node = number_of(table, key, node_count)
            if node == node_count:
                node_count += 1
                for column in range(START):
                    nodes[node, column] = rows[row, column]
                nodes[node, START] = start
                nodes[node, END] = end
                nodes[node, FIRST_LINK] = link_count
                for child in range(arity):
                    links[link_count + child] = finished[depth + child]
                link_count += arity
            finished[depth] = node
            depth += 1
            row += 1
        roots[tree] = finished[0]
        sentence_keys[tree] = sentence_key
    return nodes[:node_count], links[:link_count], roots, sentence_keys


@kernel
def _members(nodes: Ints, links: Ints, root: int) -> Ints:
    # Equal traces can share a node within one tree, so the size has to be counted.
    pending = np.empty(len(links) + 1, np.int32)
    found = np.empty(0, np.int32)
    for counting in (True, False):
        pending[0] = root
        depth = 1
        size = 0
        while depth:
            depth -= 1
            node = pending[depth]
            size += 1
            if not counting:
                found[-size] = node
            for child in range(nodes[node, ARITY]):
                pending[depth] = links[nodes[node, FIRST_LINK] + child]
                depth += 1
        if counting:
            found = np.empty(size, np.int32)
    return found


@kernel
def _count_kinds(nodes: Ints, links: Ints, roots: Ints, kinds: Ints, counts: Ints) -> None:
    """kinds: [node]; counts: [tree, kind], added to."""
    for tree in range(len(roots)):
        for node in _members(nodes, links, roots[tree]):
            if kinds[node] >= 0:
                counts[tree, kinds[node]] += 1
