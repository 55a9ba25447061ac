"""The one exception that a user's mistake raises, and one that never reaches a user."""

import contextlib
import os
from collections.abc import Callable, Iterator
from typing import NoReturn

PathLike = str | os.PathLike[str]


class InputError(ValueError):
    """A fault in a user's file or arguments. The message gives the place, cause and cure."""


class NumbaInternalsError(Exception):
    """Numba's private API is not what `runtime/numba_internals/` expects."""


OnFault = Callable[[InputError], None]
"""What a reader does about one bad item of a batch. If it returns, an empty item stands in."""


def stop(fault: InputError) -> NoReturn:
    raise fault from None


def place(path: PathLike, line: int | None = None) -> str:
    """Name a file or one of its lines, as a message starts."""
    name = "standard input" if os.fspath(path) == "-" else os.fspath(path)
    return name if line is None else f"{name}:{line}"


def excerpt(text: str, limit: int = 60) -> str:
    """Quote a user's text in a message, escaped and cut short."""
    return repr(text if len(text) <= limit else text[: limit - 1] + "…")


@contextlib.contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    """Around the import of what only an extra installs."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"this needs {error.name}, from the extra `{extra}`; in hvparse's folder, "
            f'run: pip install ".[{extra}]"'
        ) from None
