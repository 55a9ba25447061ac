"""Learning about values from the spans that a training set's examples copy."""

import datetime
import itertools
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from hvparse.runtime.kernel import Flags
from hvparse.semantic.data.annotation import Annotation, Node
from hvparse.semantic.data.forms import Form, is_same
from hvparse.semantic.data.gazetteer import Gazetteer
from hvparse.semantic.data.mentions import RANGE, Mention, fullest, is_within, overlaps
from hvparse.semantic.data.slot_types import wanted_of
from hvparse.semantic.data.symbols import Path
from hvparse.semantic.data.training_set import TrainingSet
from hvparse.semantic.data.value_types import BARE, TEMPORAL
from hvparse.semantic.slots.conventions import (
    BY_THE_CLOCK,
    WITHOUT_NOW,
    Conventions,
    Observation,
    inside_kind,
    kind_of,
    learn_conventions,
    mention_around,
)
from hvparse.semantic.slots.slot import Copy, learn_slots, learn_tolerance
from hvparse.semantic.slots.unclaimed import learn_ignored
from hvparse.semantic.slots.values import Values
from hvparse.text.tokens import Span

_MOST_OBSERVATIONS = 200  # For a slot; more would settle nothing more.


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
        conventions=_conventions(mentioned, preprocessor.slot_types.forms),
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
                )
                copies[node.path].append(copy)
    return copies


def _is_inside(span: Span, others: set[Span]) -> bool:
    return any(first <= span[0] and span[1] <= last for first, last in others - {span})


def _conventions(
    mentioned: Sequence[tuple[Annotation, Sequence[Mention]]], forms: Mapping[Path, Sequence[Form]]
) -> dict[Path, Conventions]:
    observations: dict[Path, list[Observation]] = {path: [] for path in forms}
    kinds: dict[str, set[str]] = defaultdict(set)
    repeating: set[Path] = set()
    for annotation, mentions in mentioned:
        times = Counter((node.parent, node.path) for node in annotation.nodes if node.path in forms)
        repeating.update(path for (_, path), count in times.items() if count > 1)
        for node in annotation.nodes:
            if node.form and node.copies and len(observations[node.path]) < _MOST_OBSERVATIONS:
                ways = _mentions_of(annotation, node, mentions)
                kinds[node.concept.label].update(map(kind_of, ways))
                if whole := mention_around(annotation.offsets(node.copies[0]), mentions):
                    kinds[node.concept.label].add(inside_kind(whole))
                observation = _observation(annotation, node, ways)
                if len({is_right for _, is_right in observation}) > 1:
                    observations[node.path].append(observation)
    conventions = {}
    for path, own in observations.items():
        kind = forms[path][0].type
        alike = (p for p in forms if p != path and _share_conventions(forms[p][0].type, kind))
        others = [observation for other in alike for observation in observations[other]]
        conventions[path] = learn_conventions(own, others)._replace(
            mentions=sorted(kinds[path[-1]]), repeats=path in repeating
        )
    return conventions


def _share_conventions(one: str, other: str) -> bool:
    return (one in TEMPORAL) == (other in TEMPORAL) and {one, other} != {"date", "time"}


def _mentions_of(annotation: Annotation, node: Node, mentions: Sequence[Mention]) -> list[Mention]:
    """The one that a parser would take for a node's span: as the end of a range, and then alone."""
    form = node.form
    assert form
    span = annotation.offsets(node.copies[0])
    others = (n for n in annotation.nodes if n.form and n.form.type == form.type and n is not node)
    taken = [annotation.offsets(other.copies[0]) for other in others if len(other.copies) == 1]
    readable = [
        mention
        for mention in mentions
        if overlaps(mention, span)
        and form.type_to_read(mention)
        and not any(overlaps(mention, other) for other in taken)
    ]
    if not readable:
        return []
    shared, apart = (fullest(readable, form.type, shares) for shares in (True, False))
    return [shared] if shared is apart else [shared, apart]


def _observation(annotation: Annotation, node: Node, ways: Sequence[Mention]) -> Observation:
    form = node.form
    assert form
    now = annotation.example.now
    knows_clock = isinstance(now, datetime.datetime) and not annotation.has_guessed_now
    observation = []
    for way, mention in zip(("shared", "apart"), ways, strict=False):
        kind = form.type_to_read(mention) or form.type
        readings = mention.readings(now, kind)
        by_value = {reading.value: reading for reading in readings}
        right = {
            v for v, own in by_value.items() if is_same(form.write(own, kind), wanted_of(node))
        }
        for reading in readings:
            choices = reading.conventions | ({RANGE: way} if ways[1:] else {})
            is_borne_out = knows_clock or BY_THE_CLOCK.isdisjoint(choices.items())
            if annotation.has_guessed_now:
                choices = {name: choices[name] for name in WITHOUT_NOW.intersection(choices)}
            observation.append((choices, reading.value in right and is_borne_out))
    return observation
