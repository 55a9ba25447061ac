"""Rules from the CLDR patterns that format dates and times: "d 'de' MMMM", "H時mm分"."""

import re
from collections.abc import Iterator

import babel
import babel.dates
import regex

from hvparse.values.templates import Entry, literal

_SKELETON = re.compile(r"y?M{3,4}E*d?|y|d|yQ+|[aB]?[hH](ms?)?")
_SLOTS = {
    "year": "<year>",
    "month": "{month}",
    "month_number": "<month_number>",
    "day": "<day>",
    "weekday": "{weekday}",
    "hour": "<hour>",
    "minute": "<any_minute>",
    "second": "<any_second>",
    "period": "[{period}]",
    "date": "{date}",
    "time": "{time}",
}
_FIELDS = {
    **dict.fromkeys("Ec", "weekday"),
    **dict.fromkeys("hHkK", "hour"),
    **dict.fromkeys("aBb", "period"),
    **dict.fromkeys("zv", "zone"),
    **{"y": "year", "d": "day", "m": "minute", "s": "second", "Q": "date", "G": "era"},
}
# The lexer takes these for one token, which `digits` reads.
_NUMERIC_DATE = re.compile(r"<(day|month_number|year)>(?:\W?[-./] ?<(day|month_number|year)>){1,2}")
_NUMERIC_TIME = re.compile(r"<hour>[:.]<minute>(?:[:.]<second>)?")
_GLUED_TO_MONTH = regex.compile(r"([\p{L}\p{M}]*)<month>([\p{L}\p{M}]*)")


def entries_of_patterns(locale: babel.Locale) -> Iterator[Entry]:
    skeletons = locale.datetime_skeletons
    patterns = [*locale.date_formats.values(), *locale.time_formats.values()]
    patterns += [skeletons[key] for key in skeletons if _SKELETON.fullmatch(str(key))]
    marked = {_with_fields_marked(pattern.pattern) for pattern in patterns}
    marked |= {pattern.partition("<second>")[0] for pattern in marked}
    usual_time = locale.time_formats["short"].pattern
    for pattern in sorted(marked):
        is_24_hours = "H" in usual_time and pattern == _with_fields_marked(usual_time)
        if (found := _GLUED_TO_MONTH.search(pattern)) and any(found.groups()):
            # Hebrew's "in" and Basque's genitive make one word with the name.
            for names in locale.months["format"].values():
                for month, name in names.items():
                    if len(name) > 1:
                        yield Entry("month", literal(found[1] + name + found[2]), {"month": month})
            pattern = pattern.replace(found[0], " <month> ")
        is_time = "<hour>" in pattern or "<time>" in pattern
        has_words = any(map(str.isalpha, re.sub(r"<\w+>", "", pattern)))
        if has_words or (not is_time and pattern.count("<") > 1):
            constant = {"notation": "24 hours"} if is_24_hours else {}
            yield Entry("time" if is_time else "date", _template(pattern, locale), constant)


def _with_fields_marked(pattern: str) -> str:
    """The pattern with no quotes, and each field as its name in angle brackets."""
    pieces = []
    for _, piece in babel.dates.tokenize_pattern(pattern):
        if isinstance(piece, str):
            pieces.append(literal(piece))
        elif piece[0] in "ML":
            pieces.append("<month>" if piece[1] > 2 else "<month_number>")
        else:
            pieces.append(f"<{_FIELDS.get(piece[0], 'unknown')}>")
    marked = re.sub(",?<zone>,?", "", "".join(pieces))
    return _NUMERIC_TIME.sub("<time>", _NUMERIC_DATE.sub("<date>", marked))


def _template(marked: str, locale: babel.Locale) -> str:
    eras = "|".join(literal(names[1]) for names in locale.eras.values())
    pieces = []
    for at, piece in enumerate(re.split(r"<(\w+)>", marked.strip().rstrip(" .-"))):
        if at % 2:
            pieces.append(f"[{eras}]" if piece == "era" else _SLOTS.get(piece, "<unknown>"))
        elif any(map(str.isalpha, piece)):
            pieces.append(piece.strip("-").replace(",", " [,] "))
        elif piece.strip():
            pieces.append(f"[{piece}]")
    return " ".join(pieces)
