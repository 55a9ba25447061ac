"""Rasa's entities as concepts, in its inline markup and in its server's replies.

A role is a parent of its entity, and a group is a parent of its members:
`group(from(city="Oslo"))`. Numbered groups share the label `group`; others are `group:NAME`.
"""

import itertools
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from hvparse.errors import InputError, excerpt
from hvparse.formats.files import is_unicode
from hvparse.formats.json_text import part
from hvparse.formats.marked import label_of, one_line, slot
from hvparse.trees.examples import Alternative, Example, Result
from hvparse.trees.meaning import NULL, Concept, Meaning, is_scalar, require_short
from hvparse.trees.schema import Schema

FALLBACK = "nlu_fallback"
_GROUP = "group"
_KEYS = ("entity", "role", "group", "value")
_MARKED = re.compile(r"\[([^\[\]]+)\](?:\(([^:()]+)(?::([^)]+))?\)|(?=\{|\[\s*\{|\(\S))")
_DECODER = json.JSONDecoder()

Entity = dict[str, Any]


def read_markup(line: str, schema: Schema) -> tuple[str, list[Concept]]:
    """The plain text, and the concepts of its entities. Joint labels go into `schema`."""
    require_short(line)
    text, position = "", 0
    groups: dict[str | int, list[Concept]] = {}
    while match := _MARKED.search(line, position):
        text += line[position : match.start()]
        start, text = len(text), text + match[1]
        if match[2]:
            entities, position = [{"entity": match[2], "value": match[3]}], match.end()
        else:
            entities, position = _json_entities(line, match.end())
        for entity in _joined(entities, schema):
            concept = slot(entity["entity"], text, start, len(text), entity.get("value"))
            if role := entity.get("role"):
                concept = Concept(label_of(role), children=(concept,))
            groups.setdefault(entity.get("group") or len(groups), []).append(concept)
    concepts = []
    for name, members in groups.items():
        if isinstance(name, int):
            concepts += members
        else:
            label = _GROUP if name.isdecimal() else f"{_GROUP}:{label_of(name)}"
            concepts.append(Concept(label, children=tuple(members)))
    return text + line[position:], concepts


def _json_entities(line: str, position: int) -> tuple[list[Entity], int]:
    try:
        content, end = _DECODER.raw_decode(line, position)
    except (ValueError, RecursionError):
        raise InputError(
            f"cannot read the entity at {excerpt(line[position:], 40)}; "
            'write [words](name) or [words]{"entity": "name"}, with straight double quotes'
        ) from None
    entities = content if isinstance(content, list) else [content]
    for entity in entities:
        part(entity, "entity", str)
        part(entity, "role", str, "")
        if unknown := sorted(entity.keys() - _KEYS):
            raise InputError(f"an entity has {excerpt(unknown[0])}; use only {', '.join(_KEYS)}")
        if not is_scalar(entity.get("value")) or not is_unicode(str(entity.get("value"))):
            raise InputError("an entity's value is not a string or a number; correct it")
        if entity.get("group") is not None:
            entity["group"] = str(entity["group"])
    return entities, end


def _joined(entities: list[Entity], schema: Schema) -> list[Entity]:
    """A word has one concept, so entities that share their span and value become one."""
    if len(entities) == 1 or len({(e.get("value"), e.get("group")) for e in entities}) > 1:
        return entities
    names = sorted([entity["entity"], entity.get("role") or ""] for entity in entities)
    label = label_of("+".join(":".join(filter(None, name)) for name in names))
    schema.joint[label] = names
    return [entities[0] | {"entity": label, "role": None}]


def entities_of(text: str, slots: Sequence[Concept], schema: Schema) -> list[Entity]:
    """An entity for each leaf. The labels between it and the intent make its group and role."""
    numbers = itertools.count(1)

    def leaves(concept: Concept, roles: tuple[str, ...], group: str) -> Iterator[Entity]:
        label, value, start, end, children = concept
        if children and not group and label.partition(":")[0] == _GROUP:
            group = label.partition(":")[2] or str(next(numbers))
        elif children:
            roles = (*roles, label)
        for child in children:
            yield from leaves(child, roles, group)
        if value is None and start is not None:
            value = text[start:end]
        for name, role in () if children else schema.joint.get(label, [[label, ".".join(roles)]]):
            entity = {"entity": name, "start": start, "end": end}
            optional = {key: said for key, said in (("role", role), ("group", group)) if said}
            yield entity | {"value": None if value is NULL else value} | optional

    found = [entity for concept in slots for entity in leaves(concept, (), "")]
    return sorted(found, key=lambda e: len(text) if e["start"] is None else e["start"])


def intent_and_slots(meaning: Meaning) -> tuple[str, list[Concept]]:
    """Several roots are joined with `+`, as Rasa writes several intents."""
    intent = "+".join(root.label for root in meaning if root.value is None)
    slots = [c for root in meaning for c in (root.children if root.value is None else [root])]
    return intent or FALLBACK, slots


def to_rasa(result: Result, schema: Schema | None = None) -> dict[str, Any]:
    """The reply of Rasa's `POST /model/parse`. Alternatives make the `intent_ranking`."""
    _, slots = intent_and_slots(result.meaning)
    confidences: dict[str, float] = {}
    for meaning, confidence in (
        Alternative(result.meaning, result.confidence),
        *result.alternatives,
    ):
        intent = intent_and_slots(meaning)[0]
        confidences[intent] = min(1.0, confidences.get(intent, 0.0) + confidence)
    first, *others = ({"name": k, "confidence": share} for k, share in confidences.items())
    return {
        "text": result.text,
        "intent": first,
        "intent_ranking": [first, *sorted(others, key=lambda i: -confidences[str(i["name"])])],
        "entities": entities_of(result.text, slots, schema or Schema()),
    }


def write_markup(example: Example, schema: Schema) -> tuple[str, str]:
    """The intent and the line of a fully marked example."""
    text, meaning = one_line(example.text), example.meaning
    if len(meaning) > 1 or any(root.value is not None for root in meaning):
        raise InputError("Rasa's examples have one intent each, and this meaning does not")
    for path, concept in meaning.walk():
        grouped = len(path) > 1 and path[1].partition(":")[0] == _GROUP
        if len(path) > 3 + grouped:
            raise InputError(f"{excerpt(concept.label)} lies deeper than a role inside a group")
    intent, slots = intent_and_slots(meaning)
    line, position = "", 0
    spans = itertools.groupby(entities_of(text, slots, schema), lambda e: (e["start"], e["end"]))
    for (start, end), entities in spans:
        words = text[start:end]
        line += f"{text[position:start]}[{words}]{_annotation(list(entities), words)}"
        position = end
    line += text[position:]
    try:
        again, concepts = read_markup(line, Schema())
    except InputError:
        again, concepts = None, []
    if again != text or _spans(concepts) != _spans(slots):
        raise InputError("its spans overlap, or Rasa would take its own brackets for markup")
    return intent, line.strip()


def _spans(slots: Sequence[Concept]) -> set[tuple[int | None, int | None]]:
    return {(c.start, c.end) for _, c in Meaning(slots).walk() if not c.children}


def _annotation(entities: list[Entity], words: str) -> str:
    records = [
        {
            key: entity[key]
            for key in _KEYS
            if key in entity and (key, entity[key]) != ("value", words)
        }
        for entity in entities
    ]
    if len(records) == len(records[0]) == 1 and not re.search(r"[:()]", records[0]["entity"]):
        return f"({records[0]['entity']})"
    return json.dumps(records[0] if len(records) == 1 else records, ensure_ascii=False)
