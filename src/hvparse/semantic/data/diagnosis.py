"""What a user should hear about a corpus before trusting the parser trained on it."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from hvparse.errors import excerpt
from hvparse.semantic.data.annotation import Spoken
from hvparse.semantic.data.preparation import Unaligned
from hvparse.semantic.data.symbols import Inventory, Kind

_SHOWN = 10
# Values that are mostly never found in the text are suspect once there are this many.
_MANY_VALUES = 12


def unaligned_report(unaligned: Sequence[Unaligned], total: int) -> str:
    lines = [f"{len(unaligned)} of {total} examples cannot be aligned, and go unused:"]
    lines += map(str, unaligned[:_SHOWN])
    if len(unaligned) > _SHOWN:
        lines.append("…; `hvparse align` lists them all")
    return "\n  ".join(lines)


def type_report(described: Mapping[str, str]) -> str:
    """From what was inferred for each slot. Those of one label share a line, where they agree."""
    paths = defaultdict(list)
    for path, description in described.items():
        paths[path.rpartition(".")[2], description].append(path)
    lines = [f"{label if own[1:] else own[0]}: {text}" for (label, text), own in paths.items()]
    if len(lines) > _SHOWN:
        lines[_SHOWN:] = ["…; `hvparse inspect` lists them all"]
    return "\n  ".join(["Typed slots:", *lines])


def idle_types(declared: Mapping[str, str], inventory: Inventory) -> Iterator[str]:
    """A declared type needs an example that shows where it is said, and how it is written."""
    typed = {symbol.label for symbol in inventory.symbols if symbol.is_typed}
    labels = {symbol.label for symbol in inventory.symbols}
    for label in sorted(declared.keys() & labels - typed):
        yield (
            f"{excerpt(label)} is declared as a {declared[label]}, but no example says one that "
            "gives its value, so it has no type; check the language, and the examples' `now`"
        )


def value_warnings(examples: Sequence[Spoken]) -> Iterator[str]:
    """Values that could not be copied are learnt one by one, and new ones never come back."""
    if crowded := [item.annotation.example for item in examples if item.annotation.crowded]:
        yield (
            f"in {len(crowded)} of {len(examples)} examples values compete for the same words, so "
            f"some were learnt from other words; the first is {crowded[0].source}: "
            f"{excerpt(crowded[0].text)}"
        )
    copied: Counter[str] = Counter()
    evoked: dict[str, Counter[str]] = defaultdict(Counter)
    symbols = Counter(itertools.chain.from_iterable(spoken.symbols for spoken in examples))
    for (label, kind, literal), count in symbols.items():
        if kind == Kind.EVOKED:
            evoked[label][literal] += count
        copied[label] += count * (kind == Kind.COPIED)
    for label, values in evoked.items():
        if len(values) >= _MANY_VALUES and values.total() > copied[label]:
            yield (
                f"most values of {excerpt(label)}, such as {next(iter(values))}, are not in their "
                f"texts, so only those {len(values)} can be given in that form; write values as "
                "they are said, or list their wordings in a catalog"
            )
