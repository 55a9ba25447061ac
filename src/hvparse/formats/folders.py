"""Which files of a folder hold data, and which of them are held out by their names."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from hvparse.errors import InputError, place
from hvparse.formats.collector import Collector
from hvparse.formats.delimited import find_header
from hvparse.formats.detection import (
    BY_EXTENSION,
    LINE_FORMATS,
    UNREAD_FILES,
    YAML_KEY,
    archive_format_of,
    format_of,
    syntax_of,
    unread_kind,
)
from hvparse.formats.dialogflow import AGENT, is_agent
from hvparse.formats.examples import SPLITS
from hvparse.formats.files import extension_of, numbered_lines, opened_archive, opening_lines
from hvparse.formats.rasa.bot import NOT_TRAINING_DATA, is_bot
from hvparse.formats.records import records_of
from hvparse.formats.table import NO_HEADER, TITLE_LINES
from hvparse.formats.workbook import NoTableError, sheets_of

_NEVER_DATA = ("node_modules", "site-packages", "__pycache__", "__MACOSX")
_EXTENSIONS = {*BY_EXTENSION, *UNREAD_FILES, "md", "txt", "zip"} - {"ini"}
_NAME_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+")
_GENERIC = {"data", "set", "dataset", "examples", "nlu", "split", "gold", "cases"}
_MOST_NAMED = 3
_EXAMPLES_KEY = re.compile(r'"(text|role|annot_utt|sentence_annotation)"\s*:\s*"')
_RESULT_KEY = re.compile(r'"(confidence|intent_prediction|predicted_entities)"\s*:')


def bot_in(folder: Path) -> Path | None:
    """The Rasa bot that a folder is, or that a repository holds."""
    if is_bot(folder):
        return folder
    bots = [inner for inner in _folders(folder) if is_bot(inner)]
    outermost = [bot for bot in bots if not any(above in bots for above in bot.parents)]
    if len(outermost) > 1:
        names = ", ".join(map(str, outermost[:_MOST_NAMED]))
        raise InputError(
            f"{place(folder)}: it holds {len(outermost)} Rasa bots, such as {names}; name one"
        )
    return outermost[0] if outermost else None


def candidates(folder: Path, bot: Path | None) -> list[Path]:
    """The files that may hold data, and the folders that are read whole: BIO's and Dialogflow's."""
    if bot and (bot / "data").is_dir():
        folder = bot / "data"  # As `rasa train` does.
    found = []
    for inner in _folders(folder, NOT_TRAINING_DATA if bot == folder else ()):
        if is_agent(inner) or (inner / "seq.in").is_file():
            found.append(inner)
        if not is_agent(inner):
            found += [
                file
                for file in inner.iterdir()
                if extension_of(file) in _EXTENSIONS
                and not file.name.lower().startswith((".", "~$", "readme"))
                and file.is_file()
            ]
    return sorted(found)


def holds_data(path: Path, format: str | None, found: Collector) -> bool:
    """Whether a folder's file is to be read. Catalogs, settings and stories are not."""
    kind, remark = _look_into(path)
    if remark:
        with found.at(place(path)):
            found.remark(remark)
    if format is None or not kind:
        return bool(kind)
    families = ({"csv", "top"}, {"jsonl", "chat", "massive", "tools"}, {"rasa", "markdown"})
    return kind == format or any({kind, format} <= family for family in families)


def _look_into(path: Path) -> tuple[str, str]:
    """A file's format, if it holds data; and else why it is passed over, if that needs saying."""
    if unread := UNREAD_FILES.get(extension_of(path)):
        return "", f"passed over, as it is {unread.name}; {unread.cure}"
    if extension_of(path) == "zip":
        with opened_archive(path) as archive:
            has_agent = any(Path(name).name == AGENT for name in archive.namelist())
        return "dialogflow" if has_agent else "", ""
    if archive_format := archive_format_of(path):
        try:
            if archive_format == "xlsx":
                sheets_of(path, Collector())
        except NoTableError:
            return "", NO_HEADER
        return archive_format, ""
    opening_suffices = extension_of(path) not in ("md", "json", "yml", "yaml")
    lines = (
        opening_lines(path, TITLE_LINES) if opening_suffices else numbered_lines(path, lenient=True)
    )
    syntax = syntax_of(lines, path)
    if syntax == "csv" and not find_header(lines):
        return "", NO_HEADER
    if extension_of(path) == "txt" and syntax not in LINE_FORMATS:
        return "", ""
    if syntax not in ("json", "yaml") or opening_suffices:
        return syntax, ""
    if syntax == "yaml" and not any(YAML_KEY.match(line) for _, line in lines):
        return "", ""
    try:
        _, record, _ = next(records_of(lines, path, syntax), ("", None, False))
    except InputError:
        if syntax == "yaml" or any(_EXAMPLES_KEY.search(line) for _, line in lines):
            raise
        return "", ""
    if kind := format_of(record):
        return kind, ""
    if (unread := unread_kind(record)) and syntax == "json":
        return "", f"passed over, as it is {unread.name}; {unread.cure}"
    has_texts = isinstance(record, dict) and isinstance(record.get("text"), str)
    return "", "passed over, as its texts have no meanings" if has_texts else ""


def holds_results(path: Path) -> bool:
    """Results, ours or Rasa's, are often those of a test set."""
    if extension_of(path) not in ("json", "jsonl", "ndjson"):
        return False
    opening = "".join(line for _, line in opening_lines(path, TITLE_LINES))
    return bool(_RESULT_KEY.search(opening[:2000]) and re.match(r'[\s\[]*\{\s*"text"', opening))


def _folders(root: Path, left_out: Sequence[str] = ()) -> Iterator[Path]:
    for name, below, _ in os.walk(root):
        yield (folder := Path(name))
        skipped = (*_NEVER_DATA, *(left_out if folder == root else ()))
        kept = (inner for inner in below if inner not in skipped and not inner.startswith("."))
        below[:] = [] if is_agent(folder) else sorted(kept)


def splits_by_name(paths: Sequence[Path], root: Path) -> list[str]:
    """For each path "train", "dev" or "test"; or "" for all, if no name sets a file apart.

    `test.jsonl`, `tests/a.yml`, `nlu_test.yml` and `orders_test.csv` beside `orders.csv` are tests.
    `test_drive.yml` is an intent's file, unless another is named for training.
    """
    names = [[_words(part) for part in _parts(path, root)] for path in paths]
    has_training = any(SPLITS.get(w) == "train" for name in names for part in name for w in part)
    plain = {frozenset(part) for name in names for part in name}
    splits = []
    for name in names:
        split = "train"
        for words in name:
            rest = frozenset(word for word in words if word not in SPLITS)
            marks = {SPLITS[word] for word in words if word in SPLITS}
            if len(marks) == 1 and (rest <= _GENERIC or rest in plain or has_training):
                (split,) = marks
        splits.append(split)
    return splits if len(set(splits)) > 1 else [""] * len(paths)


def _parts(path: Path, root: Path) -> list[str]:
    """The names from `root` down, with a file's name cut at its dots."""
    *folders, name = path.relative_to(root).parts or [""]
    return [*folders, *name.split(".")]


def _words(name: str) -> list[str]:
    return [re.sub(r"(?<=.)(set|data)$", "", word.lower()) for word in _NAME_PART.findall(name)]
