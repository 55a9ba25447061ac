"""The notation of rules, which follows hassil's sentence templates.

(a|b)   either        {category}        a nonterminal
[a|b]   or neither    {category:name}   one that the action knows by another name
<name>  a word class: a template of its own; if the language lacks it, it matches nothing
"""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from hvparse.values.chart import Nonterminal, Symbol

_PIECE = re.compile(r"[()\[\]|]|<\w+>|\{[\w:]+\}|[^()\[\]|<{]+")
_Sequence = tuple[Symbol, ...]


class Entry(NamedTuple):
    """A line of an idiom table."""

    section: str
    template: str
    constant: Any


class Templates:
    def __init__(self, classes: Mapping[str, str], words_of: Callable[[str], list[str]]) -> None:
        self._classes = classes
        self._words_of = words_of
        self._expanded: dict[str, list[_Sequence]] = {}

    def expand(self, template: str) -> list[_Sequence]:
        """Every sequence of symbols that the template stands for."""
        if template not in self._expanded:
            self._expanded[template] = self._alternatives(_PIECE.findall(template)[::-1])
        return self._expanded[template]

    def _alternatives(self, pieces: list[str]) -> list[_Sequence]:
        """Takes pieces off the end of the list, up to and with the closing bracket."""
        finished: list[_Sequence] = []
        current: list[_Sequence] = [()]
        while pieces and (piece := pieces.pop()) not in (")", "]"):
            if piece == "|":
                finished += current
                current = [()]
            elif not piece.isspace():
                endings = self._options(piece, pieces)
                current = [sequence + ending for sequence in current for ending in endings]
        return finished + current

    def _options(self, piece: str, pieces: list[str]) -> list[_Sequence]:
        if piece == "(":
            return self._alternatives(pieces)
        if piece == "[":
            return [(), *self._alternatives(pieces)]
        if piece[0] == "<":
            template = self._classes.get(piece[1:-1])
            return self.expand(template) if template else []
        if piece[0] == "{":
            category, _, name = piece[1:-1].partition(":")
            return [(Nonterminal(category, name or category),)]
        return [tuple(self._words_of(piece))]


def literal(text: str) -> str:
    """A template for text from elsewhere. The lexer reads round brackets as commas."""
    return re.sub(r"[()\[\]|<>{}~]", ",", text)
