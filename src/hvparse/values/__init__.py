"""Numbers, ordinals, dates, times, durations and money, in any language.

    text -> lexer -> chart (rules from cldr and idioms/) -> ranges -> matches -> readings

A `Grammar` finds the matches of a text without knowing when it was said. A `Match` then gives its
readings for a `now`.
"""

from hvparse.values.conventions import CONVENTIONS
from hvparse.values.find import Value, find_values
from hvparse.values.grammar import Grammar
from hvparse.values.matches import TYPES, Match, longest
from hvparse.values.parts import SECONDS_IN
from hvparse.values.readings import Money, Reading
from hvparse.values.spans import BARE, TEMPORAL
from hvparse.values.zones import LOCAL_ZONE

__all__ = [
    "BARE",
    "CONVENTIONS",
    "LOCAL_ZONE",
    "SECONDS_IN",
    "TEMPORAL",
    "TYPES",
    "Grammar",
    "Match",
    "Money",
    "Reading",
    "Value",
    "find_values",
    "longest",
]
