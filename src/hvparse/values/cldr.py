"""A language's rules from the Unicode Common Locale Data Repository, as Babel holds it.

They take the form of an idiom table: for each construction, templates and their constants.
"""

import collections
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import babel
import babel.core

from hvparse.text.locales import decimal_mark, region_of
from hvparse.values.date_patterns import entries_of_patterns
from hvparse.values.digits import DigitFormats
from hvparse.values.parts import UNITS
from hvparse.values.spelled import SpelledNumbers
from hvparse.values.templates import Entry, literal

_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_WIDTHS = ("", "-short", "-narrow")
_COUNTS = {"one": 1, "two": 2}  # Patterns for these may leave the number out, as Arabic's dual.
_MEASURES = (
    *("concentr-percent", "angle-degree", "length-kilometer", "length-meter", "length-mile"),
    *("mass-kilogram", "mass-gram", "volume-liter"),
)
_MAJOR_CURRENCIES = ("USD", "EUR", "GBP", "JPY", "CNY", "INR", "CHF", "RUB", "MXN")


def digit_formats(locale: babel.Locale) -> DigitFormats:
    def order(pattern: str) -> str:
        letters = re.findall("[dMy]", re.sub("'.*?'", "", pattern))
        return "".join(dict.fromkeys(letters)).lower()

    whole = order(locale.date_formats["short"].pattern)
    time = re.sub("'.*?'", "", locale.time_formats["short"].pattern)
    symbols = locale.number_symbols["latn"]
    return DigitFormats(
        decimal_mark=decimal_mark(locale),
        groups_by_spaces=symbols["decimal"] == "," or symbols["group"].isspace(),
        date_order=whole if whole in ("dmy", "mdy", "ymd", "ydm") else "dmy",
        day_first=order(locale.datetime_skeletons["Md"].pattern) == "dm",
        time_separator="." if ".m" in time else ":",
        has_24_hours="H" in time,
    )


def abbreviations(locale: babel.Locale) -> set[str]:
    """Short names, which people may write with a full stop although CLDR does not."""
    names = [*_names(locale.months), *_names(locale.days)]
    return {name for _, name, is_short in names if is_short}


def entries(
    locale: babel.Locale, spelled: SpelledNumbers, weak: set[str] | None
) -> Iterator[Entry]:
    """`weak` are the names of months and weekdays that are other words too; else all short ones."""
    # Babel has no public way to the units, or to the relative dates without formatting each.
    data = locale._data
    yield from _numbers(locale, spelled)
    for section, calendar in (("month", locale.months), ("weekday", locale.days)):
        for number, name, is_short in _names(calendar):
            bare = name.lower().rstrip(".")
            is_weak = (
                is_short and len(bare) <= 3 and not bare[0].isdecimal()
                if weak is None
                else bare in weak
            )
            yield Entry(
                section, literal(name), {section: number} | ({"latent": True} if is_weak else {})
            )
    yield from _units(data["unit_patterns"])
    yield from _measures(data["unit_patterns"])
    yield from _relative_dates(data["date_fields"])
    yield from _inflected_weekdays(locale, data["date_fields"])
    yield from _day_periods(locale, data["date_fields"]["day"].get("relative", {}).values())
    yield from _quarters(locale)
    disjunction = re.sub(r"\{.\}", " ", locale.list_patterns["or"].get("2", ""))
    yield Entry("either_or", literal(disjunction), True)
    yield from _spaced_dates(digit_formats(locale))
    yield from entries_of_patterns(locale)
    yield from _currencies(locale, data["currency_names_plural"])


def word_classes(locale: babel.Locale, spelled: SpelledNumbers) -> dict[str, str]:
    glue = locale._data.get("datetime_formats_relative", {}).values()
    between = [
        found[1].replace("'", " ").strip(" ,")
        for pattern in [*glue, *locale.datetime_formats.values()]
        if (found := re.search(r"\{1\}(.*)\{0\}", str(pattern)))
    ]
    conjunction = re.sub(r"\{.\}", " ", locale.list_patterns["standard"].get("2", ""))
    classes = {
        "point": spelled.point_words,
        "and": [conjunction] if any(map(str.isalpha, conjunction)) else [],
        "at": between,
    }
    return {
        name: "|".join(sorted({literal(w) for w in words if w.strip(",،፣")}))
        for name, words in classes.items()
    }


def _with_number(pattern: str, slot: str = "{number}") -> str:
    return f" {slot} ".join(map(literal, pattern.split("{0}")))


def _as_suffix(word: str) -> str:
    """A lone letter counts only straight after digits: "2a" may be an ordinal, but not "2 a 3"."""
    word = word.strip()
    is_letter = len(word.rstrip(".")) == 1 and (word.lower() != word.upper() or word in "ºª")
    return f"~{word.rstrip('.').lower()}" if is_letter else literal(word)


def _numbers(locale: babel.Locale, spelled: SpelledNumbers) -> Iterator[Entry]:
    for pattern in sorted(spelled.negatives):
        yield Entry("number", _with_number(pattern), -1)
        yield Entry("negative_duration", _with_number(pattern, "{duration}"), True)
    for name, scale in spelled.scales.items():
        yield Entry("scale", literal(name), scale)
    for width, section in (("long", "scale"), ("short", "scale_symbol")):
        for patterns in locale.compact_decimal_formats.get(width, {}).values():
            for size, pattern in patterns.items():
                found = re.fullmatch(r"0\s*([^0]+)", pattern.pattern.replace("'", ""))
                if found and not _as_suffix(found[1]).startswith("~"):
                    yield Entry(section, literal(found[1]), int(size))
    if "{0}." in spelled.digit_ordinals or "d." in locale.date_formats["long"].pattern:
        yield Entry("weak_ordinal", "<digits> .", 1)
    for pattern in sorted(spelled.digit_ordinals - {"{0}."}):
        if pattern.startswith("{0}"):
            yield Entry("ordinal_mark", _as_suffix(pattern[3:]), True)
        else:
            yield Entry("ordinal", _with_number(pattern, "<digits>"), 1)


def _names(calendar: Any) -> Iterator[tuple[int, str, bool]]:
    """The number of each month or weekday, a name for it, and whether that is cut short."""
    seen: set[str] = set()
    for width in ("wide", "abbreviated"):
        for context in ("format", "stand-alone"):
            for number, name in calendar[context][width].items():
                if name not in seen and not name.isdecimal():
                    seen.add(name)
                    yield number, name, width != "wide"


def _units(units: Mapping[str, Any]) -> Iterator[Entry]:
    seen = set()
    for width, section in (("long", "unit"), ("short", "unit_symbol"), ("narrow", "unit_symbol")):
        for unit in reversed(UNITS):  # So that "m" is a minute, and no month.
            for count, pattern in units.get(f"duration-{unit}", {}).get(width, {}).items():
                if count == "per" or pattern in seen or not any(map(str.isalpha, pattern)):
                    continue
                seen.add(pattern)
                if pattern.startswith("{0}"):
                    yield Entry(section, _as_suffix(pattern[3:]), {unit: 1})
                elif "{0}" in pattern:
                    yield Entry("duration", _with_number(pattern), {unit: 1})
                elif count in _COUNTS and width == "long":
                    yield Entry("duration", literal(pattern), {unit: _COUNTS[count]})


def _measures(units: Mapping[str, Any]) -> Iterator[Entry]:
    for name in (*_MEASURES, "duration-night"):
        for count, pattern in units.get(name, {}).get("long", {}).items():
            word = pattern.removeprefix("{0}").strip()
            if count == "per" or "{0}" not in pattern or "{0}" in word:
                continue
            if name == "duration-night":
                yield Entry("nights", _with_number(pattern), {"day": 1})
            elif len(word) > 1 or not word.isascii():
                yield Entry("measure", literal(word), True)


def _relative_dates(fields: Mapping[str, Any]) -> Iterator[Entry]:
    for unit in ("day", "week", "month", "quarter", "year"):
        for width in _WIDTHS:
            for offset, name in fields.get(unit + width, {}).get("relative", {}).items():
                yield Entry("date", literal(name), {f"{unit}_offset": offset})
    for weekday, key in enumerate(_WEEKDAYS):
        for step, name in fields.get(key, {}).get("relative", {}).items():
            yield Entry("date", literal(name), {"weekday": weekday, "step": step})
    if now := fields["second"].get("relative", {}).get(0):
        yield Entry("date", literal(now), {"shift": {"second": 0}})
    for tense, sign, name in (("future", 1, "later"), ("past", -1, "earlier")):
        frames = []
        for unit in UNITS:
            for count, pattern in fields[unit].get(tense, {}).items():
                if pattern[0] in "+-":  # CLDR's stand-in, where a language has no pattern.
                    continue
                if "{0}" in pattern:
                    frames.append((unit, *pattern.split("{0}")))
                    yield Entry("counted_shift", _with_number(pattern), {unit: sign})
                elif count in _COUNTS:
                    yield Entry("counted_shift", literal(pattern), {unit: sign * _COUNTS[count]})
        yield from _shift_frame(frames, name)


def _inflected_weekdays(locale: babel.Locale, fields: Mapping[str, Any]) -> Iterator[Entry]:
    """The phrase for "next Friday" has the name in the case that "on Friday" takes."""
    for weekday, key in enumerate(_WEEKDAYS):
        name = locale.days["stand-alone"]["wide"][weekday].lower()
        for word in fields.get(key, {}).get("relative", {}).get(1, "").lower().split():
            if len(name) > 4 and word.startswith(name[:-2]) and len(word) >= len(name):
                yield Entry("weekday", literal(word), {"weekday": weekday})


def _shift_frame(frames: list[tuple[str, ...]], name: str) -> Iterator[Entry]:
    """What "in {0} hours" and "in {0} days" share goes around any duration."""
    if not frames:
        return
    prefix = collections.Counter(frame[1].strip() for frame in frames).most_common(1)[0][0]
    ends = [
        frame[2].split() if " " in frame[2].strip() else list(frame[2][-1:]) for frame in frames
    ]
    suffix, count = collections.Counter("".join(end[-1:]) for end in ends).most_common(1)[0]
    if count < len(frames) * 0.8 or (prefix and len(suffix) == 1):
        suffix = ""
    if prefix or suffix:
        yield Entry("date", f"{literal(prefix)} {{duration:{name}}} {literal(suffix)}", {})
        for unit, before, after in frames:
            word = after.removesuffix(suffix).strip()
            if before.strip() == prefix and after.endswith(suffix) and word:
                yield Entry("unit_symbol", _as_suffix(word), {unit: 1})


def _day_periods(locale: babel.Locale, day_names: Iterable[str]) -> Iterator[Entry]:
    taken = {name.lower() for name in day_names}  # "Morgen" and "mañana" are tomorrow.
    rules = locale._data.get("day_period_rules", {}).get(None, {})
    for context in ("format", "stand-alone"):
        for width in ("wide", "abbreviated"):
            for key, name in locale.day_periods[context][width].items():
                if name.lower() in taken:
                    continue
                taken.add(name.lower())
                rule: Mapping[str, int] = next(iter(rules.get(key, ())), {})
                if key in ("am", "pm"):
                    yield Entry("period", literal(name), {"meridiem": key})
                elif key in ("noon", "midnight"):
                    noon = {"hour": 12, "meridiem": "pm"}
                    yield Entry("time", literal(name), noon if key == "noon" else {"hour": 24})
                    yield Entry(
                        "period", literal(name), {"period": (11, 15) if key == "noon" else (23, 25)}
                    )
                elif "from" in rule:
                    first = rule["from"] // 3600
                    last = rule["before"] // 3600
                    period: dict[str, Any] = {"period": (first, last + 24 * (last <= first))}
                    if context == "stand-alone":  # A noun, which may be counted: "1 день".
                        period["latent"] = True
                    yield Entry("period", literal(name), period)


def _spaced_dates(formats: DigitFormats) -> Iterator[Entry]:
    """Dates as a speech recogniser writes them, with spaces for separators: "14 3 2026"."""
    fields = ["<cardinal_day>", "<month_number>"]
    first, second = fields if formats.day_first else reversed(fields)
    yield Entry("date", f"{first} {second} <year>|<year> <month_number> <cardinal_day>", {})
    yield Entry("date", f"{first} (- {second}|{second} [<short_year>])", {"latent": "always"})


def _quarters(locale: babel.Locale) -> Iterator[Entry]:
    for width in ("wide", "abbreviated"):
        for quarter, name in locale.quarters["format"][width].items():
            if any(map(str.isalpha, name)):
                yield Entry("date", literal(name), {"quarter": quarter})


def _currencies(locale: babel.Locale, plurals: Mapping[str, Any]) -> Iterator[Entry]:
    """A name or symbol that several currencies share goes to the region's, or else a major one."""
    preferred = [*currencies_of(region_of(locale)), *_MAJOR_CURRENCIES]
    regions = babel.core.get_global("territory_currencies")
    codes = dict.fromkeys(
        [*preferred, *sorted(c for region in regions for c in currencies_of(region))]
    )
    names = {
        code: list(
            dict.fromkeys(
                filter(None, [locale.currencies.get(code), *plurals.get(code, {}).values()])
            )
        )
        for code in codes
    }
    frequency = collections.Counter(
        word for some in names.values() for word in {w for name in some for w in _words(name)}
    )
    for code in codes:
        symbol = locale.currency_symbols.get(code, code)
        if symbol != code and (code in preferred or not symbol.isalpha()):
            yield Entry("currency_symbol", literal(symbol), code)
        yield Entry("currency_symbol", code.lower() if code in preferred else f"^{code}", code)
        for name in names[code]:
            yield Entry("currency_symbol", literal(name), code)
            if code in preferred:  # The noun alone: "dollars", of "US dollars".
                noun = max(reversed(_words(name)), key=frequency.__getitem__)
                yield Entry("currency", literal(noun), code)
    for symbol, code in (("$", "USD"), ("£", "GBP"), ("¥", "JPY")):
        yield Entry("currency_symbol", symbol, code)


def currencies_of(region: str) -> list[str]:
    history = babel.core.get_global("territory_currencies").get(region, ())
    return [code for code, _, end, is_tender in history if is_tender and end is None]


def _words(name: str) -> list[str]:
    return name.lower().replace("-", " ").split()
