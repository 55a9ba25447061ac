"""Finding the examples whose meanings are most likely wrong."""

import json
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hvparse.errors import excerpt
from hvparse.semantic.results.pipeline import Pipeline
from hvparse.trees.examples import Alternative, Example, Result
from hvparse.trees.meaning import Meaning

_NBEST = 10
_LEAST = 1e-6
# A model half learns the wrong meanings that it was trained on, so a close rival is enough.
_LEAST_DOUBT = -2.0
_SETTLED = 0.9


class Suspect(NamedTuple):
    example: Example
    rival: Alternative
    """The parser's best other meaning for its text."""
    doubt: float
    """The log of how much likelier the parser finds that than the example's own meaning."""

    def __str__(self) -> str:
        given, parsed = (item.meaning or "nothing" for item in (self.example, self.rival))
        text = excerpt(self.example.text)
        return f"{self.example.source}: {text} has {given}, but may be {parsed}"

    def as_json(self) -> str:
        example = self.example
        rival = self.rival
        line = {"source": example.source, "text": example.text, "meaning": str(example.meaning)}
        found = {
            "parsed": str(rival.meaning),
            "confidence": round(rival.confidence, 4),
            "doubt": round(self.doubt, 2),
        }
        return json.dumps(line | found, ensure_ascii=False)


def find_suspects(
    pipeline: Pipeline, examples: Sequence[Example], results: Iterable[Result]
) -> list[Suspect]:
    def is_own(meaning: Meaning, example: Example) -> bool:
        return meaning.matches(example.meaning, ordered=pipeline.model.settings.ordered)

    unsettled = [
        example
        for result, example in zip(results, examples, strict=True)
        if result.confidence
        and not (result.confidence > _SETTLED and is_own(result.meaning, example))
    ]
    looks = pipeline.parse((e.utterance for e in unsettled), pipeline.request(_NBEST), jobs=None)
    suspects = []
    for example, look in zip(unsettled, looks, strict=True):
        parses = [Alternative(look.meaning, look.confidence), *look.alternatives]
        own = [parse for parse in parses if is_own(parse.meaning, example)]
        if rivals := [parse for parse in parses if parse not in own]:
            # A meaning that is not listed is no likelier than the last that is.
            chance = own[0].confidence if own else parses[-1].confidence * bool(look.alternatives)
            doubt = math.log(max(rivals[0].confidence, _LEAST) / max(chance, _LEAST))
            suspects.append(Suspect(example, rivals[0], doubt))
    return sorted((s for s in suspects if s.doubt > _LEAST_DOUBT), key=lambda s: -s.doubt)
