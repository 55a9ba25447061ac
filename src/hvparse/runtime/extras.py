"""Importing what only an extra installs."""

import contextlib
from collections.abc import Iterator

from hvparse.errors import InputError


@contextlib.contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"this needs {error.name}, from the extra `{extra}`; in hvparse's folder, "
            f'run: pip install ".[{extra}]"'
        ) from None
