"""The table of number words that a model stores.

A model's features come from this table, and so do the numbers of slots that have no type. Its
reading never changes, since saved models must answer as they did; typed slots use `values`.
"""

import functools
import itertools
import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from hvparse.runtime.memo import Memo, letters_in
from hvparse.text.tokens import words_of

Number = int | float

LONGEST_NUMBER = 12  # Words.
_LONGEST_SPELLING = 200  # Characters; longer runs of digits are no one's quantity.
_SCALES = [10**power for power in range(2, 10)]
_BRITISH_AND = re.compile("(?:(?<=hundred)|(?<=thousand)|(?<=illion))and")


@dataclass(frozen=True)
class Numbers:
    """One language's numbers. A spelling is its folded words, run together."""

    small: dict[str, int]
    scales: list[tuple[str, int]]
    """Largest first."""
    minus: list[str]
    point: list[str]
    gap: list[str]
    """The zero that marks a skipped place, as in Chinese; most languages have none."""
    decimal_mark: str

    @classmethod
    @functools.cache
    def of_language(cls, code: str) -> "Numbers":
        # Slow to import, and only training needs them.
        from unicode_rbnf.engine import NoRuleForNumberError, RbnfEngine

        from hvparse.text.locales import decimal_mark, language_of, locale_of

        locale = locale_of(code)
        known = RbnfEngine.get_supported_languages()
        names = (code.replace("-", "_"), language_of(locale))
        language = next((name for name in names if name in known), None)
        if language is None:
            return cls({}, [], minus=["-"], point=[], gap=[], decimal_mark=decimal_mark(locale))
        engine = RbnfEngine.for_language(language)

        def spellings(number: float) -> list[str]:
            try:
                written = engine.format_number(number).text_by_ruleset.values()
            except NoRuleForNumberError:
                return []
            return sorted({"".join(words_of(spelling)) for spelling in written} - {""})

        def between(number: float, first: int | None, last: int | None) -> list[str]:
            """What is left of a number's spellings without those of its first and last parts."""
            starts, ends = ([""] if part is None else spellings(part) for part in (first, last))
            found = {
                whole[len(start) : len(whole) - len(end)]
                for whole, start, end in itertools.product(spellings(number), starts, ends)
                if whole.startswith(start) and whole.endswith(end)
            }
            return sorted(found - {""})

        gap = [word for word in between(107, 100, 7) if word in spellings(0)]
        scales: dict[str, int] = {}
        for scale in _SCALES:
            three, four, *others = (between(n * scale, n, None) for n in (3, 4, 1, 2, 5))
            if set(three) & set(four):  # It has a word of its own, unless that is a compound.
                inside = [] if gap else between(3 * scale + 7, 3, 7)  # trois cent sept
                words = sorted(set(three).union(inside, *others))
                scales |= {word: scale for word in words if not word.endswith(tuple(scales))}
        return cls(
            small={spelling: number for number in range(1000) for spelling in spellings(number)},
            scales=list(reversed(scales.items())),
            minus=[*between(-7, None, 7), "-"],
            point=between(7.5, 7, 5),
            gap=gap,
            decimal_mark=decimal_mark(locale),
        )

    @functools.cached_property
    def parts(self) -> frozenset[str]:
        """The words that numbers are made of."""
        return frozenset([*self.small, *self.minus, *(word for word, _ in self.scales)])

    def is_part(self, word: str) -> bool:
        """Whether a number can start or end with this word."""
        return word[-1:].isdecimal() or word in self.parts

    def read(self, words: Sequence[str]) -> Number | None:
        """The number that these words spell, if they are one number and nothing else."""
        return self._readings[tuple(words)]

    @functools.cached_property
    def _readings(self) -> Memo[tuple[str, ...], Number | None]:
        return Memo(self._read_words, letters_in)

    def _read_words(self, words: Sequence[str]) -> Number | None:
        if len(words) > 1:
            if words[0] in self.minus and unicodedata.category(words[1][0]) == "Sc":  # -$7
                words = [words[0], *words[2:]]
            for left, right in itertools.pairwise(words):
                grouped = self.decimal_mark == "," and re.match(r"\d{3}(?!\d)", right)  # 2 500
                if left[-1].isdecimal() and right[-1].isdecimal() and not grouped:
                    return None
        spelling = _BRITISH_AND.sub("", "".join(words))
        sign = 1
        for minus in self.minus:
            if spelling.startswith(minus):
                spelling = spelling.removeprefix(minus)
                sign = -1
                break
        size = self._read(spelling, math.inf) if len(spelling) <= _LONGEST_SPELLING else None
        return None if size is None else sign * (int(size) if size == int(size) else float(size))

    def _read(self, spelling: str, below: float) -> Decimal | None:
        if spelling in self.small:
            return Decimal(self.small[spelling]) if self.small[spelling] < below else None
        if (number := self._read_digits(spelling)) is not None:
            return number if number < below else None
        for word, scale in self.scales:
            if scale < below and word in spelling:
                before, _, after = spelling.partition(word)
                times = self._read(before, scale) if before else 1
                rest = self._read_rest(after, scale) if after else 0
                if times and rest is not None:
                    return Decimal(times * scale + rest)
        return self._read_decimal(spelling, below)

    def _read_rest(self, spelling: str, scale: int) -> Decimal | None:
        for zero in self.gap:
            if spelling.startswith(zero):
                return self._read(spelling.removeprefix(zero), scale)
        rest = self._read(spelling, scale)
        # Where a gap has its own word, a digit with none fills the very next place: 三千五.
        return rest * (scale // 10) if self.gap and rest is not None and rest < 10 else rest

    def _read_decimal(self, spelling: str, below: float) -> Decimal | None:
        for point in self.point:
            before, found, digits = spelling.partition(point)
            if found and (whole := self._read(before, below) if before else 0) is not None:
                # The fraction is said as one number, or digit by digit.
                names = sorted((name for name, n in self.small.items() if n < 10), key=len)
                digits = str(self.small.get(digits, digits))
                digits = re.sub("|".join(names[::-1]), lambda d: str(self.small[d[0]]), digits)
                if digits.isdecimal():
                    return whole + Decimal(f"0.{digits}")
        return None

    def _read_digits(self, digits: str) -> Decimal | None:
        mark, separator = (".", ",") if self.decimal_mark == "." else (",", ".")
        if re.fullmatch(rf"[1-9]\d{{0,2}}([{separator}]\d{{3}})+([{mark}]\d+)?", digits):
            digits = digits.replace(separator, "")
        return Decimal(digits.replace(",", ".")) if re.fullmatch(r"(\d*[.,])?\d+", digits) else None
