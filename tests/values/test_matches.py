"""The interface that a parser uses: overlapping matches, their readings, and conventions."""

import datetime
import itertools
import pickle
import random

import pytest
from phrases import NOW

from hvparse import InputError, find_values
from hvparse.values import CONVENTIONS, TYPES, Grammar, longest
from hvparse.values.chart import ChartParser, Nonterminal, Rule

WORDS = """at on in the of to from between and next last half quarter past a one two twenty hundred
million 3 07 15 31 2026 3rd 1,500 7:30 3/4 - -5 $ % , . pm night tomorrow friday may february easter
weekend hours days month ago before after end dollars cents k noon pizza"""


def whole(text, language="en"):
    return next(m for m in Grammar.of(language).matches(text) if m.end - m.start == len(text))


@pytest.mark.parametrize(
    ("text", "convention", "choice", "meant"),
    [
        ("at 7", "meridiem", "soonest", "19:00:00"),
        ("at 7", "meridiem", "daytime", "07:00:00"),
        ("at 3", "meridiem", "as written", "03:00:00"),
        ("at 11", "meridiem", "pm", "23:00:00"),
        ("at 11", "meridiem", "late", "11:00:00"),
        ("at 7", "meridiem", "latest", "07:00:00"),
        ("March 3", "direction", "past", "2026-03-03"),
        ("Monday", "direction", "current", "2026-03-09"),
        ("Tuesday", "same_weekday", "today", "2026-03-10"),
        ("next Friday", "next_weekday", "soonest", "2026-03-13"),
        ("last Monday", "last_weekday", "last week", "2026-03-02"),
        ("Sunday next week", "week_start", "sunday", "2026-03-15"),
        ("Monday April 9", "wrong_weekday", "keep the weekday", "2029-04-09"),
        ("next 3 days", "stretch", "end", "2026-03-13"),
        ("05/04/2026", "date_order", "day first", "2026-04-05"),
        ("1.234", "decimal_mark", ",", "1234"),
    ],
)
def test_a_convention_picks_a_reading(text, convention, choice, meant):
    reading = whole(text).reading(NOW, conventions={convention: choice})
    assert str(reading.value) == meant
    assert reading.conventions[convention] == choice
    assert reading in whole(text).readings(NOW)


def test_what_is_not_ambiguous_assumes_nothing():
    for text in ("7 pm", "25/12/2026", "tomorrow", "1,234.5"):
        assert [reading.conventions for reading in whole(text).readings(NOW)] == [{}]


def test_with_no_now_only_absolute_values_are_known():
    values = {
        text: whole(text).reading().value for text in ("7 pm", "June 3 2026", "June 3", "in 1 hour")
    }
    assert list(values.values()) == [datetime.time(19), datetime.date(2026, 6, 3), None, None]
    assert whole("June 3").reading().said == {"month": 6, "day": 3}
    assert whole("in 1 hour").reading(NOW.date()).value is None


def test_a_bare_number_reads_as_what_is_expected():
    seven = whole("7")
    assert seven.type == "number"
    assert seven.reading(NOW, "time").value == datetime.time(19)
    assert seven.reading(NOW, "date").value == datetime.date(2026, 4, 7)
    assert seven.reading(NOW, "duration") is None


def test_matches_overlap_and_keep_their_offsets():
    text = "👍  so, 1 hour 5 minutes\tplease"
    spans = {text[m.start : m.end] for m in Grammar.of("en").matches(text) if not m.latent}
    assert spans == {"1", "1 hour", "1 hour 5 minutes", "5", "5 minutes"}


def test_an_impossible_value_is_a_match_with_no_reading():
    (match,) = Grammar.of("en").matches("31 February")
    assert (match.type, match.readings(NOW)) == ("date", [])


def test_types_narrow_what_is_found():
    text = "a table for 4 tomorrow at 7 pm"
    assert [found.value for found in find_values(text, now=NOW, types=["time"])] == [
        datetime.time(19)
    ]
    assert [found.text for found in find_values(text, now=NOW, types="number")] == ["4"]
    assert find_values("stay until the 21st", now=NOW, types=["date"])[0].value.day == 21
    assert find_values("at 7", now=NOW)[0].alternatives == [datetime.time(7)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"language": "klingon"}, "no language 'klingon'"),
        ({"language": "../en"}, "no language"),
        ({"language": None}, "no language"),
        ({"types": ["colour"]}, "no type 'colour'"),
        ({"now": "soon"}, "ISO 8601"),
        ({"text": b"7"}, "give a string"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        find_values(**{"text": "at 7"} | arguments)


def test_a_grammar_pickles_as_its_language():
    assert pickle.loads(pickle.dumps(Grammar.of("de-CH"))) is Grammar.of("de-CH")


def test_any_run_of_value_words_has_sound_matches():
    rng = random.Random(0)
    for _ in range(150):
        text = " ".join(rng.choices(WORDS.split(), k=rng.randrange(1, 8)))
        matches = Grammar.of("en").matches(text)
        for match, now in itertools.product(matches, (NOW, None)):
            assert 0 <= match.extent[0] <= match.start < match.end <= match.extent[1] <= len(text)
            assert match.types[0] == match.type and set(match.types) <= set(TYPES)
            for reading in (r for kind in match.types for r in match.readings(now, kind)):
                assert all(c in CONVENTIONS[name] for name, c in reading.conventions.items())
        plain = [match for match in matches if not match.role and not match.latent]
        assert covered(longest(plain)) == most_covered(plain, 0), text


def covered(matches):
    assert all(left.end <= right.start for left, right in itertools.pairwise(matches))
    return sum(match.end - match.start for match in matches)


def most_covered(matches, start):
    later = [match for match in matches if match.start >= start]
    return max((m.end - m.start + most_covered(later, m.end) for m in later), default=0)


@pytest.mark.parametrize(
    "unit", ["1 ", "on ", "a day after ", "minus ", "1-", "twenty", "1.", "to 5 "]
)
def test_matches_grow_only_with_the_length_of_the_text(unit):
    few, many = (len(Grammar.of("en").matches(unit * count + "7 pm")) for count in (150, 300))
    assert many <= 2.5 * few


def test_a_run_of_chinese_digits_is_no_one_number():
    """It can be bracketed in so many ways that parsing it as one would never end."""
    assert [found.value for found in find_values("一" * 60, "zh")] == [1] * 60


def test_the_chart_holds_every_derivation():
    """The values of a - b - c - ..., under every bracketing."""
    rules = [
        *(Rule("sum", (str(digit),), lambda constant: constant, digit) for digit in range(10)),
        Rule(
            "sum",
            (Nonterminal("sum", "a"), "-", Nonterminal("sum", "b")),
            lambda _, a, b: a - b,
            None,
        ),
    ]

    def by_brute_force(digits):
        splits = ((digits[:cut], digits[cut:]) for cut in range(1, len(digits)))
        return {a - b for x, y in splits for a in by_brute_force(x) for b in by_brute_force(y)} or {
            *digits
        }

    digits = random.Random(0).choices(range(10), k=6)
    chart = ChartParser(rules, longest_item=99).parse(list("-".join(map(str, digits))), {})
    for first, last in itertools.combinations(range(len(digits) + 1), 2):
        found = {value for end, value in chart[2 * first]["sum"] if end == 2 * last - 1}
        assert found == by_brute_force(digits[first:last])
