"""Results on their way back from another process."""

import dataclasses
import operator
from typing import Any

from hvparse.trees.examples import Result
from hvparse.trees.meaning import Concept, Meaning

_fields_after_meaning = operator.attrgetter(*[f.name for f in dataclasses.fields(Result)][2:])


class SerialisedResults(list[Result]):
    """They travel as plain tuples, which pickle several times as fast as objects do."""

    def __reduce__(self) -> tuple[Any, ...]:
        rows = [(each.text, _plain(each.meaning), _fields_after_meaning(each)) for each in self]
        return _results, (rows,)


def _plain(concepts: tuple[Concept, ...]) -> list[Any]:
    return [
        (label, value, start, end, children and _plain(children))
        for label, value, start, end, children in concepts
    ]


def _results(rows: list[Any]) -> list[Result]:
    return [Result(text, Meaning(_concepts(plain)), *others) for text, plain, others in rows]


def _concepts(plain: list[Any]) -> list[Concept]:
    return [
        tuple.__new__(Concept, (label, value, start, end, children and tuple(_concepts(children))))
        for label, value, start, end, children in plain
    ]
