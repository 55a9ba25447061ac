"""Rasa's intents, synonyms, lookup tables and regular expressions, in YAML, Markdown and JSON.

What Rasa skips with a warning is skipped with a warning here.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from hvparse.errors import InputError, PathLike, excerpt, place
from hvparse.formats.collector import Collector
from hvparse.formats.files import NumberedLine
from hvparse.formats.json_text import part, require_unicode
from hvparse.formats.marked import label_of, under
from hvparse.formats.rasa.markup import read_markup, slots_of
from hvparse.formats.rasa_entities import FALLBACK
from hvparse.formats.yaml_text import Scalar, as_json
from hvparse.text.catalog import REGEX
from hvparse.text.patterns import compile_pattern
from hvparse.trees.meaning import Concept, Meaning, comparable

HEADING = re.compile(r"\s*##\s*(intent|synonym|lookup|regex)\s*:(.*)", re.IGNORECASE)
_KINDS = ("intent", "synonym", "lookup", "regex")
_COMMENT = re.compile(r"<!--.*?(-->|\Z)", re.DOTALL)


def is_rasa(record: dict[str, Any]) -> bool:
    keys = {key.lower(): content for key, content in record.items()}
    if "nlu" in keys:  # In endpoints.yml, it holds a server's address.
        return not (isinstance(keys["nlu"], dict) and "url" in keys["nlu"])
    return "rasa_nlu_data" in keys or (
        "responses" in keys and keys.keys() <= {"responses", "version"}
    )


def read_rasa(record: dict[str, Any], found: Collector) -> None:
    """A document of YAML or of JSON."""
    if not is_rasa(record):
        raise InputError("it has no `nlu` key; give a bot's folder or its NLU data")
    record = {key.lower(): content for key, content in record.items()}
    if "rasa_nlu_data" in record:
        _read_json(part(record, "rasa_nlu_data", dict), found)
    read_responses(record, found)
    items = record.get("nlu") or []
    if not isinstance(items, list):
        with found.at_item(items):
            raise InputError("`nlu` is a list; start each item with '- '")
    for item in items:
        with found.at_item(item):
            _read_item(item, found)


def read_responses(record: dict[str, Any], found: Collector) -> None:
    """Keep the responses of retrieval intents: `utter_faq/ask_name` answers `faq/ask_name`."""
    responses = record.get("responses")
    for name, variations in responses.items() if isinstance(responses, dict) else ():
        if "/" in name and isinstance(variations, list):
            kept = [as_json(variation) for variation in variations if isinstance(variation, dict)]
            require_unicode(name + str(kept))
            found.background.schema.responses[label_of(name.removeprefix("utter_"))] = kept


def _read_item(item: Any, found: Collector) -> None:
    fields = {key.lower(): part for key, part in item.items()} if isinstance(item, dict) else {}
    kind = next((kind for kind in _KINDS if kind in fields), "")
    name = fields.get(kind)
    if not isinstance(name, str) or not name.strip():
        found.remark(f"passed over an item with no name under {' or '.join(_KINDS)}")
    elif not fields.get("examples"):
        found.remark(f"passed over the {kind} {excerpt(name)}, which has no `examples`")
    else:
        for source, entry in _entries(fields["examples"], found):
            _read_entry(kind, name.strip(), source, entry, found)


def _entries(examples: Any, found: Collector) -> Iterator[tuple[str, str]]:
    """Each example and its place, from a block of lines or from a list."""
    if isinstance(examples, Scalar):
        for source, line in examples.lines():
            line = line.strip()
            if line.startswith("-") and line[1:].strip():
                yield source, line[1:].strip()
            elif line.strip("-"):
                with found.at(source):
                    found.remark("passed over a line that does not start with '- ', as Rasa does")
        return
    for item in examples if isinstance(examples, list) else [examples]:
        text = item.get("text") if isinstance(item, dict) else item
        with found.at_item(item):
            if not isinstance(text, str):
                raise InputError("this is no text; write `examples: |`, then '- ' and one a line")
            entry = (text + _cut_off(text, found)).strip()
            source = found.source
        if entry:
            yield source, entry


def _cut_off(text: str, found: Collector) -> str:
    """Without the `|`, YAML takes the end of `order #12` for a comment."""
    comment = text.comment() if isinstance(text, Scalar) else ""
    if re.match(r"\s+#\w", comment):
        return comment
    if comment:
        found.remark('read what follows # as a comment; to keep it, put "quotes" around the text')
    return ""


def read_markdown(lines: Sequence[NumberedLine], path: PathLike, found: Collector) -> None:
    """Rasa 1's format: `## intent:greet`, and a list below it."""
    text = "\n".join(line for _, line in lines)
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    kind = ""
    name = ""
    for number, line in enumerate(map(str.strip, text.split("\n")), start=1):
        source = place(path, number)
        if heading := HEADING.match(line):
            kind = heading[1].lower()
            name = heading[2].strip()
        elif name and line.startswith(("-", "*", "+")):
            if line[1:].strip():
                _read_entry(kind, name, source, line[1:].strip(), found)
        elif line:
            with found.at(source):
                if line.startswith("##"):
                    name = ""
                if kind == "lookup" and name:
                    _read_lookup_file(name, line, found)
                else:
                    found.remark("passed over a line that is not in the list of an `## intent:`")


def _read_json(data: dict[str, Any], found: Collector) -> None:
    file = found.source
    keys = ("common_examples", "intent_examples", "entity_examples")
    examples = [example for key in keys for example in part(data, key, list, [])]
    for number, example in enumerate(examples, start=1):
        with found.one_example(), found.at(f"{file}, example {number}"):
            text = part(example, "text", str)
            entities = part(example, "entities", list, [])
            intent = part(example, "intent", str, "")
            if intent or entities:
                entities = [_realigned(entity, text, found) for entity in entities]
                found.add(text, intent_with_entities(intent, text, entities, found))
            else:
                found.remark("passed over an example with no intent")
    for synonym in part(data, "entity_synonyms", list, []):
        for alias in part(synonym, "synonyms", list, []):
            _read_entry("synonym", part(synonym, "value", str), file, str(alias), found)
    for regex in part(data, "regex_features", list, []):
        _read_entry("regex", part(regex, "name", str), file, part(regex, "pattern", str), found)
    for table in part(data, "lookup_tables", list, []):
        name = part(table, "name", str)
        if isinstance(table.get("elements"), str):
            _read_lookup_file(name, table["elements"], found)
        else:
            for element in part(table, "elements", list):
                _read_entry("lookup", name, file, str(element), found)


def _realigned(entity: Any, text: str, found: Collector) -> Any:
    """Offsets go stale when a text is edited, and would make a synonym of half a word."""
    match entity:
        case {"value": str(value), "start": int(start), "end": int(end)} if text.count(value) == 1:
            words = text[start:end]
            is_whole = re.search(rf"(?<!\w){re.escape(words.strip())}(?!\w)", text)
            if words != value and not is_whole:
                found.remark("an entity's offsets cut a word, so it was moved to its value")
                return entity | {"start": text.index(value), "end": text.index(value) + len(value)}
    return entity


def _read_lookup_file(name: str, written: str, found: Collector) -> None:
    """Rasa looks from the bot's root. Only a `.txt` file below the bot can get into the model."""
    folder = Path(found.path).resolve().parent
    root = next(
        (above.parent for above in (folder, *folder.parents) if above.name == "data"), folder
    )
    for file in (
        (root / written, folder / written) if re.fullmatch(r"[^\0]{,200}\.txt", written) else ()
    ):
        if file.is_file() and file.resolve().is_relative_to(root):
            for number, line in found.lines(file):
                if line.strip():
                    _read_entry("lookup", name, place(file, number), line.strip(), found)
            return
    found.remark(f"passed over the lookup table {excerpt(written)}: the bot has no such .txt file")


def _read_entry(kind: str, name: str, source: str, entry: str, found: Collector) -> None:
    with found.one_example() if kind == "intent" else nullcontext(), found.at(source):
        require_unicode(name + entry)
        if kind == "intent":
            text, entities = read_markup(entry, found)
            found.add(text, intent_with_entities(name, text, entities, found))
        elif kind == "synonym":
            found.state(_Synonyms).aliases.setdefault(name, []).append(entry)
        elif kind == "lookup":
            found.background.list_value(label_of(name), entry)
        else:
            compile_pattern(entry)
            found.background.list_value(label_of(name), REGEX, entry)


def intent_with_entities(
    intent: str, text: str, entities: Sequence[Any], found: Collector
) -> tuple[Concept, ...]:
    """An intent with its entities. A value that differs from its words makes them a synonym."""
    background = found.background
    slots = slots_of(text, entities, background.schema)
    for _, (label, value, start, end, _) in Meaning(slots).walk():
        if isinstance(value, str) and value != text[start:end]:
            background.add_synonyms(label, value, text[start:end])
    if "/" in intent:
        background.schema.responses.setdefault(label_of(intent), [])
    return under("" if intent == FALLBACK else intent, slots)


class _Synonyms:
    """They name no label, and may stand in another file than their examples."""

    def __init__(self) -> None:
        self.aliases: dict[str, list[str]] = {}

    def finish(self, found: Collector) -> None:
        """Give each synonym to the labels that have met one of its names, or else to all of them.

        Rasa applies a synonym to every entity, so the size `M` would also rewrite the unit `m`.
        """
        catalog = found.background.catalog
        met = {label: set(map(comparable, names)) for label, names in catalog.items()}
        slots: dict[str, None] = {}
        for example in found.examples:
            for _, concept in example.meaning.walk():
                if concept.value is not None:
                    met.setdefault(concept.label, set()).add(comparable(concept.value))
                    slots[concept.label] = None
        for value, aliases in self.aliases.items():
            names = set(map(comparable, aliases))
            by_value = [label for label in slots if comparable(value) in met[label]]
            by_alias = [label for label in slots if met[label] & names]
            for label in by_value or by_alias or slots:
                found.background.add_synonyms(label, value, *aliases)
                for alias in aliases:  # A lookup table may list an alias as if it were a value.
                    if alias != value and catalog[label].get(alias) == []:
                        del catalog[label][alias]
