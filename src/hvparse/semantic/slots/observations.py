"""What the typed values of training examples show about their slots' conventions."""

import datetime
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from hvparse.semantic.data.annotation import Annotation, Node
from hvparse.semantic.data.forms import is_same
from hvparse.semantic.data.mentions import RANGE, Mention, Recogniser, fullest, overlaps
from hvparse.semantic.data.pinning import wanted_of
from hvparse.semantic.data.preprocessing import Preprocessor
from hvparse.semantic.data.symbols import Path
from hvparse.semantic.slots.conventions import (
    BY_THE_CLOCK,
    WITHOUT_NOW,
    Conventions,
    Observation,
    dropped_currency,
    inside_kind,
    kind_of,
    learn_conventions,
    mention_around,
    modifiers_in,
)
from hvparse.values import TEMPORAL, Reading

_MOST_OBSERVATIONS = 200  # For a slot; more would settle nothing more.
_FEWEST_HINTS = 3
_LONG_AGO = datetime.date(2010, 1, 1)


def learn_slot_conventions(
    mentioned: Sequence[tuple[Annotation, Sequence[Mention]]], preprocessor: Preprocessor
) -> dict[Path, Conventions]:
    """From annotations, each with the mentions in its text."""
    forms = preprocessor.slot_types.forms
    observations: dict[Path, list[Observation]] = {path: [] for path in forms}
    hints: dict[Path, list[Observation]] = {path: [] for path in forms}
    seen: Counter[Path] = Counter()
    kinds: dict[str, set[str]] = defaultdict(set)
    ends: dict[Path, set[str]] = defaultdict(set)
    currencies: dict[Path, set[str]] = defaultdict(set)
    modifiers: dict[Path, set[str]] = defaultdict(set)
    repeating: set[Path] = set()
    with_siblings: set[Path] = set()
    among_roots: set[Path] = set()
    for annotation, mentions in mentioned:
        times = Counter((node.parent, node.path) for node in annotation.nodes if node.path in forms)
        repeating.update(path for (_, path), count in times.items() if count > 1)
        children = Counter(node.parent for node in annotation.nodes[1:])
        for node in annotation.nodes:
            if children[node.parent] > 1:
                with_siblings.add(node.path)
            elif len(node.path) == 2 and len(annotation.example.meaning) > 1:
                among_roots.add(node.path)
            if not (node.form and node.copies and preprocessor.recognise):
                continue
            ways = _mentions_of(annotation, node, mentions)
            for way in ways:
                modifiers[node.path].update(
                    preprocessor.recognise.grammar.modifiers.around(
                        annotation.example.text, way.start, way.end, way.type == "number"
                    )
                )
            if seen[node.path] == _MOST_OBSERVATIONS:
                continue
            seen[node.path] += 1
            kinds[node.concept.label].update(map(kind_of, ways))
            ends[node.path].update(way.role for way in ways if way.role in ("from", "to"))
            dropped = (dropped_currency(node.form, way) for way in ways)
            currencies[node.path].update(filter(None, dropped))
            if whole := mention_around(annotation.offsets(node.copies[0]), mentions):
                kinds[node.concept.label].add(inside_kind(whole))
            observation, right = _observation(annotation, node, ways)
            if right:
                modifiers[node.path].update(modifiers_in(right, node.form, annotation.example.now))
            if len({is_right for _, is_right in observation}) > 1:
                observations[node.path].append(observation)
            elif right:
                hints[node.path] += _hints(annotation, right, preprocessor.recognise)

    conventions = {}
    for path, own in observations.items():
        kind = forms[path][0].type
        alike = (p for p in forms if p != path and _share_conventions(forms[p][0].type, kind))
        others = [observation for other in alike for observation in observations[other]]
        enough = hints[path] if seen[path] >= _FEWEST_HINTS else []
        conventions[path] = learn_conventions(own, enough, others)._replace(
            mentions=sorted(kinds[path[-1]]),
            ends=sorted(ends[path]),
            repeats=path in repeating,
            own_root=path in among_roots - with_siblings,
            currency=min(currencies[path]) if len(currencies[path]) == 1 else None,
            modifiers=sorted(modifiers[path]),
        )
    return conventions


def _hints(
    annotation: Annotation, reading: Reading, recognise: Recogniser
) -> Iterator[Observation]:
    """What an unambiguous value would have shown, had it been said with no "pm", or no year."""
    value = reading.value
    if isinstance(value, datetime.time | datetime.datetime) and "hour" in reading.said:
        for hour in recognise.grammar.matches(str(value.hour % 12 or 12))[:1]:
            yield [
                (own.conventions, own.value == datetime.time(value.hour) and _needs_no_clock(own))
                for own in hour.readings(None, "time")
            ]
    now = None if annotation.has_guessed_now else annotation.example.now
    if isinstance(value, datetime.date) and "year" in reading.said:
        # With no `now`, only a date from before any such parser is surely past.
        is_past = value.toordinal() < (now or _LONG_AGO).toordinal()
        if now or is_past:
            yield [({"direction": "future"}, not is_past), ({"direction": "past"}, is_past)]


def _needs_no_clock(reading: Reading) -> bool:
    """Whether an example whose `now` has no time of day can confirm it."""
    return BY_THE_CLOCK.isdisjoint(reading.conventions.items())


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


def _observation(
    annotation: Annotation, node: Node, ways: Sequence[Mention]
) -> tuple[Observation, Reading | None]:
    """Also gives one of the readings that are right."""
    form = node.form
    assert form
    now = annotation.example.now
    knows_clock = isinstance(now, datetime.datetime) and not annotation.has_guessed_now
    wanted = wanted_of(node)
    observation = []
    right: dict[object, Reading] = {}
    for way, mention in zip(("shared", "apart"), ways, strict=False):
        kind = form.type_to_read(mention) or form.type
        readings = mention.readings(now, kind)
        by_value = {reading.value: reading for reading in readings}
        right |= {v: own for v, own in by_value.items() if is_same(form.write(own, kind), wanted)}
        for reading in readings:
            choices = reading.conventions | ({RANGE: way} if ways[1:] else {})
            if annotation.has_guessed_now:
                choices = {name: choices[name] for name in WITHOUT_NOW.intersection(choices)}
            is_right = reading.value in right and (knows_clock or _needs_no_clock(reading))
            observation.append((choices, is_right))
    return observation, next(iter(right.values()), None)
