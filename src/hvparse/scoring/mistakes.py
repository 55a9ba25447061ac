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

    def __str__(self) -> str:
        return " › ".join(self.path)


def items_of(meaning: Meaning) -> list[Item]:
    """In the order of `meaning.walk()`."""
    return [
        Item(len(path) == 1, path[1:] or path, None if c.value is None else comparable(c.value))
        for path, c in meaning.walk()
    ]


def unmatched(meaning: Meaning, other: Meaning) -> list[int]:
    """The positions in `meaning.walk()` of the concepts that `other` lacks."""
    left, positions = Counter(items_of(other)), []
    for position, item in enumerate(items_of(meaning)):
        left[item] -= 1
        if left[item] < 0:
            positions.append(position)
    return positions


def intent_of(meaning: Meaning) -> str:
    return " + ".join(sorted({root.label for root in meaning})) or NOTHING


def confusions_of(gold: Meaning, test: Meaning) -> Iterator[tuple[str, str]]:
    """For two meanings that do not match: what was wanted, and what was given in its place."""
    ours, theirs = Counter(items_of(gold)), Counter(items_of(test))
    missed, extra = list((ours - theirs).elements()), list((theirs - ours).elements())
    if not missed and not extra:
        yield intent_of(gold), "(the same concepts, otherwise arranged)"
    likenesses: list[Callable[[Item], Hashable]] = [
        lambda item: item.value,
        lambda item: item.path,
        lambda item: item.value is None and len(item.path) == 1 and (item.is_root,),
    ]
    for likeness in likenesses:
        for item in list(missed):
            key = likeness(item)
            if twin := next((other for other in extra if key and likeness(other) == key), None):
                missed.remove(item)
                extra.remove(twin)
                yield str(item), "(another value)" if twin.path == item.path else str(twin)
    yield from ((str(item), NOTHING) for item in missed)
    yield from ((NOTHING, str(item)) for item in extra)
