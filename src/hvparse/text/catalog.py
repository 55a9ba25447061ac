"""Catalogs: the values that a label can take, their aliases, and declared types."""

import itertools
import math
import re
from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Any

from hvparse.errors import InputError, excerpt
from hvparse.text.patterns import compile_pattern
from hvparse.text.tokens import words_of
from hvparse.trees.meaning import as_text
from hvparse.trees.normal_forms import normalised

Entries = dict[str, dict[str, list[str]]]
"""For each label: its values, each with its aliases."""

REGEX = "$regex"
"""In place of a value: its aliases are regular expressions, whose matches are their own values."""
TYPE = "$type"
"""In place of a value: its one alias names the label's type, such as "date"."""
_NO_ALIASES: list[str] = []  # Shared: a million empty lists would weigh as much as the values.

_SURROGATE = re.compile("[\ud800-\udfff]")  # Half a character, which no file can hold.
_INNER_MARKS = re.compile(r"[-./'’_&](?<=[^\W\d].)(?=[^\W\d])")
_SHAPE = '{"LABEL": {"value": ["alias", ...]}} or {"LABEL": ["value", ...]}'


class Catalog:
    """Built from `{"LABEL": {"value": ["alias", ...]}}`; a plain list of values also serves.

    Attributes:
        entries: Each label's values and their aliases.
        types: The type that `{"LABEL": {"$type": "date"}}` declares for a label.
    """

    def __init__(self, entries: Mapping[str, Any] = MappingProxyType({})) -> None:
        if not isinstance(entries, Mapping):
            raise InputError(f"a catalog maps labels to values; write {_SHAPE}")
        self.entries: Entries = {}
        self.types: dict[str, str] = {}
        for name, listed in entries.items():
            label = normalised("NFC", _text(name, "labels"))
            values = _aliases_by_value(name, listed)
            if TYPE in values:
                self.types[label] = _only_type(label, values.pop(TYPE))
            if values or label not in self.types:
                self.entries[label] = values
            for source in values.get(REGEX, ()):
                compile_pattern(source)

    def as_json(self) -> dict[str, Any]:
        """What a catalog file holds."""
        return _with_types(self.entries, self.types)

    def with_unmarked_names(self) -> "Catalog":
        """With an alias such as "Nodejs" for each name that has marks between its letters."""
        entries = {label: dict(values) for label, values in self.entries.items()}
        for values in entries.values():
            if _INNER_MARKS.search("\n".join(itertools.chain(values, *values.values()))):
                for value, aliases in values.items():
                    if value != REGEX:
                        marked = filter(_INNER_MARKS.search, [value, *aliases])
                        values[value] = aliases + [_INNER_MARKS.sub("", name) for name in marked]
        extended = Catalog()
        extended.entries = entries
        extended.types = self.types
        return extended

    def merged_with(self, other: "Catalog") -> "Catalog":
        """Both catalogs' entries. Where they disagree on an alias or a type, `other` wins."""
        entries = {label: dict(values) for label, values in self.entries.items()}
        for label, values in other.entries.items():
            if label not in entries:
                entries[label] = values
                continue
            contested = _names(values) if any(entries[label].values()) else ()
            taken = {tuple(words_of(name)) for name in contested}
            kept = {
                value: [a for a in aliases if value == REGEX or tuple(words_of(a)) not in taken]
                for value, aliases in entries[label].items()
            }
            entries[label] = kept | {
                value: kept.get(value, []) + aliases for value, aliases in values.items()
            }
        return Catalog(_with_types(entries, self.types | other.types))


def _with_types(entries: Entries, types: Mapping[str, str]) -> dict[str, Any]:
    typed = {label: {TYPE: name, **entries.get(label, {})} for label, name in types.items()}
    return {**entries, **typed}


def _only_type(label: str, names: list[str]) -> str:
    if len(set(names)) != 1:
        raise InputError(
            f"{excerpt(label)} has {len(set(names))} types; "
            'give it one, as in {"when": {"$type": "date"}}'
        )
    return names[0]


def _names(values: dict[str, list[str]]) -> Iterator[str]:
    """Each value's own name, and its aliases."""
    for value, aliases in values.items():
        if value != REGEX:
            yield from (value, *aliases)


def _aliases_by_value(label: str, values: object) -> dict[str, list[str]]:
    if isinstance(values, list | tuple | set | frozenset):
        return dict.fromkeys([_text(value, "values", label) for value in values], _NO_ALIASES)
    if not isinstance(values, Mapping):
        fault = f"the values of {excerpt(label)} are neither a list nor an object"
        raise InputError(f"{fault}; write {_SHAPE}")
    return {
        _text(value, "values", label): _aliases(value, aliases) for value, aliases in values.items()
    }


def _aliases(value: object, aliases: object) -> list[str]:
    listed = aliases if isinstance(aliases, list | tuple) else [aliases]
    return [_text(alias, "aliases", value) for alias in listed] or _NO_ALIASES


def _text(item: object, kind: str, owner: object = None) -> str:
    if isinstance(item, str) and (item.isascii() or not _SURROGATE.search(item)):
        return item
    if isinstance(item, int) or (isinstance(item, float) and math.isfinite(item)):
        return as_text(item)
    place = kind if owner is None else f"{kind} of {excerpt(str(owner))}"
    raise InputError(f"{excerpt(repr(item))} is among the {place}; give strings or numbers")
