"""What a corpus says of its roots: which are labels of the whole utterance, and what they mean."""

from collections import Counter
from collections.abc import Sequence

import regex

from hvparse.lattice.stacks import EMPTY
from hvparse.semantic.data.symbols import Inventory, Kind, Symbol
from hvparse.trees.meaning import Concept, Meaning
from hvparse.trees.objects import walk_shape
from hvparse.trees.schema import Schema

# Shares of examples.
_MULTI_LABEL_SHARE = 0.1
_SEVERAL_BARE_SHARE = 0.2
_MOST_ENUM_VALUES = 20
# `re` would take the vowel signs of Hindi and Thai for breaks.
_NAME_BREAK = regex.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


def is_multi_label(meanings: Sequence[Meaning]) -> bool:
    """Whether different roots often come together. If not, they compete."""
    several = sum(len({root.label for root in meaning}) > 1 for meaning in meanings)
    return several >= _MULTI_LABEL_SHARE * len(meanings)


def utterance_labels(meanings: Sequence[Meaning]) -> list[str]:
    """The roots that never have a value, a child, a span or a twin, if they often come together.

    They then describe one request, and need have no word of their own, so they stay out of the
    lattice. Where each is a dialogue act with its own words, the lattice finds them better.
    """
    if not is_multi_label(meanings):
        return []
    labels: set[str] = set()
    others: set[str] = set()
    for meaning in meanings:
        times = Counter(root.label for root in meaning)
        for root in meaning:
            is_bare = root == Concept(root.label) and times[root.label] == 1
            (labels if is_bare else others).add(root.label)
    labels -= others
    several = sum(sum(root.label in labels for root in meaning) > 1 for meaning in meanings)
    return sorted(labels) if not others or several >= _SEVERAL_BARE_SHARE * len(meanings) else []


def with_roots(inventory: Inventory, labels: Sequence[str]) -> Inventory:
    """With a stack for each of these labels, after all the others."""
    parents = inventory.stacks.parents.tolist() + [EMPTY] * len(labels)
    return Inventory(parents, inventory.tops + [Symbol(label, Kind.PLAIN) for label in labels])


def root_stacks(inventory: Inventory) -> list[tuple[str, int]]:
    """Each root's label and stack. "Out of scope" is one too."""
    return [(path[0], stack) for stack, path in enumerate(inventory.label_paths) if len(path) == 1]


def name_in_words(label: str) -> str:
    """`IN:GET_WEATHER` and `getWeather` both say "get weather", but for their case."""
    return _NAME_BREAK.sub(" ", label.rpartition(":")[2] or label).strip()


def schema_texts(label: str, schema: Schema) -> list[str]:
    """What a tool's schema says of it: its description, and its arguments' names and enums."""
    shape = schema.shapes.get(label, {})
    words: list[str] = []
    for path, inner in walk_shape((), shape):
        words += path[-1:]
        names = [value for value in inner.get("enum", ()) if isinstance(value, str)]
        words += names[:_MOST_ENUM_VALUES]
    arguments = " ".join(map(name_in_words, dict.fromkeys(words)))
    return [text for text in (shape.get("description", ""), arguments) if text.strip()]
