"""Regular expressions matched against words, which have lost their case and punctuation."""

import functools
from collections.abc import Iterator, Sequence

import regex

from hvparse.errors import InputError, excerpt
from hvparse.text.tokens import words_of

LONGEST_MATCH = 12  # Words.
_LONGEST_GAP = 3  # Marks between two words, as in "://".
_MOST_SPELLINGS = 8  # A pattern that takes any mark would multiply them at every gap.
_MARKS = " -./_:,'()"


class WordPattern:
    """Matches a run of words if some way of punctuating them matches whole."""

    def __init__(self, source: str) -> None:
        try:
            self._compiled = regex.compile(source, regex.IGNORECASE)
        except (regex.error, RecursionError) as error:
            fault = f"{excerpt(source)} is not a regular expression ({error}); correct it"
            raise InputError(fault) from None
        self._marks = [
            mark
            for mark in dict.fromkeys(_MARKS + source)
            if (mark == " " or mark in source) and not words_of(mark)
        ]
        self._openings = self._punctuated("")

    def lengths(self, words: Sequence[str], start: int) -> Iterator[int]:
        """How many words each match from `start` takes, shortest first."""
        spellings, before = self._openings, ""
        for length, word in enumerate(words[start : start + LONGEST_MATCH], start=1):
            spellings, whole = _step(self, spellings, before, word)
            if whole:
                yield length
            if not spellings:
                return
            before = word

    def step(
        self, spellings: tuple[str, ...], before: str, word: str
    ) -> tuple[tuple[str, ...], bool]:
        """The spellings that can still match after one more word, and whether one does."""
        can_touch = not before or words_of(before + word) == [before, word]
        longer = [s + word for s in spellings if can_touch or not s.endswith(before)]
        viable = [spelling for spelling in longer if self._may_match(spelling)][:_MOST_SPELLINGS]
        following = tuple(marked for spelling in viable for marked in self._punctuated(spelling))
        return following, any(map(self._compiled.fullmatch, following))

    def _punctuated(self, spelling: str) -> tuple[str, ...]:
        found = latest = [spelling]
        for _ in range(_LONGEST_GAP):
            longer = (start + mark for start in latest for mark in self._marks)
            latest = list(filter(self._may_match, longer))[:_MOST_SPELLINGS]
            found = found + latest
        return tuple(found)

    def _may_match(self, spelling: str) -> bool:
        return self._compiled.fullmatch(spelling, partial=True) is not None


compile_pattern = functools.lru_cache(maxsize=1 << 10)(WordPattern)
_step = functools.lru_cache(maxsize=1 << 14)(WordPattern.step)
