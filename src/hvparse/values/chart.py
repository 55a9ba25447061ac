"""A bottom-up chart parser for a context-free grammar with semantic actions.

This is left-corner chart parsing (Kay 1980) over a prefix trie of the rules' right-hand sides. An
item (category, start, end, value) follows from a rule `category -> X1 ... Xn` whose symbols cover
start..end, if the rule's action accepts the values of its children. Starts are taken from right to
left, so that all the items to the right of a left corner are known when it is extended. Items are
bounded in length and in number at each start, which makes the time linear in the input.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

_MOST_ITEMS = 40  # Of one category at one start. Only a run of repeated words comes near.


class Nonterminal(NamedTuple):
    """The rule's action gets its value as the keyword argument `name`."""

    category: str
    name: str


Symbol = str | Nonterminal
Action = Callable[..., Any]
"""`action(constant, **children)` gives the value of an item, or None to reject it."""


class Rule(NamedTuple):
    category: str
    symbols: tuple[Symbol, ...]
    action: Action
    constant: Any


class Item(NamedTuple):
    """A constituent, listed under its start."""

    category: str
    end: int
    value: Any


Cell = dict[str, list[tuple[int, Any]]]
"""The items of one start: for each category, their ends and values."""
_Agenda = list[tuple[str, int, Any]]


class _Node:
    __slots__ = ("categories", "completed", "constants", "words")

    def __init__(self) -> None:
        self.words: dict[str, _Node] = {}
        self.categories: dict[str, _Node] = {}
        self.constants: list[tuple[str, Any]] = []
        """The category and value of each rule of words alone that stops here."""
        self.completed: list[tuple[str, Action, Any, tuple[str, ...]]] = []


class ChartParser:
    def __init__(self, rules: Iterable[Rule], longest_item: int) -> None:
        self._root = _Node()
        self._longest_item = longest_item
        for rule in rules:
            self._add(rule)

    def _add(self, rule: Rule) -> None:
        node = self._root
        names = []
        for symbol in rule.symbols:
            if isinstance(symbol, str):
                edges = node.words
                label = symbol
            else:
                edges = node.categories
                label = symbol.category
                names.append(symbol.name)
            if label not in edges:
                edges[label] = _Node()
            node = edges[label]
        if not names:
            if (value := rule.action(rule.constant)) is not None:
                node.constants.append((rule.category, value))
            return
        completion = (rule.category, rule.action, rule.constant, tuple(names))
        if completion not in node.completed:
            node.completed.append(completion)

    def parse(self, words: Sequence[str], seeds: Mapping[int, Sequence[Item]]) -> list[Cell]:
        """A cell for each start, and an empty one at the end. `seeds` are items known already."""
        words = [*words, ""]
        chart: list[Cell] = [{} for _ in words]
        root = self._root
        for start in reversed(range(len(words) - 1)):
            agenda: _Agenda = list(seeds.get(start, ()))
            if words[start] in root.words:
                _extend(root.words[words[start]], start + 1, (), words, chart, agenda)
            cell = chart[start]
            for category, end, value in agenda:  # It grows meanwhile.
                items = cell.setdefault(category, [])
                fits = end - start <= self._longest_item and len(items) < _MOST_ITEMS
                if fits and (end, value) not in items:
                    items.append((end, value))
                    if category in root.categories:
                        _extend(root.categories[category], end, (value,), words, chart, agenda)
        return chart


def _extend(
    node: _Node,
    end: int,
    children: tuple[Any, ...],
    words: Sequence[str],
    chart: list[Cell],
    agenda: _Agenda,
) -> None:
    """Completes the rules that stop at this node, and follows those that go on from `end`."""
    for category, value in node.constants:
        agenda.append((category, end, value))
    for category, action, constant, names in node.completed:
        value = action(constant, **dict(zip(names, children)))  # noqa: B905, as `strict` is slow.
        if value is not None:
            agenda.append((category, end, value))
    if words[end] in node.words:
        _extend(node.words[words[end]], end + 1, children, words, chart, agenda)
    if edges := node.categories:
        for category, items in chart[end].items():
            if category in edges:
                for item_end, value in items:
                    _extend(edges[category], item_end, (*children, value), words, chart, agenda)
