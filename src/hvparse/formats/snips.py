"""Snips datasets, in JSON and in YAML: utterances in chunks, and entities with their synonyms."""

import itertools
import re
from collections.abc import Iterator
from typing import Any

from hvparse.errors import InputError, excerpt
from hvparse.formats.collector import Collector
from hvparse.formats.json_text import part, require_unicode
from hvparse.formats.marked import Chunk, from_chunks, label_of, under

_BUILT_IN = {
    "snips/number": "number",
    "snips/ordinal": "ordinal",
    "snips/date": "date",
    "snips/time": "time",
    "snips/datetime": "datetime",
    "snips/duration": "duration",
    "snips/amountOfMoney": "money",
}
_SLOT = re.compile(r"\[([^\[\]:]+)(?::([^\[\]]+))?\](?:\(([^()]+)\))?")


def is_snips(record: dict[str, Any]) -> bool:
    intents = record.get("intents")
    if isinstance(intents, dict) and (intents or "entities" in record):
        return not any(isinstance(i, dict) and "data" in i for i in intents.values())  # hassil's.
    return _is_bare(record) or _kind_in_yaml(record) in ("intent", "entity")


def _is_bare(record: dict[str, Any]) -> bool:
    """Snips' benchmark files hold only `{"intent": [utterances]}`."""
    return bool(record) and all(
        isinstance(items, list) and items and isinstance(items[0], dict) and "data" in items[0]
        for items in record.values()
    )


def _kind_in_yaml(record: dict[str, Any]) -> str:
    return str(record.get("type")).lower() if "name" in record else ""


def read_snips(record: dict[str, Any], found: Collector) -> None:
    if not is_snips(record):
        raise InputError('there is no "intents" object, nor `type: intent`; give a Snips dataset')
    dataset = found.state(_Dataset)
    if _kind_in_yaml(record) == "intent":
        dataset.intents.append((found.source, record))
    elif _kind_in_yaml(record) == "entity":
        dataset.add_entity(record)
    elif _is_bare(record):
        for intent, utterances in record.items():
            dataset.read_utterances(intent, utterances, found)
    else:
        found.background.declare_language(part(record, "language", str, ""))
        for name, entity in part(record, "entities", dict, {}).items():
            dataset.entities[name] = found.source, entity or {}
        for intent, content in record["intents"].items():
            dataset.read_utterances(intent, part(content, "utterances", list), found)


class _Dataset:
    """In YAML, an entity may follow the intents that use it, or stand in another file."""

    def __init__(self) -> None:
        self.intents: list[tuple[str, dict[str, Any]]] = []
        """Those in YAML, each with its place."""
        self.entities: dict[str, tuple[str, Any]] = {}
        """By name: the place, and the entity in the form that JSON has."""
        self._slots: dict[tuple[str, str], None] = {}
        """Each pair of a label and an entity that some utterance has."""
        self._words: dict[str, Iterator[str]] = {}

    def read_utterances(self, intent: str, utterances: list[Any], found: Collector) -> None:
        for number, utterance in enumerate(utterances, start=1):
            with found.one_example(), found.at(f"{found.source}, {intent} {number}"):
                chunks = []
                for chunk in part(utterance, "data", list):
                    entity = part(chunk, "entity", str, "")
                    label = part(chunk, "slot_name", str, entity)
                    chunks.append(self._chunk(part(chunk, "text", str), label, entity))
                text, slots = from_chunks(chunks)
                found.add(text, under(intent, slots))

    def add_entity(self, record: dict[str, Any]) -> None:
        """In YAML, an entry is a value, or a list of a value and its synonyms."""
        entries = [e if isinstance(e, list) else [e] for e in part(record, "values", list, []) if e]
        entity = {
            "data": [{"value": value, "synonyms": synonyms} for value, *synonyms in entries],
            "use_synonyms": str(record.get("use_synonyms")).lower() not in ("false", "no", "off"),
        }
        self.entities[part(record, "name", str)] = getattr(record, "source", ""), entity

    def finish(self, found: Collector) -> None:
        for source, intent in self.intents:
            with found.at(source):
                self._read_intent(intent, found)
        for label, name in self._slots:
            if name in _BUILT_IN:
                found.background.declare_type(label, _BUILT_IN[name])
            source, entity = self.entities.get(name, ("", {}))
            with found.at(f"{source}, entity {name}"):
                for value, *synonyms in _entries(entity):
                    if entity.get("use_synonyms", True):
                        found.background.add_synonyms(label, value, *synonyms)
                    else:
                        for phrase in (value, *synonyms):
                            found.background.list_value(label, phrase)

    def _read_intent(self, intent: dict[str, Any], found: Collector) -> None:
        """`[slot:entity](words)`. The entity may be declared elsewhere, and the words left out."""
        name = part(intent, "name", str)
        lines = part(intent, "utterances", list)
        marks = [mark for line in lines if isinstance(line, str) for mark in _SLOT.finditer(line)]
        entity_of = {mark[1]: mark[2] for mark in marks if mark[2]}
        for slot in part(intent, "slots", list, []):
            entity_of[part(slot, "name", str)] = part(slot, "entity", str)
        for line in lines:
            with found.one_example(), found.at_item(line):
                if not isinstance(line, str):
                    raise InputError('an utterance is no text; put "quotes" around it')
                require_unicode(name + line)
                pieces = _SLOT.split(line.strip())
                if any("[" in words for words in pieces[::4]):
                    raise InputError(f"cannot read a slot in {excerpt(line)}; write [slot](words)")
                chunks = [Chunk(pieces[0])]
                for at in range(1, len(pieces), 4):
                    label, entity, words, after = pieces[at : at + 4]
                    if not words and after.startswith("("):
                        raise InputError(f"a slot in {excerpt(line)} is never closed; add ')'")
                    entity = entity or entity_of.get(label, label)
                    marked = (mark[3] for mark in marks if mark[1] == label and mark[3])
                    words = words or self._next_words(entity, marked)
                    chunks += [self._chunk(words, label, entity), Chunk(after)]
                text, slots = from_chunks(chunks)
                if text:
                    found.add(text, under(name, slots))

    def _next_words(self, entity: str, marked: Iterator[str]) -> str:
        """As in Snips, a slot with no words takes its entity's values in turn."""
        if entity not in self._words:
            _, declared = self.entities.get(entity, ("", {}))
            phrases = [phrase for entry in _entries(declared) for phrase in entry] or list(marked)
            if not phrases:
                raise InputError(
                    f"the entity {excerpt(entity)} has no values to fill a slot with; "
                    "list some, or write [slot](words)"
                )
            self._words[entity] = itertools.cycle(phrases)
        return next(self._words[entity])

    def _chunk(self, words: str, label: str, entity: str) -> Chunk:
        if label:
            self._slots[label_of(label), str(entity)] = None
        return Chunk(words, label)


def _entries(entity: Any) -> Iterator[list[str]]:
    """Each value, followed by its synonyms."""
    for entry in part(entity, "data", list, []):
        names = [part(entry, "value", str), *part(entry, "synonyms", list, [])]
        if not all(isinstance(name, str) for name in names):
            raise InputError("a synonym is not a string; put it in quotes")
        yield list(map(str, names))
