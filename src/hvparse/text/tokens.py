"""The tokeniser: case-folded words with exact offsets, in any script, without punctuation."""

import bisect
import functools
import itertools
import re
from typing import NamedTuple

import regex

from hvparse.trees.normal_forms import normalised

Span = tuple[int, int]

# Scripts that run words together, or join particles to them: a word is one written character.
UNSPACED = (
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
)
LETTER = rf"[\p{{L}}--{UNSPACED}]"
_HIDDEN = "\u00ad\u200c\u200d\u2060"  # Soft hyphen and joiners: inside a word, but not spelling.
_SIGN = rf"(?<![{LETTER}\p{{N}}\p{{M}}%)\-]) [-−–－]"  # Not the hyphen of 3-4 or A-1.
_ANY_WORD = rf"""
      {LETTER} [{LETTER}\p{{M}}{_HIDDEN}]*
    | (?: {_SIGN} )? (?: (?<![\w.]) \. )? \d+ (?: [.,:] \d+ )*   # -5, .5 and 7:30; but 3pm is two
    | {_SIGN} (?= \p{{Sc}} \d )
    | (?= [\p{{L}}\p{{N}}\p{{S}}%\#&@％＃＆＠] ) (?![`´^˜]) \X
"""
# Plain letters come first, for speed alone. A run is plain words with spaces between them.
_WORD, _RUN_OR_WORD = (
    regex.compile(rf"( {plain} (?![^\x00-\x7f]) | {_ANY_WORD} )", regex.VERBOSE | regex.V1)
    for plain in ("[a-zA-Z]++", r"[a-zA-Z] [a-zA-Z\x20]* (?<!\x20) (?![a-zA-Z])")
)
# In ASCII letters and punctuation alone, the words are the runs of letters. Python's own `re` is
# several times as fast on those.
_PLAIN_TEXT = re.compile(r"""[a-zA-Z\x20.,!?'";:-]*""")
_ALPHABETIC = regex.compile(r"\p{L}[\p{L}\p{M}]*")
_PLAIN_WORD = re.compile("[a-z]+")
# Folding İ leaves a dot over the i, which would set it apart from the same word in lower case.
_RESPELT = {"−": "-", "–": "-"} | dict.fromkeys(_HIDDEN + "\ufe0f", "") | {"i̇": "i"}


class Tokens(NamedTuple):
    """Folded words, and where each starts and ends in the original text."""

    words: list[str]
    starts: list[int]
    ends: list[int]

    def covering(self, start: int, end: int) -> Span:
        """The first word that overlaps these code points, and the word after the last."""
        return bisect.bisect_right(self.ends, start), bisect.bisect_left(self.starts, end)


def tokenize(text: str) -> Tokens:
    pieces = _WORD.split(text, concurrent=False)  # Gaps and words in turn.
    edges = list(itertools.accumulate(map(len, pieces)))
    return Tokens(list(map(_fold, pieces[1::2])), edges[:-1:2], edges[1::2])


def words_of(text: str) -> list[str]:
    if text.isascii() and text.replace(" ", "").isalpha():  # Most values; this takes a fifth.
        return text.lower().split()
    if _PLAIN_TEXT.fullmatch(text):
        return _PLAIN_WORD.findall(text.lower())
    return list(map(_fold, _WORD.findall(text)))


def is_alphabetic(word: str) -> bool:
    """`str.isalpha` is false of a word with a vowel sign, as most Hindi and Thai ones have."""
    return word.isalpha() or bool(_ALPHABETIC.fullmatch(word))


def split_joined(text: str) -> tuple[list[int], str]:
    """For many texts in one: the lengths of gaps and runs in turn, and a folded word a line.

    A run is one word, or several with a single space between each.
    """
    pieces = _RUN_OR_WORD.split(text.replace("  ", " \t"), concurrent=False)
    runs = [run.lower().replace(" ", "\n") if run.isascii() else _fold(run) for run in pieces[1::2]]
    return list(map(len, pieces)), "\n".join(runs)


@functools.lru_cache(maxsize=1 << 16)
def _fold(word: str) -> str:
    if word.isascii():
        return word.lower()
    word = normalised("NFKC", word).casefold()
    for written, meant in _RESPELT.items():
        word = word.replace(written, meant)
    return word
