"""Finds the values that a text says, in one language.

Most words can be no part of a value, so a text is first cut, at its spaces, into phrases: runs of
the grammar's own words around a trigger. Only those are parsed, and their matches are remembered.
"""

import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any

from babel.numbers import get_currency_precision

from hvparse.runtime.garbage import collector_paused
from hvparse.runtime.memo import Memo
from hvparse.text.locales import locale_of
from hvparse.text.tokens import Span
from hvparse.values.chart import Cell, ChartParser, Item
from hvparse.values.digits import EITHER_MARK, Seed, read_digits
from hvparse.values.lexer import MINUS, Token
from hvparse.values.matches import Expressions, Match, Role, longest
from hvparse.values.neighbours import TELLING_NEIGHBOURS, counted_ends, without_false_senses
from hvparse.values.parts import is_impossible
from hvparse.values.ranges import JOINERS, find_alternatives, find_ranges
from hvparse.values.rules import Rules
from hvparse.values.spans import BARE, PLAIN, TEMPORAL, Sense, senses_by_span
from hvparse.values.vocabulary import KNOWN, NEVER_LAST, TRIGGER, Vocabulary

_LONGEST_VALUE = 80  # Tokens; a large number in Thai takes that many.
_OTHER = f"[{KNOWN}{NEVER_LAST}]"
_PHRASE = re.compile(f"(?<!{_OTHER}){_OTHER}*+{TRIGGER}(?:{NEVER_LAST}*+[{KNOWN}{TRIGGER}])*+")
_LETTER_AND_DIGIT = re.compile(r"[a-zA-Z]\d")
_LETTERS_IN_A_MATCH = 20  # About what the matches of one letter weigh in memory.


_Found = dict[tuple[Span, Role | None], tuple[Span, list[Sense]]]
"""For each span of tokens and its role in a range: the extent of that, and the span's senses."""


class Grammar:
    """The value grammar of one language. Get one from `Grammar.of`; threads can share it."""

    def __init__(self, language: str) -> None:
        self.language = language
        self._rules = Rules(locale_of(language))
        self.modifiers = self._rules.modifiers
        self._parser = ChartParser(self._rules.phrasal, _LONGEST_VALUE)
        self._vocabulary = Vocabulary(self._rules)
        self._kinds = Memo(self._vocabulary.kind_of, len)
        self._digits = Memo(
            functools.partial(read_digits, formats=self._rules.formats), str.__len__
        )
        self._phrases = Memo(self._phrase_matches, lambda text: _LETTERS_IN_A_MATCH * len(text))

    @staticmethod
    @functools.lru_cache(maxsize=64)
    def of(language: str) -> "Grammar":
        """For a language, perhaps with a region: "en", "es-MX", "zh_TW"."""
        with collector_paused():
            return Grammar(language)

    def __reduce__(self) -> tuple[Any, tuple[str]]:
        return Grammar.of, (self.language,)

    def matches(self, text: str) -> list[Match]:
        """Every span that says a value, overlapping ones too; by start, and then longest first."""
        chunks = text.split(" ")
        kinds = "".join(map(self._kinds.__getitem__, chunks))
        if TRIGGER not in kinds:
            return []
        matches = []
        offset = 0
        done = 0
        for found in _PHRASE.finditer(kinds):
            first, last = found.span()
            offset += sum(map(len, chunks[done:first])) + first - done
            done = first
            phrase = " ".join(chunks[first:last]).rstrip(",!?")
            # After digits, a full stop may make an ordinal.
            if phrase[-1:] == "." and phrase[-2:-1].isalpha():
                phrase = phrase[:-1]
            for start, end, kind, latent, role, extent, expressions in self._phrases[phrase]:
                extent = (extent[0] + offset, extent[1] + offset)
                fields = (start + offset, end + offset, kind, latent, role, extent, expressions)
                matches.append(tuple.__new__(Match, fields))
        return matches

    def _phrase_matches(self, phrase: str) -> list[Match]:
        tokens = self._vocabulary.tokens(phrase)
        defaults = self._rules.defaults
        own_mark = self._rules.formats.decimal_mark
        other_mark = "," if own_mark == "." else "."
        under_other_mark = {}
        if EITHER_MARK.search(phrase):
            under_other_mark = self._found(phrase, tokens, other_mark)
        matches = []
        has_impossible = False
        for key, (extent, senses) in self._found(phrase, tokens).items():
            (first, last), role = key
            start = tokens[first].start
            end = tokens[last - 1].end
            by_mark = {"": senses}
            if key in under_other_mark and EITHER_MARK.search(phrase, start, end):
                by_mark = {own_mark: senses, other_mark: under_other_mark[key][1]}
                if _has_a_needless_decimal(senses[0], by_mark[other_mark][0]):
                    by_mark = dict(reversed(by_mark.items()))
            strength, kind, value = senses[0]
            is_latent = strength != PLAIN or (
                kind in BARE and _is_inside_a_word(phrase, start, end)
            )
            has_impossible |= kind in TEMPORAL and is_impossible(value)
            extent = (tokens[extent[0]].start, tokens[extent[1] - 1].end)
            fields = (start, end, kind, is_latent, role, extent, Expressions(by_mark, defaults))
            matches.append(tuple.__new__(Match, fields))
        matches.sort(key=lambda match: (match.start, -match.end))
        return _without_parts_of_impossible(matches) if has_impossible else matches

    def _found(self, phrase: str, tokens: list[Token], decimal_mark: str | None = None) -> _Found:
        chart = self._chart(phrase, tokens, decimal_mark)
        spans = {
            span: senses
            for span, senses in senses_by_span(chart).items()
            if _is_whole(span, senses[0], tokens)
        }
        categories = set().union(*chart)
        counted = {}
        if not categories.isdisjoint(TELLING_NEIGHBOURS):
            counted = counted_ends(spans, chart, tokens)
            spans = without_false_senses(spans, chart, counted)
        found: _Found = {(span, None): (span, senses) for span, senses in spans.items()}
        hyphens = [at for at, token in enumerate(tokens) if token.after_hyphen]
        if len(spans) > 1 and (hyphens or not categories.isdisjoint(JOINERS)):
            for span, extent, sense in find_alternatives(chart, spans):
                if span[1] not in counted:
                    found[span, None] = (extent, [sense, *spans[span]])
            ranges = [
                one
                for one in find_ranges(chart, spans, hyphens)
                if one.last[1] not in counted or one.senses[0][1].type in BARE
            ]
            # An end belongs to the plainest, and then the longest, of the ranges that have it.
            ranges.sort(key=lambda one: (-one.senses[0][0].strength, one.extent[1] - one.extent[0]))
            for extent, first, last, pairs in ranges:
                found[first, "from"] = (extent, [pair[0] for pair in pairs])
                found[last, "to"] = (extent, [pair[1] for pair in pairs])
        return found

    def _chart(self, phrase: str, tokens: list[Token], decimal_mark: str | None) -> list[Cell]:
        """Digits and number words are read first, and seed the chart."""
        rules = self._rules
        seeds: dict[int, list[Item]] = {}
        numerals = []
        for at, token in enumerate(tokens):
            if token.is_digits and decimal_mark is None:
                found = self._digits[token.word]
            elif token.is_digits and decimal_mark:
                found = read_digits(token.word, rules.formats._replace(decimal_mark=decimal_mark))
            else:
                found = self._exact_seeds(phrase, token, tokens[at - 1])
                if self._vocabulary.words[token.word].may_be_numeral:
                    numerals.append(at)
            if found:
                seeds[at] = [Item(category, at + 1, value) for category, value in found]
        words = [token.word for token in tokens]
        for first, last in _runs(numerals):
            for start, (category, end, value) in rules.spelled.numbers_in(words[first:last]):
                seeds.setdefault(first + start, []).append(Item(category, first + end, value))
        return self._parser.parse(words, seeds)

    def _exact_seeds(self, phrase: str, token: Token, before: Token) -> list[Seed]:
        """What a token is for being in capitals, or for following digits with no space."""
        exact = self._rules.exact
        typed = phrase[token.start : token.end]
        found = exact.get(f"^{typed}", [])
        if before.is_digits and before.end + token.after_hyphen == token.start:
            for spelling in {typed: None, token.word: None}:
                found = found + exact.get(f"~{spelling}", [])
        return found


def _runs(indices: Sequence[int]) -> Iterator[Span]:
    """The stretches of consecutive indices."""
    for _, run in itertools.groupby(enumerate(indices), lambda pair: pair[1] - pair[0]):
        members = [index for _, index in run]
        yield members[0], members[-1] + 1


def _is_whole(span: Span, sense: Sense, tokens: list[Token]) -> bool:
    """Whether the span cuts no compound in two, and parts no number from its sign."""
    first, last = span
    if first > 0:
        before = tokens[first - 1]
        if before.start == tokens[first].start:
            return False
        if before.word == MINUS and sense.type in ("number", "money"):
            return False
    return last == len(tokens) or tokens[last].start != tokens[last - 1].start


def _has_a_needless_decimal(own: Sense, other: Sense) -> bool:
    """As "1.200 euros" has in English: whoever writes it means thousands."""
    if not own.type == other.type == "money":
        return False
    amount, currency = own.value
    is_in_cents = (100 * amount) % 1 == 0 and get_currency_precision(currency or "") < 3
    return bool(is_in_cents and amount < 1000 <= other.value.amount)


def _is_inside_a_word(phrase: str, start: int, end: int) -> bool:
    """As is the 2 of "A2" or of "2e5", or a syllable of a longer Korean word."""
    before = phrase[start - 1 : start]
    if end - start == 1 and "가" <= phrase[start] <= "힣":
        return before.isalpha() or phrase[end : end + 1].isalpha()
    if phrase[end - 1].isdecimal() and _LETTER_AND_DIGIT.match(phrase, end):
        return True
    return before.isascii() and before.isalpha() and phrase[start].isdecimal()


def _without_parts_of_impossible(matches: list[Match]) -> list[Match]:
    """Neither "31" nor "February" is a value in "31 February"."""

    def says_impossible(match: Match) -> bool:
        return match.type in TEMPORAL and is_impossible(match.expressions.likeliest.value)

    impossible = filter(says_impossible, longest(matches))
    spoilt = {at for match in impossible for at in range(match.start, match.end)}
    return [
        match
        for match in matches
        if says_impossible(match) or spoilt.isdisjoint(range(match.start, match.end))
    ]
