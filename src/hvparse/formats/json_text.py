"""Reading JSON, with faults that name their place."""

import json
import re
from collections import Counter
from typing import Any

from hvparse.errors import InputError, PathLike, excerpt, place
from hvparse.formats.files import is_unicode

HALF_A_PAIR = "a string holds half a \\u pair; retype it"

_REQUIRED: Any = object()
_KINDS: dict[type, str] = {str: "string", list: "list", dict: "object"}
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def parse_json(text: str, path: PathLike, line: int, cure: str, *, lenient: bool = False) -> Any:
    """Read JSON that starts on `line` of `path`. A repeated key loses data, so it is refused.

    If `lenient`, the caller has to look for strings that are not `is_unicode`.
    """
    try:
        return _DECODER.decode(text) if lenient else _decode(text)
    except json.JSONDecodeError as error:
        where = place(path, line + error.lineno - 1)
        fault = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        raise InputError(f"{where}: not valid JSON ({fault}); {cure}") from None
    except RecursionError:
        raise InputError(f"{place(path, line)}: the JSON is nested too deeply; {cure}") from None
    except ValueError as error:
        raise InputError(f"{place(path, line)}: {error}") from None


def decode_json(text: str, what: str) -> Any:
    """Read JSON that stands in a string or a cell."""
    try:
        return _decode(text)
    except (ValueError, RecursionError) as error:
        fault = f"cannot read {what} {excerpt(text)} as JSON ({error})"
        raise InputError(f"{fault}; correct it, or remove the example") from None


def _decode(text: str) -> Any:
    content = _DECODER.decode(text)
    if _SURROGATE.search(text) and not is_unicode(json.dumps(content, ensure_ascii=False)):
        raise ValueError(HALF_A_PAIR)
    return content


def require_unicode(text: str) -> None:
    if not is_unicode(text):
        raise InputError(HALF_A_PAIR)


def part(record: Any, key: str, kind: type, default: Any = _REQUIRED) -> Any:
    """A field of a JSON object, of the given kind. `default` stands in for none, or null."""
    content = record.get(key) if isinstance(record, dict) else record
    if isinstance(record, dict) and content is None and default is not _REQUIRED:
        return default
    if not isinstance(record, dict) or not isinstance(content, kind):
        shown = excerpt(json.dumps(record, ensure_ascii=False))
        raise InputError(f'there is no "{key}" {_KINDS[kind]} in {shown}; correct it')
    return content


def holds_objects(content: Any) -> bool:
    """Whether it is a list that starts with an object, unlike a catalog's list of names."""
    return isinstance(content, list) and bool(content) and isinstance(content[0], dict)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        ((repeated, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {excerpt(repeated)} occurs twice in one object; merge the two")
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)
