"""Numbers, in digits or in the words of a language."""

import functools
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from hvparse.errors import InputError
from hvparse.text.tokens import words_of

Number = int | float

_SCALES = (10**6, 10**5, 10**4, 1000, 100)
_LONGEST = 300  # Characters; longer runs of digits are no one's quantity.
_DECIMAL_POINT_LANGUAGES = frozenset(
    "ak am chr cy ee en fil ga he hi ja km ko ms mt my ne sw ta th yue zh zu".split()  # noqa: SIM905
)
_BRITISH_AND = re.compile("(?:(?<=hundred)|(?<=thousand)|(?<=million))and")


@dataclass(frozen=True)
class Numbers:
    """One language's numbers. A spelling is its folded words, run together."""

    small: dict[str, int]
    scales: dict[str, int]
    decimal_mark: str

    @classmethod
    @functools.cache
    def of_language(cls, code: str) -> "Numbers":
        from unicode_rbnf import RbnfEngine  # Slow to import, and only training needs it.

        known = RbnfEngine.get_supported_languages()
        base = re.split("[-_]", code)[0].lower()
        language = next((name for name in (code.replace("-", "_"), base) if name in known), None)
        if language is None:
            raise InputError(f"no number words for {code!r}; choose one of {' '.join(known)}")
        engine = RbnfEngine.for_language(language)

        def spellings(number: int) -> list[str]:
            written = engine.format_number(number).text_by_ruleset.values()
            return sorted({"".join(words_of(spelling)) for spelling in written} - {""})

        def scale_words(scale: int, times: int) -> set[str]:
            return {
                whole.removeprefix(start)
                for whole in spellings(times * scale)
                for start in spellings(times)
                if whole.startswith(start)
            }

        scales: dict[str, int] = {}
        for scale in _SCALES:
            if scale_words(scale, 3) & scale_words(scale, 4):  # Else it has no word of its own.
                forms = set().union(*(scale_words(scale, times) for times in (1, 2, 5)))
                scales |= dict.fromkeys(sorted(forms or spellings(scale)), scale)
        small = {spelling: number for number in range(1000) for spelling in spellings(number)}
        return cls(small, scales, "." if base in _DECIMAL_POINT_LANGUAGES else ",")

    def is_part(self, word: str) -> bool:
        """Whether a word is a number by itself."""
        return word[-1:].isdecimal() or word in self.small or word in self.scales

    def read(self, words: Sequence[str]) -> Number | None:
        """The number that these words spell, if they are one number and nothing else."""
        spelling = "".join(words)
        if not 0 < len(spelling) <= _LONGEST:
            return None
        if len(words) == 1 and spelling[-1].isdecimal():
            return self._read_digits(spelling)
        return self._read_words(_BRITISH_AND.sub("", spelling), math.inf)

    def _read_digits(self, digits: str) -> Number | None:
        separator = "," if self.decimal_mark == "." else "."
        if re.fullmatch(
            rf"-?[1-9]\d{{0,2}}([{separator}]\d{{3}})+([{self.decimal_mark}]\d+)?", digits
        ):
            digits = digits.replace(separator, "")
        if re.fullmatch(r"-?\d+", digits):
            return int(digits)
        return float(digits.replace(",", ".")) if re.fullmatch(r"-?\d+[.,]\d+", digits) else None

    @property
    def _largest_first(self) -> list[tuple[str, int]]:
        return sorted(self.scales.items(), key=lambda item: (-item[1], item[0]))

    def _read_words(self, spelling: str, below: float) -> int | None:
        if spelling in self.small:
            return self.small[spelling] if self.small[spelling] < below else None
        for word, scale in self._largest_first:
            if scale < below and word in spelling:
                before, _, after = spelling.partition(word)
                times = int(before) if before.isdecimal() else self._read_or(before, 1, scale)
                rest = self._read_or(after, 0, scale)
                if times and rest is not None:
                    return times * scale + rest
        return None

    def _read_or(self, spelling: str, default: int, below: int) -> int | None:
        return self._read_words(spelling, below) if spelling else default
