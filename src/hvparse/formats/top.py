"""TOP's brackets: `[IN:GO to [SL:CITY Oslo ] ]`."""

import csv
import re
from collections.abc import Iterator, Sequence

from hvparse.errors import InputError, PathLike, excerpt, place
from hvparse.formats.collector import Collector
from hvparse.formats.files import NumberedLine
from hvparse.formats.marked import (
    cut,
    is_one_intent,
    joined,
    label_of,
    one_line,
    require_apart,
    spans_in,
)
from hvparse.text.tokens import Span
from hvparse.trees.examples import Example, Result
from hvparse.trees.meaning import MAX_DEPTH, Concept, require_short

_INTENT = "IN:"
_SLOT = "SL:"
OPENING = re.compile(r"(?<!\S)\[(?:IN|SL):", re.IGNORECASE)
# A word that looks like a bracket gets a backslash.
_LIKE_A_BRACKET = re.compile(r"\\*(?:\[(?:IN|SL):|\]$)", re.IGNORECASE)


def read_top(lines: Sequence[NumberedLine], path: PathLike, found: Collector) -> None:
    """The layout with no header: the raw text, its tokens and the tree; or the tree alone."""
    for number, line in lines:
        if cells := list(filter(None, cells_of(line))):
            with found.one_example(), found.at(place(path, number)):
                *texts, tree = cells
                if not texts and re.search(r'[,;|]"?\[IN:', tree):
                    cure = "use tabs, or add a header that names `utterance` and `semantic_parse`"
                    raise InputError(f"its columns are not separated by tabs; {cure}")
                if not OPENING.search(tree) and texts[1:] != [tree]:
                    raise InputError("no [IN:... ] tree ends the line; add one, or remove the line")
                found.add(*read_tree(tree, texts, found))


def cells_of(line: str) -> list[str]:
    """TOP has no quoting, but a spreadsheet adds it."""
    is_quoted = ('\t"[' in line or '\t"{' in line) and len(line) <= csv.field_size_limit()
    row = next(csv.reader([line], delimiter="\t")) if is_quoted else line.split("\t")
    return [cell.strip() for cell in row]


def read_tree(tree: str, texts: Sequence[str], found: Collector) -> tuple[str, tuple[Concept, ...]]:
    """The first of `texts` that the leaves were cut from, and the concepts over it.

    If there is none, the tree is taken to leave words out, and gives values but no spans.
    """
    leaves: list[str] = []
    roots = _over_leaves(tree, leaves)
    plain, plain_spans = joined(leaves)
    for text in texts or (plain,):
        if (spans := spans_in(text, leaves)) is not None:
            concepts = tuple(_placed(root, text, spans, marks=True) for root in roots)
            if is_one_intent(concepts) and (roots[0].start, roots[0].end) == (0, len(leaves)):
                concepts = (concepts[0]._replace(start=None, end=None),)
            return text, concepts
    found.remark("the tree's words are not those of the text, so it marks no spans")
    return texts[0], tuple(_placed(root, plain, plain_spans, marks=False) for root in roots)


def _over_leaves(tree: str, leaves: list[str]) -> list[Concept]:
    """The roots, with spans that count leaves. Fills in `leaves`."""
    opened: list[tuple[str, int, list[Concept]]] = [("", 0, [])]
    for token in require_short(tree).split():
        if token == "]":
            label, first, children = opened.pop()
            if not opened:
                raise InputError(f"a ']' closes nothing in {excerpt(tree)}; remove it")
            opened[-1][2].append(Concept(label, None, first, len(leaves), tuple(children)))
        elif token[0] == "[" and OPENING.match(token):
            opened.append((label_of(token[1:]), len(leaves), []))
            if len(opened) > MAX_DEPTH + 1:
                raise InputError(f"brackets nest more than {MAX_DEPTH} deep; flatten the tree")
        else:
            leaves.append(token[1:] if token[0] == "\\" and _LIKE_A_BRACKET.match(token) else token)
    if len(opened) > 1:
        raise InputError(f"{excerpt(opened[-1][0])} is never closed; add ' ]', with its space")
    return opened[0][2]


def _placed(concept: Concept, text: str, spans: Sequence[Span], marks: bool) -> Concept:
    children = tuple(_placed(child, text, spans, marks) for child in concept.children)
    if not (covered := spans[concept.start : concept.end]):
        return Concept(concept.label, children=children)
    start, _ = covered[0]
    _, end = covered[-1]
    value = text[start:end] if concept.label.upper().startswith(_SLOT) and not children else None
    unmarked = Concept(concept.label, value, children=children)
    return unmarked._replace(start=start, end=end) if marks else unmarked


def to_top(item: Result | Example) -> str:
    """The text in brackets. Labels get TOP's prefixes; an unspoken concept holds no words.

    Where a result's siblings overlap, the first has the words. An example's must not overlap.
    """
    roots: tuple[Concept, ...] = item.meaning
    if isinstance(item, Example):
        for siblings in (roots, *(concept.children for _, concept in item.meaning.walk())):
            require_apart((own for own in siblings if own.start is not None), item.text)
    if is_one_intent(roots) and roots[0].start is None:
        roots = (roots[0]._replace(start=0, end=len(item.text)),)
    words = [(start, item.text[start:end]) for start, end in cut(item.text, item.meaning)]
    return " ".join(_bracketed(roots, words, item.text, under_intent=False))


def _bracketed(
    siblings: Sequence[Concept], words: list[tuple[int, str]], text: str, under_intent: bool
) -> Iterator[str]:
    for concept in sorted(siblings, key=lambda c: len(text) if c.start is None else c.start):
        start = concept.start or 0
        end = concept.end or 0
        if concept.start is None:
            start = end = len(text)
        yield from (_escaped(word) for at, word in words if at < start)
        label = "_".join(concept.label.split())
        if not label.upper().startswith((_INTENT, _SLOT)):
            label = (_SLOT if under_intent or concept.value is not None else _INTENT) + label
        yield "[" + label
        inside = [(at, word) for at, word in words if start <= at < end]
        yield from _bracketed(concept.children, inside, text, label.upper().startswith(_INTENT))
        yield "]"
        words = [(at, word) for at, word in words if at >= end]
    yield from (_escaped(word) for _, word in words)


def _escaped(word: str) -> str:
    return "\\" + word if _LIKE_A_BRACKET.match(word) else word


def top_line(example: Example) -> str:
    """A line of a TOP file: the raw text, its tokens and the tree."""
    text = example.text
    tokens = " ".join(_escaped(text[start:end]) for start, end in cut(text, example.meaning))
    return f"{one_line(text)}\t{tokens}\t{to_top(example)}\n"
