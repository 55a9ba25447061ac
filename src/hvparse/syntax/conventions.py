"""A treebank's tokenisation conventions, and raw English cut up to match."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import regex

# Ways to write one token. A straight double quote is either of the first two.
_OPENING = ("``", "“", '"')
_CLOSING = ("''", "”", '"')
_VARIANTS = (
    _OPENING,
    _CLOSING,
    ("`", "‘", "'"),
    ("'", "’"),
    ("--", "—", "–", "-"),
    ("...", "…"),
    ("[", "-LSB-", "("),
    ("]", "-RSB-", ")"),
    ("{", "-LCB-", "("),
    ("}", "-RCB-", ")"),
    *((f"'{end}", f"’{end}") for end in ("s", "d", "m", "ll", "re", "ve")),
    ("n't", "n’t"),
)
# A third or later spelling can stand in for the first two, but is not itself replaced.
_VARIANTS_OF = {word: own for own in _VARIANTS for word in own[:2]} | {"–": ("--", "-")}
_MARKS = {word for own in _VARIANTS for word in own}
_JOINERS = "-/"

_CLITIC = r"(?i:n['’]t|['’](?:s|d|m|ll|re|ve))\b"
_ABBREVIATIONS = (
    "Mr|Mrs|Ms|Messrs|Dr|Prof|St|Mt|Jr|Sr|Gen|Gov|Sen|Rep|Rev|Lt|Col|Sgt|Capt|Inc|Corp|Co|Ltd|Bros|"
    "Ave|Dept|Jan|Feb|Aug|Sept|Oct|Nov|Dec|Calif|Fig|Figs|Vol|Ph\\.D|vs|etc|al|cf|approx"
)
_AT_END = r"""(?=["'”’)\]]*\s*$)"""
_TOKEN = regex.compile(
    rf"""(?P<whole>(?:https?://|www\.)\S*[\w/] | \w[\w.+-]{{0,63}}@\w[\w.-]*\w)
    | (?:(?:\p{{L}}\.){{2,}} | (?:{_ABBREVIATIONS}|\p{{Lu}})\. | No\.(?=\s*\d))(?!{_AT_END}|\w)
    | {_CLITIC} | (?i:can(?=not\b)|gon(?=na\b)|wan(?=na\b)|got(?=ta\b)) | \p{{Lu}}{{1,3}}\$
    | (?:(?<!\w)\.(?=\d))? \w(?:(?!{_CLITIC})(?:\w|[-/&.'’](?=\w)|(?<=\d)[,:](?=\d)))*
    | \.{{2,}} | -{{2,}} | `` | '' | \X""",
    regex.VERBOSE,
)


class Conventions(NamedTuple):
    marks: list[str]  # Those of `_VARIANTS` that the treebank has, commonest first.
    splitters: str  # Those of `_JOINERS` that it makes tokens of, even within a word.

    @classmethod
    def of(cls, words: Iterable[str]) -> "Conventions":
        counts = Counter(words)
        marks = [word for word, _ in counts.most_common() if word in _MARKS]
        splitters = (
            joiner
            for joiner in _JOINERS
            if counts[joiner] > sum(count for word, count in counts.items() if joiner in word[1:-1])
        )
        return cls(marks, "".join(splitters))

    @classmethod
    def from_stored(cls, marks: list[str], splitters: str) -> "Conventions":
        return cls(list(map(str, marks)), "".join(filter(splitters.__contains__, _JOINERS)))

    def tokenise(self, text: str) -> list[str]:
        """Cut one English sentence as the Penn Treebank does. No character is changed or lost."""
        tokens = []
        for match in _TOKEN.finditer(text):
            if self.splitters and match[0][0].isalnum() and not match["whole"]:
                tokens += regex.split(f"([{self.splitters}])", match[0])
            else:
                tokens += match[0].split()
        return tokens

    def respell(self, words: Sequence[str]) -> list[str]:
        """Quotes, dashes and brackets as the treebank writes them, for the parser's eyes only."""
        respelt = []
        quoting = False
        for place, word in enumerate(words):
            variants = _VARIANTS_OF.get(word, ())
            if word == '"':
                quoting = not quoting and place < len(words) - 1
                variants = _OPENING if quoting else _CLOSING
            respelt.append(next((mark for mark in (word, *variants) if mark in self.marks), word))
        return respelt
