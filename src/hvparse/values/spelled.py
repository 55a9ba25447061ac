"""Reads numbers in words, by running CLDR's rule-based number formats (RBNF) backwards.

An RBNF rule (Unicode Technical Standard 35, part 3) spells the numbers from its base value up to
the next rule's, as text around the quotient and the remainder of a division by its divisor. Read as
a context-free rule over letters, it yields

    value = quotient * divisor + remainder,   if base <= value < next base.

Spaces and hyphens are left out, and the rule sets of all genders and cases share one category, so
that people's spellings read as well as CLDR's own.
"""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from unicode_rbnf import engine as rbnf

from hvparse.runtime.memo import Memo, letters_in
from hvparse.values.chart import ChartParser, Item, Nonterminal, Rule, Symbol

_LONGEST_NUMBER = 400  # Letters.
_LARGEST = 10**18  # From here on, CLDR writes digits.
_MOST_AGREEING = 11
_YEARS = range(1100, 2100)


class _Range(NamedTuple):
    """The numbers that a rule spells."""

    base: int
    limit: int
    divisor: int


def _number(
    numbers: _Range,
    quotient: int | None = None,
    remainder: int = 0,
    whole: int | None = None,
    agreeing: int = 0,
) -> int | None:
    if whole is None:
        if quotient is None:
            quotient = numbers.base // numbers.divisor
        whole = quotient * numbers.divisor + remainder
    return whole if remainder < numbers.divisor and numbers.base <= whole < numbers.limit else None


class SpelledNumbers:
    """The number words of a language, with those of all its regions ("septante", "lakh")."""

    def __init__(self, language: str, words_of: Callable[[str], list[str]]) -> None:
        self._words_of = words_of
        self._morphs: set[str] = set()
        self.triggers: set[str] = set()
        """Every spelled number has one of these words, or else a word that is a number alone."""
        self.stems: set[str] = set()
        """These never stand alone."""
        self.scales: dict[str, int] = {}
        self.negatives: set[str] = set()
        """Patterns such as "minus {0}"."""
        self.point_words: set[str] = set()
        self.digit_ordinals: set[str] = set()
        """Patterns such as "{0}th"."""
        names = rbnf.RbnfEngine.get_supported_languages()
        engines = [
            rbnf.RbnfEngine.for_language(name) for name in names if name.split("_")[0] == language
        ]
        rules = {rule: None for engine in engines for rule in self._rules_of(engine)}
        self._parser = ChartParser(rules, _LONGEST_NUMBER)
        self._longest_morph = max(map(len, self._morphs), default=0)
        self._openings = tuple({morph[:3] for morph in self._morphs})
        self._numbers = Memo(self._parse, letters_in)

    def may_be_part(self, word: str) -> bool:
        """Whether the word is made of the pieces that numbers are made of."""
        if len(word) > _LONGEST_NUMBER or not word.startswith(self._openings):
            return False
        reached = {0}
        for start in range(len(word)):
            if start in reached:
                ends = range(start + 1, min(start + self._longest_morph, len(word)) + 1)
                reached.update(end for end in ends if word[start:end] in self._morphs)
        return len(word) in reached

    def numbers_in(self, words: Sequence[str]) -> list[tuple[int, Item]]:
        """Every number that some of these words spell, with the index of its first word."""
        return self._numbers[tuple(words)]

    def _parse(self, words: tuple[str, ...]) -> list[tuple[int, Item]]:
        edges = itertools.accumulate(map(len, words), initial=0)
        word_at = {letter: word for word, letter in enumerate(edges)}
        chart = self._parser.parse("".join(words), {})
        numbers = [
            (first, Item(category, word_at[end], value))
            for start, first in word_at.items()
            for category in ("integer", "ordinal", "spelled_year")
            for end, value in chart[start].get(category, ())
            if end in word_at and (category != "spelled_year" or value in _YEARS)
        ]
        return numbers + [
            (first, Item("round_integer", end, value))
            for first, (category, end, value) in numbers
            if category == "integer" and value > 0 and value % 100 == 0
        ]

    def _rules_of(self, engine: rbnf.RbnfEngine) -> Iterator[Rule]:
        categories = {name: _category(engine, name) for name in engine.rulesets}
        for name, ruleset in engine.rulesets.items():
            if name.startswith("digits-ordinal") and not ruleset.is_private:
                self._note_digit_ordinals(engine, name)
            if name.startswith(("digits", "dord")):
                continue
            category = categories[name]
            if category == "integer":
                self._note_signs(ruleset)
            bases = sorted(base for base in ruleset.numeric_rules if base < _LARGEST)
            for base, limit in itertools.pairwise([*bases, _LARGEST]):
                rule = ruleset.numeric_rules[base]
                numbers = _Range(base, limit, _divisor(base, rule))
                if _is_digit_by_digit(rule):
                    continue
                if category == "integer":
                    self._note_scale(rule, numbers.divisor)
                if base > 0 or not ruleset.is_private:
                    self._note_trigger(rule)
                options = [
                    self._options(part, name, categories, numbers, engine, is_first=at == 0)
                    for at, part in enumerate(rule.parts)
                ]
                for pieces in itertools.product(*options):
                    symbols = _one_whole(itertools.chain.from_iterable(pieces))
                    if symbols and symbols != (Nonterminal(category, "whole"),):
                        yield Rule(category, symbols, _number, numbers)
                        if ruleset.is_private and all(isinstance(s, str) for s in symbols):
                            # A word that agrees with a number is the same for several.
                            for number in range(base + 1, min(limit, _MOST_AGREEING)):
                                yield Rule(category, symbols, _number, _Range(number, limit, 1))

    def _options(
        self,
        part: rbnf.RbnfRulePart,
        ruleset: str,
        categories: dict[str, str],
        numbers: _Range,
        engine: rbnf.RbnfEngine,
        is_first: bool,
    ) -> list[tuple[Symbol, ...]]:
        """The sequences of symbols that one part of a rule can be."""
        if isinstance(part, rbnf.ReplaceRulePart):
            category = categories.get(part.ruleset_name)
            return [(Nonterminal(category, "whole"),)] if category else []
        if not isinstance(part, rbnf.SubRulePart):
            return [self._letters(text) for text in _texts(part)]
        inner = part.ruleset_name or ruleset
        if inner not in categories:
            return []
        before = self._letters(part.text_before)
        after = self._letters(part.text_after)
        options: list[tuple[Symbol, ...]] = [
            (*before, Nonterminal(categories[inner], part.type.value), *after)
        ]
        if part.type == rbnf.SubType.REMAINDER:
            is_cardinal = categories[ruleset] == "integer"
            zero = engine.rulesets[inner].numeric_rules.get(0)
            is_silent = zero is not None and not zero.parts
            # People drop what CLDR adds in a rule set of its own: "quatre-vingt", "soixante onze".
            if part.is_optional or not part.ruleset_name or is_silent or is_cardinal:
                options.append(())
            # Units before the tens need their "and": Dutch "zeven dertig" is not 37.
            if is_cardinal and numbers.divisor <= 20 and not is_first:
                options.append((*before, Nonterminal("integer", "remainder"), *after))
        return options

    def _letters(self, text: str) -> tuple[str, ...]:
        words = [word for word in self._words_of(text.replace("\xad", "")) if word != "-"]
        self._morphs.update(words)
        return tuple("".join(words))

    def _note_trigger(self, rule: rbnf.RbnfRule) -> None:
        texts = [text for part in rule.parts for text in _texts(part)]
        words = self._words_of(" ".join(texts).replace("\xad", ""))
        is_ending = any(isinstance(part, rbnf.ReplaceRulePart) for part in rule.parts)
        is_stem = len(words) == 1 and len(rule.parts) > 1 and bool(_texts(rule.parts[0]))
        if is_stem and texts[0][-1] != " " and not getattr(rule.parts[1], "text_before", ""):
            if len(words[0]) <= 4:  # The "for" of "fortieth" is too common a word.
                self.stems.update(words)
        elif not is_ending:
            self.triggers.update(sorted(set(words) - {"-", ","}, key=lambda w: (len(w), w))[-1:])

    def _note_scale(self, rule: rbnf.RbnfRule, divisor: int) -> None:
        if divisor >= 1000 and getattr(rule.parts[0], "type", None) == rbnf.SubType.QUOTIENT:
            rest = rule.parts[1:]
            words = itertools.takewhile(lambda part: not isinstance(part, rbnf.SubRulePart), rest)
            for texts in itertools.product(*map(_texts, words)):
                if name := "".join(texts).replace("\xad", "").strip():
                    self.scales.setdefault(name, divisor)

    def _note_signs(self, ruleset: rbnf.RbnfRuleSet) -> None:
        if rule := ruleset.special_rules.get(rbnf.RbnfSpecialRule.NEGATIVE_NUMBER):
            pattern = "".join(next(iter(_texts(part)), "{0}") for part in rule.parts)
            if any(map(str.isalpha, pattern)):
                self.negatives.add(pattern)
        if rule := ruleset.special_rules.get(rbnf.RbnfSpecialRule.IMPROPER_FRACTION):
            forms = itertools.product(*filter(None, map(_texts, rule.parts)))
            self.point_words.update({"".join(form).strip() for form in forms} - {"", ".", ","})

    def _note_digit_ordinals(self, engine: rbnf.RbnfEngine, name: str) -> None:
        """The engine leaves the digits out, so the patterns are read off the rules."""
        for rule in engine.rulesets[name].numeric_rules.values():
            patterns = [""]
            for part in rule.parts:
                texts = _texts(part)
                if isinstance(part, rbnf.ReplaceRulePart):
                    texts = [] if part.ruleset_name in engine.rulesets else ["{0}"]
                patterns = [pattern + text for pattern in patterns for text in texts]
            self.digit_ordinals.update(p for p in patterns if "{0}" in p and p != "{0}")


def _one_whole(symbols: Iterable[Symbol]) -> tuple[Symbol, ...]:
    """Where a rule spells its number twice, the second is a word that agrees: Irish "dhá mhíle"."""
    renamed: list[Symbol] = []
    for symbol in symbols:
        is_whole = isinstance(symbol, Nonterminal) and symbol.name == "whole"
        if is_whole and any(isinstance(s, Nonterminal) and s.name == "whole" for s in renamed):
            symbol = Nonterminal(symbol[0], "agreeing")
        renamed.append(symbol)
    return tuple(renamed)


def _is_digit_by_digit(rule: rbnf.RbnfRule) -> bool:
    """Such a rule, as for Chinese years, would bracket a run of digits in very many ways."""
    return len(rule.parts) > 1 and all(
        isinstance(part, rbnf.SubRulePart) and not part.ruleset_name and not part.text_before
        for part in rule.parts
    )


def _category(engine: rbnf.RbnfEngine, name: str) -> str:
    if engine.rulesets[name].is_private or not name.startswith("spellout"):
        return f"{engine.language} {name}"
    if "ordinal" in name:
        return "ordinal"
    return "spelled_year" if "year" in name else "integer"


def _divisor(base: int, rule: rbnf.RbnfRule) -> int:
    """The highest power of the radix that is at most the base; 1 if the rule divides nothing."""
    divisor = 1
    if any(isinstance(part, rbnf.SubRulePart) for part in rule.parts):
        while divisor * rule.radix <= base:
            divisor *= rule.radix
    return divisor


def _texts(part: rbnf.RbnfRulePart) -> list[str]:
    if isinstance(part, rbnf.TextRulePart):
        return [part.text]
    if isinstance(part, rbnf.PluralFormatPart):
        return re.findall(r"\{([^{}]*)\}", part.function_name)
    return []
