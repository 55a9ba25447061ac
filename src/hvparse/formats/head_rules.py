"""The head rules file: on each line, phrase labels, a direction, and the children to look for."""

import functools
from pathlib import Path

from hvparse.errors import InputError, PathLike, excerpt, place
from hvparse.formats.files import numbered_lines
from hvparse.trees.heads import MAX_LABELS, HeadRules, Search

_DIRECTIONS = ("left", "right", "leftmost", "rightmost")


def read_head_rules(path: PathLike) -> HeadRules:
    searches: dict[str, list[Search]] = {}
    for number, line in numbered_lines(path):
        fields = line.split()
        if not fields or fields[0].startswith("#"):
            continue
        middle = next((at for at, field in enumerate(fields) if field.lower() in _DIRECTIONS), 0)
        if not middle or len(fields) > MAX_LABELS:
            raise InputError(
                f"{place(path, number)}: {excerpt(line)} is not a head rule; write a label, then "
                f"{' or '.join(_DIRECTIONS)}, then children's labels, as in VP left VBD VB"
            )
        direction = fields[middle].lower()
        children = fields[middle + 1 :]
        at_once = direction.endswith("most") or not children
        groups = [children] if at_once else [[child] for child in children]
        for parent in fields[:middle]:
            searches.setdefault(parent, []).extend(
                Search(direction.startswith("right"), group) for group in groups
            )
    if not searches:
        raise InputError(f"{place(path)}: no head rules; write lines such as VP left VBD VB")
    try:
        return HeadRules(searches)
    except InputError as error:
        raise InputError(f"{place(path)}: {error}") from None


@functools.cache
def collins_head_rules() -> HeadRules:
    return read_head_rules(Path(__file__).with_name("collins.heads"))
