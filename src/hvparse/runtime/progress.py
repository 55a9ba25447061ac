"""How long jobs tell their caller what they are doing."""

import logging
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

_log = logging.getLogger("hvparse")


class Progress:
    """Draws nothing and sends messages to the `hvparse` logger. The command line draws bars."""

    def track(self, items: Iterable[Item], task: str, total: int | None = None) -> Iterator[Item]:
        """Yield `items`, as the steps of `task`."""
        yield from items

    def note(self, message: str) -> None:
        """Report a finding, such as a held-out score."""
        _log.info(message)

    def warn(self, message: str) -> None:
        """Report something that the user must not miss, such as data that went unused."""
        _log.warning(message)


class Warnings(Progress):
    """Keeps the warnings, for work that runs elsewhere or many times over."""

    def __init__(self) -> None:
        self.messages: list[str] = []

    def warn(self, message: str) -> None:
        self.messages.append(message)


QUIET = Progress()
