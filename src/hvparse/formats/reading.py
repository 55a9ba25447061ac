"""Reading examples from files and folders: one path from a file to its records to examples."""

import dataclasses
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from hvparse.errors import InputError, OnFault, PathLike, excerpt, place, stop
from hvparse.formats import bio, detection, examples, folders
from hvparse.formats.collector import Collector
from hvparse.formats.delimited import find_header
from hvparse.formats.detection import ARCHIVE_FORMATS, LINE_FORMATS, syntax_of
from hvparse.formats.files import NumberedLine, extension_of, opening_lines
from hvparse.formats.json_text import parse_json
from hvparse.formats.material import resolved
from hvparse.formats.names import READERS
from hvparse.formats.rasa.bot import bot_above, read_settings
from hvparse.formats.records import read_record, records_of
from hvparse.formats.table import TITLE_LINES
from hvparse.runtime.garbage import collector_paused
from hvparse.runtime.progress import QUIET, Progress
from hvparse.trees.examples import Example


@collector_paused()
def read(
    *paths: PathLike,
    format: str | None = None,
    split: str | None = None,
    without: PathLike | None = None,
    language: str | None = None,
    progress: Progress = QUIET,
    on_fault: OnFault = stop,
) -> list[Example]:
    """Read examples, or results, from files or folders in any of the formats.

    `format` names a reader, where the choice should not be left to the files. `split` takes one
    partition, or "all", of a file or folder that holds several. `without` is a file or folder to
    pass over, such as the dev file inside a folder. `language` replaces what the files declare.
    """
    if format is not None and format not in READERS:
        raise InputError(f"there is no format {excerpt(format)}; use {', '.join(READERS)}")
    reader = _Reader(detection.OTHER_NAMES.get(format or "", format), without, progress, on_fault)
    if language:
        reader.declare_language(language)
    for path in paths:
        if Path(path).is_dir():
            reader.read_folder(Path(path))
        elif not _is_within(path, without):
            reader.read_named(path)
    return _of_split(reader.finish(), split)


class _Reader:
    def __init__(
        self, format: str | None, without: PathLike | None, progress: Progress, on_fault: OnFault
    ) -> None:
        self._format = format
        self._without = without
        self._progress = progress
        # Held-out files have a collector of their own, so that their synonyms do not leak.
        self._found = Collector(on_fault)
        self._held_out = {"dev": Collector(on_fault), "test": Collector(on_fault)}
        self._bots: list[Path] = []

    def declare_language(self, code: str) -> None:
        for found in (self._found, *self._held_out.values()):
            found.background.declare_language(code)

    def read_named(self, path: PathLike) -> None:
        if Path(path).name in bio.FOLDER_FILES and self._format in (None, "bio"):
            path = Path(path).parent
        _read_path(path, self._format, self._found)
        if extension_of(path) in ("yml", "yaml", "md", "json"):
            self._read_bot(bot_above(Path(path)))

    def read_folder(self, folder: Path) -> None:
        """Read every file in and below a folder that holds data, and say which those were."""
        bot = folders.bot_in(folder)
        self._read_bot(bot or bot_above(folder))
        paths = folders.candidates(bot or folder, bot)
        paths = [path for path in paths if folders.holds_data(path, self._format, self._found)]
        if not paths:
            remarks = "".join(f" ({remark})" for remark in list(self._found.remarks())[:1])
            raise InputError(
                f"{place(folder)}: the folder holds no .jsonl file, nor examples in another "
                f"format{remarks}; name the files instead"
            )
        results = list(filter(folders.holds_results, paths))
        for path in results if len(results) < len(paths) else ():
            paths.remove(path)
            with self._found.at(place(path)):
                self._found.remark("passed over, as it holds results; to train on it, name it")
        names = []
        for path, split in zip(paths, folders.splits_by_name(paths, folder), strict=True):
            if not _is_within(path, self._without):
                _read_path(path, self._format, self._held_out.get(split, self._found))
                names.append(f"{path} (as {split})" if split in self._held_out else str(path))
        self._progress.note(f"Read {', '.join(names)}.")

    def _read_bot(self, bot: Path | None) -> None:
        if bot and bot.resolve() not in self._bots:
            self._bots.append(bot.resolve())
            read_settings(bot, self._found)

    def finish(self) -> list[Example]:
        collectors = {"train": self._found} | self._held_out
        is_split = any(found.examples for found in self._held_out.values())
        all_examples = []
        for split, found in collectors.items():
            found.finish()
            for remark in found.remarks():
                self._progress.warn(remark)
            own = resolved(found.examples, found.background.schema)
            if is_split:
                own = [dataclasses.replace(e, split=e.split or split) for e in own]
            all_examples += own
        shapes = self._found.background.schema.shapes.values()
        if not all_examples and any("required" in shape for shape in shapes):
            raise InputError(
                "the files declare tools, but hold no examples; give a few of each too"
            )
        return all_examples


def _of_split(found: list[Example], split: str | None) -> list[Example]:
    if split is None:
        return found
    kept = [dataclasses.replace(e, split="") for e in found if split in ("all", e.split)]
    if found and not kept:
        known = sorted({example.split for example in found} - {""})
        raise InputError(
            f"there is no partition {excerpt(split)}; use {', '.join([*known, 'all'])}"
        )
    return kept


def _read_path(path: PathLike, format: str | None, found: Collector) -> None:
    found.path = path
    if format is None and (unread := detection.UNREAD_FILES.get(extension_of(path))):
        raise InputError(f"{place(path)}: this is {unread.name}, which is not read; {unread.cure}")
    archive = format if format in ARCHIVE_FORMATS else detection.archive_format_of(path)
    if archive == "bio":
        bio.read_bio_folder(Path(path), found)
        return
    if archive:
        ARCHIVE_FORMATS[archive](path, found)
        return
    lines = found.lines(path)
    syntax = _syntax_under(format, lines, path)
    if syntax in LINE_FORMATS:
        LINE_FORMATS[syntax](lines, path, found)
    elif syntax == "jsonl":
        for number, line in lines:
            if line.strip():
                with found.one_example():
                    record = parse_json(line, path, number, examples.CURE)
                    read_record(record, place(path, number), format, found)
    elif syntax:
        for source, record, is_item in records_of(lines, path, syntax):
            with found.one_example() if is_item else nullcontext():
                read_record(record, source, format, found)
    else:
        raise InputError(
            f"{place(path)}: cannot tell its format; {examples.CURE}, "
            f"or name one of {', '.join(READERS)} with --from"
        )


def _syntax_under(format: str | None, lines: Sequence[NumberedLine], path: PathLike) -> str:
    """The file's syntax, as far as a format that the user named allows."""
    syntax = syntax_of(lines, path)
    if format in LINE_FORMATS:
        return "csv" if format == "top" and find_header(lines) else format
    if format is None or syntax in ("json", "jsonl") or (format, syntax) == ("rasa", "markdown"):
        return syntax
    return "jsonl" if format in ("jsonl", "chat", "massive") else "yaml"


def holds_examples(path: PathLike) -> bool:
    """Tell examples from Penn trees. A pipe has to be `rereadable`, or is taken for examples."""
    return bool(
        detection.archive_format_of(path) or syntax_of(opening_lines(path, TITLE_LINES), path)
    )


def _is_within(path: PathLike, other: PathLike | None) -> bool:
    return other is not None and Path(path).resolve().is_relative_to(Path(other).resolve())
