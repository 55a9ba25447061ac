"""Regular expressions matched against words, which have lost their case and punctuation."""

import functools
import string
from collections.abc import Iterator, Sequence

import regex

from hvparse.errors import InputError, excerpt
from hvparse.text.tokens import words_of

LONGEST_MATCH = 12  # Words.

_PIECE = regex.compile(
    r"""
      \(\? (?: P?<\w+> | <?[=!] | [\w-]*[:)] | [>|] ) | \{ \d* ,? \d* \} | [()|*+?^$] | \\[bBAZ\d]
    | (?P<atom> \[ \^? \]? (?: \[:\w+:\] | \\. | [^\]] )* \] | \\[pPN]\{[^}]*\} | \\x\w\w | \\u\w{4}
              | \\. | . )
    """,
    regex.VERBOSE | regex.DOTALL,
)
_SAMPLE = string.printable + "éяאع中"
# Marks leave a space between two digits or two letters. Elsewhere they may leave no trace.
_GAP = r" |(?!(?<=\d)\d|(?<=\p{L})\p{L})"


class WordPattern:
    """A regular expression in which each mark stands for any break between two words."""

    def __init__(self, source: str) -> None:
        try:
            regex.compile(source)
            self._compiled = regex.compile(_PIECE.sub(_loosened, source), regex.IGNORECASE)
        except (regex.error, RecursionError) as error:
            fault = f"{excerpt(source)} is not a regular expression ({error}); correct it"
            raise InputError(fault) from None
        self._opens = functools.lru_cache(maxsize=1 << 14)(self._may_match)

    def matches(self, words: Sequence[str]) -> Iterator[tuple[int, int]]:
        """Where each run of words that matches whole starts, and its length."""
        for start in [at for at, word in enumerate(words) if self._opens(word)]:
            spelling = before = ""
            for length, word in enumerate(words[start : start + LONGEST_MATCH], start=1):
                spelling += _between(before, word) + word
                if not self._may_match(spelling):
                    break
                if self._compiled.fullmatch(spelling):
                    yield start, length
                before = word

    def _may_match(self, spelling: str) -> bool:
        return self._compiled.fullmatch(spelling, partial=True) is not None


def _loosened(piece: "regex.Match[str]") -> str:
    """Let an atom that takes only marks or spaces take the gap that they leave."""
    if not (atom := piece["atom"]):
        return piece[0]
    taken = "".join(regex.findall(atom, _SAMPLE + (atom if len(atom) == 1 else "")))
    return f"(?:{atom}|{_GAP})" if taken and not words_of(taken) else atom


@functools.lru_cache(maxsize=1 << 14)
def _between(before: str, word: str) -> str:
    """Nothing where two words could have touched, as `INC` and `0042` do; else a space."""
    return "" if not before or words_of(before + word) == [before, word] else " "


compile_pattern = functools.lru_cache(maxsize=1 << 10)(WordPattern)
