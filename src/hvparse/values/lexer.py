"""The grammar's tokens: folded words, runs of digits, and the punctuation that matters."""

import unicodedata
from collections.abc import Container, Mapping
from typing import NamedTuple

import regex

from hvparse.text.tokens import UNSPACED
from hvparse.trees.normal_forms import normalised

MINUS = "−"
"""The word of a dash that is a sign. Any other dash is "-"."""

_LETTER = rf"[\p{{L}}--{UNSPACED}--[ʼ]]"
_DASH = r"[-‐‑–—−－־]"
_THIN = r"[\u00a0\u202f\u2009،]"  # What groups digits wherever it is found.
_TOKEN = rf"""
    (?P<word> [a-zA-Z]++ (?![^\x00-\x7f]) | {_LETTER} [{_LETTER}\p{{M}}\u00ad\u200c\u200d\u2060]* )
  | (?P<digits>
        \d{{1,4}} \.\  \d\d? \.\ ? \d{{1,4}} (?! [.,:]?\d | \ \d{{3}} )   # 4. 3. 2026
      | \d\d? [-‐–] \d\d? [-‐–] \d{{2,4}} (?! [.:-]?\d )
      | \d++ (?: {_DASH} \d++ ){{2,}} (?! [.:]\d )                        # A date, or a code.
      | \d{{1,3}} (?: (?: \  SPACED_GROUP | (?: {_THIN} \d\d ){{0,8}} {_THIN} \d{{3}} )
        (?! [:/]?\d ) )+ (?: [.,٫] \d+ )?
      | (?: (?<![\w.,]) (?: \. | (?<!\S) , ) )? \d++
        (?: [.,:/'’：．٫٬⁄] \p{{Cf}}? \d++ | \p{{Cf}} / \d++ )*
      | [¼-¾⅐-⅞]
    )
  | (?P<minus> (?={_DASH}) (?:
        (?<![{_LETTER}\p{{N}}\p{{M}}%).\-]) (?<! \d\ ?\p{{Sc}} )
      | (?<= (?i:gmt|utc) | T\d\d:\d\d (?: :\d\d (?: \.\d{{1,9}} )? )? )   # A zone's offset.
    ) . (?= \p{{Sc}}? \.? \d ) )
  | (?P<hyphen> (?<=[\p{{L}}\p{{M}}]) {_DASH} (?: (?=\p{{L}}) | (?<!\d\p{{L}}.) (?=\d) )  # 9h-17h
      | (?<=\d) {_DASH} (?=\p{{L}}) )
  | (?P<dash> {_DASH} )
  | (?P<comma> [,()，、،（）] )
  | (?P<skipped> (?<!\d) ['’‘`´ʼ"׳״] (?!\d) | (?<=\d) ['’] (?=\p{{L}})
      | (?<=\p{{L}}) ['’] | [\p{{Cf}}་] )
  | (?P<other> \n | (?=\S) \X )
"""
_LONGEST_WORD = 400  # Letters. Normalising a longer run of marks takes quadratic time.
_PUNCTUATION = {"minus": MINUS, "dash": "-", "comma": ","}
_ACCENTS = dict.fromkeys([*range(0x300, 0x370), *range(0x64B, 0x656), 0x640, 0x93C])
_ACCENTS_AND_STROKES = _ACCENTS | str.maketrans("ıøłđ", "iold")
_HIDDEN = str.maketrans("’", "'", "\u00ad\u200c\u200d\u200e\u200f\u2060\ufe0f")


class Token(NamedTuple):
    word: str
    start: int
    end: int
    is_digits: bool = False
    after_hyphen: bool = False
    """A hyphen inside a word is no token ("twenty-five"), but it may join a range ("Mon-Fri")."""


class Lexer:
    """One language's way of cutting and folding text.

    Args:
        groups_by_spaces: Whether "2 500" is one number. Even if not, "10 000" is.
        respellings: Letters that people type for others, such as German "ue" for "ü".
        keeps_accents: Whether accents tell too many of the grammar's words apart to be dropped.
    """

    def __init__(
        self, groups_by_spaces: bool, respellings: Mapping[str, str], keeps_accents: bool
    ) -> None:
        pattern = _TOKEN.replace("SPACED_GROUP", r"\d{3}" if groups_by_spaces else r"0\d\d")
        self._pattern = regex.compile(pattern, regex.VERBOSE | regex.V1)
        self._respellings = respellings
        self._keeps_accents = keeps_accents
        self.abbreviations: set[str] = set()
        """The words after which a full stop does not end the sentence."""

    def fold(self, word: str) -> str:
        if word.isascii():
            word = word.lower()
        else:
            word = normalised("NFKC", word).casefold().translate(_HIDDEN)
        for typed, meant in self._respellings.items():
            word = word.replace(typed, meant)
        if word.isascii() or self._keeps_accents or len(word) > _LONGEST_WORD:
            return word
        bare = unicodedata.normalize("NFD", word).translate(_ACCENTS_AND_STROKES)
        return unicodedata.normalize("NFC", bare)

    def tokens(self, text: str) -> list[Token]:
        return self._tokens(text, self.abbreviations)

    def words_of_rule(self, text: str) -> list[str]:
        """The words of a rule's literal. Those with a full stop are noted as abbreviations."""
        if text.isascii() and text.replace(" ", "").isalpha():
            return self.fold(text).split()
        text = " ".join(text.split())
        if text in (MINUS, "'", '"'):  # In a text, these are tokens only beside digits.
            return [text]
        tokens = self._tokens(text, None)
        self.abbreviations.update(token.word for token in tokens if text.startswith(".", token.end))
        return [token.word for token in tokens]

    def _tokens(self, text: str, abbreviations: Container[str] | None) -> list[Token]:
        tokens: list[Token] = []
        after_hyphen = False
        for found in self._pattern.finditer(text, concurrent=False):
            kind = found.lastgroup or ""
            if kind in ("hyphen", "skipped"):
                after_hyphen = kind == "hyphen"
                continue
            start, end = found.span()
            word = _PUNCTUATION.get(kind) or self.fold(found[0])
            if word == "." and tokens and tokens[-1].end == start:
                before = tokens[-1].word
                if before[:1].isalpha() and (abbreviations is None or before in abbreviations):
                    continue
            tokens.append(Token(word, start, end, kind == "digits", after_hyphen))
            after_hyphen = False
        return tokens
