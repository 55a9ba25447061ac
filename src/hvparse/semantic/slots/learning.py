"""What the copied values of a corpus teach."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from hvparse.semantic.data.annotation import Annotation
from hvparse.semantic.data.gazetteer import Gazetteer
from hvparse.semantic.data.symbols import Path
from hvparse.semantic.slots.slot import Copy, learn_slots, learn_tolerance
from hvparse.semantic.slots.values import Values
from hvparse.text.catalog import Catalog
from hvparse.text.numbers import Numbers


def learn_values(annotations: Iterable[Annotation], catalog: Gazetteer, numbers: Numbers) -> Values:
    copies: dict[Path, list[Copy]] = defaultdict(list)
    for annotation in annotations:
        text, (words, starts, ends) = annotation.example.text, annotation.tokens
        for _, path, concept, _, spans, template in annotation.nodes:
            for first, last in () if template else spans:
                assert concept.value is not None
                start, end = starts[first], ends[last - 1]
                said, before = tuple(words[first:last]), words[first - 1] if first else ""
                copies[path].append(Copy(text, start, end, concept.value, said, before))
    slots = learn_slots(copies, catalog, numbers)
    return Values(slots, learn_tolerance(copies, catalog), catalog, numbers)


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
