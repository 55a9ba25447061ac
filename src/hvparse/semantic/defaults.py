"""Unspoken values: defaults, such as NUMBER=1, that take no word."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from hvparse.semantic.annotation import Annotation
from hvparse.semantic.symbols import Path
from hvparse.trees.meaning import literal

# A slot can have a default only if at least this share of its parents have the slot.
_REQUIRED = 0.9
# A word gives a value away if at least this share of its sentences have that value.
_TELLING = 0.8


def find_defaults(annotations: Sequence[Annotation]) -> dict[Path, str]:
    """For a slot that is always there: its commonest uncopied value, if no words give it away."""
    sentences: dict[Path, list[list[str]]] = defaultdict(list)
    filled: Counter[Path] = Counter()
    values: dict[Path, set[str]] = defaultdict(set)
    uncopied: dict[Path, dict[str, list[list[str]]]] = defaultdict(lambda: defaultdict(list))
    for annotation in annotations:
        words = annotation.tokens.words
        filled.update(path for _, path in {node[:2] for node in annotation.nodes})
        for _, path, concept, marked, copies in annotation.nodes[1:]:
            sentences[path].append(words)
            if concept.value is not None and len(path) > 1:
                value = literal(concept.value)
                values[path].add(value)
                if not (copies or marked):
                    uncopied[path][value].append(words)

    defaults = {}
    for path, by_value in uncopied.items():
        parents = sentences[path[:-1]]
        value, having = max(by_value.items(), key=lambda item: len(item[1]))
        constant = len(values[path]) == 1
        if filled[path] >= _REQUIRED * len(parents) and (constant or _untold(having, parents)):
            defaults[path] = value
    return defaults


def _untold(having: Sequence[list[str]], everywhere: Sequence[list[str]]) -> bool:
    """Whether most of the sentences `having` a value lack any word that gives it away."""
    inside, overall = (Counter(w for s in group for w in set(s)) for group in (having, everywhere))
    telling = {word for word, count in inside.items() if count >= max(2, _TELLING * overall[word])}
    return len(having) > 1 and 2 * sum(telling.isdisjoint(words) for words in having) > len(having)
