"""Learns each typed slot's conventions: whether "at 7" is evening, which Friday is "next".

The grammar lists a mention's readings, each with the choices that it assumes. The choices are
hidden variables. A slot takes those under which the most examples come out right, found by
coordinate ascent. Where its ambiguous examples are silent, its other values decide: a slot whose
times are all "pm" takes "at 7" for the evening. Then come other slots' examples, and last the
language's defaults.
"""

import datetime
import itertools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hvparse.semantic.data.forms import Form
from hvparse.semantic.data.mentions import JOINED, RANGE, Mention
from hvparse.text.tokens import Span
from hvparse.trees.utterance import Now
from hvparse.values import BARE, CONVENTIONS, Money, Reading

_CHOICES = {**CONVENTIONS, RANGE: ("shared", "apart")}
# How often a default is what was meant, where no example has shown it and the choice matters.
_PRIORS = {"meridiem": 0.7, "next_weekday": 0.75, "date_order": 0.85}
_USUAL_PRIOR = 0.95
_PRIOR_WEIGHT = 2.0  # In examples.
_SETTLED = 0.9
_ROUNDS = 2

WITHOUT_NOW = frozenset(["meridiem", "meridiem_of_digits", "date_order", "decimal_mark", RANGE])
"""The conventions that an example can decide without saying when it was said."""
BY_THE_CLOCK = frozenset(
    itertools.product(["meridiem", "meridiem_of_digits"], ["soonest", "latest"])
)
"""The choices that an example cannot confirm unless its `now` has a time of day."""

Observation = Sequence[tuple[Mapping[str, str], bool]]
"""For each reading of a mention, the default first: its choices, and whether it was right."""


class Conventions(NamedTuple):
    """How training has used a typed slot."""

    choices: Mapping[str, str] = {}
    """The choice for each convention that mattered to some example."""
    rivals: Mapping[str, Mapping[str, float]] = {}
    """For each unsettled convention and choice: the probability that it is not what is meant."""
    decided: Sequence[str] = ()
    """The conventions that the slot's own examples have decided."""
    mentions: Sequence[str] = ()
    """The kinds of mention that it has taken, as `kind_of` and `inside_kind` name them."""
    ends: Sequence[str] = ()
    """The ends of a range that it has been: "from", "to", or both."""
    repeats: bool = False
    """Whether one parent has had it twice."""
    own_root: bool = False
    """Whether it is always the only child of a root among others, as in `inform(time=…)`."""
    currency: str | None = None
    """The currency of all its amounts, if they had one that its values leave out."""
    modifiers: Sequence[str] = ()
    """Those that its values have had: a sign, a zone, a stretch, or a word such as "by"."""


def kind_of(mention: Mention) -> str:
    if mention.role == JOINED:
        return str(JOINED)
    return f"latent {mention.type}" if mention.latent else mention.type


def dropped_currency(form: Form, mention: Mention) -> str | None:
    """The currency that a mention says, if the form writes only the amount."""
    is_amount_alone = form.type == "money" and form.style in ("amount", "cents")
    reading = mention.reading(None, "money", {}) if is_amount_alone else None
    return reading.said.get("currency") if reading else None


def modifiers_in(reading: Reading, form: Form, now: Now | None) -> list[str]:
    """What a reading says that is unusual for its type, or that the form cannot keep."""
    value = reading.value
    if isinstance(value, datetime.timedelta | Money):
        amount = value.amount if isinstance(value, Money) else value.total_seconds()
        return ["negative"] if amount < 0 else []
    found = []
    # A form that writes a day would give only the first of "next week".
    if reading.until or reading.grain in ("week", "month", "quarter", "year"):
        found.append("stretch")
    can_convert = isinstance(now, datetime.datetime) and now.tzinfo is not None
    is_absolute = form.style.endswith(("x", "'Z'", "Unix time"))
    if "zone" in reading.said and not (can_convert or is_absolute):
        found.append("zone")
    return found


def mention_around(span: Span, mentions: Sequence[Mention]) -> Mention | None:
    """The date, time, duration or price that a number at this span is part of."""
    for mention in mentions:
        is_around = mention.start <= span[0] and span[1] <= mention.end
        if is_around and not mention.latent and mention.type not in BARE:
            return mention
    return None


def inside_kind(whole: Mention) -> str:
    return f"part of a {whole.type}"


def learn_conventions(
    own: Sequence[Observation], hints: Sequence[Observation], others: Sequence[Observation]
) -> Conventions:
    """From a slot's `own` ambiguous mentions, `hints` from its other values, and other slots'."""
    groups = [_by_convention(own), _by_convention(hints), _by_convention(others)]
    choices: dict[str, str] = {}

    def outcomes(name: str, choice: str | None) -> list[list[bool]]:
        """[group, observation that the convention bears on]: whether it comes out right."""
        trial = {**choices, name: choice} if choice else choices
        return [[_is_right(each, trial) for each in group[name]] for group in groups]

    for name in [*_CHOICES] * _ROUNDS:
        if default := _default_of(name, groups):
            # Between equals: one that needs no clock, the default, and an hour as it was written.
            options = sorted(
                _CHOICES[name],
                key=lambda c: ((name, c) in BY_THE_CLOCK, c != default, c != "as written"),
            )
            choices[name] = max(options, key=lambda choice: list(map(sum, outcomes(name, choice))))

    rivals: dict[str, dict[str, float]] = defaultdict(dict)
    decided = set()
    for name in _CHOICES:
        chosen = outcomes(name, None)
        prior = _PRIOR_WEIGHT * _PRIORS.get(name, _USUAL_PRIOR)
        for option in _CHOICES[name]:
            rival = outcomes(name, option)
            if rival[:2] != chosen[:2]:
                decided.add(name)
            wins, losses = _wins_and_losses(chosen, rival)
            probability = (wins + prior) / (wins + losses + _PRIOR_WEIGHT)
            if probability < _SETTLED and option != choices.get(name):
                rivals[name][option] = round(probability, 3)
    return Conventions(choices, dict(rivals), sorted(decided))


def _by_convention(observations: Sequence[Observation]) -> Mapping[str, list[Observation]]:
    groups = defaultdict(list)
    for observation in observations:
        for name in {name for choices, _ in observation for name in choices}:
            groups[name].append(observation)
    return groups


def _is_right(observation: Observation, choices: Mapping[str, str]) -> bool:
    """Of the first reading that goes against the fewest of these choices."""

    def departures(reading: tuple[Mapping[str, str], bool]) -> int:
        return sum(choices.get(name, choice) != choice for name, choice in reading[0].items())

    return min(observation, key=departures)[1]


def _wins_and_losses(chosen: list[list[bool]], rival: list[list[bool]]) -> tuple[int, int]:
    """In the first group where the two differ."""
    for ours, theirs in zip(chosen, rival, strict=True):
        if differing := [one for one, other in zip(ours, theirs, strict=True) if one != other]:
            return differing.count(True), differing.count(False)
    return 0, 0


def _default_of(name: str, groups: Sequence[Mapping[str, list[Observation]]]) -> str | None:
    firsts = (observation[0][0] for group in groups for observation in group[name])
    return next((choices[name] for choices in firsts if name in choices), None)
