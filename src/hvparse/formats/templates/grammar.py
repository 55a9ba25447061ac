"""Reading templates through hassil, from any number of files, and adding a sample of them."""

import contextlib
from collections.abc import Iterator
from typing import Any

from hvparse.errors import InputError, excerpt
from hvparse.formats.collector import Collector
from hvparse.formats.json_text import part, require_unicode
from hvparse.formats.marked import under
from hvparse.formats.yaml_text import as_json

_SHARED = ("lists", "expansion_rules")


def is_templates(record: dict[str, Any]) -> bool:
    intents = record.get("intents")
    if isinstance(intents, dict) and intents:
        return any(isinstance(intent, dict) and "data" in intent for intent in intents.values())
    lists = record.get("lists")
    has_lists = isinstance(lists, dict) and any(isinstance(item, dict) for item in lists.values())
    return has_lists or "expansion_rules" in record or "skip_words" in record


def read_templates(record: dict[str, Any], found: Collector) -> None:
    if not is_templates(record):
        raise InputError("it has no `intents` with `data`; give templates in hassil's syntax")
    require_unicode("".join(_strings(record)))
    found.state(_Grammar).add(record, found)


class _Grammar:
    """Lists and rules often stand in a file of their own, so sampling waits for the last file."""

    def __init__(self) -> None:
        self._language = ""
        self._shared: dict[str, dict[str, Any]] = {key: {} for key in _SHARED}
        self._skip_words: list[str] = []
        self._ignores_whitespace = False
        self._blocks: list[tuple[str, str, dict[str, Any]]] = []
        """The place, intent and content of each item of some `data`."""

    def add(self, record: dict[str, Any], found: Collector) -> None:
        language = str(part(record, "language", str, ""))
        if language and self._language not in ("", language):
            raise InputError(
                f"its language is {excerpt(language)}, and an earlier file's "
                f"{excerpt(self._language)}; train a model for each"
            )
        self._language = language or self._language
        for key in _SHARED:
            for name, content in _section(record, key).items():
                self._shared[key][name] = _joined(self._shared[key].get(name), content)
        self._skip_words += map(
            str, part(record, "skip_words", list) if record.get("skip_words") else ()
        )
        settings = as_json(_section(record, "settings"))
        self._ignores_whitespace |= bool(settings.get("ignore_whitespace"))
        for intent, content in _section(record, "intents").items():
            with found.at_item(content):
                for block in part(content, "data", list):
                    source = getattr(block, "source", f"{found.source}, intent {intent}")
                    self._blocks.append((source, intent, block))

    def finish(self, found: Collector) -> None:
        from hvparse.formats.templates.sampling import Block, Template, draw_samples
        from hvparse.formats.templates.shadowing import unshadowed

        found.background.declare_language(self._language)
        shared_lists, shared_rules = self._parsed(self._shared, found)
        templates: dict[str, list[Template]] = {}
        for source, intent, content in self._blocks:
            with found.at(source):
                sentences = part(content, "sentences", list)
                lists, rules = self._parsed(content, found)
                block = Block(
                    lists=shared_lists | lists,
                    rules=shared_rules | rules,
                    slots=as_json(_section(content, "slots")),
                    required=as_json(_section(content, "requires_context")),
                    excluded=as_json(_section(content, "excludes_context")),
                )
                for sentence in sentences:
                    with found.at_item(sentence):
                        template = Template(
                            found.source, str(sentence), _expression(sentence), block
                        )
                    templates.setdefault(intent, []).append(template)
        samples = draw_samples(templates, self._skip_words, self._ignores_whitespace, found)
        names = [
            name for name, is_wildcard in found.background.open_lists.items() if not is_wildcard
        ]
        for sample in unshadowed(samples, templates, names, self._ignores_whitespace):
            with found.at(sample.template.source):
                found.add(sample.text, under(sample.intent, sample.slots))
            found.background.sampled.add(sample.text)

    def _parsed(
        self, holder: dict[str, Any], found: Collector
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """The lists and the rules of the files, or of one block, as hassil's objects."""
        from hassil import Intents

        lists: dict[str, Any] = {}
        for name, content in _section(holder, "lists").items():
            cure = "give it `values`, a `range` with `from` and `to`, or `wildcard: true`"
            with found.at_item(content), _naming_faults(f"the list {excerpt(name)}", cure):
                document = {"language": "", "intents": {}, "lists": {name: _as_list(content)}}
                lists |= Intents.from_dict(document).slot_lists
        rules = {}
        for name, body in _section(holder, "expansion_rules").items():
            with found.at_item(body):
                rules[name] = _expression(body)
        return lists, rules


def _section(holder: dict[str, Any], key: str) -> dict[str, Any]:
    """In YAML, a key may have nothing below it."""
    section: dict[str, Any] = part(holder, key, dict) if holder.get(key) else {}
    return section


def _joined(earlier: Any, later: Any) -> Any:
    """As in hassil, a list that two files give has the values of both."""
    match earlier, later:
        case {"values": list(first)}, {"values": list(second)}:
            return {"values": first + second}
    return later


def _as_list(content: Any) -> Any:
    """With numbers where they are values, and words where they are said."""
    typed = as_json(content)
    for at, value in enumerate(content.get("values", ())):
        if isinstance(value, dict):
            typed["values"][at]["in"] = str(value["in"])
        else:
            typed["values"][at] = str(value)
    return typed


def _expression(template: Any) -> Any:
    from hassil import parse_sentence

    if not isinstance(template, str):
        raise InputError('a template is no text; put "quotes" around it')
    with _naming_faults(f"the template {excerpt(template)}", "close each of its brackets"):
        return parse_sentence(str(template)).expression


@contextlib.contextmanager
def _naming_faults(what: str, cure: str) -> Iterator[None]:
    """hassil reports bad input with exceptions of every kind, assertions among them."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        raise InputError(f"hassil cannot read {what}; {cure}") from error


def _strings(content: Any) -> Iterator[str]:
    if isinstance(content, dict | list):
        for item in [*content, *content.values()] if isinstance(content, dict) else content:
            yield from _strings(item)
    elif isinstance(content, str):
        yield content
