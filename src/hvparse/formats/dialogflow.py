"""Dialogflow's exported agents, ES and CX, as a zip file or unpacked. One language is read.

ES: intents/NAME.json, intents/NAME_usersays_LANGUAGE.json, entities/NAME_entries_LANGUAGE.json
CX: intents/NAME/NAME.json, intents/NAME/trainingPhrases/LANGUAGE.json,
    entityTypes/NAME/entities/LANGUAGE.json
"""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from hvparse.errors import InputError, PathLike, excerpt, place
from hvparse.formats.collector import Collector
from hvparse.formats.files import NOT_TEXT, is_text, opened_archive, whole_text
from hvparse.formats.json_text import parse_json, part
from hvparse.formats.marked import Chunk, from_chunks, label_of, under
from hvparse.text.catalog import REGEX
from hvparse.text.patterns import compile_pattern

AGENT = "agent.json"
_BUILT_IN = {
    "sys.number": "number",
    "sys.number-integer": "number",
    "sys.cardinal": "number",
    "sys.ordinal": "ordinal",
    "sys.date": "date",
    "sys.time": "time",
    "sys.date-time": "datetime",
    "sys.duration": "duration",
    "sys.unit-currency": "money",
}
_ES_PHRASES = re.compile(r"(intents/[^/]+)_usersays_([\w-]+)\.json")
_CX_PHRASES = re.compile(r"(intents/([^/]+))/trainingPhrases/([\w-]+)\.json")
_CX_FALLBACK_ID = "00000000-0000-0000-0000-000000000001"


def is_agent(folder: Path) -> bool:
    return (folder / AGENT).is_file() and (folder / "intents").is_dir()


def read_agent(path: PathLike, found: Collector) -> None:
    if (folder := Path(path)).is_dir():
        names = [file.relative_to(folder).as_posix() for file in folder.rglob("*.json")]
        _Agent(path, names, lambda name: whole_text(folder / name), found).read()
        return
    with opened_archive(path) as archive:
        # Whoever zips the unpacked agent again gets a folder around it.
        agents = [name for name in archive.namelist() if name.rpartition("/")[2] == AGENT]
        if not agents:
            raise InputError(
                f"{place(path)}: it has no {AGENT}, so it is no Dialogflow agent; unpack it first"
            )
        root = min(agents, key=len).removesuffix(AGENT)
        texts = {
            name.removeprefix(root): archive.read(name).decode("utf-8-sig", "surrogateescape")
            for name in archive.namelist()
            if name.startswith(root) and name.endswith(".json")
        }
    _Agent(path, texts, texts.__getitem__, found).read()


class _Agent:
    def __init__(
        self, path: PathLike, names: Iterable[str], text_of: Callable[[str], str], found: Collector
    ) -> None:
        self._path = Path(path)
        self._names = {name.lower(): name for name in sorted(names)}
        self._text_of = text_of
        self._found = found
        self._slots: dict[tuple[str, str], None] = {}
        """Each pair of a label and an entity that some phrase has."""

    def read(self) -> None:
        found = self._found
        agent = self._json(AGENT)
        with found.at(place(self._path / AGENT)):
            language = part(agent, "language", str, "") or part(agent, "defaultLanguageCode", str)
        found.background.declare_language(language)
        for name in self._names.values():
            if match := _ES_PHRASES.fullmatch(name):
                intent_file = f"{match[1]}.json"
            elif match := _CX_PHRASES.fullmatch(name):
                intent_file = f"{match[1]}/{match[2]}.json"
            else:
                continue
            intent = self._json(intent_file)
            phrases = self._json(name)
            with found.at(place(self._path / name)):
                if match.groups()[-1].lower() == language.lower():
                    self._read_intent(intent, phrases)
                else:
                    found.remark(f"passed over, as the agent's own language is {excerpt(language)}")
        for label, entity in self._slots:
            if entity in _BUILT_IN:
                found.background.declare_type(label, _BUILT_IN[entity])
            else:
                self._read_entity(label, entity, language)

    def _json(self, name: str) -> Any:
        """A file's content, or an empty object if the agent lacks it."""
        if name.lower() not in self._names:
            return {}
        if not is_text(text := self._text_of(self._names[name.lower()])):
            raise InputError(f"{place(self._path / name)}: {NOT_TEXT}")
        return parse_json(text, self._path / name, 1, "export the agent again")

    def _read_intent(self, intent: Any, phrases: Any) -> None:
        found = self._found
        name = part(intent, "displayName", str, "") or part(intent, "name", str)
        if intent.get("priority") == -1:
            found.remark("passed over an intent that the agent ignores")
            return
        # A fallback intent's phrases are negative examples.
        is_fallback = intent.get("fallbackIntent") or intent.get("isFallback")
        is_fallback = is_fallback or intent.get("name") == _CX_FALLBACK_ID
        parameters = part(intent, "parameters", list, [])
        entity_of = {part(p, "id", str): part(p, "entityType", str, "") for p in parameters}
        phrases = (
            phrases if isinstance(phrases, list) else part(phrases, "trainingPhrases", list, [])
        )
        for number, phrase in enumerate(phrases, start=1):
            with found.one_example(), found.at(f"{found.source}, phrase {number}"):
                pieces = part(phrase, "data", list, None) or part(phrase, "parts", list)
                if phrase.get("isTemplate"):
                    found.remark("passed over a phrase in the old template mode")
                    continue
                text, slots = from_chunks(self._chunk(piece, entity_of) for piece in pieces)
                found.add(text, () if is_fallback else under(name, slots))

    def _chunk(self, piece: Any, entity_of: dict[str, str]) -> Chunk:
        words = part(piece, "text", str, "")
        label = part(piece, "alias", str, "") or part(piece, "parameterId", str, "")
        entity = (part(piece, "meta", str, "") or entity_of.get(label, "")).removeprefix("@")
        if not label or not words.strip() or entity == "sys.ignore":
            return Chunk(words)
        self._slots[label_of(label), entity] = None
        return Chunk(words, label)

    def _read_entity(self, label: str, name: str, language: str) -> None:
        found = self._found
        folder = f"entityTypes/{name}"
        entity = self._json(f"entities/{name}.json") or self._json(f"{folder}/{name}.json")
        entries = self._json(f"entities/{name}_entries_{language}.json")
        entries = entries or self._json(f"{folder}/entities/{language}.json")
        with found.at(f"{place(self._path)}, entity {name}"):
            is_regex = part(entity, "kind", str, "") == "KIND_REGEXP" or entity.get("isRegexp")
            for entry in (
                entries if isinstance(entries, list) else part(entries, "entities", list, [])
            ):
                value = part(entry, "value", str)
                synonyms = [str(s) for s in part(entry, "synonyms", list, []) if s != value]
                if is_regex:
                    compile_pattern(value)
                    found.background.list_value(label, REGEX, value)
                elif re.search(r"(?<!\S)@\w", value):
                    found.remark("a composite entity is learnt from its marked words alone")
                else:
                    found.background.add_synonyms(label, value, *synonyms)
