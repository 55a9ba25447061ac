"""The unit-cost edit distance between two ordered forests, after Zhang and Shasha."""

import itertools
from collections import Counter

import numpy as np

from hvparse.runtime.kernel import Ints, kernel
from hvparse.trees.meaning import Outline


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
    ours, theirs = list(map(_labels, model)), list(map(_labels, forest))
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
    """[node, 3]: label, leftmost leaf, and whether it is the highest node above that leaf."""
    rows: list[tuple[int, int, bool]] = []

    def add(label: int, children: tuple[Outline, ...], highest: bool) -> None:
        leftmost = len(rows)
        for position, child in enumerate(children):
            add(label_ids.setdefault(child.label, len(label_ids)), child.children, position > 0)
        rows.append((label, leftmost, highest))

    add(-1, forest, True)
    return np.array(rows, dtype=np.int32)


@kernel
def _tree_distance(ours: Ints, theirs: Ints) -> int:
    trees = np.zeros((len(ours), len(theirs)), dtype=np.int32)
    # forests[a + 1, b + 1]: between the nodes from the two leftmost leaves up to a and b.
    forests = np.zeros((len(ours) + 1, len(theirs) + 1), dtype=np.int32)
    for our_root in range(len(ours)):
        for their_root in range(len(theirs)):
            if not (ours[our_root, 2] and theirs[their_root, 2]):
                continue
            our_leaf, their_leaf = ours[our_root, 1], theirs[their_root, 1]
            for our in range(our_leaf, our_root + 2):
                forests[our, their_leaf] = our - our_leaf
            for their in range(their_leaf, their_root + 2):
                forests[our_leaf, their] = their - their_leaf
            for our in range(our_leaf, our_root + 1):
                for their in range(their_leaf, their_root + 1):
                    cost = min(forests[our, their + 1], forests[our + 1, their]) + 1
                    if ours[our, 1] == our_leaf and theirs[their, 1] == their_leaf:
                        cost = min(cost, forests[our, their] + (ours[our, 0] != theirs[their, 0]))
                        trees[our, their] = cost
                    else:
                        cost = min(
                            cost, forests[ours[our, 1], theirs[their, 1]] + trees[our, their]
                        )
                    forests[our + 1, their + 1] = cost
    return int(trees[-1, -1])
