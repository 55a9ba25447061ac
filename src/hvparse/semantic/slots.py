"""What the copied values of a corpus show about each slot."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hvparse.semantic.annotation import Annotation
from hvparse.semantic.edges import Edges
from hvparse.semantic.symbols import Path
from hvparse.text.catalog import Catalog
from hvparse.text.numbers import Numbers
from hvparse.trees.meaning import NULL, Value, comparable

# A slot is closed when no more than this share of its values were seen only once.
_CLOSED = 0.05


class _Copy(NamedTuple):
    """Some words of a text, with their offsets, and the value that they gave."""

    text: str
    start: int
    end: int
    value: Value
    words: Sequence[str]
    word_before: str


@dataclass(frozen=True)
class Slot:
    """The habits of one path of labels."""

    label: str
    known: dict[str, str | int | float | bool]
    """The value that each text gave, by its comparable form."""
    catalogs: list[str]
    """The catalog labels that its aliases come from."""
    number_form: str
    """What a spoken number becomes: "int", "float", "digits" in a string, or "" to stay text."""
    mostly_numbers: bool
    signed: bool
    """False where training shows "minus" to be a carrier word, as in `lower(by=5)`."""
    takes_text: bool
    closed: bool
    edges: Edges


def learn_slots(
    annotations: Iterable[Annotation], catalog: Catalog, numbers: Numbers
) -> dict[Path, Slot]:
    seen: dict[Path, list[_Copy]] = defaultdict(list)
    for annotation in annotations:
        text, (words, starts, ends) = annotation.example.text, annotation.tokens
        for _, path, concept, _, copies in annotation.nodes:
            for first, last in copies:
                assert concept.value is not None
                copy = _Copy(
                    text,
                    starts[first],
                    ends[last - 1],
                    concept.value,
                    words[first:last],
                    words[first - 1] if first else "",
                )
                seen[path].append(copy)
    return {path: _habits(path[-1], copies, catalog, numbers) for path, copies in seen.items()}


def repeated_values(annotations: Iterable[Annotation]) -> Catalog:
    """The copied values that recur, by label. One seen once would only vouch for itself."""
    counts = Counter(
        (node.concept.label, " ".join(annotation.tokens.words[start:end]))
        for annotation in annotations
        for node in annotation.nodes
        for start, end in node.copies
    )
    entries = defaultdict(list)
    for (label, phrase), count in counts.items():
        if count > 1:
            entries[label].append(phrase)
    return Catalog(entries)


def _habits(label: str, copies: Sequence[_Copy], catalog: Catalog, numbers: Numbers) -> Slot:
    edges = Edges.learn(copy[:4] for copy in copies)
    # With its type, a value cannot be mistaken for its equal: 1 for 1.0 or for true.
    pairs = Counter(
        (comparable(text[slice(*edges.widen(text, start, end))]), value, type(value))
        for text, start, end, value, *_ in copies
    )
    catalogs = {label: None}
    forms: Counter[str] = Counter()
    for *_, value, words, _ in copies:
        if type(value) in (int, float):
            forms[type(value).__name__] += 1
        elif (
            isinstance(value, str) and words[0] in numbers.small and numbers.read(words) is not None
        ):
            forms["digits" if value[-1:].isdecimal() else ""] += 1
        for name, values in catalog.phrases.get(tuple(words), {}).items():
            if label not in catalog.entries and comparable(value) in map(comparable, values):
                catalogs[name] = None
    form = max(forms, key=forms.__getitem__, default="")
    return Slot(
        label,
        known={
            key: value for (key, value, _), _ in reversed(pairs.most_common()) if value is not NULL
        },
        catalogs=list(catalogs),
        number_form="int" if form == "float" and forms["int"] else form,
        mostly_numbers=2 * (forms["int"] + forms["float"]) > len(copies),
        signed=not any(copy.word_before in numbers.minus for copy in copies),
        takes_text=any(isinstance(copy.value, str) for copy in copies),
        closed=sum(count == 1 for count in pairs.values()) + 1 <= _CLOSED * len(copies),
        edges=edges,
    )
