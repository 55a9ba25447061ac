"""N-best lists as BLLIP and the Berkeley parser write them, and as JSON Lines."""

import math
import re
from collections.abc import Iterator, Sequence

from hvparse.errors import InputError, PathLike, excerpt, place
from hvparse.formats.brackets import parse_brackets
from hvparse.formats.files import Lines, is_unicode, json_lines, numbered_lines, peek
from hvparse.trees.nbest import NBestList
from hvparse.trees.tree import Tree, top_phrases

_Candidate = tuple[int, str, float | None]  # Its line, its tree and its score.

_BLLIP_HEADER = re.compile(r"\s*(\d{1,9})(\s+[^\s(].*)?\s*")
_JSON_CURE = 'write each line as {"candidates": [{"tree": "(S ...)", "score": -12.5}, ...]}'


def read_nbest(path: PathLike) -> Iterator[NBestList]:
    """Stream the lists of a file, plain or compressed. Its first line tells the format."""
    first, lines = peek(numbered_lines(path))
    if first.lstrip().startswith("{"):
        reader = _read_json_lines
    else:
        reader = _read_bllip if _BLLIP_HEADER.fullmatch(first) else _read_berkeley
    for number, candidates in reader(lines, path):
        yield _build_list(candidates, path, number)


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


def _read_bllip(lines: Lines, path: PathLike) -> Iterator[tuple[int, list[_Candidate]]]:
    filled = (entry for entry in lines if entry[1] and not entry[1].isspace())
    for number, line in filled:
        header = _BLLIP_HEADER.fullmatch(line)
        if not header:
            raise InputError(
                f"{place(path, number)}: expected the count and name that start a list, but found "
                f"{excerpt(line, 30)}; correct the count of the list before it"
            )
        count = int(header[1])
        # A reranked list has the reranker's score before the parser's.
        candidates: list[_Candidate] = [
            (tree_line, tree, _score(score.split()[-1], path, score_line))
            for _, (score_line, score), (tree_line, tree) in zip(
                range(count), filled, filled, strict=False
            )
        ]
        if len(candidates) < count:
            raise InputError(
                f"{place(path, number)}: this list promises {count} parses, but the file ends "
                f"after {len(candidates)}; copy the file again, or correct the count"
            )
        yield number, candidates


def _read_berkeley(lines: Lines, path: PathLike) -> Iterator[tuple[int, list[_Candidate]]]:
    """Every blank line ends a list, so a second one in a row is a failed sentence."""
    block: list[_Candidate] = []
    for number, line in lines:
        if not line.strip():
            yield number - len(block), block
            block = []
            continue
        before, bracket, rest = line.partition("(")
        if not bracket:
            raise InputError(
                f"{place(path, number)}: expected a tree, but found {excerpt(line, 30)}; give "
                "BLLIP lists, Berkeley -kbest lists or JSON Lines"
            )
        score = before.strip(" \t:")
        block.append((number, "(" + rest, _score(score, path, number) if score else None))
    if block:
        yield block[0][0], block


def _read_json_lines(lines: Lines, path: PathLike) -> Iterator[tuple[int, list[_Candidate]]]:
    for number, record in json_lines(lines, path, _JSON_CURE):
        match record:
            case {"candidates": list(entries)}:
                yield number, [_json_candidate(entry, path, number) for entry in entries]
            case _:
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
