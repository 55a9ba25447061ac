"""Any text that the value grammar's own rules generate is read, as every type, at any `now`."""

import collections
import cProfile
import datetime
import zoneinfo

import pytest
from fuzzing import rounds

from hvparse.values import CONVENTIONS, Grammar, find_values

DIGITS = """
0 1 2 3 5 7 12 15 24 30 31 59 99 100 2026 07 00 0530 1.5 1,500 1.200 7:30 7,30 24:00 3/4 10.12
99999999999999999999 0:0 1/0 2026-03-01 9999-12-31 -5 ٣ ½
"""
NOWS = [
    None,
    datetime.date(2028, 2, 29),
    datetime.datetime(2026, 3, 29, 1, 30, tzinfo=zoneinfo.ZoneInfo("Europe/Oslo")),
    datetime.datetime(9999, 12, 31, 23, 59, tzinfo=datetime.UTC),
    datetime.datetime(1, 1, 1),
]
VALUES = ["date", "time", "datetime", "duration", "weak_duration", "money", "number", "ordinal"]
VALUES += ["negative_duration", "weak_money", "weak_number", "period"]
JOINERS = ["range_to", "range_from", "range_and", "either_or", "measure", "no_value", "zone"]


def generated(rules, category, chance, depth=0):
    is_number = category in ("integer", "number") and chance.random() < 0.7
    if is_number or category not in rules or depth > 4:
        return [chance.choice(DIGITS.split())]
    words = []
    for symbol in chance.choice(rules[category]).symbols:
        is_word = isinstance(symbol, str)
        words += [symbol] if is_word else generated(rules, symbol.category, chance, depth + 1)
    return words


@pytest.mark.parametrize("language", ["en", "de", "fr", "ru", "zh", "ar"])
def test_generated_text_is_read(language):
    grammar = Grammar.of(language)
    rules = collections.defaultdict(list)
    for rule in grammar._rules.phrasal:
        rules[rule.category].append(rule)
    for _, chance in rounds(40):
        categories = [chance.choice(some) for some in (VALUES, JOINERS + VALUES, VALUES)]
        words = [word for category in categories for word in generated(rules, category, chance)]
        text = chance.choice([" ", " ", " ", "", "-"]).join(words)
        print(text)
        found = find_values(text, language, chance.choice(NOWS[1:]))
        assert all(value.text == text[value.start : value.end] != "" for value in found)
        assert [value.start for value in found] == sorted({value.start for value in found})
        for match in grammar.matches(text):
            conventions = {name: chance.choice(choices) for name, choices in CONVENTIONS.items()}
            for kind in match.types:
                match.reading(chance.choice(NOWS), kind, conventions)
            grammar.modifiers.around(text, match.start, match.end, with_units=True)


def calls_to_read(text, language):
    """Counted, as a clock would vary from run to run."""
    with cProfile.Profile() as profile:
        find_values(text, language, NOWS[1])
    return sum(entry.callcount for entry in profile.getstats())


@pytest.mark.parametrize(
    ("language", "piece"),
    [
        *(("en", piece) for piece in ["1 - ", "1h", "one hundred ", "1 day after "]),
        ("zh", "一点"),
    ],
)
def test_the_work_grows_no_faster_than_the_text(language, piece):
    """Both texts are longer than the longest value, up to which the work may grow faster."""
    short, long = (calls_to_read(piece * times, language) for times in (100, 300))
    assert long < 3.5 * short
