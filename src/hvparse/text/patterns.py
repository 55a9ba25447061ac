"""Regular expressions matched against words, which have lost their case and punctuation."""

import functools
import string
import time
from collections.abc import Iterator, Sequence

import regex

from hvparse.errors import InputError, excerpt
from hvparse.runtime.progress import QUIET
from hvparse.text.tokens import words_of

LONGEST_MATCH = 12  # Words.
MAX_SECONDS = 1
"""Of CPU time, for one pattern on one text. A sound pattern needs about a thousandth of it."""
MAX_UNROLLED = 100_000
"""Compiling writes each repeat out, so `(a{1000}){1000}` would take 400 MB."""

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
        if len(source) > MAX_UNROLLED or _unrolled_size(source) > MAX_UNROLLED:
            fault = f"{excerpt(source)} unrolls to over {MAX_UNROLLED:,} parts"
            raise InputError(f"{fault}; shorten it, or lower its counts")
        self._source = source
        try:
            regex.compile(source)
            self._compiled = regex.compile(_PIECE.sub(_loosened, source), regex.IGNORECASE)
        except (regex.error, RecursionError, ValueError, KeyError) as error:
            fault = f"{excerpt(source)} is not a regular expression ({error}); correct it"
            raise InputError(fault) from None
        self._match = functools.lru_cache(maxsize=1 << 14)(self._whole_or_partial)

    def matches(self, words: Sequence[str]) -> Iterator[tuple[int, int]]:
        """Where each run of words that matches whole starts, and its length."""
        deadline = time.thread_time() + MAX_SECONDS
        try:
            for start, word in enumerate(words):
                if self._match(word):
                    yield from ((start, length) for length in self._lengths(words, start))
                if start % 16 == 15 and time.thread_time() > deadline:  # A slow clock to read.
                    raise TimeoutError
        except TimeoutError:
            QUIET.warn(
                f"gave up on the pattern {excerpt(self._source)} in one text, "
                "as it backtracks too much; rewrite it so that it can match in only one way"
            )

    def _lengths(self, words: Sequence[str], start: int) -> Iterator[int]:
        spelling = before = ""
        for length, word in enumerate(words[start : start + LONGEST_MATCH], start=1):
            spelling += _between(before, word) + word
            if not (match := self._match(spelling)):
                break
            if not match.partial:
                yield length
            before = word

    def _whole_or_partial(self, spelling: str) -> "regex.Match[str] | None":
        return self._compiled.fullmatch(
            spelling, partial=True, concurrent=False, timeout=MAX_SECONDS
        )


def _unrolled_size(source: str) -> float:
    """How many parts a pattern has, with each repeat written out as often as it must match."""
    groups = [0.0]
    last = 0.0
    for piece in (found[0] for found in _PIECE.finditer("".join(source.split()))):
        if piece[0] == "(" and piece[-1] != ")":
            groups.append(0)
        elif least := regex.fullmatch(r"\{(\d+),?\d*\}|\+", piece):
            added = last * float(least[1] or 1)
            groups[-1] += added
            last += added
        else:
            last = groups.pop() if piece == ")" and len(groups) > 1 else 1
            groups[-1] += last
    return sum(groups)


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
