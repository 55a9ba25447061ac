"""Which files of a folder to look into, and which of them are held out by their names."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from hvparse.errors import InputError, place
from hvparse.formats.detection import BY_EXTENSION, UNREAD_FILES
from hvparse.formats.dialogflow import is_agent
from hvparse.formats.examples import SPLITS
from hvparse.formats.files import extension_of
from hvparse.formats.rasa.bot import NOT_TRAINING_DATA, is_bot

_NEVER_DATA = ("node_modules", "site-packages", "__pycache__", "__MACOSX")
_EXTENSIONS = {*BY_EXTENSION, *UNREAD_FILES, "md", "txt", "zip"} - {"ini"}
_NAME_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+")
_GENERIC = {"data", "set", "dataset", "examples", "nlu", "split", "gold", "cases"}
_MOST_NAMED = 3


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
