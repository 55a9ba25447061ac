"""Unspoken values: defaults, such as NUMBER=1, that take no word."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from hvparse.semantic.data.annotation import Annotation, Default, Node
from hvparse.semantic.data.symbols import Path
from hvparse.trees.meaning import literal

# A slot can have a default only if at least this share of its parents have the slot, since a
# parent that lacks it could never be parsed right.
_REQUIRED = 0.99
# A word predicts a value if at least this share of its sentences have that value.
_PREDICTIVE = 0.8


def find_defaults(annotations: Sequence[Annotation]) -> dict[Path, Default]:
    """For a slot that is always there: its commonest uncopied value, if no word predicts that."""
    # For each slot and uncopied value: how much more often each sibling follows than precedes.
    follows: dict[tuple[Path, str], Counter[str]] = defaultdict(Counter)
    uncopied: dict[Path, dict[str, list[list[str]]]] = defaultdict(lambda: defaultdict(list))
    holders: dict[Path, list[tuple[Annotation, Node]]] = defaultdict(list)
    for annotation in annotations:
        for number, node in enumerate(annotation.nodes):
            holders[node.path].append((annotation, node))
            is_spoken = node.copies or node.form or node.marked
            if not is_spoken and node.concept.value is not None and node.parent:
                value = literal(node.concept.value)
                uncopied[node.path][value].append(annotation.tokens.words)
                for at, other in enumerate(annotation.nodes):
                    if other.parent == node.parent and at != number:
                        follows[node.path, value][other.concept.label] += 1 if at > number else -1

    defaults = {}
    for path, by_value in uncopied.items():
        parents = holders[path[:-1]]
        if len({(id(own), node.parent) for own, node in holders[path]}) < _REQUIRED * len(parents):
            continue
        value, having = max(by_value.items(), key=lambda item: len(item[1]))
        values = (node.concept.value for _, node in holders[path])
        constant = all(other is None or literal(other) == value for other in values)
        if constant or _unpredicted(having, [own.tokens.words for own, _ in parents]):
            defaults[path] = Default(value, sorted(+follows[path, value]))
    return defaults


def _unpredicted(having: Sequence[list[str]], everywhere: Sequence[list[str]]) -> bool:
    """Whether most of the sentences `having` a value lack any word that predicts it."""
    inside = Counter(word for words in having for word in set(words))
    overall = Counter(word for words in everywhere for word in set(words))
    cues = {word for word, count in inside.items() if count >= max(2, _PREDICTIVE * overall[word])}
    return len(having) > 1 and 2 * sum(map(cues.isdisjoint, having)) > len(having)
