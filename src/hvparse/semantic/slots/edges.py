"""Where a value starts and ends. The lattice sees only words, so punctuation is put back here."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import regex

from hvparse.text.tokens import LETTER, Span, tokenize
from hvparse.trees.meaning import Concept, Value

_BRACKETS = dict(zip('([{“«"', ')]}”»"', strict=True))
_MAY_BE_UNBALANCED = re.compile(f"[.{re.escape(''.join([*_BRACKETS, *_BRACKETS.values()]))}]")
_ENDS_A_CLAUSE = frozenset(".,;:!?…。、！？")

# The marks inside a path, an address or a code; and the letters and digits that they join.
_JOINT = r"(?!\.\.)[-_./\\@:+~=?&%#!*$]*"
_PART = rf"[{LETTER}\p{{M}}\d]"
_GOES_ON = regex.compile(rf"(?:{_JOINT}{_PART})*[/\\]?", regex.V1)
_COMES_FROM = regex.compile(
    rf"(?:(?<!\S)~?(?:\.{{0,2}}[/\\])*[._]?)?(?:{_PART}{_JOINT})*", regex.V1 | regex.REVERSE
)

_CAPITALISED = r"\b(?:\p{Lu}['’])?\p{Lu}\p{Ll}[\p{L}\p{M}]*"
_PARTICLE = r"(?:(?:d[aeiou]|d[aeo]s|del|van|von|der|bin|al|el|la|upon) ){0,2}"
_NEXT_IN_NAME = regex.compile(rf"[ -]{_PARTICLE}({_CAPITALISED})")
# The capital that opens a sentence says nothing.
_EARLIER_IN_NAME = regex.compile(
    rf"(?<=[\w,][ -])(?|({_CAPITALISED})[ -]{_PARTICLE}|(\p{{Lu}})['’])", regex.REVERSE
)


class Edges(NamedTuple):
    """The marks that a slot's values take in when they stand beside its words, as /tmp/ does."""

    leading: str
    trailing: str

    @classmethod
    def learn(cls, copies: Sequence[tuple[str, int, int, Value]]) -> "Edges":
        """From each text, the offsets of the words, and the value that they gave."""
        # For each mark: the values that took it in, less those that left it out.
        before: Counter[str] = Counter()
        after: Counter[str] = Counter()
        for text, first, last, value in copies:
            left, right = fitted(text, first, last, value)
            if (left, right) != (first, last):
                start, end = _balanced(text, first, last)
                before.update(set(text[left:start]))
                after.update(set(text[end:right]))
            before[text[left - 1 : left]] -= 1
            after[text[right : right + 1]] -= 1
        leading = (mark for mark, count in before.items() if count > 0)
        # A full stop after a value usually belongs to the sentence, whatever a few values say.
        trailing = (
            m for m, count in after.items() if 2 * count > len(copies) * (m in _ENDS_A_CLAUSE)
        )
        return cls(*("".join(sorted(filter(str.strip, marks))) for marks in (leading, trailing)))

    def widen(self, text: str, start: int, end: int) -> Span:
        start, end = _balanced(text, start, end)
        while start and text[start - 1] in self.leading:
            start -= 1
        while end < len(text) and text[end] in self.trailing:
            end += 1
        return start, end


def fitted(text: str, start: int, end: int, value: Value) -> Span:
    """Widen a span of words to the marks that a known value starts or ends with."""
    if isinstance(value, str) and not (value[:1].isalnum() and value[-1:].isalnum()):
        words, starts, ends = tokenize(value)
        before = value[: starts[0]] if words else ""
        after = value[ends[-1] :] if words else ""
        start -= len(before) * text.endswith(before, 0, start)
        end += len(after) * text.startswith(after, end)
    return _balanced(text, start, end)


def unbroken(text: str, start: int, end: int) -> Span:
    """Widen a span to the whole of the path, address or code that it is part of."""
    if not text[start - 1 : start].strip() and text[end : end + 2].rstrip() in _ENDS_A_CLAUSE:
        return start, end  # As the patterns would find, more slowly.
    before = _COMES_FROM.match(text, 0, start)
    after = _GOES_ON.match(text, end)
    assert before and after
    return before.start(), after.end()


def whole_name(
    text: str, start: int, end: int, is_free: Callable[[Span], bool] = lambda _: True
) -> Span:
    """Widen a capitalised span over the capitalised words beside it, while each `is_free`."""
    if text[start].isupper():
        while (word := _EARLIER_IN_NAME.match(text, 0, start)) and is_free(word.span(1)):
            start = word.start()
        while (word := _NEXT_IN_NAME.match(text, end)) and is_free(word.span(1)):
            end = word.end()
    return start, end


def enclosing(start: int, end: int, children: Iterable[Concept]) -> Span:
    """Widen a parent's span over the marks that its children took in."""
    for child in children:
        if child.start is not None and child.end is not None:
            start = child.start if child.start < start else start
            end = child.end if child.end > end else end
    return start, end


def _balanced(text: str, start: int, end: int) -> Span:
    """Take in the other half of a bracket, or the last dot of p.m."""
    if not _MAY_BE_UNBALANCED.search(text, start, end):
        return start, end
    inside = text[start:end]
    end += inside[-2:-1] == "." and inside[-1].isalpha() and text.startswith(".", end)
    for opener, closer in _BRACKETS.items():
        unclosed = inside.count(opener) - inside.count(closer)
        odd = opener == closer and inside.count(opener) % 2
        if (unclosed > 0 or odd) and text.startswith(closer, end):
            end += 1
        elif (unclosed < 0 or odd) and text.endswith(opener, 0, start):
            start -= 1
    return start, end
