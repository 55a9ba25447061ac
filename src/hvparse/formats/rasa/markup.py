"""Rasa's entities as concepts, and their inline markup: `[Oslo](city)`."""

import itertools
import json
import re
from collections.abc import Sequence
from typing import Any

from hvparse.errors import InputError, excerpt
from hvparse.formats.collector import Collector
from hvparse.formats.files import is_unicode
from hvparse.formats.json_text import part
from hvparse.formats.marked import label_of, offset, one_line, slot
from hvparse.formats.rasa_entities import FALLBACK, GROUP, Entity, entities_of
from hvparse.trees.examples import Example
from hvparse.trees.meaning import Concept, Meaning, is_scalar, require_short
from hvparse.trees.schema import Schema

_KEYS = ("entity", "role", "group", "value")
_MARKED = re.compile(r"\[([^\[\]]+)\](?:\(([^:()]+)(?::([^)]+))?\)|(?=\{|\[\s*\{))")
_LIKE_MARKUP = re.compile(r"\] ?[({]|\[[^\]]*\)")
_QUOTES = " \"'“”‘’"
_DECODER = json.JSONDecoder()


def read_markup(line: str, found: Collector) -> tuple[str, list[Entity]]:
    """The plain text, and its entities with their offsets."""
    require_short(line)
    text = ""
    position = 0
    entities: list[Entity] = []
    while match := _MARKED.search(line, position):
        text += line[position : match.start()]
        span = {"start": len(text), "end": len(text) + len(match[1])}
        text += match[1]
        if match[2]:
            marked = [{"entity": match[2], "value": match[3]}]
            position = match.end()
        else:
            marked, position = _json_entities(line, match.end(), found)
        entities += [entity | span for entity in marked]
    text += line[position:]
    if _LIKE_MARKUP.search(text[:1000]):
        found.remark("kept broken markup as words, as Rasa does; write [words](entity)")
    return text, entities


def _json_entities(line: str, position: int, found: Collector) -> tuple[list[Entity], int]:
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
        for key in sorted(entity.keys() - _KEYS):
            found.remark(f"passed over an entity's {excerpt(key)}; Rasa has {', '.join(_KEYS)}")
    return entities, end


def slots_of(text: str, entities: Sequence[Any], schema: Schema) -> list[Concept]:
    """The concepts of entities with offsets. Joint labels go into `schema`."""
    by_span: dict[tuple[int, int], list[Entity]] = {}
    for entity in entities:
        entity = _checked(entity, text)
        by_span.setdefault((entity["start"], entity["end"]), []).append(entity)
    groups: dict[str | int, list[Concept]] = {}
    for (start, end), alike in by_span.items():
        for entity in _joined(alike, schema):
            concept = slot(entity["entity"], text, start, end, entity["value"])
            if entity["role"]:
                concept = Concept(label_of(entity["role"]), children=(concept,))
            groups.setdefault(entity["group"] or len(groups), []).append(concept)
    concepts = []
    for name, members in groups.items():
        if isinstance(name, int):
            concepts += members
        else:
            label = GROUP if name.isdecimal() else f"{GROUP}:{label_of(name)}"
            concepts.append(Concept(label, children=tuple(members)))
    return concepts


def _checked(entity: Any, text: str) -> Entity:
    name = part(entity, "entity", str).strip(_QUOTES)
    start = offset(entity.get("start"))
    end = offset(entity.get("end"))
    if not (type(start) is type(end) is int and 0 <= start < end <= len(text)):
        raise InputError(
            f"the entity {excerpt(name)} spans {start!r} to {end!r}; "
            f"give whole numbers with 0 <= start < end <= {len(text)}"
        )
    value = entity.get("value")
    if not is_scalar(value) or not is_unicode(str(value)):
        raise InputError("an entity's value is not a string or a number; correct it")
    role = part(entity, "role", str, "")
    group = "" if entity.get("group") is None else str(entity["group"])
    return {
        "entity": name,
        "role": role,
        "group": group,
        "value": value,
        "start": start,
        "end": end,
    }


def _joined(entities: list[Entity], schema: Schema) -> list[Entity]:
    """A word has one concept, so entities that share their span and value become one."""
    if len(entities) == 1 or len({(e["value"], e["group"]) for e in entities}) > 1:
        return entities
    names = sorted([entity["entity"], entity["role"]] for entity in entities)
    label = label_of("+".join(":".join(filter(None, name)) for name in names))
    schema.joint[label] = names
    return [entities[0] | {"entity": label, "role": ""}]


def write_markup(example: Example, schema: Schema) -> tuple[str, str]:
    """The intent and the line of a fully marked example."""
    text = one_line(example.text)
    meaning = example.meaning
    if len(meaning) > 1 or any(root.value is not None for root in meaning):
        raise InputError("Rasa's examples have one intent each, and this meaning does not")
    for path, concept in meaning.walk():
        grouped = len(path) > 1 and path[1].partition(":")[0] == GROUP
        if len(path) > 3 + grouped:
            raise InputError(f"{excerpt(concept.label)} lies deeper than a role inside a group")
    intent = meaning[0].label if meaning else FALLBACK
    slots = meaning[0].children if meaning else ()
    line = ""
    position = 0
    spans = itertools.groupby(entities_of(text, slots, schema), lambda e: (e["start"], e["end"]))
    for (start, end), entities in spans:
        words = text[start:end]
        line += f"{text[position:start]}[{words}]{_annotation(list(entities), words)}"
        position = end
    line += text[position:]
    if not _reads_back(line, text, slots):
        raise InputError("its spans overlap, or Rasa would take its own brackets for markup")
    return intent, line.strip()


def _reads_back(line: str, text: str, slots: Sequence[Concept]) -> bool:
    try:
        again, entities = read_markup(line, Collector())
    except InputError:
        return False
    spans = {(c.start, c.end) for _, c in Meaning(slots).walk() if not c.children}
    return again == text and {(entity["start"], entity["end"]) for entity in entities} == spans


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
