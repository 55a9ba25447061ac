"""Unspoken values: defaults, such as NUMBER=1, that take no word."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from hvparse.semantic.annotation import Annotation, Default
from hvparse.semantic.symbols import Path
from hvparse.trees.meaning import literal

# A slot can have a default only if at least this share of its parents have the slot: one
# that lacks it could never be parsed right.
_REQUIRED = 0.99
# A word gives a value away if at least this share of its sentences have that value.
_TELLING = 0.8


def find_defaults(annotations: Sequence[Annotation]) -> dict[Path, Default]:
    """For a slot that is always there: its commonest uncopied value, if no words give it away."""
    sentences: dict[Path, list[list[str]]] = defaultdict(list)
    filled: Counter[Path] = Counter()
    values: dict[Path, set[str]] = defaultdict(set)
    # For each slot and uncopied value: how much more often each sibling follows than precedes.
    follows: dict[tuple[Path, str], Counter[str]] = defaultdict(Counter)
    uncopied: dict[Path, dict[str, list[list[str]]]] = defaultdict(lambda: defaultdict(list))
    for annotation in annotations:
        words = annotation.tokens.words
        filled.update(path for _, path in {node[:2] for node in annotation.nodes})
        nodes = annotation.nodes[1:]
        for number, (parent, path, concept, marked, copies, _) in enumerate(nodes):
            sentences[path].append(words)
            if concept.value is not None and len(path) > 1:
                value = literal(concept.value)
                values[path].add(value)
                if not (copies or marked):
                    uncopied[path][value].append(words)
                    for other, node in enumerate(nodes):
                        if node.parent == parent and other != number:
                            follows[path, value][node.concept.label] += 1 if other > number else -1

    defaults = {}
    for path, by_value in uncopied.items():
        parents = sentences[path[:-1]]
        value, having = max(by_value.items(), key=lambda item: len(item[1]))
        constant = len(values[path]) == 1
        if filled[path] >= _REQUIRED * len(parents) and (constant or _untold(having, parents)):
            defaults[path] = Default(value, sorted(+follows[path, value]))
    return defaults


def _untold(having: Sequence[list[str]], everywhere: Sequence[list[str]]) -> bool:
    """Whether most of the sentences `having` a value lack any word that gives it away."""
    inside, overall = (Counter(w for s in group for w in set(s)) for group in (having, everywhere))
    telling = {word for word, count in inside.items() if count >= max(2, _TELLING * overall[word])}
    return len(having) > 1 and 2 * sum(telling.isdisjoint(words) for words in having) > len(having)
