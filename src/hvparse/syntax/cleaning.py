"""A treebank's trees as the parser learns them: no traces, no indices, and one kind of root."""

import os
import re
from collections import Counter
from collections.abc import Iterable

from hvparse.errors import InputError, PathLike
from hvparse.formats.penn import read_treebank
from hvparse.runtime.progress import Progress
from hvparse.trees.tree import TRACE, Tree, category, is_wrapped

Treebank = PathLike | Iterable[Tree]

_INDICES = re.compile(r"(?<=.)([-=]\d+)+$")


def usable_trees(
    treebank: Treebank, role: str, progress: Progress, function_tags: bool = False
) -> list[Tree]:
    """The clean trees of a file, a folder or a list, less any that have no words."""
    given = read_treebank(treebank) if isinstance(treebank, str | os.PathLike) else list(treebank)
    if not all(isinstance(tree, Tree) for tree in given):
        raise InputError(f"the {role} data is not all trees; give Penn trees, or their file")
    cleaned = [clean(tree, function_tags) for tree in given]
    empty = [
        number for number, tree in enumerate(cleaned, start=1) if not (tree.children or tree.word)
    ]
    if len(empty) == len(cleaned):
        raise InputError(
            f"the {role} data has no trees with words; give trees such as (NP (NN dog))"
        )
    if empty:
        progress.warn(
            f"{role} trees left out for having no words: {len(empty):,}, first number {empty[0]:,}"
        )
    return [tree for tree in cleaned if tree.children or tree.word]


def clean(tree: Tree, function_tags: bool = False) -> Tree:
    """Drop traces, and the phrases that they leave empty. A tree of no words becomes `Tree("")`."""
    built: list[Tree | None] = []
    for node in tree.nodes():
        if node.word is not None:
            built.append(None if node.label == TRACE else node)
            continue
        first = len(built) - len(node.children)
        children = tuple(child for child in built[first:] if child is not None)
        label = _INDICES.sub("", node.label) if function_tags else category(node.label)
        built[first:] = [Tree(label, children) if children else None]
    return built[0] or Tree("")


def usual_wrapper(trees: Iterable[Tree]) -> str | None:
    """The commonest wrapper root, if any tree has one."""
    counts = Counter(tree.label for tree in trees if is_wrapped(tree))
    return max(counts, key=counts.__getitem__, default=None)
