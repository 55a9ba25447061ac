"""Finding the examples whose meanings are most likely wrong."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hvparse.semantic.decoder import Decoder
from hvparse.trees.examples import Example, Result

_READINGS = 20
_LEAST = 1e-6


class Suspect(NamedTuple):
    example: Example
    result: Result
    """What the parser makes of its text."""
    doubt: float
    """The log of how much likelier the parser finds that than the example's own meaning."""


def find_suspects(
    decoder: Decoder, examples: Sequence[Example], results: Iterable[Result]
) -> list[Suspect]:
    ordered = decoder.reader.model.settings.ordered
    disputed = [
        (example, result)
        for result, example in zip(results, examples, strict=True)
        if result.confidence and not result.meaning.matches(example.meaning, ordered=ordered)
    ]
    closer_looks = decoder.parse((example.text for example, _ in disputed), _READINGS)
    suspects = []
    for (example, result), look in zip(disputed, closer_looks, strict=True):
        own = [c for m, c in look.alternatives if m.matches(example.meaning, ordered=ordered)]
        # A meaning that is not listed is no likelier than the last that is.
        bound = min((confidence for _, confidence in look.alternatives), default=0.0)
        doubt = math.log(result.confidence / max(own[0] if own else bound, _LEAST))
        suspects.append(Suspect(example, result, doubt))
    return sorted(suspects, key=lambda suspect: -suspect.doubt)
