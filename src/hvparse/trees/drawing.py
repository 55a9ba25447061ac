"""Meanings drawn as trees of text."""

from collections.abc import Iterator

from hvparse.trees.meaning import Concept, Meaning


def draw(meaning: Meaning, text: str) -> list[tuple[str, str]]:
    """A row for each concept: its branch of the tree, and the words that it spans."""
    return list(_rows(meaning, text, ""))


def _rows(siblings: tuple[Concept, ...], text: str, indent: str) -> Iterator[tuple[str, str]]:
    for number, concept in enumerate(siblings, start=1):
        fork, trunk = ("└─ ", "   ") if number == len(siblings) else ("├─ ", "│  ")
        words = "" if concept.start is None else text[concept.start : concept.end]
        yield f"{indent}{fork}{concept._replace(children=())}", words
        yield from _rows(concept.children, text, indent + trunk)
