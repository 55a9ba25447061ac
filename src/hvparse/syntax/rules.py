"""A treebank's symbols and rules, binarised, and its trees as hypergraphs over them.

A phrase takes its children from the left, through a symbol for "part of this phrase". A chain of
unary rules is one rule, which remembers the labels in between.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hvparse.errors import InputError
from hvparse.runtime.kernel import Ints
from hvparse.syntax.cleaning import usual_wrapper
from hvparse.syntax.hypergraph import LEAF, LEFT, NOTHING, PARENT, RIGHT, RULE
from hvparse.trees.tree import Tree, top_phrases

MAX_SYMBOLS = 10_000  # The chart parser keeps tables of symbols by symbols.
ROOT = 0  # The symbol above every tree.
_ROOT, _PHRASE, _PART, _TAG = range(4)  # Symbols are numbered in this order.

_Symbol = tuple[int, str]  # Its kind and its label.


class _Rule(NamedTuple):
    parent: _Symbol
    left: _Symbol
    right: _Symbol | None = None
    chain: tuple[_Symbol, ...] = ()  # Between a unary's child and its parent.


class _Step(NamedTuple):
    """How one item of a tree is built."""

    symbol: _Symbol
    rule: _Rule | None = None  # None for a tag.
    left: int = NOTHING
    right: int = NOTHING


@dataclass(frozen=True, eq=False)
class Rules:
    labels: list[str]  # [symbol]: the root, phrases, parts of phrases, then tags.
    first_part: int
    first_tag: int
    wrapped: bool  # Whether the root is written.
    usual_top: int  # The commonest symbol under the root.
    # [rule, (parent, left, right)], ordered by left and right. A unary's right is `len(labels)`.
    symbols: Ints
    chains: Ints  # [rule, step]: the symbols between a unary's child and its parent, then -1.
    counts: Ints  # [rule]
    symbol_counts: Ints  # [symbol]


class Derivations(NamedTuple):
    """Trees end to end. In each, edge number n builds item n + 1."""

    edges: Ints
    starts: Ints  # [tree + 1]
    symbols: Ints  # [edge]: its parent's.


def binarise(trees: Sequence[Tree]) -> tuple[Rules, Derivations]:
    """The trees are clean. A LEAF edge's LEFT is left for the lexicon to fill."""
    pairs, by_tree = _number_steps(trees)
    steps = np.concatenate(by_tree)
    pair_of_step = steps[:, 0]
    uses = zip(pairs, np.bincount(pair_of_step).tolist(), strict=True)
    rule_counts = {rule: count for (_, rule), count in uses if rule}
    used = {symbol for symbol, _ in pairs}
    names = sorted(used.union(*(rule.chain for rule in rule_counts)))
    if len(names) > MAX_SYMBOLS:
        raise InputError(f"the trees need over {MAX_SYMBOLS:,} symbols; use coarser labels or tags")
    number: dict[_Symbol | None, int] = {name: at for at, name in enumerate([*names, None])}
    ordered = sorted(rule_counts, key=lambda rule: (number[rule.left], number[rule.right], rule))
    rule_number: dict[_Rule | None, int] = {rule: at for at, rule in enumerate(ordered)}
    rule_number[None] = LEAF

    edges = np.empty((len(steps), 4), np.int32)
    edges[:, PARENT] = np.concatenate([np.arange(len(own)) + 1 for own in by_tree])
    edges[:, RULE] = np.array([rule_number[rule] for _, rule in pairs])[pair_of_step]
    edges[:, [LEFT, RIGHT]] = steps[:, 1:]
    symbols = np.array([number[symbol] for symbol, _ in pairs], np.int32)[pair_of_step]
    chains = np.full((len(ordered), max(len(rule.chain) for rule in ordered) + 1), -1, np.int32)
    for row, rule in zip(chains, ordered, strict=True):
        row[: len(rule.chain)] = [number[name] for name in rule.chain]
    wrapper = usual_wrapper(trees)
    tops = Counter(_symbol(top) for tree in trees for top in top_phrases(tree) if top.children)
    rules = Rules(
        labels=[wrapper or "", *(label for _, label in names[1:])],
        first_part=sum(kind < _PART for kind, _ in names),
        first_tag=sum(kind < _TAG for kind, _ in names),
        wrapped=wrapper is not None,
        usual_top=number[max(tops, key=tops.__getitem__)] if tops else ROOT,
        symbols=np.array([[number[name] for name in rule[:3]] for rule in ordered], np.int32),
        chains=chains,
        counts=np.array([rule_counts[rule] for rule in ordered], np.int64),
        symbol_counts=np.bincount(symbols, minlength=len(names)),
    )
    return rules, Derivations(edges, np.cumsum([0, *map(len, by_tree)]), symbols)


def _number_steps(trees: Sequence[Tree]) -> tuple[list[tuple[_Symbol, _Rule | None]], list[Ints]]:
    """The distinct (symbol, rule) pairs, and for each tree [step, (pair's number, left, right)].

    As objects, the steps of a large treebank would take hundreds of megabytes.
    """
    numbers: dict[tuple[_Symbol, _Rule | None], int] = {}
    by_tree: list[Ints] = []
    for tree in trees:
        rows = [
            (numbers.setdefault((step.symbol, step.rule), len(numbers)), step.left, step.right)
            for step in _derive(tree)
        ]
        by_tree.append(np.array(rows, np.int32))
    return list(numbers), by_tree


def _symbol(node: Tree) -> _Symbol:
    return _PHRASE if node.word is None else _TAG, node.label


def _derive(tree: Tree) -> list[_Step]:
    steps: list[_Step] = []

    def close(chain: list[_Symbol], item: int) -> tuple[_Symbol, int]:
        if len(chain) > 1:
            rule = _Rule(chain[-1], chain[0], chain=tuple(chain[1:-1]))
            steps.append(_Step(rule.parent, rule, item))
        return chain[-1], len(steps) if len(chain) > 1 else item

    root = Tree("", top_phrases(tree))
    waiting: list[tuple[list[_Symbol], int]] = []  # An item, with the unary chain above it.
    for node in root.nodes():
        symbol = (_ROOT, "") if node is root else _symbol(node)
        arity = len(node.children)
        if arity == 1:
            waiting[-1][0].append(symbol)
            continue
        if arity:
            (left, item), *others = (close(*child) for child in waiting[-arity:])
            del waiting[-arity:]
            for place, (right, right_item) in enumerate(others, start=2):
                parent = symbol if place == arity else (_PART, node.label)
                steps.append(_Step(parent, _Rule(parent, left, right), item, right_item))
                left = parent
                item = len(steps)
        else:
            steps.append(_Step(symbol))
        waiting.append(([symbol], len(steps)))
    close(*waiting[0])
    return steps
