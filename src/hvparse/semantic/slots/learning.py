"""Learning about values from the spans that a training set's examples copy."""

from collections import defaultdict

from hvparse.runtime.kernel import Flags
from hvparse.semantic.data.symbols import Path
from hvparse.semantic.data.training_set import TrainingSet
from hvparse.semantic.slots.slot import Copy, learn_slots, learn_tolerance
from hvparse.semantic.slots.values import Values


def learn_values(training_set: TrainingSet, chosen: Flags) -> Values:
    """From the `chosen` [example]."""
    copies: dict[Path, list[Copy]] = defaultdict(list)
    for annotation in training_set.annotations(chosen):
        text = annotation.example.text
        words, starts, ends = annotation.tokens
        for node in annotation.nodes:
            for first, last in () if node.template else node.copies:
                assert node.concept.value is not None
                copy = Copy(
                    text=text,
                    start=starts[first],
                    end=ends[last - 1],
                    value=node.concept.value,
                    words=tuple(words[first:last]),
                    word_before=words[first - 1] if first else "",
                )
                copies[node.path].append(copy)
    catalog = training_set.catalog
    numbers = training_set.numbers
    slots = learn_slots(copies, catalog, numbers)
    tolerance = learn_tolerance(copies, catalog)
    return Values(slots, tolerance, catalog, numbers, training_set.preprocessor)
