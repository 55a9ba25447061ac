"""Results on their way back from another process."""

from typing import Any

from hvparse.trees.examples import Result
from hvparse.trees.meaning import Concept, Meaning


class SerialisedResults(list[Result]):
    """It travels as plain tuples, which pickle several times as fast as objects do."""

    def __reduce__(self) -> tuple[Any, ...]:
        rows = [(r.text, _plain(r.meaning), r.confidence, r.alternatives, r.missing) for r in self]
        return _unpacked, (rows,)


def _plain(concepts: tuple[Concept, ...]) -> list[Any]:
    return [
        (label, value, start, end, children and _plain(children))
        for label, value, start, end, children in concepts
    ]


def _unpacked(rows: list[Any]) -> list[Result]:
    return [
        Result(text, Meaning(_concepts(plain)), confidence, alternatives, missing)
        for text, plain, confidence, alternatives, missing in rows
    ]


def _concepts(plain: list[Any]) -> list[Concept]:
    return [
        tuple.__new__(Concept, (label, value, start, end, children and tuple(_concepts(children))))
        for label, value, start, end, children in plain
    ]
