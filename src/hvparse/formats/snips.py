"""Snips JSON: utterances in chunks, and entities with their values and synonyms."""

from typing import Any

from hvparse.errors import InputError, PathLike, place
from hvparse.formats.collector import Collector
from hvparse.formats.json_text import part
from hvparse.formats.marked import label_of, slot, under
from hvparse.trees.meaning import require_short


def is_snips(document: Any) -> bool:
    return isinstance(document, dict) and (
        isinstance(document.get("intents"), dict) or _is_bare(document)
    )


def _is_bare(document: dict[str, Any]) -> bool:
    """Snips' benchmark files hold only `{"intent": [utterances]}`."""
    return bool(document) and all(
        isinstance(items, list) and items and isinstance(items[0], dict) and "data" in items[0]
        for items in document.values()
    )


def read_snips(document: Any, path: PathLike, found: Collector) -> None:
    with found.at(place(path)):
        if not is_snips(document):
            raise InputError('there is no "intents" object; give a Snips dataset')
        bare = _is_bare(document)
        intents = document if bare else document["intents"]
        entities = {} if bare else part(document, "entities", dict, {})
    entity_of: dict[tuple[str, str], None] = {}
    for intent, content in intents.items():
        with found.at(f"{place(path)}, intent {intent}"):
            utterances = content if bare else part(content, "utterances", list)
        for number, utterance in enumerate(utterances, start=1):
            with found.one_example(), found.at(f"{place(path)}, {intent} {number}"):
                text, slots = "", []
                for chunk in part(utterance, "data", list):
                    start, text = len(text), require_short(text + part(chunk, "text", str))
                    entity = part(chunk, "entity", str, "")
                    if label := part(chunk, "slot_name", str, entity):
                        slots.append(slot(label, text, start, len(text)))
                        entity_of[label_of(label), entity] = None
                found.add(text, under(intent, slots))
    for label, name in entity_of:
        with found.at(f"{place(path)}, entity {name}"):
            _read_entity(label, entities.get(name) or {}, found)


def _read_entity(label: str, entity: Any, found: Collector) -> None:
    for entry in part(entity, "data", list, []):
        value, synonyms = part(entry, "value", str), part(entry, "synonyms", list, [])
        if not all(isinstance(synonym, str) for synonym in synonyms):
            raise InputError("a synonym is not a string; put it in quotes")
        if entity.get("use_synonyms", True):
            found.background.add_synonyms(label, value, *synonyms)
        else:
            for name in (value, *synonyms):
                found.background.list_value(label, name)
