"""Seeded random trees and n-best lists, for the treebank and reranker tests."""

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


def deep_text(depth):
    return "(S " * depth + "(NN floor)" + ")" * depth
