"""The one exception that a user's mistake raises."""

import os

PathLike = str | os.PathLike[str]


class InputError(ValueError):
    """A fault in a user's file or arguments. The message gives the place, cause and cure."""


def place(path: PathLike, line: int | None = None) -> str:
    """Name a file or one of its lines, as a message starts."""
    name = "standard input" if os.fspath(path) == "-" else os.fspath(path)
    return name if line is None else f"{name}:{line}"


def excerpt(text: str, limit: int = 60) -> str:
    """Quote a user's text in a message, escaped and cut short."""
    return repr(text if len(text) <= limit else text[: limit - 1] + "…")
