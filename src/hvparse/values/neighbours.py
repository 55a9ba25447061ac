"""The senses that a span's neighbours rule out: "at 5 percent" has no time, nor "good morning"."""

from hvparse.text.tokens import Span
from hvparse.values.chart import Cell
from hvparse.values.lexer import Token
from hvparse.values.spans import BARE, TEMPORAL, Sense

Spans = dict[Span, list[Sense]]
_CURRENCIES = ("currency", "currency_symbol")
TELLING_NEIGHBOURS = ("measure", "no_value", "no_hour", "negative_duration", *_CURRENCIES)


def counted_ends(spans: Spans, chart: list[Cell], tokens: list[Token]) -> dict[int, int]:
    """The ends of the numbers that count something, each with the end of its measure, if any."""
    counted = {end: end for cell in chart if "no_hour" in cell for end, _ in cell["no_hour"]}
    for (_, at), senses in spans.items():
        if senses[0].type != "number" or at == len(tokens):
            continue
        # A syllable, such as the 三 of 周三人多, counts nothing.
        if not tokens[at - 1].is_digits and tokens[at - 1].end == tokens[at].start:
            continue
        cell = chart[at]
        currency_ends = [end for name in _CURRENCIES for end, _ in cell.get(name, ())]
        if "measure" in cell:
            counted[at] = max(end for end, _ in cell["measure"])
        elif currency_ends and not any("number" in chart[end] for end in currency_ends):
            counted[at] = at  # Not in "at 7 $20".
    return counted


def without_false_senses(spans: Spans, chart: list[Cell], counted: dict[int, int]) -> Spans:
    def follows_a_number(at: int) -> bool:
        """Then a symbol may be that number's: "20 € 7 May"."""
        return any(end == at for end, _ in chart[at - 1].get("number", ()))

    in_set_phrases: set[int] = set()
    prices: set[int] = set()  # The starts of the numbers after a symbol: "$7.30 tomorrow".
    for start, cell in enumerate(chart):
        if "no_value" in cell:
            in_set_phrases.update(range(start, max(end for end, _ in cell["no_value"])))
        if "currency_symbol" in cell and "money" in cell and not follows_a_number(start):
            prices.update(end for end, _ in cell["currency_symbol"])
    in_measures = {at for start, end in counted.items() for at in range(start + 1, end + 1)}
    ends = {end for _, end in spans}
    kept = {}
    for (start, end), senses in spans.items():
        if end in counted:
            senses = [sense for sense in senses if sense.type in BARE]
        if start in ends and "negative_duration" in chart[start]:  # The dash of "2 -3 hours".
            senses = [sense for sense in senses if sense.type != "duration"]
        if start in prices:
            senses = [sense for sense in senses if sense.type not in TEMPORAL]
        if senses and start not in in_set_phrases and end not in in_measures:
            kept[start, end] = senses
    return kept
