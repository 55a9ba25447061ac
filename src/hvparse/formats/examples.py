"""An example as a record: `{"text": ..., "meaning": ..., "concepts": ...}`, or with an `intent`."""

import difflib
import functools
from collections.abc import Mapping
from typing import Any

from hvparse.errors import InputError, excerpt
from hvparse.formats.collector import Collector
from hvparse.formats.json_meanings import arguments_of, call, read_meaning
from hvparse.formats.json_text import part
from hvparse.formats.marked import offset
from hvparse.formats.rasa.nlu import intent_with_entities
from hvparse.formats.utterances import has_utterance_fields, utterance_of
from hvparse.formats.yaml_text import as_json
from hvparse.trees.meaning import MAX_DEPTH, NULL, Concept, Meaning, Outline, is_scalar, outline
from hvparse.trees.normal_forms import normalised
from hvparse.trees.utterance import UTTERANCE_FIELDS, Utterance

CURE = 'write each example on one line, as {"text": "...", "meaning": "..."}'
TEXTS = ("text", "utterance", "sentence", "query")
INTENTS = ("intent", "label")
"""The names that a text and a bare intent go by, as fields and as columns."""
ANNOTATIONS = ("annot_utt", "sentence_annotation")
"""The fields that mark a record as MASSIVE's or SLURP's, though it also has a text and intent."""
SPLITS = (
    dict.fromkeys(("train", "training"), "train")
    | dict.fromkeys(("dev", "devel", "val", "valid", "validation", "eval"), "dev")
    | dict.fromkeys(("test", "tests", "testing"), "test")
)
_FIELDS = ("text", "meaning", "concepts", *UTTERANCE_FIELDS)
_RESULT_FIELDS = (
    "confidence",
    "alternatives",
    "missing",
    "invalid",
    "unexplained",
    "refused",
    "hypothesis",
)
_KNOWN_FIELDS = frozenset([*_FIELDS, *_RESULT_FIELDS, "partition"])
_CONCEPT_FIELDS = frozenset(Concept._fields)


def is_example(record: dict[str, Any]) -> bool:
    if isinstance(record.get("text"), str) and "meaning" in record:
        return True
    fields = {key.strip().lower(): content for key, content in record.items()}
    has_text = any(isinstance(fields.get(name), str) for name in TEXTS) or "hypotheses" in fields
    has_meaning = not fields.keys().isdisjoint(("meaning", "concepts", *INTENTS))
    return has_text and has_meaning and fields.keys().isdisjoint(ANNOTATIONS)


def read_example(record: dict[str, Any], found: Collector) -> None:
    if type(record) is not dict:
        record = as_json(record) | {key: str(record[key]) for key in TEXTS if key in record}
    if not _KNOWN_FIELDS.issuperset(record):
        record = _with_known_fields(record, found)
    said: str | Utterance | None = record.get("text")
    if has_utterance_fields(record):
        said = utterance_of(record, found.background.schema)
    elif not isinstance(said, str):
        raise InputError(f'there is no "text" string; {CURE}')
    text = said if isinstance(said, str) else said.text
    written = record.get("meaning")
    # The offsets of a result may refer to a later hypothesis, and so not to the text.
    concepts = None if record.get("hypothesis") and written else record.get("concepts")
    marked = () if concepts is None else _concepts(concepts, range(len(text) + 1), 1)
    if written is None and concepts is not None:
        roots = marked
    elif "intent" in record:
        roots = _intent_and_slots(record, text, found)
    elif isinstance(written, str | dict | list):
        roots = read_meaning(written, [text], found)
        if marked:
            roots = marked if _alike(roots, marked) else _with_spans(roots, marked)
    else:
        raise InputError(f'there is no "meaning" string (use "" for nothing in scope); {CURE}')
    found.add(said, roots, split_of(record))


def _intent_and_slots(record: dict[str, Any], text: str, found: Collector) -> tuple[Concept, ...]:
    """`slots` are values by name, and `entities` are marked as in Rasa's JSON."""
    intent = record["intent"]
    if not isinstance(intent, str | int):
        raise InputError(f'the "intent" is not a name (use "" for nothing in scope); {CURE}')
    roots = intent_with_entities(str(intent), text, part(record, "entities", list, []), found)
    if slots := arguments_of(record.get("slots")):
        if not roots or roots[0].children or roots[0].value is not None:
            raise InputError("slots need an intent, and no entities beside them; correct it")
        return call(str(intent), slots, found.background)
    return roots


def split_of(record: Mapping[str, Any]) -> str:
    return SPLITS.get(str(record.get("partition")).strip().lower(), "")


def _with_known_fields(record: dict[str, Any], found: Collector) -> dict[str, Any]:
    """A misspelt field would lose its content, so it is a fault. Letter case is not."""
    spelt = {key.strip().lower(): key for key in record}
    renamed: dict[str, tuple[str, ...]] = {"text": TEXTS}
    if spelt.keys().isdisjoint(("meaning", "concepts")):
        renamed |= {"intent": INTENTS, "slots": ("slots",), "entities": ("entities",)}
    record = dict(record)
    kept = {}
    for field, names in renamed.items():
        if key := field if field in record else next(filter(None, map(spelt.get, names)), None):
            kept[field] = record.pop(key)
    kept |= {key: content for key, content in record.items() if key in _KNOWN_FIELDS}
    for key in [key for key in record if key not in _KNOWN_FIELDS]:
        meant = _likeliest_field(key)
        if meant is None or meant in kept:
            found.remark(f"passed over the field {excerpt(key)}")
        elif key.strip().lower() == meant:
            kept[meant] = record[key]
        else:
            raise InputError(f'there is no field {excerpt(key)}; write "{meant}", or rename it')
    return kept


@functools.lru_cache(maxsize=256)
def _likeliest_field(key: str) -> str | None:
    if (name := key.strip().lower()) in _FIELDS:
        return name
    return next(iter(difflib.get_close_matches(name, _FIELDS[:3], 1, 0.8)), None)


def _concepts(records: Any, offsets: range, depth: int) -> tuple[Concept, ...]:
    if not isinstance(records, list):
        raise InputError('"concepts" and "children" are lists; put [ and ] around them')
    if records and depth > MAX_DEPTH:
        raise InputError(f"concepts nest more than {MAX_DEPTH} deep; flatten the meaning")
    return tuple(_concept(record, offsets, depth) for record in records)


def _concept(record: Any, offsets: range, depth: int) -> Concept:
    if not isinstance(record, dict) or not isinstance(record.get("label"), str):
        raise InputError('a concept has no "label" string; write {"label", "start", "end", ...}')
    label = normalised("NFC", record["label"])
    value = record.get("value")
    start = offset(record.get("start"))
    end = offset(record.get("end"))
    name = f"the concept {excerpt(label)}"
    if unknown := sorted(record.keys() - _CONCEPT_FIELDS):
        raise InputError(f"{name} has {excerpt(unknown[0])}; use only {', '.join(Concept._fields)}")
    if not is_scalar(value):
        raise InputError(f"{name} has the value {excerpt(str(value))}; give a JSON scalar")
    if (start, end) != (None, None):
        if not (type(start) is type(end) is int and offsets[0] <= start < end <= offsets[-1]):
            raise InputError(
                f"{name} spans {start!r} to {end!r}; give whole numbers of code points with "
                f"{offsets[0]} <= start < end <= {offsets[-1]}, or null for both"
            )
        offsets = range(start, end + 1)
    children = _concepts(record.get("children") or [], offsets, depth + 1)
    if children and value is not None:
        raise InputError(f"{name} has both a value and children; make the value a child")
    return Concept(label, value, start, end, children)


def _alike(written: tuple[Concept, ...], marked: tuple[Concept, ...]) -> bool:
    """Whether they differ only in spans, as in every result. That is quick to tell."""
    return len(written) == len(marked) and all(
        one[:2] == other[:2]
        and type(one.value) is type(other.value)
        and _alike(one.children, other.children)
        for one, other in zip(written, marked, strict=True)
    )


def _with_spans(written: tuple[Concept, ...], marked: tuple[Concept, ...]) -> tuple[Concept, ...]:
    """The concepts of `meaning`, each with the span of its twin in `concepts`."""
    twins: dict[Outline, list[Concept]] = {}
    for concept in marked:
        twins.setdefault(outline((concept,))[0], []).append(concept)
    merged = []
    for concept in written:
        if not (candidates := twins.get(outline((_as_marked(concept),))[0])):
            break
        twin = candidates.pop(0)
        children = _with_spans(concept.children, twin.children)
        merged.append(concept._replace(start=twin.start, end=twin.end, children=children))
    if not len(merged) == len(written) == len(marked):
        raise InputError(
            f'"meaning" says {excerpt(str(Meaning(written)))} but "concepts" says '
            f"{excerpt(str(Meaning(marked)))}; make them agree, or remove one"
        )
    return tuple(merged)


def _as_marked(concept: Concept) -> Concept:
    """In `concepts`, the value null looks like no value."""
    value = None if concept.value is NULL else concept.value
    return concept._replace(value=value, children=tuple(map(_as_marked, concept.children)))
