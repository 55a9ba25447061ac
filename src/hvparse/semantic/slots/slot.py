"""What the copied values of a corpus show about each slot."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from hvparse.semantic.data.gazetteer import Gazetteer
from hvparse.semantic.data.symbols import Path
from hvparse.semantic.slots.edges import Edges, fitted, unbroken, whole_name
from hvparse.text.numbers import Numbers
from hvparse.text.spelling import Vocabulary
from hvparse.text.tokens import tokenize, words_of
from hvparse.trees.meaning import NULL, Value, comparable

# A slot is closed when no more than this share of its values were seen only once.
_CLOSED = 0.05
# A label's values are taken to be listed, or inflected, if this share of them were.
_LISTED = 0.9
_INFLECTED = 0.1
# A slot gives training's spelling of a text if no more than this share were seen only once.
_RECURRING = 0.25
# Its values may be parts of longer codes or names if more than this share of them were.
_CUT = 0.02
_CODE = re.compile(r"\S*(\w[./\\@_:]\w|\d)\S*")


class Copy(NamedTuple):
    """Some words of a text, with their offsets, and the value that they gave."""

    text: str
    start: int
    end: int
    value: Value
    words: tuple[str, ...]
    word_before: str
    in_longer_entry: bool
    """Whether the words are part of a longer name in the catalog."""
    holds_value: bool
    """Whether they have a typed value in them, other than a bare number."""
    is_repeat: bool
    """Whether its parent has the slot more than once."""


@dataclass(frozen=True, eq=False)
class Slot:
    """How the spans of one path of labels become values, where it has no type."""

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
    """Whether training seems to have shown nearly all its values."""
    edges: Edges
    unbroken: bool = False
    """Whether a span takes in the whole of a path, an address or a code."""
    whole_entries: bool = False
    """Whether a span is never part of a longer name in the catalog."""
    listed: bool = False
    """Whether nearly all its values were in the catalog, so a typo is corrected to an entry."""
    holds_values: bool = True
    """Whether its text may have a date, a time, a duration or a price in it."""
    repeats: bool = True
    """Whether one parent has had it twice."""
    whole_names: bool = False
    """Whether a span takes in the capitalised words beside it, as in "New York"."""

    @classmethod
    def unseen(cls, label: str) -> "Slot":
        """One that takes any text as it stands."""
        return cls(
            label,
            known={},
            catalogs=[label],
            number_form="",
            mostly_numbers=False,
            signed=True,
            takes_text=True,
            closed=False,
            edges=Edges("", ""),
        )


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
    return {path: _learn_slot(path[-1], own, catalog, numbers) for path, own in copies.items()}


def learn_tolerance(copies: Mapping[Path, Sequence[Copy]], catalog: Gazetteer) -> Tolerance:
    """For listed labels, and those with few values unless near ones are kept apart."""
    by_label: dict[str, Counter[tuple[tuple[str, ...], str]]] = defaultdict(Counter)
    for path, own in copies.items():
        by_label[path[-1]].update([(c.words, c.value) for c in own if isinstance(c.value, str)])
    labels = []
    written = {}
    for label, said in by_label.items():
        values: Counter[str] = Counter()
        listed = inflected = 0
        for (words, value), count in said.items():
            key = comparable(value)
            values[key] = values.get(key, 0) + count
            if catalog.labels and catalog.meanings[words]:
                listed += count
            elif (run_together := "".join(words)) != key and not value.isdecimal():
                spelling = words_of(value)
                changed = run_together != "".join(spelling) and len(words) == len(spelling)
                inflected += count * (changed and (len(words) > 1 or not words[0][-1].isdecimal()))
        if inflected >= max(2, _INFLECTED * said.total()):
            written[label] = _written_words(said)
        closed = _is_closed(values) and not _are_codes(values) and not _has_near_twins(values)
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


def _is_closed(counts: Counter[Any], share: float = _CLOSED) -> bool:
    """Whether the Good-Turing estimate of the chance of a new value is at most this share."""
    return list(counts.values()).count(1) + 1 <= share * counts.total()


def _are_codes(values: Collection[object]) -> bool:
    """Paths, addresses and codes, of which two that differ by one letter are two things."""
    return 2 * sum(bool(_CODE.fullmatch(str(value))) for value in values) > len(values)


def _known_values(sayings: Counter[tuple[str, Value, type]], keeps_all: bool) -> dict[str, Any]:
    """The commonest value of each text, by its comparable form, unless it is to stay as typed."""
    counts: dict[str, Counter[tuple[Value, type]]] = defaultdict(Counter)
    rewritten = set()
    for (surface, value, kind), count in sayings.items():
        key = comparable(surface)
        counts[key][value, kind] += count
        if value != surface:
            rewritten.add(key)
    known = {}
    for key, values in counts.items():
        # Training tells the values of "MB" and "Mb" apart, and gives each as it was typed.
        if key in rewritten or (keeps_all and len(values) == 1):
            (value, _), _ = values.most_common(1)[0]
            if value is not NULL:
                known[key] = value
    return known


def _is_cut(copy: Copy, edges: Edges) -> bool:
    span = fitted(copy.text, *edges.widen(copy.text, copy.start, copy.end), copy.value)
    return unbroken(copy.text, *span) != span


def _is_part_of_name(copy: Copy) -> bool:
    return whole_name(copy.text, copy.start, copy.end) != (copy.start, copy.end)


def _learn_slot(label: str, copies: Sequence[Copy], catalog: Gazetteer, numbers: Numbers) -> Slot:
    edges = Edges.learn([copy[:4] for copy in copies])
    # With its type, a value cannot be mistaken for its equal: 1 for 1.0 or for true.
    sayings = Counter(
        (text[slice(*edges.widen(text, start, end))], words, value, type(value))
        for text, start, end, value, words, *_ in copies
    )
    pairs: Counter[tuple[str, Value, type]] = Counter()
    surfaces: Counter[tuple[str, Value, type]] = Counter()
    catalogs = {label: None}
    borrows = catalog.labels and label not in catalog.labels
    forms: Counter[str] = Counter()
    for (surface, words, value, kind), count in sayings.items():
        pair = comparable(surface), value, kind
        pairs[pair] = pairs.get(pair, 0) + count
        surfaces[surface, value, kind] += count
        if kind in (int, float):
            forms[kind.__name__] += count
        elif (
            isinstance(value, str) and words[0] in numbers.small and numbers.read(words) is not None
        ):
            forms["digits" if value[-1:].isdecimal() else ""] += count
        for name, values in catalog.meanings[words].items() if borrows else ():
            if comparable(value) in map(comparable, values):
                catalogs[name] = None
    form = max(forms, key=forms.__getitem__, default="")
    is_listed = any(name in catalog.labels for name in catalogs)
    is_recurring = _is_closed(pairs, _RECURRING) and not _are_codes([v for _, v, _ in pairs])
    listed = sum(bool(catalog.meanings[copy.words]) for copy in copies) if is_listed else 0
    cut = sum(_is_cut(copy, edges) for copy in copies)
    return Slot(
        label,
        known=_known_values(surfaces, is_listed or is_recurring),
        catalogs=list(catalogs),
        number_form="int" if form == "float" and forms["int"] else form,
        mostly_numbers=2 * (forms["int"] + forms["float"]) > len(copies),
        signed={copy.word_before for copy in copies}.isdisjoint(numbers.minus),
        takes_text=any(isinstance(copy.value, str) for copy in copies),
        closed=_is_closed(pairs),
        edges=edges,
        listed=is_listed and listed > _LISTED * len(copies),
        holds_values=any(copy.holds_value for copy in copies),
        repeats=any(copy.is_repeat for copy in copies),
        whole_names=sum(map(_is_part_of_name, copies)) <= _CUT * len(copies),
        unbroken=cut <= _CUT * len(copies),
        whole_entries=sum(copy.in_longer_entry for copy in copies) <= _CUT * len(copies),
    )
