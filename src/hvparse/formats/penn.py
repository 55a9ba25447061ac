"""Files of Penn trees: one to a line or spread over many, with whatever lies between them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from hvparse.errors import InputError, PathLike, excerpt, place
from hvparse.formats.brackets import parse_brackets
from hvparse.formats.files import numbered_lines
from hvparse.trees.forest import Forest
from hvparse.trees.tree import Tree

# Between trees: the Penn Treebank's banner, comments, and the Chinese Treebank's markup.
_REMARKS = ("*x*", "#", "<")


@dataclass(frozen=True, slots=True)
class Entry:
    """What starts on one line: usually one tree, and none if the line is blank."""

    line: int
    trees: Forest


def read_trees(path: PathLike) -> list[Tree]:
    """Read a treebank as it stands, with its traces, function tags and roots."""
    return [tree for entry in read_entries(path) for tree in entry.trees]


def parse_tree(text: str) -> Tree:
    """Read one tree from a string."""
    trees = parse_brackets(text, "the tree", 1)
    if len(trees) != 1:
        raise InputError(f"{excerpt(text)} holds {len(trees)} trees; give exactly one")
    return trees[0]


def read_entries(path: PathLike) -> Iterator[Entry]:
    lines: list[str] = []
    depth = number = 0
    for number, line in numbered_lines(path):
        if not lines and line.lstrip().startswith(_REMARKS):
            continue
        lines.append(line if line.strip() else "")
        depth += line.count("(") - line.count(")")
        if depth <= 0:
            first = number + 1 - len(lines)
            yield Entry(first, parse_brackets("\n".join(lines), path, first))
            lines.clear()
    if lines:  # The scanner says what is wrong with a tree that is still open.
        parse_brackets("\n".join(lines), path, number + 1 - len(lines))


def one_tree_each(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Split the entries that hold several trees."""
    for entry in entries:
        if len(entry.trees) > 1:
            yield from (Entry(entry.line, Forest.of([tree])) for tree in entry.trees)
        else:
            yield entry


def pair_entries(
    gold: Iterable[Entry], test: Iterable[Entry], gold_path: PathLike, test_path: PathLike
) -> Iterator[tuple[Entry, Entry]]:
    """Pair each gold tree with its parse. Unequal counts are refused after the last pair.

    Blank lines are only layout when the test file has a tree for every gold tree. Otherwise
    each is a failed parse, as in evalb.
    """
    golds = [entry for entry in gold if len(entry.trees)]
    if not golds:
        raise InputError(f"{place(gold_path)}: no trees; give a file of Penn trees")
    lines = list(test)
    tests = [entry for entry in lines if len(entry.trees)]
    found = len(tests)
    if found < len(golds):
        tests = lines
    yield from zip(golds, tests, strict=False)
    if len(tests) < len(golds):
        raise InputError(
            f"{place(gold_path, golds[len(tests)].line)}: sentence {len(tests) + 1} has no parse, "
            f"as {place(test_path)} ends before it; write (()) for each failed parse"
        )
    for extra in tests[len(golds) :]:
        if len(extra.trees):
            raise InputError(
                f"{place(test_path, extra.line)}: sentence {len(golds) + 1} has no gold tree, as "
                f"{place(gold_path)} ends before it; give files with the same sentences"
            )
