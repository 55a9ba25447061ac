"""N-best lists as BLLIP and the Berkeley parser write them, and as JSON Lines.

A file is first cut into lists, which never fails, so that a fault spoils only its own list.
"""

import itertools
import math
import operator
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from hvparse.errors import InputError, OnFault, PathLike, excerpt, place, stop
from hvparse.formats.brackets import parse_brackets
from hvparse.formats.files import (
    MAX_LINE,
    Lines,
    NumberedLine,
    checked,
    is_text,
    is_unicode,
    peek,
    streamed_lines,
)
from hvparse.formats.json_text import parse_json
from hvparse.runtime.progress import QUIET
from hvparse.trees.nbest import MAX_CANDIDATES, NBestList
from hvparse.trees.tree import Tree, top_phrases

_Candidate = tuple[int, str, float | None]  # Its line, its tree and its score.
_Cut = Iterator[tuple[int, NumberedLine]]  # Each line, after the number of its list's first.

_MOST_LINES = 2 * MAX_CANDIDATES + 1
_BLLIP_HEADER = re.compile(r"\s*(\d{1,9})(\s+[^\s(].*)?\s*")
_BLLIP_SCORES = re.compile(r"[-+.\deE\s]+")
_WORD = re.compile(r"(?<=\s)[^\s()]++(?=\s*\))")
_JSON_CURE = 'write each line as {"candidates": [{"tree": "(S ...)", "score": -12.5}, ...]}'


class UnreadList(NamedTuple):
    """The lines of one list, which another process can read."""

    path: PathLike
    start: int
    lines: list[NumberedLine]
    candidates: Callable[[list[NumberedLine], PathLike], list[_Candidate]]

    def read(self, on_fault: OnFault = stop) -> NBestList:
        try:
            if not is_text(text := "".join([line for _, line in self.lines])):
                for number, line in self.lines:
                    checked(line, self.path, number)
            if len(text) > MAX_LINE or len(self.lines) > _MOST_LINES:
                raise InputError(
                    f"{place(self.path, self.start)}: the list has over {MAX_CANDIDATES:,} "
                    f"candidates or {MAX_LINE:,} characters; keep fewer, and check that it ends"
                )
            return _build_list(self.candidates(self.lines, self.path), self.path, self.start)
        except InputError as fault:
            on_fault(fault)
            return NBestList.of([], origin=place(self.path, self.start))


def read_nbest(path: PathLike, on_fault: OnFault = stop) -> Iterator[NBestList]:
    """Stream the lists of a file, plain or compressed. Its first lines tell the format."""
    return (unread.read(on_fault) for unread in unread_lists(path))


def unread_lists(path: PathLike) -> Iterator[UnreadList]:
    opening, lines = peek(streamed_lines(path), 2)  # Two, as the first may be the bad one.
    first, second = [*opening, "", ""][:2]
    if "{" in (first.lstrip()[:1], second.lstrip()[:1]):
        cut: _Cut = ((number, (number, line)) for number, line in lines if line.strip())
        candidates = _json_candidates
    elif _BLLIP_HEADER.fullmatch(first) or ("(" not in first and _BLLIP_SCORES.fullmatch(second)):
        cut = _cut_bllip(lines)
        candidates = _bllip_candidates
    else:
        cut = _cut_berkeley(lines, path)
        candidates = _berkeley_candidates
    for start, own in itertools.groupby(cut, operator.itemgetter(0)):
        yield UnreadList(path, start, _just_past_limits(own), candidates)


def bllip_list(name: str, trees: Sequence[Tree], scores: Sequence[Sequence[float]]) -> str:
    """One list as BLLIP writes it. Each tree has one or two natural log-probabilities."""
    entries = (
        f"{' '.join(f'{score / math.log(2):.6f}' for score in own)}\n"
        f"{Tree('S1', top_phrases(tree))}\n"
        for tree, own in zip(trees, scores, strict=True)
    )
    return f"{len(trees)}\t{name}\n{''.join(entries)}\n"


def berkeley_list(trees: Sequence[Tree], scores: Sequence[float]) -> str:
    """One list as the Berkeley parser writes it."""
    lines = (f"{score:.6f}\t{tree}\n" for tree, score in zip(trees, scores, strict=True))
    return "".join(lines) + "\n"


def _just_past_limits(own: Iterable[tuple[int, NumberedLine]]) -> list[NumberedLine]:
    """A list's filled lines; of a list that is too large, only enough to show it."""
    kept = []
    size = 0
    for _, (number, line) in own:
        if line.strip():
            kept.append((number, line))
            size += len(line)
            if size > MAX_LINE or len(kept) > _MOST_LINES:
                break
    return kept


def _cut_bllip(lines: Lines) -> _Cut:
    """A list starts at a header, or at whatever follows a whole list and a blank line."""
    filled = (entry for entry in lines if entry[1].strip())
    start = 0
    before = -1
    lacking = 0.0  # The lines that the current list still needs.
    for (number, line), (_, following) in itertools.pairwise(itertools.chain(filled, [(0, "")])):
        # A whole-numbered score looks like a header, but a tree follows it.
        header = line[0] not in "(-" and "(" not in following and _BLLIP_HEADER.fullmatch(line)
        if header or (lacking == 0 and number > before + 1):
            start = number
            lacking = 2 * int(header[1]) + 1 if header else math.inf
        yield start, (number, line)
        before = number
        lacking -= 1


def _bllip_candidates(lines: list[NumberedLine], path: PathLike) -> list[_Candidate]:
    (start, first), *entries = lines
    header = _BLLIP_HEADER.fullmatch(first)
    count = int(header[1]) if header else 0
    if not header or len(entries) > 2 * count:
        number, line = entries[2 * count] if header else lines[0]
        raise InputError(
            f"{place(path, number)}: expected the count and name that start a list, but found "
            f"{excerpt(line, 30)}; correct it, or the count of the list before it"
        )
    # A reranked list has the reranker's score before the parser's.
    candidates: list[_Candidate] = [
        (tree_line, tree, _score(score.split()[-1], path, score_line))
        for (score_line, score), (tree_line, tree) in zip(entries[::2], entries[1::2], strict=False)
    ]
    if len(candidates) < count:
        raise InputError(
            f"{place(path, start)}: this list promises {count} parses, but ends after "
            f"{len(candidates)}; copy the file again, or correct the count"
        )
    return candidates


def _cut_berkeley(lines: Lines, path: PathLike) -> _Cut:
    """Every blank line ends a list, so a second one in a row is a failed sentence."""
    start = 1
    first = ""
    last = ""
    for (number, line), (_, following) in itertools.pairwise(itertools.chain(lines, [(0, "")])):
        yield start, (number, line)
        if line.strip():
            first = first or line
            last = line
        elif _goes_on(first, last, following):
            QUIET.warn(f"{place(path, number)}: passed over a blank line inside a list")
        else:
            start = number + 1
            first = ""
            last = ""


def _goes_on(first: str, last: str, following: str) -> bool:
    """Whether a line is one more parse of the same words. A repeated sentence starts afresh."""
    scores, _, trees = zip(*(line.partition("(") for line in (first, last, following)), strict=True)
    try:
        earlier, later = (float(_first_score(score) or 0) for score in scores[1:])
    except ValueError:
        return False
    if later > earlier or trees[2] in trees[:2]:
        return False
    return _WORD.findall(last) == _WORD.findall(following) != []


def _first_score(before_tree: str) -> str:
    """Of several scores, the Berkeley parser writes the tree's log-likelihood first."""
    scores = before_tree.strip(" \t:")
    return scores.split()[0] if _BLLIP_SCORES.fullmatch(scores) and scores.split() else scores


def _berkeley_candidates(lines: list[NumberedLine], path: PathLike) -> list[_Candidate]:
    candidates = []
    for number, line in lines:
        before, bracket, rest = line.partition("(")
        if not bracket:
            raise InputError(
                f"{place(path, number)}: expected a tree, but found {excerpt(line, 30)}; give "
                "BLLIP lists, Berkeley -kbest lists or JSON Lines"
            )
        score = _first_score(before)
        candidates.append((number, "(" + rest, _score(score, path, number) if score else None))
    return candidates


def _json_candidates(lines: list[NumberedLine], path: PathLike) -> list[_Candidate]:
    ((number, line),) = lines
    match parse_json(line, path, number, _JSON_CURE):
        case {"candidates": list(entries)}:
            return [_json_candidate(entry, path, number) for entry in entries]
    raise InputError(f'{place(path, number)}: no "candidates" list; {_JSON_CURE}')


def _json_candidate(entry: object, path: PathLike, line: int) -> _Candidate:
    match entry:
        case {"tree": str(tree), **others} if is_unicode(tree):
            score = others.get("score")
            parsed = None if score is None else _score(str(score), path, line)
            return line, tree.replace("\n", " "), parsed
    raise InputError(f'{place(path, line)}: a candidate has no "tree" text; {_JSON_CURE}')


def _score(text: str, path: PathLike, line: int) -> float:
    try:
        return float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        raise InputError(
            f"{place(path, line)}: expected a score, but found {excerpt(text, 30)}; give a number "
            "such as -12.5 for each tree, and check the list's count if it has one"
        ) from None


def _build_list(candidates: list[_Candidate], path: PathLike, line: int) -> NBestList:
    """Reading a list's trees in one go lets them share their subtrees."""
    try:
        trees = parse_brackets("\n".join([tree for _, tree, _ in candidates]), path, line)
    except InputError:
        trees = None
    if trees is None or len(trees) != len(candidates):
        # Read alone, the faulty tree names its own line.
        faulty, text, _ = next(
            entry for entry in candidates if len(parse_brackets(entry[1], path, entry[0])) != 1
        )
        raise InputError(
            f"{place(path, faulty)}: expected one tree, but found {excerpt(text, 30)}; "
            "give each candidate one root, or (()) for a failed parse"
        )
    scores = [score for _, _, score in candidates if score is not None]
    return NBestList.of(trees, scores or None, place(path, line))
