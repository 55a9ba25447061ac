"""Which concepts two meanings disagree on, and how."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from hvparse.trees.meaning import Meaning, comparable

NOTHING = "(nothing)"


class Item(NamedTuple):
    """A concept as it is counted: its labels below the intent, and its value."""

    is_root: bool
    path: tuple[str, ...]
    value: str | None

    @property
    def label(self) -> str:
        return self.path[-1]

    def __str__(self) -> str:
        return " › ".join(self.path)


def items_of(meaning: Meaning) -> list[Item]:
    """In the order of `meaning.walk()`."""
    return [
        Item(len(path) == 1, path[1:] or path, None if c.value is None else comparable(c.value))
        for path, c in meaning.walk()
    ]


def unmatched(meaning: Meaning, other: Meaning) -> dict[int, Item]:
    """The concepts that `other` lacks, by their positions in `meaning.walk()`."""
    left = Counter(items_of(other))
    lacking = {}
    for position, item in enumerate(items_of(meaning)):
        left[item] -= 1
        if left[item] < 0:
            lacking[position] = item
    return lacking


def intent_of(meaning: Meaning) -> str:
    """The labels of the roots that have no value. A root with one is a slot."""
    return " + ".join(sorted({root.label for root in meaning if root.value is None})) or NOTHING


# A missed concept is paired with an extra one by the first of these keys that they share.
_PAIRING_KEYS: tuple[Callable[[Item], Hashable], ...] = (
    lambda item: item.value and (item.label, item.value),
    lambda item: item.value,
    lambda item: item.path,
    lambda item: item.value is None and len(item.path) == 1 and (item.is_root,),
)


def confusions_of(gold: Meaning, test: Meaning) -> Iterator[tuple[str, str]]:
    """For two meanings that do not match: what was wanted, and what was given in its place."""
    missed = list(unmatched(gold, test).values())
    extra = list(unmatched(test, gold).values())
    if not missed and not extra:
        yield intent_of(gold), "(the same concepts, otherwise arranged)"
    # A slot that is flat on one side and nested on the other is one mistake, whatever is inside.
    for flat, nested, description in (
        (missed, extra, "(nested, where the gold is flat)"),
        (extra, missed, "(flat, where the gold is nested)"),
    ):
        for item in [item for item in flat if item.value is not None and not item.is_root]:
            parent = item._replace(value=None)
            inside = [other for other in nested if other.path[: len(item.path)] == item.path]
            inside = [other for other in inside if other.path != item.path]
            if parent in nested and inside:
                flat.remove(item)
                for other in (parent, *inside):
                    nested.remove(other)
                yield str(item), description
    for key_of in _PAIRING_KEYS:
        for item in list(missed):
            key = key_of(item)
            if partner := next((other for other in extra if key and key_of(other) == key), None):
                missed.remove(item)
                extra.remove(partner)
                yield str(item), _in_place_of(item, partner)
    yield from ((str(item), NOTHING) for item in missed)
    yield from ((NOTHING, str(item)) for item in extra)


def _in_place_of(wanted: Item, given: Item) -> str:
    if given.path != wanted.path:
        return str(given)
    if given.is_root != wanted.is_root:
        return "(as a root)" if given.is_root else "(not as a root)"
    if given.value is None:
        return "(no value)"
    return "(a value, where the gold has none)" if wanted.value is None else "(another value)"
