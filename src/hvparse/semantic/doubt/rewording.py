"""Second parses of a text: with its typos corrected, or without its harmless words.

The words that are left out are overwritten with spaces, so that offsets hold for the text.
"""

import re
from collections.abc import Callable, Mapping, Sequence

from hvparse.semantic.doubt.checker import CheckedResults, Finding
from hvparse.semantic.doubt.findings import HARMLESS_WORDS
from hvparse.semantic.doubt.reporting import scale_confidences, stretches
from hvparse.trees.examples import Result
from hvparse.trees.meaning import Concept, Meaning
from hvparse.trees.utterance import Utterance

_PAUSE_BEFORE = " ,，、"
# Not the sign of -5, nor the point of .5.
_PAUSE_AFTER = re.compile(r"(?:[ ,，、…—]|[.–-](?!\d))*")
# A parse with "thanks" in a value must be this much surer than the one without, to be kept.
_SWALLOWED_MARGIN = 3.0
_CORRECTED = 0.95  # On the confidence of a parse of corrected words.


Parse = Callable[[Sequence[Utterance]], CheckedResults]
ParseCorrected = Callable[[Sequence[Utterance], Sequence[Mapping[str, str]]], CheckedResults]


def correct_typos(
    parse: ParseCorrected, utterances: Sequence[Utterance], checked: CheckedResults
) -> None:
    """Where an unsure text has a probable typo, keep the better parse: as typed or as meant."""
    results, findings, typos = checked
    corrected = parse([utterances[number] for number in typos], list(typos.values()))
    for position, (number, result) in enumerate(zip(typos, corrected.results, strict=True)):
        scale_confidences(result, _CORRECTED)
        if result.confidence > results[number].confidence:
            results[number] = result
        findings[number] = corrected.findings.get(position, [])


def drop_harmless_words(
    parse: Parse, utterances: Sequence[Utterance], checked: CheckedResults
) -> None:
    """Where harmless words may have swayed a parse, keep the better one: with or without them."""
    results, findings, _ = checked
    harmless = {
        number: found
        for number, own in findings.items()
        if (found := [finding for finding in own if finding.kind == HARMLESS_WORDS])
    }
    if not harmless:
        return
    plain = [
        utterances[number]._replace(text=_blanked(utterances[number].text, own))
        for number, own in harmless.items()
    ]
    for (number, own), result in zip(harmless.items(), parse(plain).results, strict=True):
        first = results[number]
        margin = _SWALLOWED_MARGIN if any(finding.weight for finding in own) else 1.0
        if result.meaning and result.confidence * margin > first.confidence:
            results[number] = _restored(result, first.text)


def _blanked(text: str, findings: list[Finding]) -> str:
    """The commas around a phrase go with it."""
    for finding in findings:
        start = len(text[: finding.start].rstrip(_PAUSE_BEFORE))
        pause = _PAUSE_AFTER.match(text, finding.end)
        end = pause.end() if pause else finding.end
        text = text[:start] + " " * (end - start) + text[end:]
    return text


def _restored(result: Result, text: str) -> Result:
    """The result of a blanked text, as that of the `text` itself."""

    def tidied(concept: Concept) -> Concept:
        if isinstance(concept.value, str) and "  " in concept.value:
            return concept._replace(value=" ".join(concept.value.split()))
        return concept._replace(children=tuple(map(tidied, concept.children)))

    result.text = text
    if "  " in str(result.meaning):
        result.meaning = Meaning(map(tidied, result.meaning))
    result.unexplained = stretches(text, [(start, end) for start, end, _ in result.unexplained])
    return result
