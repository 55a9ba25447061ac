"""Remembering a method's answers, in an object that still pickles and that threads can share."""

from collections.abc import Callable
from typing import TypeVar

Key = TypeVar("Key")
Answer = TypeVar("Answer")

_MOST_ANSWERS = 1 << 15


class Memo(dict[Key, Answer]):
    """`memo[key]` is `function(key)`. When it is full, it forgets everything."""

    def __init__(self, function: Callable[[Key], Answer]) -> None:
        self._function = function

    def __missing__(self, key: Key) -> Answer:
        if len(self) >= _MOST_ANSWERS:
            self.clear()
        answer = self[key] = self._function(key)
        return answer
