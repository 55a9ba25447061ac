"""What the copied values of a corpus show about each slot."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from hvparse.semantic.gazetteer import Gazetteer
from hvparse.semantic.symbols import Path
from hvparse.semantic.values.edges import Edges
from hvparse.semantic.values.likeness import Vocabulary
from hvparse.text.numbers import Numbers
from hvparse.text.tokens import tokenize, words_of
from hvparse.trees.meaning import NULL, Value, comparable

# A slot is closed when no more than this share of its values were seen only once.
_CLOSED = 0.05
# A label's values are taken to be listed, or inflected, if this share of them were.
_LISTED, _INFLECTED = 0.9, 0.1


class Copy(NamedTuple):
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


class Tolerance(NamedTuple):
    """Which slots take a misspelt or inflected span for the value that it is near."""

    labels: Sequence[str] = ()
    written: Mapping[str, Mapping[str, str]] = {}
    """For a label that is inflected: how its values write each word that was said."""
    listed_later: Sequence[str] = ()
    """Labels that first got a catalog after training. They lean only towards its entries."""

    def covers(self, label: str) -> bool:
        return label in self.labels or label in self.written or label in self.listed_later


def learn_slots(
    copies: Mapping[Path, Sequence[Copy]], catalog: Gazetteer, numbers: Numbers
) -> dict[Path, Slot]:
    return {path: _habits(path[-1], own, catalog, numbers) for path, own in copies.items()}


def learn_tolerance(copies: Mapping[Path, Sequence[Copy]], catalog: Gazetteer) -> Tolerance:
    """For listed labels, and those with few values unless near ones are kept apart."""
    by_label: dict[str, Counter[tuple[tuple[str, ...], str]]] = defaultdict(Counter)
    for path, own in copies.items():
        by_label[path[-1]].update(
            (tuple(c.words), c.value) for c in own if isinstance(c.value, str)
        )
    labels, written = [], {}
    for label, said in by_label.items():
        values: Counter[str] = Counter()
        listed = inflected = 0
        for (words, value), count in said.items():
            values[comparable(value)] += count
            if catalog.labels and catalog.meanings[words]:
                listed += count
            elif not words[-1][-1].isdecimal() or len(words) > 1:
                spelling = words_of(value)
                changed = "".join(words) != "".join(spelling) and len(words) == len(spelling)
                inflected += count * (changed and not value.isdecimal())
        if inflected >= max(2, _INFLECTED * said.total()):
            written[label] = _written_words(said)
        closed = _is_closed(values) and not _has_near_twins(values)
        if closed or listed > _LISTED * said.total():
            labels.append(label)
    return Tolerance(labels, written)


def _written_words(said: Counter[tuple[tuple[str, ...], str]]) -> dict[str, str]:
    written = {}
    for (words, value), _ in reversed(said.most_common()):
        _, starts, ends = tokenize(value)
        if len(starts) == len(words):
            for word, start, end in zip(words, starts, ends, strict=True):
                if word[:1].isalpha():
                    written[word] = value[start:end]
    return written


def _has_near_twins(values: Counter[str]) -> bool:
    vocabulary = Vocabulary(values)
    return any(vocabulary.others_near(value, inflected=False) for value in values)


def _is_closed(counts: Counter[Any]) -> bool:
    return sum(count == 1 for count in counts.values()) + 1 <= _CLOSED * counts.total()


def _habits(label: str, copies: Sequence[Copy], catalog: Gazetteer, numbers: Numbers) -> Slot:
    edges = Edges.learn(copy[:4] for copy in copies)
    # With its type, a value cannot be mistaken for its equal: 1 for 1.0 or for true.
    pairs = Counter(
        (comparable(text[slice(*edges.widen(text, start, end))]), value, type(value))
        for text, start, end, value, *_ in copies
    )
    catalogs, borrows = {label: None}, catalog.labels and label not in catalog.labels
    forms: Counter[str] = Counter()
    for *_, value, words, _ in copies:
        if type(value) in (int, float):
            forms[type(value).__name__] += 1
        elif (
            isinstance(value, str) and words[0] in numbers.small and numbers.read(words) is not None
        ):
            forms["digits" if value[-1:].isdecimal() else ""] += 1
        for name, values in catalog.meanings[tuple(words)].items() if borrows else ():
            if comparable(value) in map(comparable, values):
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
        closed=_is_closed(pairs),
        edges=edges,
    )
