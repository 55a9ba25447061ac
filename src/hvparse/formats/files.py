"""Reading text files within limits, streamed or whole, for every format."""

import contextlib
import errno
import functools
import itertools
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Literal

from hvparse.errors import InputError, PathLike, place

if TYPE_CHECKING:
    import zipfile

NumberedLine = tuple[int, str]
Lines = Iterator[NumberedLine]

MAX_LINE = 10_000_000
"""Characters, in a file that is streamed."""
MAX_FILE_LETTERS = 250_000_000
MAX_FILE_LINES = 10_000_000
"""Both are of a file that is held whole."""
NOT_TEXT = "not UTF-8 text; save the file as UTF-8"

_MARK = "\ufeff"  # Files joined with `cat` keep their byte-order marks.
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_FARTHEST_PEEK = 1000
_OPENING_LETTERS = 200_000
_COMPRESSED = re.compile(r"\.(?:gz|bz2|xz|zst)$")
# What Excel writes beside UTF-8, as "CSV" and as "Unicode text".
_OTHER_ENCODINGS = {"csv": ["utf_16", "cp1252"], "tsv": ["utf_16", "cp1252"], "txt": ["utf_16"]}
_SAMPLE_BYTES = 4_000_000


def extension_of(path: PathLike) -> str:
    return Path(_COMPRESSED.sub("", str(path).lower())).suffix[1:]


@contextlib.contextmanager
def naming_faults(path: PathLike, action: str = "read") -> Iterator[None]:
    """Turn a failure to open, read or write `path` into a message that names it."""
    try:
        yield
    except OSError as error:
        cause = error.strerror or error
        cure = "make room" if error.errno in _NO_ROOM else "check the path"
        raise InputError(f"{place(path)}: cannot {action} it ({cause}); {cure}") from None


def encoding_of(path: PathLike) -> str:
    choices = _OTHER_ENCODINGS.get(extension_of(path))
    if not choices or not Path(path).is_file():
        return "utf_8"
    with _opened(path, "rb") as file:
        sample = file.read(_SAMPLE_BYTES)
    if len(sample) == _SAMPLE_BYTES:
        sample = sample.rpartition(b"\n")[0]
    if is_unicode(sample.decode(errors="surrogateescape")):
        return "utf_8"  # The library goes by looks, and can prefer mojibake to repetitive Chinese.
    from charset_normalizer import from_bytes

    best = from_bytes(sample, cp_isolation=choices, threshold=0.5).best()
    return best.encoding if best else "utf_8"


def _opened_text(path: PathLike) -> contextlib.AbstractContextManager[IO[str]]:
    encoding = encoding_of(path).replace("utf_8", "utf_8_sig")
    return _opened(path, "rt", encoding=encoding, errors="surrogateescape")


@contextlib.contextmanager
def _opened(path: PathLike, mode: Literal["rt", "rb"], **options: Any) -> Iterator[IO[Any]]:
    """A file, plain or compressed. `-` is standard input."""
    from xopen import xopen  # Slow to import, and parsing one text needs no file.

    with naming_faults(path), xopen(path, mode, threads=0, **options) as file:
        try:
            yield file
        except Exception as error:  # Each decompressor has a class of its own.
            if isinstance(error, InputError | MemoryError) or getattr(error, "errno", None):
                raise
            fault = "the compressed data is damaged; copy it again"
            raise InputError(f"{place(path)}: {fault}") from error


def streamed_lines(path: PathLike) -> Lines:
    """Lines without their ends, to be passed to `checked`. Of an overlong one, only the start."""
    opening = [line for _, line in opening_lines(path, 10)]
    if sum("\0" in line for line in opening) > max(len(opening) / 2, 1):  # UTF-16, or no text.
        raise InputError(f"{place(path, 1)}: {NOT_TEXT}")
    with _opened_text(path) as file:
        next_piece = functools.partial(file.readline, MAX_LINE + 1)
        for number, line in enumerate(iter(next_piece, ""), start=1):
            piece = line
            while len(piece) > MAX_LINE and not piece.endswith("\n"):
                piece = next_piece()
            yield number, line.rstrip("\n").lstrip(_MARK) if piece is line else line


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
    return _numbered(whole_text(path, lenient=lenient))


def _numbered(text: str) -> list[NumberedLine]:
    return list(enumerate(text.removesuffix("\n").split("\n") if text else (), start=1))


def _within_limits(path: PathLike) -> str:
    """Counted as it is unpacked, since a small compressed file can hold any amount."""
    blocks = []
    letters = 0
    lines = 0
    with _opened_text(path) as file:
        while block := file.read(1 << 20):
            blocks.append(block)
            letters += len(block)
            lines += block.count("\n")
            if letters > MAX_FILE_LETTERS or lines > MAX_FILE_LINES:
                raise InputError(
                    f"{place(path)}: it holds over {MAX_FILE_LETTERS:,} characters or "
                    f"{MAX_FILE_LINES:,} lines; split it into several files"
                )
    return "".join(blocks).replace("\n" + _MARK, "\n")


@contextlib.contextmanager
def opened_archive(path: PathLike) -> Iterator["zipfile.ZipFile"]:
    """A zip file, such as a workbook. It has the limit of any file that is held whole."""
    import zipfile

    with naming_faults(path), Path(path).open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            if sum(member.file_size for member in archive.infolist()) > MAX_FILE_LETTERS:
                raise InputError(
                    f"{place(path)}: it unpacks to over {MAX_FILE_LETTERS:,} bytes; split it"
                )
            yield archive
        except (InputError, MemoryError):
            raise
        except Exception as error:  # Each layer, from zlib to XML, has classes of its own.
            fault = "it is damaged, or locked with a password; save it again"
            raise InputError(f"{place(path)}: {fault}") from error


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
    text = path.text[:_OPENING_LETTERS] if isinstance(path, _Kept) else ""
    if not text and Path(path).is_file():
        with _opened_text(path) as file:
            text = file.read(_OPENING_LETTERS)
    return _numbered(text.replace("\n" + _MARK, "\n"))[:count]


def peek(lines: Lines, count: int = 1) -> tuple[list[str], Lines]:
    """Up to `count` opening lines that are not blank, and all of the lines, still unread."""
    opening = []
    filled = []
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
