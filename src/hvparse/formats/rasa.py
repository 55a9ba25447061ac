"""Rasa's training data in YAML: intents, synonyms, lookup tables and regular expressions."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from typing import Any

import yaml

from hvparse.errors import InputError, PathLike, excerpt, place
from hvparse.formats.collector import Collector
from hvparse.formats.files import NumberedLine, is_unicode
from hvparse.formats.json_text import HALF_A_PAIR
from hvparse.formats.marked import label_of, one_line, under
from hvparse.formats.rasa_entities import FALLBACK, read_markup
from hvparse.text.catalog import REGEX, Catalog
from hvparse.text.patterns import compile_pattern
from hvparse.trees.meaning import Meaning, comparable

NLU_KEY = re.compile(r"""\s*["']?nlu["']?\s*:\s*(#.*|\[.*)?$""", re.IGNORECASE)
MAX_REPEATED = 1_000_000
_KINDS = ("intent", "synonym", "lookup", "regex")


def read_rasa(lines: Sequence[NumberedLine], path: PathLike, found: Collector) -> None:
    documents = [_fields(node, path) for node in _documents(lines, path)]
    sections = [document["nlu"] for document in documents if "nlu" in document]
    if not sections:
        raise InputError(f"{place(path)}: it has no `nlu` key; give a bot's folder or its NLU data")
    for section in sections:
        if not isinstance(section, yaml.SequenceNode) and section.value:
            raise InputError(f"{_place(section, path)}: `nlu` is a list; start each item with '- '")
        for item in section.value:
            _read_item(item, path, found)


class _Loader(yaml.BaseLoader):
    """Counts the text that aliases stand for, as a few of them can repeat it without end."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._repeated = 0
        self._sizes: dict[Any, int] = {}

    def compose_node(self, parent: Any, index: Any) -> Any:
        before: int = self._repeated
        node: Any = super().compose_node(parent, index)
        self._repeated += self._sizes.get(node, 0)
        if self._repeated > MAX_REPEATED:
            raise InputError(f"its aliases repeat over {MAX_REPEATED:,} characters; use fewer")
        written = node.end_mark.index - node.start_mark.index if node.end_mark else MAX_REPEATED
        self._sizes.setdefault(node, written + self._repeated - before)
        return node


def _documents(lines: Sequence[NumberedLine], path: PathLike) -> list[yaml.Node]:
    """Nodes keep their line numbers, and their scalars stay strings: `no` is not False."""
    text = "".join(line + "\n" for _, line in lines)
    try:
        return [node for node in yaml.compose_all(text, _Loader) if node.value]
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        line, fault = mark.line + 1 if mark else None, error.problem
    except yaml.reader.ReaderError as error:
        line, fault = text.count("\n", 0, error.position) + 1, "a control character"
    except InputError as error:
        raise InputError(f"{place(path)}: {error}") from None
    except (ValueError, OverflowError):
        line, fault = None, "an escape or a number is out of range"
    except RecursionError:
        line, fault = None, "nested too deeply"
    raise InputError(f"{place(path, line)}: not valid YAML ({fault}); check its indentation")


def _read_item(item: yaml.Node, path: PathLike, found: Collector) -> None:
    fields = _fields(item, path)
    kinds = [kind for kind in _KINDS if kind in fields]
    name = fields[kinds[0]].value if len(kinds) == 1 else None
    if not isinstance(name, str) or not name.strip() or "examples" not in fields:
        raise InputError(
            f"{_place(item, path)}: an item needs one name, under {' or '.join(_KINDS)}, "
            "and `examples`; check its keys and their indentation"
        )
    (kind,), background = kinds, found.background
    for source, entry in _entries(fields["examples"], path, found):
        with found.one_example() if kind == "intent" else nullcontext(), found.at(source):
            if not is_unicode(name + entry):
                raise InputError(HALF_A_PAIR)
            if kind == "intent":
                text, slots = read_markup(entry, background.schema)
                found.add(text, under("" if name == FALLBACK else name, slots))
                for _, (label, value, start, end, _) in Meaning(slots).walk():
                    if isinstance(value, str) and value != text[start:end]:
                        background.add_synonyms(label, value, text[start:end])
            elif kind == "synonym":
                found.synonyms.setdefault(name, []).append(entry)
            elif kind == "lookup":
                background.list_value(label_of(name), entry)
            else:
                compile_pattern(entry)
                background.list_value(label_of(name), REGEX, entry)


def _entries(node: yaml.Node, path: PathLike, found: Collector) -> Iterator[tuple[str, str]]:
    """Each example and its place, from a block of lines or from a list."""
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            text = _fields(item, path).get("text") if isinstance(item, yaml.MappingNode) else item
            if not isinstance(text, yaml.ScalarNode):
                raise InputError(f"{_place(item, path)}: this is no text; write `examples: |`")
            yield _place(item, path), text.value.strip()
        return
    style = getattr(node, "style", None)
    if node.value and (not isinstance(node.value, str) or style not in ("|", '"', "'")):
        raise InputError(f"{_place(node, path)}: write `examples: |`, then '- ' and one a line")
    for offset, line in enumerate(str(node.value or "").split("\n"), start=2):
        source = place(path, node.start_mark.line + (offset if style == "|" else 1))
        mark, entry = line.strip()[:1], line.strip()[1:].strip()
        with found.at(source):
            if mark == "#":
                found.remark("passed over a comment among the examples")
            elif mark not in ("-", ""):
                raise InputError(f"{excerpt(line.strip())} does not start with '- '; add it")
        if mark == "-" and entry:
            yield source, entry


def _fields(node: yaml.Node, path: PathLike) -> dict[str, yaml.Node]:
    if not isinstance(node, yaml.MappingNode):
        raise InputError(f"{_place(node, path)}: expected keys, as in Rasa's `- intent: greet`")
    fields = {}
    for key, value in node.value:
        if not isinstance(key, yaml.ScalarNode):
            raise InputError(f"{_place(key, path)}: a key is not a name; check its indentation")
        if (name := key.value.lower()) in fields:
            raise InputError(f"{_place(key, path)}: `{name}` occurs twice; is a '- ' missing?")
        fields[name] = value
    return fields


def _place(node: yaml.Node, path: PathLike) -> str:
    return place(path, node.start_mark.line + 1)


def assign_synonyms(found: Collector) -> None:
    """Give each synonym to the labels that have met one of its names, or else to all of them.

    Rasa applies a synonym to every entity, so the size `M` would also rewrite the unit `m`.
    """
    met = {label: set(map(comparable, names)) for label, names in found.background.catalog.items()}
    slots: dict[str, None] = {}
    for example in found.examples if found.synonyms else ():
        for _, concept in example.meaning.walk():
            if concept.value is not None:
                met.setdefault(concept.label, set()).add(comparable(concept.value))
                slots[concept.label] = None
    for value, aliases in found.synonyms.items():
        by_value = [label for label in slots if comparable(value) in met[label]]
        by_alias = [label for label in slots if not met[label].isdisjoint(map(comparable, aliases))]
        for label in by_value or by_alias or slots:
            found.background.add_synonyms(label, value, *aliases)
            for alias in aliases:  # A lookup table may list an alias as if it were a value.
                if alias != value and found.background.catalog[label].get(alias) == []:
                    del found.background.catalog[label][alias]


class _Dumper(yaml.SafeDumper):
    def represent_lines(self, text: str) -> yaml.Node:
        return self.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)


_Dumper.add_representer(str, _Dumper.represent_lines)


def write_rasa(lines: Iterable[tuple[str, str]], catalog: Catalog) -> str:
    """A file of (intent, marked line) pairs, with the catalog as synonyms, lookups and regexes."""
    items: dict[tuple[str, str], list[str]] = {}
    for intent, line in lines:
        items.setdefault(("intent", intent), []).append(line)
    for label, values in catalog.entries.items():
        for value, aliases in values.items():
            if value == REGEX:
                items["regex", label] = aliases
            elif aliases:
                known = items.setdefault(("synonym", value), [])
                known += [alias for alias in aliases if alias not in known]
            else:
                items.setdefault(("lookup", label), []).append(value)
    nlu: list[dict[str, Any]] = [
        {kind: name, "examples": "".join(f"- {one_line(entry).strip()}\n" for entry in entries)}
        for (kind, name), entries in items.items()
    ]
    return yaml.dump(
        {"version": "3.1", "nlu": nlu}, Dumper=_Dumper, allow_unicode=True, sort_keys=False
    )
