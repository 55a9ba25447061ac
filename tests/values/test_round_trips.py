"""Whatever unicode-rbnf spells and Babel formats reads back.

HVPARSE_ALL_LANGUAGES=1 tries every language that Babel has, and not a sample of the smaller ones.
"""

import datetime
import os
import random

import babel.dates
import babel.localedata
import babel.numbers
import pytest
from unicode_rbnf.engine import FormatPurpose, NoRuleForNumberError, RbnfEngine

from hvparse import find_values

NOW = datetime.datetime(2026, 3, 10, 9, 30)
SPELLED = RbnfEngine.get_supported_languages()
REGIONS = ["zh_TW", "en_GB", "en_CA", "fr_CA", "es_MX", "ar_EG"]
OTHERS = sorted(
    {name for name in babel.localedata.locale_identifiers() if "_" not in name} - {*SPELLED, "root"}
)
if not os.environ.get("HVPARSE_ALL_LANGUAGES"):
    OTHERS = OTHERS[::25]

# unicode-rbnf itself misspells these: it gives 10,000th as Hungarian's "one thousand", and drops
# the digits of Russian decimals. For each language, the numbers that it still spells rightly.
SPELLED_RIGHTLY = {
    **dict.fromkeys(["kk", "ky", "pl", "ru"], lambda number, purpose: number % 1 == 0),
    **dict.fromkeys(["hu", "it", "vec"], lambda n, purpose: n < 1001 or purpose.name == "CARDINAL"),
    **dict.fromkeys(["ff", "lt", "zu"], lambda number, purpose: number < 10_000),
    "sl": lambda number, purpose: number < 3000,
    "ga": lambda number, purpose: number < 100_000,  # Rightly spelled beyond, but not read.
}
# Their formats are other things too: a time, a range, or, but for an accent, another month.
UNREAD_DATES = {"blo", "dyo", "dz", "nds", "shn"}


def values(text, language, kind):
    return [found.value for found in find_values(text, language, NOW, [kind])]


def spellings(engine, number, purpose):
    try:
        written = engine.format_number(number, purpose).text_by_ruleset.values()
    except (NoRuleForNumberError, ValueError):
        return []
    return sorted({spelling.strip() for spelling in written} - {""})


def check_numbers(language, rng):
    engine = RbnfEngine.for_language(language)
    is_right = SPELLED_RIGHTLY.get(language, lambda number, purpose: True)
    wholes = [
        1,
        1000,
        1500,
        2000,
        5000,
        *(rng.randrange(1, 10**size) for size in (1, 2, 2, 3, 4, 6, 8)),
    ]
    cases = [(number, FormatPurpose.CARDINAL, "number") for number in [*wholes, 0, -21, 3.25]]
    cases += [(number, FormatPurpose.ORDINAL, "ordinal") for number in wholes[5:10]]
    for number, purpose, kind in cases:
        if is_right(number, purpose):
            every = spellings(engine, number, purpose)
            for spelling in rng.sample(every, min(len(every), 3)):
                assert values(spelling, language, kind) == [number], spelling


def check_formats(language, rng):
    for width in ("short", "medium", "long", "full"):
        day = datetime.date(2001, 1, 1) + datetime.timedelta(rng.randrange(15_000))
        written = babel.dates.format_date(day, width, language)
        assert language in UNREAD_DATES or values(written, language, "date") == [day], written
    for width in ("short", "medium"):
        time = datetime.time(rng.randrange(24), rng.randrange(60), 7 * (width == "medium"))
        written = babel.dates.format_time(time, width, locale=language)
        assert language == "nds" or values(written, language, "time") == [time], written
    written = babel.numbers.format_decimal(-1234567.5, locale=language)
    if language != "tok":  # It groups digits in twos, by plain spaces.
        assert values(written, language, "number") == [-1234567.5], written


@pytest.mark.parametrize("language", [*SPELLED, *REGIONS, *OTHERS])
def test_numbers_dates_and_times_read_back(language):
    rng = random.Random(language)
    if language in SPELLED:
        check_numbers(language, rng)
    check_formats(language, rng)


@pytest.mark.parametrize("language", ["en", "de", "fr", "es", "it", "pt", "nl", "ru", "zh", "ja"])
def test_every_small_number_and_relative_date_reads_back(language):
    engine = RbnfEngine.for_language(language)
    for number in range(102):
        assert values(engine.format_number(number).text, language, "number") == [number]
    for days in (-3, 2, 5, 21):
        shift = datetime.timedelta(days)
        written = babel.dates.format_timedelta(
            shift, "day", threshold=99, add_direction=True, locale=language
        )
        assert values(written, language, "date") == [NOW.date() + shift], written
