"""Reading text files and replacing files, for every format."""

import contextlib
import itertools
import json
import lzma
import os
import re
import secrets
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from xopen import xopen

from hvparse.errors import InputError, PathLike, excerpt, place

NumberedLine = tuple[int, str]
Lines = Iterator[NumberedLine]

_REQUIRED: Any = object()
_KINDS: dict[type, str] = {str: "string", list: "list", dict: "object"}
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


@contextlib.contextmanager
def naming_faults(path: PathLike, action: str = "read") -> Iterator[None]:
    """Turn a failure to open, decompress or write `path` into a message that names it."""
    try:
        yield
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"{place(path)}: cannot {action} it ({cause}); check the path") from None
    except (EOFError, zlib.error, lzma.LZMAError):
        raise InputError(f"{place(path)}: the compressed data is damaged; copy it again") from None


def numbered_lines(path: PathLike) -> Lines:
    """Stream a UTF-8 file, plain or compressed, without line ends. `-` is standard input."""
    with (
        naming_faults(path),
        xopen(path, "rt", encoding="utf-8-sig", errors="surrogateescape", threads=0) as file,
    ):
        for number, line in enumerate(file, start=1):
            if "\0" in line or not (line.isascii() or is_unicode(line)):
                raise InputError(f"{place(path, number)}: not UTF-8 text; save the file as UTF-8")
            # Files joined with `cat` keep their byte-order marks.
            yield number, line.rstrip("\n").lstrip("\ufeff")


def peek(lines: Lines) -> tuple[str, Lines]:
    """The first line that is not blank, or "", and all of the lines, still unread."""
    opening = []
    for number, line in lines:
        opening.append((number, line))
        if line.strip():
            return line, itertools.chain(opening, lines)
    return "", iter(opening)


def is_unicode(text: str) -> bool:
    """False when `text` holds a lone surrogate, which no file can store."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


def parse_json(text: str, path: PathLike, line: int, cure: str) -> Any:
    """Read JSON that starts on `line` of `path`. A repeated key loses data, so it is refused."""
    try:
        return _decode(text)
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
        raise ValueError("a string holds half a \\u pair; retype it")
    return content


def part(record: Any, key: str, kind: type, default: Any = _REQUIRED) -> Any:
    """A field of a JSON object, of the given kind. `default` stands in for none, or null."""
    content = record.get(key) if isinstance(record, dict) else record
    if isinstance(record, dict) and content is None and default is not _REQUIRED:
        return default
    if not isinstance(record, dict) or not isinstance(content, kind):
        shown = excerpt(json.dumps(record, ensure_ascii=False))
        raise InputError(f'there is no "{key}" {_KINDS[kind]} in {shown}; correct it')
    return content


def json_lines(lines: Lines, path: PathLike, cure: str) -> Iterator[tuple[int, Any]]:
    """The JSON on each line that is not blank."""
    for number, line in lines:
        if line.strip():
            yield number, parse_json(line, path, number, cure)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        keys = [key for key, _ in pairs]
        repeated = next(key for key in record if keys.count(key) > 1)
        raise ValueError(f"the key {excerpt(repeated)} occurs twice in one object; merge the two")
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)


def write_atomically(path: PathLike, content: bytes) -> None:
    """Replace `path`, so that a reader or a crash finds either the old file or the new one."""
    target = Path(path).resolve()
    draft = target.parent / f".{target.name}.{secrets.token_hex(4)}.tmp"
    with naming_faults(path, "write"):
        if target.is_char_device() or target.is_fifo():  # Renaming would destroy /dev/null.
            target.write_bytes(content)
            return
        try:
            with draft.open("xb") as file:
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
