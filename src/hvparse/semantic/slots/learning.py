"""Learning about values from the spans that a training set's examples copy."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Sequence

from hvparse.runtime.kernel import Flags
from hvparse.semantic.data.annotation import Annotation
from hvparse.semantic.data.gazetteer import Gazetteer
from hvparse.semantic.data.mentions import Mention, is_within
from hvparse.semantic.data.symbols import Path
from hvparse.semantic.data.training_set import TrainingSet
from hvparse.semantic.slots.observations import learn_slot_conventions
from hvparse.semantic.slots.slot import Copy, learn_slots, learn_tolerance
from hvparse.semantic.slots.unclaimed import learn_ignored
from hvparse.semantic.slots.values import Values
from hvparse.text.tokens import Span
from hvparse.values import BARE


def learn_values(training_set: TrainingSet, chosen: Flags) -> Values:
    """From the `chosen` [example]."""
    annotations = training_set.annotations(chosen)
    catalog = training_set.catalog
    preprocessor = training_set.preprocessor
    mentions = training_set.sentences.only(chosen).mentions if preprocessor.recognise else ()
    mentioned = list(zip(annotations, mentions, strict=False))
    copies = _text_copies(annotations, mentions, catalog)
    texts = ((each.example.text, own, each.copied_offsets()) for each, own in mentioned)
    return Values(
        slots=learn_slots(copies, catalog, training_set.numbers),
        tolerance=learn_tolerance(copies, catalog),
        catalog=catalog,
        numbers=training_set.numbers,
        preprocessor=preprocessor,
        conventions=learn_slot_conventions(mentioned, preprocessor),
        ignored=learn_ignored(texts, preprocessor),
    )


def _text_copies(
    annotations: Sequence[Annotation], mentions: Sequence[Sequence[Mention]], catalog: Gazetteer
) -> dict[Path, list[Copy]]:
    copies: dict[Path, list[Copy]] = defaultdict(list)
    for annotation, own in itertools.zip_longest(annotations, mentions):
        sure = [m for m in own if not m.latent and m.type not in BARE] if own else ()
        words, starts, ends = annotation.tokens
        entries = catalog.spans(words) if catalog.labels else set()
        siblings = Counter((node.parent, node.path) for node in annotation.nodes)
        for node in annotation.nodes:
            # A value that is said twice, or by two aliases, needs only one whole entry.
            is_part = bool(entries) and all(_is_inside(span, entries) for span in node.copies)
            for first, last in () if node.template else node.copies:
                assert node.concept.value is not None
                copy = Copy(
                    text=annotation.example.text,
                    start=starts[first],
                    end=ends[last - 1],
                    value=node.concept.value,
                    words=tuple(words[first:last]),
                    word_before=words[first - 1] if first else "",
                    in_longer_entry=is_part,
                    holds_value=bool(sure)
                    and any(is_within(m, annotation.offsets((first, last))) for m in sure),
                    is_repeat=siblings[node.parent, node.path] > 1,
                )
                copies[node.path].append(copy)
    return copies


def _is_inside(span: Span, others: set[Span]) -> bool:
    return any(first <= span[0] and span[1] <= last for first, last in others - {span})
