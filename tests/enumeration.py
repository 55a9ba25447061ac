"""Brute force over parses, written from the definition and sharing nothing with the kernels."""

import math
from dataclasses import dataclass, field


@dataclass
class Node:
    stack: int
    start: int
    end: int = 0
    children: list = field(default_factory=list)


def random_parents(random, size):
    return [0] + [int(random.integers(stack)) for stack in range(1, size)]


def ancestry(parents, stack):
    """From the root down to the stack itself; empty for the empty stack."""
    return [*ancestry(parents, parents[stack]), stack] if stack else []


def every_parse(parents, length, max_pushes, fillers):
    """Each parse is a list with a (stack, depth kept) for each word."""
    parses = [[]]
    for _ in range(length):
        longer = []
        for parse in parses:
            before = ancestry(parents, parse[-1][0]) if parse else []
            for stack in range(0 if fillers else 1, len(parents)):
                now = ancestry(parents, stack)
                longer += [
                    [*parse, (stack, kept)]
                    for kept in range(min(len(before), len(now)) + 1)
                    if before[:kept] == now[:kept] and len(now) - kept <= max_pushes
                ]
        parses = longer
    return parses


def forest_of(parents, parse):
    spine = [Node(0, 0)]
    for word, (stack, kept) in enumerate(parse):
        del spine[kept + 1 :]
        for opened in ancestry(parents, stack)[kept:]:
            spine[-1].children.append(Node(opened, word))
            spine.append(spine[-1].children[-1])
        for node in spine:
            node.end = word + 1
    return spine[0].children


def nodes_of(forest):
    return [node for root in forest for node in (root, *nodes_of(root.children))]


def moves_of(parents, parse):
    """The state at each step. States are numbered by stack, then by depth kept, then the end."""
    depths = [len(ancestry(parents, stack)) for stack in range(len(parents))]
    moves = []
    for word, (stack, kept) in enumerate(parse):
        first = sum(depth + 2 for depth in depths[:stack])
        popped_to = parse[word + 1][1] if word + 1 < len(parse) else depths[stack] + 1
        moves += [first + kept, first + popped_to]
    return moves


def weight_of(moves, weights):
    return math.prod(weights[step, state] for step, state in enumerate(moves))


def concept_parts(parents, parse):
    """(word, stack, part) for each time that a concept opens, holds, closes or says a word."""
    parts = [(word, stack, 3) for word, (stack, _) in enumerate(parse)]
    for node in nodes_of(forest_of(parents, parse)):
        parts += [(node.start, node.stack, 0), (node.end - 1, node.stack, 2)]
        parts += [(word, node.stack, 1) for word in range(node.start, node.end)]
    return parts
