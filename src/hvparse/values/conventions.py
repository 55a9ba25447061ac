"""The choices that an ambiguous value leaves open, and how to go through all of them."""

from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

_MERIDIEMS = ("soonest", "daytime", "as written", "pm", "late", "latest")

CONVENTIONS: dict[str, tuple[str, ...]] = {
    "meridiem": _MERIDIEMS,
    "meridiem_of_digits": ("as written", *(name for name in _MERIDIEMS if name != "as written")),
    "direction": ("future", "past", "nearest", "current"),
    "same_weekday": ("another week", "today"),
    "next_weekday": ("next week", "soonest"),
    "last_weekday": ("latest", "last week"),
    "week_start": ("monday", "sunday"),
    "wrong_weekday": ("keep the date", "keep the weekday"),
    "stretch": ("start", "end"),
    "date_order": ("day first", "month first", "year first"),
    "decimal_mark": (".", ","),
}
"""The first choice is the default, unless the language or the region has another."""

Choose = Callable[[str], str]
"""Gives the choice for a convention. A resolver asks only where the answer could matter."""
Outcome = TypeVar("Outcome")


def outcomes(
    resolve: Callable[[Choose], Outcome], preferred: Mapping[str, str]
) -> Iterator[tuple[Outcome, dict[str, str]]]:
    """What `resolve` gives under each combination of the choices that it asks for.

    The preferred choices come first, and then those that depart from them the least.
    """
    pending: list[dict[str, str]] = [{}]

    def choose(name: str) -> str:
        if name not in assumed:
            choices = CONVENTIONS[name]
            first = preferred[name] if preferred.get(name) in choices else choices[0]
            pending.extend(assumed | {name: other} for other in choices if other != first)
            assumed[name] = first
        return assumed[name]

    for assumed in pending:  # It grows meanwhile.
        yield resolve(choose), assumed
