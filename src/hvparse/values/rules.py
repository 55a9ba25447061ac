"""Puts a language's rules together, from CLDR and from the idiom tables that apply to it."""

import collections
import importlib.resources
import tomllib
from collections.abc import Iterator
from typing import Any

import babel

from hvparse.text.locales import language_of, region_of
from hvparse.values import cldr
from hvparse.values.chart import Rule, Symbol
from hvparse.values.constructions import CONSTRUCTIONS
from hvparse.values.lexer import Lexer
from hvparse.values.modifiers import Modifiers
from hvparse.values.spelled import SpelledNumbers
from hvparse.values.templates import Entry, Templates

_NAMES = {"month", "weekday", "period", "currency", "unit", "scale"}
"""The categories in which the first rule for some words shuts out any later one."""
_NEVER_ALONE = (
    "_symbol",
    "_mark",
    "weak_scale",
    "denominator",
    "zone",
    "measure",
    "no_value",
    "no_hour",
)
"""The endings of the categories that are part of a value only beside a trigger."""


class Rules:
    """All that one language's grammar is made of.

    Attributes:
        phrasal: The rules over words and categories.
        exact: What tokens are in capitals ("^ALL"), or straight after digits ("~m").
        triggers: The words of which every value has one, unless it has digits or a number word.
    """

    def __init__(self, locale: babel.Locale) -> None:
        language = language_of(locale)
        table = _merged_tables(["common", language, f"{language}_{region_of(locale)}"])
        self.settings: dict[str, Any] = table.pop("settings")
        self.defaults: dict[str, str] = table.pop("conventions", {})
        places = ("before", "inside", "after")
        self.modifiers = Modifiers(locale, *(table.pop(f"modifier_{at}", {}) for at in places))
        self.formats = cldr.digit_formats(locale)
        self.lexer = Lexer(
            self.formats.groups_by_spaces,
            self.settings["respellings"],
            self.settings["keeps_accents"],
        )
        self.spelled = SpelledNumbers(language, self.lexer.words_of_rule)
        for name in cldr.abbreviations(locale):
            self.lexer.words_of_rule(f"{name}.")

        classes = cldr.word_classes(locale, self.spelled)
        for name, template in table.pop("words").items():
            classes[name] = "|".join(filter(None, [template, classes.get(name)]))
        weak = self.settings.get("weak_names")
        local_currency = next(iter(cldr.currencies_of(region_of(locale))), "")
        idioms = [
            Entry(section, template, local_currency if constant == "local" else constant)
            for section, entries in table.items()
            for template, constant in entries.items()
        ]
        entries = [
            *idioms,
            *cldr.entries(locale, self.spelled, None if weak is None else set(weak)),
        ]
        self.exact: dict[str, list[tuple[str, Any]]] = {}
        self.phrasal = list(self._rules(entries, Templates(classes, self.lexer.words_of_rule)))
        self.words = {
            word for rule in self.phrasal for word in rule.symbols if isinstance(word, str)
        }
        self.triggers = self._triggers()

    def _rules(self, entries: list[Entry], templates: Templates) -> Iterator[Rule]:
        """A constant of `false` makes no rule, and shuts out CLDR's."""
        settled: set[tuple[str, tuple[Symbol, ...] | str]] = set()
        for section, template, constant in entries:
            category, action = CONSTRUCTIONS[section]
            family = category.removesuffix("_symbol")
            if template.startswith(("~", "^")):
                key = template if template[1:].isupper() else "~" + self.lexer.fold(template[1:])
                if (family, key) not in settled and constant is not False:
                    self.exact.setdefault(key, []).append((category, action(constant)))
                settled.add((family, key))
                continue
            for symbols in templates.expand(template):
                if not symbols or (family, symbols) in settled:
                    continue
                is_literal = all(isinstance(symbol, str) for symbol in symbols)
                if constant is False or family in _NAMES or (is_literal and category == "date"):
                    settled.add((family, symbols))
                if constant is not False:
                    yield Rule(category, symbols, action, constant)

    def _triggers(self) -> set[str]:
        """For each rule of words alone, its rarest word, unless another is a trigger already."""
        triggers = set(self.spelled.triggers)
        phrases = [
            [word for word in rule.symbols if isinstance(word, str)]
            for rule in self.phrasal
            if _can_stand_alone(rule)
            if all(isinstance(symbol, str) for symbol in rule.symbols)
        ]
        frequency = collections.Counter(s for rule in self.phrasal for s in rule.symbols)
        for words in sorted(phrases, key=len):
            if triggers.isdisjoint(words) and not any(map(str.isdecimal, words)):
                triggers.add(min(words, key=lambda word: (len(word) < 2, frequency[word])))
        return triggers


def _can_stand_alone(rule: Rule) -> bool:
    is_meridiem = rule.category == "period" and "meridiem" in rule.constant
    is_joiner = rule.category.startswith("range_") or rule.category == "either_or"
    return not (is_meridiem or is_joiner or rule.category.endswith(_NEVER_ALONE))


def _merged_tables(names: list[str]) -> dict[str, dict[str, Any]]:
    """The entries of a later table replace those of an earlier one, and come before the rest."""
    merged: dict[str, dict[str, Any]] = {}
    for name in names:
        file = importlib.resources.files(__package__) / "idioms" / f"{name}.toml"
        if file.is_file():
            for section, entries in tomllib.loads(file.read_text(encoding="utf-8")).items():
                merged[section] = entries | merged.get(section, {}) | entries
    return merged
