"""Writing Rasa's training data in YAML."""

from collections.abc import Iterable
from typing import Any

import yaml

from hvparse.formats.marked import one_line
from hvparse.text.catalog import REGEX, Catalog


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
