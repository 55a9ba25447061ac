"""Seeded random trees and n-best lists, for the treebank and reranker tests."""

from hvparse.rerank.parts import ARC, SPAN
from hvparse.trees.tree import Tree

PHRASES = ("S", "NP", "VP", "PP")
TAGS = ("NN", "VB", "IN")


def random_tree(random, words, phrases=PHRASES, tags=TAGS):
    """Any bracketing of `words`, with unary chains and with a head marked in each phrase."""
    if len(words) == 1 and random.random() < 0.6:
        return Tree(random.choice(tags), word=words[0])
    cuts = sorted(random.sample(range(1, len(words)), random.randint(0, min(3, len(words) - 1))))
    children = tuple(
        random_tree(random, words[start:end], phrases, tags)
        for start, end in zip([0, *cuts], [*cuts, len(words)], strict=True)
    )
    return Tree(random.choice(phrases), children, head=random.randrange(len(children)))


def parts_of(tree, start=0):
    """The head word's position, and each (kind, first, second, label), by recursion."""
    if tree.word is not None:
        return start, []
    found = [(SPAN, start, start + len(tree.words), tree.label)]
    heads = []
    for child in tree.children:
        head, below = parts_of(child, start)
        heads.append(head)
        found += below
        start += len(child.words)
    head = heads[tree.head]
    return head, found + [(ARC, head, other, tree.label) for other in heads if other != head]


def deep_text(depth):
    return "(S " * depth + "(NN floor)" + ")" * depth
