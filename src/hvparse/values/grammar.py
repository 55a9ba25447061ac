"""Finds the values that a text says, in one language.

Most words can be no part of a value, so a text is first cut, at its spaces, into phrases: runs of
the grammar's own words around a trigger. Only those are parsed, and their matches are remembered.
"""

import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from hvparse.runtime.garbage import collector_paused
from hvparse.runtime.memo import Memo
from hvparse.values import cldr
from hvparse.values.chart import Cell, ChartParser, Item
from hvparse.values.digits import EITHER_MARK, read_digits
from hvparse.values.lexer import MINUS, Token
from hvparse.values.matches import Match, Role, longest
from hvparse.values.parts import is_impossible
from hvparse.values.ranges import find_ranges
from hvparse.values.readings import Expression
from hvparse.values.rules import Rules
from hvparse.values.spans import PLAIN, Sense, Span, coerced, senses_by_span
from hvparse.values.vocabulary import KNOWN, TRIGGER, Vocabulary

_LONGEST_VALUE = 80  # Tokens; a large number in Thai takes that many.
_PHRASE = re.compile(f"(?<!{KNOWN}){KNOWN}*+{TRIGGER}[{KNOWN}{TRIGGER}]*+")


class _Found(NamedTuple):
    """The senses of a span of tokens."""

    span: Span
    role: Role | None
    extent: Span
    senses: list[Sense]


class Grammar:
    """The value grammar of one language. Get one from `Grammar.of`; threads can share it."""

    def __init__(self, language: str) -> None:
        self.language = language
        self._rules = Rules(cldr.locale_of(language))
        self._parser = ChartParser(self._rules.phrasal, _LONGEST_VALUE)
        self._vocabulary = Vocabulary(self._rules)
        self._kinds = Memo(self._vocabulary.kind_of, len)
        self._phrases = Memo(self._phrase_matches, lambda phrase: 20 * len(phrase))

    @staticmethod
    @functools.lru_cache(maxsize=64)
    def of(language: str) -> "Grammar":
        """For a language, perhaps with a region: "en", "es-MX", "zh_TW"."""
        with collector_paused():
            return Grammar(language)

    def __reduce__(self) -> tuple[Any, tuple[str]]:
        return Grammar.of, (self.language,)

    def is_trigger(self, word: str) -> bool:
        """A text that has no such word has no match."""
        return self._kinds[word] == TRIGGER

    def is_numeral(self, word: str) -> bool:
        """Whether the word alone is a cardinal number, in digits or in letters."""
        return any(
            (match.start, match.end, match.type, match.latent) == (0, len(word), "number", False)
            for match in self.matches(word)
        )

    def matches(self, text: str) -> list[Match]:
        """Every span that says a value, overlapping ones too; by start, and then longest first."""
        chunks = text.split(" ")
        kinds = "".join(map(self._kinds.__getitem__, chunks))
        if TRIGGER not in kinds:
            return []
        matches = []
        offset = 0
        done = 0
        for phrase in _PHRASE.finditer(kinds):
            first, last = phrase.span()
            offset += sum(map(len, chunks[done:first])) + first - done
            done = first
            for start, end, kind, latent, role, extent, said in self._phrases[
                " ".join(chunks[first:last])
            ]:
                extent = (extent[0] + offset, extent[1] + offset)
                fields = (start + offset, end + offset, kind, latent, role, extent, said)
                matches.append(tuple.__new__(Match, fields))
        return matches

    def _phrase_matches(self, phrase: str) -> list[Match]:
        tokens = self._vocabulary.tokens(phrase)
        own_mark = self._rules.formats.decimal_mark
        found = {own_mark: self._found(phrase, tokens, own_mark)}
        if EITHER_MARK.search(phrase):
            other_mark = "," if own_mark == "." else "."
            found[other_mark] = self._found(phrase, tokens, other_mark)
        matches = []
        for key, own in found[own_mark].items():
            (first, last), role, extent, senses = own
            start = tokens[first].start
            end = tokens[last - 1].end
            if len(found) > 1 and EITHER_MARK.search(phrase, start, end):
                expressions = self._expressions(
                    {mark: some[key].senses for mark, some in found.items() if key in some}
                )
            else:
                expressions = self._expressions({"": senses})
            # The 2 of "A2" is part of a code.
            is_latent = senses[0].strength != PLAIN or (
                tokens[first].is_digits
                and phrase[start - 1 : start].isascii()
                and phrase[start - 1 : start].isalpha()
            )
            characters = (tokens[extent[0]].start, tokens[extent[1] - 1].end)
            matches.append(
                Match(start, end, senses[0].type, is_latent, role, characters, expressions)
            )
        matches.sort(key=lambda match: (match.start, -match.end))
        return _without_parts_of_impossible(matches)

    def _found(self, phrase: str, tokens: list[Token], decimal_mark: str) -> dict[Any, _Found]:
        chart = self._chart(phrase, tokens, decimal_mark)
        spans = {
            span: senses
            for span, senses in senses_by_span(chart).items()
            if _is_whole(span, senses[0], tokens)
        }
        found = [_Found(span, None, span, senses) for span, senses in spans.items()]
        if len(spans) > 1:
            hyphens = [at for at, token in enumerate(tokens) if token.after_hyphen]
            for extent, first, last, pairs in find_ranges(chart, spans, hyphens):
                found.append(_Found(first, "from", extent, [pair[0] for pair in pairs]))
                found.append(_Found(last, "to", extent, [pair[1] for pair in pairs]))
        # An end belongs to the longest of the ranges that have it.
        found.sort(key=lambda one: (-one.senses[0].strength, one.extent[1] - one.extent[0]))
        return {(one.span, one.role): one for one in found}

    def _chart(self, phrase: str, tokens: list[Token], decimal_mark: str) -> list[Cell]:
        rules = self._rules
        formats = rules.formats._replace(decimal_mark=decimal_mark)
        seeds: dict[int, list[Item]] = {}
        numerals = []
        for at, token in enumerate(tokens):
            if token.is_digits:
                readings = read_digits(token.word, formats)
            else:
                typed = phrase[token.start : token.end]
                readings = rules.exact.get(f"^{typed}", [])
                if (
                    at
                    and tokens[at - 1].is_digits
                    and tokens[at - 1].end + token.after_hyphen == token.start
                ):
                    readings = readings + rules.exact.get(f"~{token.word}", [])
                    if typed != token.word:
                        readings = readings + rules.exact.get(f"~{typed}", [])
                if self._vocabulary.words[token.word].may_be_numeral:
                    numerals.append(at)
            if readings:
                seeds[at] = [Item(category, at + 1, value) for category, value in readings]
        words = [token.word for token in tokens]
        for first, last in _runs(numerals):
            for start, item in rules.spelled.numbers_in(words[first:last]):
                seeds.setdefault(first + start, []).append(
                    Item(item.category, first + item.end, item.value)
                )
        return self._parser.parse(words, seeds)

    def _expressions(self, by_mark: dict[str, list[Sense]]) -> dict[str, tuple[Expression, ...]]:
        """For each type, one expression for each set of conventions that the span can assume."""
        found: dict[str, list[Expression]] = {}
        for mark, senses in by_mark.items():
            strengths: dict[str, int] = {}
            for sense in itertools.chain(senses, *map(coerced, senses)):
                assumes = {"decimal_mark": mark} if mark else {}
                if isinstance(sense.value, dict) and "date_order" in sense.value:
                    assumes["date_order"] = sense.value["date_order"]
                known = found.setdefault(sense.type, [])
                if strengths.setdefault(sense.type, sense.strength) == sense.strength and all(
                    assumes != other.assumes for other in known
                ):
                    known.append(Expression(sense.value, assumes, self._rules.defaults))
        return {kind: tuple(expressions) for kind, expressions in found.items()}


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


def _without_parts_of_impossible(matches: list[Match]) -> list[Match]:
    """Neither "31" nor "February" is a value in "31 February"."""

    def says_impossible(match: Match) -> bool:
        is_temporal = match.type in ("date", "time", "datetime")
        return is_temporal and is_impossible(match.expressions[match.type][0].value)

    if not any(map(says_impossible, matches)):
        return matches
    spoilt = {
        at
        for match in longest(matches)
        if says_impossible(match)
        for at in range(match.start, match.end)
    }
    return [
        match
        for match in matches
        if says_impossible(match) or spoilt.isdisjoint(range(match.start, match.end))
    ]
