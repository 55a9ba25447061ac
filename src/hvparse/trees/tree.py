"""A phrase-structure tree. Nothing here recurses, so a tree may be of any depth."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from hvparse.errors import InputError, excerpt

TRACE = "-NONE-"  # The tag of a leaf that stands for no word.
WRAPPERS = frozenset({"TOP", "ROOT", "S1", "VROOT", ""})  # Roots that are no phrase.

# A node without its children: label, word, number of children, head.
Row = tuple[str, str | None, int, int | None]

_ESCAPES = str.maketrans({"(": "-LRB-", ")": "-RRB-"} | dict.fromkeys(" \t\n\r\f\v", "_"))
_FUNCTION_TAGS = re.compile(r"(?<=.)[-=].*")


@dataclass(frozen=True, slots=True, init=False, eq=False, repr=False)
class Tree:
    """A phrase with `children`, or a tag with its `word`. `Tree("")` is a failed parse.

    `head` is the position of the head among the children; without it, head rules decide.
    `str` gives Penn brackets on one line.
    """

    label: str
    children: tuple["Tree", ...]
    word: str | None
    head: int | None

    def __init__(
        self,
        label: str,
        children: tuple["Tree", ...] = (),
        word: str | None = None,
        head: int | None = None,
    ) -> None:
        if word is not None and children:
            raise InputError(f"{excerpt(label)} has a word and children; tag the word apart")
        if head is not None and not 0 <= head < len(children):
            raise InputError(f"{excerpt(label)} has no child {head}; count heads from 0")
        _set_label(self, label)
        _set_children(self, children)
        _set_word(self, word)
        _set_head(self, head)

    def nodes(self) -> list["Tree"]:
        """Every node, from left to right, children before their parent."""
        pending = [self]
        found = []
        while pending:
            found.append(pending.pop())
            pending.extend(found[-1].children)
        return found[::-1]

    def leaves(self) -> list["Tree"]:
        """The tagged words, traces included."""
        return [node for node in self.nodes() if node.word is not None]

    @property
    def words(self) -> list[str]:
        """The sentence, without traces."""
        return [leaf.word or "" for leaf in self.leaves() if leaf.label != TRACE]

    def rows(self) -> Iterator[Row]:
        """The flat form that `from_rows` reads, in the order of `nodes`."""
        return ((node.label, node.word, len(node.children), node.head) for node in self.nodes())

    def __str__(self) -> str:
        pieces: list[str] = []
        pending: list[Tree | None] = [self]  # None closes a phrase.
        while pending:
            node = pending.pop()
            if node is None:
                pieces.append(")")
            elif node.word is not None:
                pieces.append(f" ({_escape(node.label)} {_escape(node.word)})")
            elif node.children:
                pieces.append(f" ({_escape(node.label)}")
                pending += (None, *reversed(node.children))
            else:
                pieces.append(" (())")
        return "".join(pieces)[1:]

    def __repr__(self) -> str:
        return f"<Tree {self}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tree) and list(self.rows()) == list(other.rows())

    def __hash__(self) -> int:
        return hash(tuple(self.rows()))

    def __reduce__(self) -> tuple[Any, ...]:
        return from_rows, (list(self.rows()),)


# A frozen dataclass's own way to set fields takes twice as long.
_set_label, _set_children, _set_word, _set_head = (
    vars(Tree)[name].__set__ for name in Tree.__match_args__
)


def from_rows(rows: Iterable[Row]) -> Tree:
    built: list[Tree] = []
    for label, word, arity, head in rows:
        first = len(built) - arity
        built[first:] = [Tree(label, tuple(built[first:]), word, head)]
    return built[0]


def is_wrapped(tree: Tree) -> bool:
    return tree.word is None and tree.label in WRAPPERS


def top_phrases(tree: Tree) -> tuple[Tree, ...]:
    """What stands under a tree's wrapper root, or the tree itself if it has none."""
    return tree.children if is_wrapped(tree) else (tree,)


def category(label: str) -> str:
    """A label without its function tags and indices: NP for NP-SBJ-1. -LRB- stays whole."""
    return label if label.startswith("-") else _FUNCTION_TAGS.sub("", label)


def unescape(word: str) -> str:
    return word.replace("-LRB-", "(").replace("-RRB-", ")")


def _escape(text: str) -> str:
    return text if text.isalnum() else text.translate(_ESCAPES)
