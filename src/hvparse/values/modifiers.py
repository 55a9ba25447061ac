"""The words beside a value that change what it says: "by 20", "5 more", "at least 3", "10 miles".

They are no part of the value, but a slot that never met one cannot be trusted to express it.
"""

import functools

import babel

from hvparse.values.templates import Templates

UNIT = "unit "
"""The start of a unit's name, as in "unit length-mile"."""
_QUANTITIES = ("length-", "mass-", "volume-", "temperature-", "speed-", "digital-")
_OTHER_UNITS = ("concentr-percent", "angle-degree")
_REACH = 30  # Letters.
_PUNCTUATION = ".,;:!?"

_Table = dict[str, str]
"""From templates to names. Those that mean the same share a name."""
_Phrases = dict[str, list[tuple[list[str], str]]]
"""By the word nearest to the value: each phrase's words going outwards, and its name."""


class Modifiers:
    def __init__(self, locale: babel.Locale, before: _Table, inside: _Table, after: _Table) -> None:
        self._locale = locale
        self._before = _indexed([(words[::-1], name) for words, name in _expanded(before)])
        self._inside = {words[0]: name for words, name in _expanded(inside)}
        self._after = _indexed(_expanded(after))

    def around(self, text: str, start: int, end: int, with_units: bool) -> list[str]:
        """The names of those beside a span, or inside it as in "5 more minutes"."""
        before = text[max(start - _REACH, 0) : start].lower().split()[::-1]
        after = text[end : end + _REACH].lower().split()
        names = [_opening(before, self._before), _opening(after, self._after)]
        names += [self._inside.get(word, "") for word in text[start:end].lower().split()[1:]]
        if with_units:
            names.append(_opening(after, self._units))
        return [name for name in names if name]

    @functools.cached_property
    def _units(self) -> _Phrases:
        phrases = []
        # Babel has no public way to the units.
        for unit, widths in self._locale._data["unit_patterns"].items():
            if unit.startswith(_QUANTITIES) or unit in _OTHER_UNITS:
                for width in ("long", "short"):
                    for pattern in widths.get(width, {}).values():
                        name = pattern.removeprefix("{0}").strip().lower()
                        is_other_word = name == "in" or (len(name) == 1 and name.isalpha())
                        if pattern.startswith("{0}") and not is_other_word:
                            phrases.append((name.split(), UNIT + unit))
        return _indexed(phrases)


def _expanded(table: _Table) -> list[tuple[list[str], str]]:
    templates = Templates({}, str.split)
    return [
        (list(map(str, words)), name)
        for template, name in table.items()
        for words in templates.expand(template)
    ]


def _indexed(phrases: list[tuple[list[str], str]]) -> _Phrases:
    index: _Phrases = {}
    for words, name in sorted(phrases, key=lambda phrase: -len(phrase[0])):
        if words:
            index.setdefault(words[0], []).append((words, name))
    return index


def _opening(words: list[str], phrases: _Phrases) -> str:
    """The name of the longest phrase that the words start with, or ""."""
    for own, name in phrases.get(words[0].rstrip(_PUNCTUATION), ()) if words else ():
        if [word.rstrip(_PUNCTUATION) for word in words[: len(own)]] == own:
            return name
    return ""
