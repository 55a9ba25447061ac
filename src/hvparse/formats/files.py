"""Reading text files and replacing files, for every format."""

import contextlib
import errno
import functools
import itertools
import json
import os
import re
import secrets
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from xopen import xopen

from hvparse.errors import InputError, PathLike, excerpt, place

NumberedLine = tuple[int, str]
Lines = Iterator[NumberedLine]

MAX_LINE = 10_000_000
"""Characters, in a file that is streamed."""
MAX_FILE_LETTERS, MAX_FILE_LINES = 250_000_000, 10_000_000
"""Of a file that is held whole."""
NOT_TEXT = "not UTF-8 text; save the file as UTF-8"
HALF_A_PAIR = "a string holds half a \\u pair; retype it"

_MARK = "\ufeff"  # Files joined with `cat` keep their byte-order marks.
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_FARTHEST_PEEK = 1000
_REQUIRED: Any = object()
_KINDS: dict[type, str] = {str: "string", list: "list", dict: "object"}
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


@contextlib.contextmanager
def naming_faults(path: PathLike, action: str = "read") -> Iterator[None]:
    """Turn a failure to open, read or write `path` into a message that names it."""
    try:
        yield
    except OSError as error:
        cause = error.strerror or error
        cure = "make room" if error.errno in _NO_ROOM else "check the path"
        raise InputError(f"{place(path)}: cannot {action} it ({cause}); {cure}") from None


@contextlib.contextmanager
def _opened(path: PathLike) -> Iterator[IO[str]]:
    """A UTF-8 file, plain or compressed. `-` is standard input."""
    with (
        naming_faults(path),
        xopen(path, "rt", encoding="utf-8-sig", errors="surrogateescape", threads=0) as file,
    ):
        try:
            yield file
        except Exception as error:  # Each decompressor has a class of its own.
            if isinstance(error, InputError | MemoryError) or getattr(error, "errno", None):
                raise
            fault = "the compressed data is damaged; copy it again"
            raise InputError(f"{place(path)}: {fault}") from error


def _lines(path: PathLike) -> Lines:
    """Without their ends. Of an overlong one, only the start."""
    with _opened(path) as file:
        next_piece = functools.partial(file.readline, MAX_LINE + 1)
        for number, line in enumerate(iter(next_piece, ""), start=1):
            piece = line
            while len(piece) > MAX_LINE and not piece.endswith("\n"):
                piece = next_piece()
            yield number, line.rstrip("\n").lstrip(_MARK) if piece is line else line


def streamed_lines(path: PathLike) -> Lines:
    """Stream lines for `checked` to judge, unless the whole file is plainly not text."""
    opening = [line for _, line in opening_lines(path, 10)]
    if sum("\0" in line for line in opening) > max(len(opening) / 2, 1):
        raise InputError(f"{place(path, 1)}: {NOT_TEXT}")
    return _lines(path)


def checked(line: str, path: PathLike, number: int) -> str:
    if len(line) > MAX_LINE:
        fault = f"the line has over {MAX_LINE:,} characters; put each item on a line of its own"
        raise InputError(f"{place(path, number)}: {fault}")
    if not is_text(line):
        raise InputError(f"{place(path, number)}: {NOT_TEXT}")
    return line


def whole_text(path: PathLike, *, lenient: bool = False) -> str:
    """All of a file. If `lenient`, the caller has to look for bytes that are not text."""
    text = path.text if isinstance(path, _Kept) else _within_limits(path)
    if not (lenient or is_text(text)) and (found := _NOT_TEXT.search(text)):
        line = text.count("\n", 0, found.start()) + 1
        raise InputError(f"{place(path, line)}: {NOT_TEXT}")
    return text


def numbered_lines(path: PathLike, *, lenient: bool = False) -> list[NumberedLine]:
    """The lines of `whole_text`, without their ends."""
    text = whole_text(path, lenient=lenient)
    return list(enumerate(text.removesuffix("\n").split("\n") if text else (), start=1))


def _within_limits(path: PathLike) -> str:
    """Counted as it is unpacked, since a small compressed file can hold any amount."""
    blocks, letters, lines = [], 0, 0
    with _opened(path) as file:
        while block := file.read(1 << 20):
            blocks.append(block)
            letters, lines = letters + len(block), lines + block.count("\n")
            if letters > MAX_FILE_LETTERS or lines > MAX_FILE_LINES:
                raise InputError(
                    f"{place(path)}: it holds over {MAX_FILE_LETTERS:,} characters or "
                    f"{MAX_FILE_LINES:,} lines; split it into several files"
                )
    return "".join(blocks).replace("\n" + _MARK, "\n")


@dataclass(frozen=True)
class _Kept:
    name: str
    text: str

    def __fspath__(self) -> str:
        return self.name

    __str__ = __fspath__


def rereadable(path: PathLike) -> PathLike:
    """A pipe can be read only once, so its text is kept for `whole_text`."""
    if os.fspath(path) != "-" and not Path(path).is_fifo():
        return path
    return _Kept(os.fspath(path), whole_text(path))


def opening_lines(path: PathLike, count: int) -> list[NumberedLine]:
    """The first lines, to tell a format by; none if looking would use them up."""
    if isinstance(path, _Kept):
        return list(enumerate(path.text.split("\n", count)[:count], start=1))
    return list(itertools.islice(_lines(path), count if Path(path).is_file() else 0))


def peek(lines: Lines, count: int = 1) -> tuple[list[str], Lines]:
    """Up to `count` opening lines that are not blank, and all of the lines, still unread."""
    opening, filled = [], []
    for number, line in itertools.islice(lines, _FARTHEST_PEEK):
        opening.append((number, line))
        filled += [line] * bool(line.strip())
        if len(filled) == count:
            break
    return filled, itertools.chain(opening, lines)


def is_text(text: str) -> bool:
    """False for what was decoded from bytes that are not UTF-8 text."""
    return "\0" not in text and (text.isascii() or is_unicode(text))


def is_unicode(text: str) -> bool:
    """False when `text` holds a lone surrogate, which no file can store."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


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


def part(record: Any, key: str, kind: type, default: Any = _REQUIRED) -> Any:
    """A field of a JSON object, of the given kind. `default` stands in for none, or null."""
    content = record.get(key) if isinstance(record, dict) else record
    if isinstance(record, dict) and content is None and default is not _REQUIRED:
        return default
    if not isinstance(record, dict) or not isinstance(content, kind):
        shown = excerpt(json.dumps(record, ensure_ascii=False))
        raise InputError(f'there is no "{key}" {_KINDS[kind]} in {shown}; correct it')
    return content


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        ((repeated, _),) = Counter(key for key, _ in pairs).most_common(1)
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
            if not _written_unnamed(draft, content, target):
                with draft.open("xb") as file:
                    _fill(file, content, target)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def _written_unnamed(draft: Path, content: bytes, target: Path) -> bool:
    """Linux can name a file after it is whole, so that even a killed process leaves no draft."""
    try:
        with os.fdopen(os.open(draft.parent, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb") as file:
            _fill(file, content, target)
            # Given any `src_dir_fd`, Python follows the link in /proc.
            os.link(f"/proc/self/fd/{file.fileno()}", draft, src_dir_fd=file.fileno())
    except (AttributeError, OSError):
        return False
    return True


def _fill(file: IO[bytes], content: bytes, target: Path) -> None:
    if target.exists() and hasattr(os, "fchmod"):
        os.fchmod(file.fileno(), target.stat().st_mode)
    file.write(content)
    file.flush()
    os.fsync(file.fileno())
