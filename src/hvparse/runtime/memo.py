"""Memoising a method, in an object that still pickles and that threads can share."""

from collections.abc import Callable, Iterable
from typing import TypeVar

Key = TypeVar("Key")
Answer = TypeVar("Answer")

# Sizes are counted in letters.
_CAPACITY = 1 << 21
_ENTRY_SIZE = 100


class Memo(dict[Key, Answer]):
    """`memo[key]` is `function(key)`. When it is full, it forgets everything.

    Keys that come from a user's text can be long, so their `letters` count too.
    """

    def __init__(
        self, function: Callable[[Key], Answer], letters: Callable[[Key], int] | None = None
    ) -> None:
        self._function = function
        self._letters = letters
        self._used = 0

    def __missing__(self, key: Key) -> Answer:
        if self._used > _CAPACITY:
            self.clear()
            self._used = 0
        self._used += _ENTRY_SIZE + (self._letters(key) if self._letters else 0)
        answer = self[key] = self._function(key)
        return answer

    def __reduce__(self) -> tuple[type, tuple[object, object]]:
        """It travels empty."""
        return Memo, (self._function, self._letters)


def letters_in(words: Iterable[str]) -> int:
    return sum(map(len, words))
