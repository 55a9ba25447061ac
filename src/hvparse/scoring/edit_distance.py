"""The unit-cost edit distance between two ordered forests (Zhang and Shasha, 1989).

Nodes are numbered in postorder, and l(i) is the leftmost leaf below i. For each pair of key roots,
the distance F between the forests that run from their leftmost leaves up to i and j is

    F[i, j] = min(F[i - 1, j] + 1, F[i, j - 1] + 1, F[l(i) - 1, l(j) - 1] + T[i, j])

where T[i, j] is the distance between the subtrees at i and j. When both forests are whole subtrees,
the last term is F[i - 1, j - 1] plus the cost of relabelling, and T[i, j] = F[i, j].
"""

import itertools
from collections import Counter

import numpy as np

from hvparse.runtime.kernel import Ints, kernel
from hvparse.trees.meaning import Outline

_LABEL, _LEFTMOST, _IS_KEY_ROOT = range(3)  # The columns of a postorder table.


def edit_distance(first: tuple[Outline, ...], second: tuple[Outline, ...]) -> int:
    """The fewest insertions, deletions and changes of label that turn one into the other."""
    if first == second:
        return 0
    label_ids: dict[str, int] = {}
    return int(_tree_distance(_postorder(first, label_ids), _postorder(second, label_ids)))


def unordered_distance(first: tuple[Outline, ...], second: tuple[Outline, ...]) -> int:
    """The exact distance is NP-hard; this is the better of two ways to line up sorted siblings."""
    as_given = edit_distance(first, second)
    return (
        as_given if as_given < 2 else min(as_given, edit_distance(first, _lined_up(first, second)))
    )


def _lined_up(model: tuple[Outline, ...], forest: tuple[Outline, ...]) -> tuple[Outline, ...]:
    """`forest`, with each tree moved to the place of the tree in `model` that it is most like."""
    ours = list(map(_labels, model))
    theirs = list(map(_labels, forest))
    pairs = sorted(
        (
            (ours[a] | theirs[b]).total() - 2 * (ours[a] & theirs[b]).total(),
            model[a].label != forest[b].label,
            a,
            b,
        )
        for a, b in itertools.product(range(len(model)), range(len(forest)))
    )
    partners: dict[int, int] = {}
    for *_, place, tree in pairs:
        if place not in partners and tree not in partners.values():
            partners[place] = tree
    placed = [
        forest[tree]._replace(children=_lined_up(model[place].children, forest[tree].children))
        for place, tree in sorted(partners.items())
    ]
    return (*placed, *(tree for at, tree in enumerate(forest) if at not in partners.values()))


def _labels(tree: Outline) -> Counter[str]:
    return sum(map(_labels, tree.children), Counter([tree.label]))


def _postorder(forest: tuple[Outline, ...], label_ids: dict[str, int]) -> Ints:
    """[node, column], under one added root. A key root is the highest node above its first leaf."""
    rows: list[tuple[int, int, bool]] = []

    def add(label: int, children: tuple[Outline, ...], is_key_root: bool) -> None:
        leftmost = len(rows)
        for position, child in enumerate(children):
            add(label_ids.setdefault(child.label, len(label_ids)), child.children, position > 0)
        rows.append((label, leftmost, is_key_root))

    add(-1, forest, True)
    return np.array(rows, dtype=np.int32)


@kernel
def _tree_distance(ours: Ints, theirs: Ints) -> int:
    trees = np.zeros((len(ours), len(theirs)), dtype=np.int32)
    # forests[a + 1, b + 1]: between the nodes from the two leftmost leaves up to a and b.
    forests = np.zeros((len(ours) + 1, len(theirs) + 1), dtype=np.int32)
    for our_root in range(len(ours)):
        for their_root in range(len(theirs)):
            if not (ours[our_root, _IS_KEY_ROOT] and theirs[their_root, _IS_KEY_ROOT]):
                continue
            our_leaf = ours[our_root, _LEFTMOST]
            their_leaf = theirs[their_root, _LEFTMOST]
            for our in range(our_leaf, our_root + 2):
                forests[our, their_leaf] = our - our_leaf
            for their in range(their_leaf, their_root + 2):
                forests[our_leaf, their] = their - their_leaf
            for our in range(our_leaf, our_root + 1):
                for their in range(their_leaf, their_root + 1):
                    cost = min(forests[our, their + 1], forests[our + 1, their]) + 1
                    our_first = ours[our, _LEFTMOST]
                    their_first = theirs[their, _LEFTMOST]
                    if our_first == our_leaf and their_first == their_leaf:
                        relabelling = ours[our, _LABEL] != theirs[their, _LABEL]
                        cost = min(cost, forests[our, their] + relabelling)
                        trees[our, their] = cost
                    else:
                        cost = min(cost, forests[our_first, their_first] + trees[our, their])
                    forests[our + 1, their + 1] = cost
    return int(trees[-1, -1])
