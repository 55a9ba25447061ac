"""Learning about values from the spans that a training set's examples copy."""

from collections import defaultdict

from hvparse.runtime.kernel import Flags
from hvparse.semantic.data.symbols import Path
from hvparse.semantic.data.training_set import TrainingSet
from hvparse.semantic.slots.slot import Copy, learn_slots, learn_tolerance
from hvparse.semantic.slots.values import Values
from hvparse.text.tokens import Span


def learn_values(training_set: TrainingSet, chosen: Flags) -> Values:
    """From the `chosen` [example]."""
    catalog = training_set.catalog
    copies: dict[Path, list[Copy]] = defaultdict(list)
    for annotation in training_set.annotations(chosen):
        text = annotation.example.text
        words, starts, ends = annotation.tokens
        entries = catalog.spans(words) if catalog.labels else set()
        for node in annotation.nodes:
            # A value that is said twice, or by two aliases, needs only one whole entry.
            is_part = bool(entries) and all(_is_inside(span, entries) for span in node.copies)
            for first, last in () if node.template else node.copies:
                assert node.concept.value is not None
                copy = Copy(
                    text=text,
                    start=starts[first],
                    end=ends[last - 1],
                    value=node.concept.value,
                    words=tuple(words[first:last]),
                    word_before=words[first - 1] if first else "",
                    in_longer_entry=is_part,
                )
                copies[node.path].append(copy)
    numbers = training_set.numbers
    slots = learn_slots(copies, catalog, numbers)
    tolerance = learn_tolerance(copies, catalog)
    return Values(slots, tolerance, catalog, numbers, training_set.preprocessor)


def _is_inside(span: Span, others: set[Span]) -> bool:
    return any(first <= span[0] and span[1] <= last for first, last in others - {span})
