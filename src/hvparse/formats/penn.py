"""Files of Penn trees: one to a line or spread over many, with whatever lies between them."""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from hvparse.errors import InputError, PathLike, excerpt, place
from hvparse.formats import corpus_search
from hvparse.formats.brackets import parse_brackets
from hvparse.formats.detection import BY_EXTENSION
from hvparse.formats.files import extension_of, numbered_lines, opening_lines
from hvparse.runtime.garbage import collector_paused
from hvparse.trees.forest import Forest
from hvparse.trees.tree import Tree

# Between trees: the Penn Treebank's banner, comments, and the Chinese Treebank's markup.
_REMARKS = ("*x*", "#", "<")
# Brackets open down to a tagged word. A sentence that starts with a bracket does not look so.
_TREE_START = re.compile(r"(\s*+\(\s*+[^\s()]*+)+?\s*+\([^\s()]++\s++[^\s()]++\s*+\)")
_EXTENSIONS = ("mrg", "tree", "trees", "ptb", "penn", corpus_search.EXTENSION)
_OPENING_LINES = 200
_OPENING_TREES = 30
_LETTERS_AT_ONCE = 500_000  # Trees that are read together share their words and subtrees.


@dataclass(frozen=True, slots=True)
class Entry:
    """What starts on one line: usually one tree, and none if the line is blank."""

    line: int
    trees: Forest


def read_trees(path: PathLike) -> list[Tree]:
    """Read a treebank as it stands, with its traces, function tags and roots."""
    with collector_paused():
        entries = read_entries(path, _LETTERS_AT_ONCE)
        return [tree for entry in entries for tree in entry.trees]


def read_treebank(*paths: PathLike, without: PathLike | None = None) -> list[Tree]:
    """The trees of files, and of the treebank files in folders, but for `without` and below it."""
    left_out = None if without is None else Path(without).resolve()
    trees = [
        tree
        for path in paths
        for file in (_files_in(Path(path)) if Path(path).is_dir() else [Path(path)])
        if not (left_out and file.resolve().is_relative_to(left_out))
        for tree in read_trees(file)
    ]
    if not trees:
        apart = "" if without is None else f" apart from {place(without)}"
        raise InputError(f"{', '.join(map(place, paths))}: no trees{apart}; give Penn trees")
    return trees


def holds_trees(path: PathLike) -> bool:
    """Whether a file or folder is a treebank. Only a plain file is known by more than its name."""
    if Path(path).is_dir():
        others = sum(extension_of(file) in BY_EXTENSION for file in Path(path).rglob("*"))
        return len(_files_in(Path(path))) > others
    if extension_of(path) in _EXTENSIONS:
        return True
    opening = corpus_search.blank_comments(opening_lines(path, _OPENING_LINES))
    kept = (line for _, line in opening if not line.lstrip().startswith(_REMARKS))
    return bool(_TREE_START.match("\n".join(kept)))


def _files_in(folder: Path) -> list[Path]:
    return sorted(
        file
        for file in folder.rglob("*")
        if extension_of(file) in _EXTENSIONS
        and file.is_file()
        and not any(part.startswith(".") for part in file.relative_to(folder).parts)
    )


def parse_tree(text: str) -> Tree:
    """Read one tree from a string."""
    trees = parse_brackets(text, "the tree", 1)
    if len(trees) != 1:
        raise InputError(f"{excerpt(text)} holds {len(trees)} trees; give exactly one")
    return trees[0]


def read_entries(path: PathLike, least: int = 0) -> Iterator[Entry]:
    """An entry takes in those that follow it until it has `least` characters."""
    entries = _entries_as_written(path, least)
    opening: list[Entry] = []
    trees: list[Tree] = []
    while len(trees) < _OPENING_TREES and (entry := next(entries, None)) is not None:
        opening.append(entry)
        trees += (entry.trees[at] for at in range(min(len(entry.trees), _OPENING_TREES)))
    entries = itertools.chain(opening, entries)
    if extension_of(path) != corpus_search.EXTENSION and not any(map(corpus_search.has_id, trees)):
        yield from entries
        return
    lemmas = corpus_search.has_lemmas(trees)
    for entry in entries:
        rewritten = ((tree, corpus_search.as_penn(tree, lemmas=lemmas)) for tree in entry.trees)
        # A tree of annotations alone is no sentence, but a failed parse keeps its place.
        kept = [new for old, new in rewritten if new.leaves() or not old.leaves()]
        if kept or not len(entry.trees):
            yield Entry(entry.line, Forest.of(kept))


def _entries_as_written(path: PathLike, least: int) -> Iterator[Entry]:
    lines: list[str] = []
    depth = number = size = 0
    no_trees = parse_brackets("", path, 1)
    for number, line in corpus_search.blank_comments(numbered_lines(path)):
        is_remark = depth <= 0 and line.lstrip().startswith(_REMARKS)
        kept = line if line.strip() and not is_remark else ""
        if not (lines or kept):
            yield from () if is_remark else [Entry(number, no_trees)]
            continue
        lines.append(kept)
        depth += kept.count("(") - kept.count(")")
        size += len(kept)
        if depth < 0 or (depth == 0 and size >= least):
            first = number + 1 - len(lines)
            yield Entry(first, parse_brackets("\n".join(lines), path, first))
            lines = []
            size = 0
    if lines:  # The scanner says what is wrong with a tree that is still open.
        first = number + 1 - len(lines)
        yield Entry(first, parse_brackets("\n".join(lines), path, first))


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
