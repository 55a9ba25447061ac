"""MTOP's columns: id, intent, slots, utterance, domain, locale, tree and tokens.

The tree leaves out the words between slots, and its own words are tokenised.
"""

import re
from collections.abc import Sequence

from hvparse.errors import InputError, PathLike, place
from hvparse.formats.collector import Collector
from hvparse.formats.files import NumberedLine
from hvparse.formats.top import OPENING, cells_of, read_tree
from hvparse.trees.meaning import Concept

_COLUMNS = 7
"""The tokens, which come eighth, are not needed."""


def is_mtop(line: str) -> bool:
    cells = cells_of(line)
    return len(cells) >= _COLUMNS and cells[1].startswith("IN:") and bool(OPENING.match(cells[6]))


def read_mtop(lines: Sequence[NumberedLine], path: PathLike, found: Collector) -> None:
    for number, line in lines:
        if line.strip():
            with found.one_example(), found.at(place(path, number)):
                if not is_mtop(line):
                    raise InputError(
                        "this is no row of MTOP's; give its id, intent, slots, utterance, "
                        "domain, locale and tree, with tabs between them"
                    )
                _, _, slots, text, _, locale, tree = cells_of(line)[:_COLUMNS]
                offsets = set(re.findall(r"\b\d+:\d+(?=:SL:)", slots))
                _, roots = read_tree(tree, (), found)
                found.background.declare_language(locale.partition("_")[0])
                found.add(text, [_placed(root, text, offsets) for root in roots])


def _placed(concept: Concept, text: str, offsets: set[str]) -> Concept:
    """Find each value in the text. If it stands twice, the slots' offsets say which is meant."""
    if not isinstance(concept.value, str):
        children = tuple(_placed(child, text, offsets) for child in concept.children)
        return Concept(concept.label, children=children)
    pattern = r"\s*".join(map(re.escape, concept.value.split()))
    matches = list(re.finditer(pattern, text))
    if len(matches) > 1:
        matches = [m for m in matches if not offsets.isdisjoint(_as_offsets(m))]
    if len(matches) != 1:
        return Concept(concept.label, concept.value)
    return Concept(concept.label, matches[0][0], *matches[0].span())


def _as_offsets(match: re.Match[str]) -> tuple[str, str]:
    """A span as `start:end`, in characters and in bytes."""
    start, end = (len(match.string[:at].encode(errors="replace")) for at in match.span())
    return f"{match.start()}:{match.end()}", f"{start}:{end}"
