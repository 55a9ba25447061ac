"""Second readings of a text: with typos corrected, without harmless words, or as several commands.

The words that a reading leaves out are overwritten with spaces, so its offsets hold for the text.
"""

import itertools
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from hvparse.semantic.doubt.accountant import Mark, Readings
from hvparse.semantic.doubt.marks import CUT, HARMLESS_WORDS
from hvparse.semantic.doubt.reporting import capped, scale_confidences, stretches
from hvparse.text.tokens import Span, words_of
from hvparse.trees.examples import Alternative, Result
from hvparse.trees.meaning import Concept, Meaning, outline
from hvparse.trees.utterance import Utterance

_PAUSE_BEFORE = " ,，、"
# Not the sign of -5, nor the point of .5.
_PAUSE_AFTER = re.compile(r"(?:[ ,，、…—]|[.–-](?!\d))*")
# A parse with "thanks" in a value must be this much surer than the one without, to be kept.
_SWALLOWED_MARGIN = 3.0
_CORRECTED = 0.95  # On the confidence of a parse of corrected words.
_MOST_CUTS = 6
_LONGEST_PART = 4  # In pieces between cuts.
_LEAST_PART = 0.3  # The confidence that each command needs.
# The log-odds of a split against the whole text sum its cuts' weights and these terms.
# All come from a logistic regression on eight corpora, with 3% of the texts made by joining two.
_PART_WEIGHT = 3.0  # On the log of each command's confidence.
_WHOLE_WEIGHT = -0.6  # On the log-odds of the whole text's confidence.
_SAME_LABEL = -1.1  # One command is often said in two clauses,
_MERGEABLE = -0.6  # and then they fill different slots.
_SHORTNESS = -5.5  # Over the number of words of the shortest command.
_CLEARLY_BETTER = 3.0  # At lower odds, the whole stands, though in doubt.
_LEAST_WHOLE, _MOST_WHOLE = 0.02, 0.98


Read = Callable[[Sequence[Utterance]], Readings]
ReadCorrected = Callable[[Sequence[Utterance], Sequence[Mapping[str, str]]], Readings]


def with_typos_corrected(read: ReadCorrected, utterances: Sequence[Utterance]) -> Readings:
    """Where an unsure text has a probable typo, the better of its parses as typed and as meant."""
    readings = results, _, typos = read(utterances, ())
    if typos:
        corrected = read([utterances[number] for number in typos], list(typos.values()))
        for position, (number, result) in enumerate(zip(typos, corrected.results, strict=True)):
            scale_confidences(result, _CORRECTED)
            if result.confidence > results[number].confidence:
                results[number] = result
            readings.marks[number] = corrected.marks.get(position, [])
    return readings


def without_harmless_words(read: Read, utterances: Sequence[Utterance]) -> Readings:
    """Where harmless words may have swayed a parse, the better of those with and without them."""
    readings = results, marks, _ = read(utterances)
    harmless = {
        number: found
        for number, own in marks.items()
        if (found := [mark for mark in own if mark.kind == HARMLESS_WORDS])
    }
    if not harmless:
        return readings
    plain = [
        utterances[number]._replace(text=_blanked(utterances[number].text, own))
        for number, own in harmless.items()
    ]
    for (number, own), result in zip(harmless.items(), read(plain).results, strict=True):
        first = results[number]
        margin = _SWALLOWED_MARGIN if any(mark.weight for mark in own) else 1.0
        if result.meaning and result.confidence * margin > first.confidence:
            results[number] = _restored(result, first.text)
    return readings


def with_several_commands(read: Read, utterances: Sequence[Utterance], nbest: int) -> list[Result]:
    """Each text as a whole, or as the commands between some of its cuts if that is likelier."""
    results, marks, _ = read(utterances)
    cuts = {
        number: found
        for number, own in marks.items()
        if (found := _likeliest_cuts(own, results[number]))
    }
    if not cuts:
        return results
    spans = {number: _parts(own, len(results[number].text)) for number, own in cuts.items()}
    parts = [
        utterances[number]._replace(text=" " * start + utterances[number].text[start:end])
        for number, own in spans.items()
        for start, end in own
    ]
    parsed = iter(read(parts).results)
    for number, own in cuts.items():
        by_span = dict(zip(spans[number], parsed, strict=False))
        if splits := list(_splits(own, by_span, len(results[number].text))):
            best = max(splits, key=lambda split: split.score)
            results[number] = _weighed_against(results[number], best, nbest)
    return results


def _blanked(text: str, marks: list[Mark]) -> str:
    """The commas around a phrase go with it."""
    for mark in marks:
        start = len(text[: mark.start].rstrip(_PAUSE_BEFORE))
        pause = _PAUSE_AFTER.match(text, mark.end)
        end = pause.end() if pause else mark.end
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


class _Split(NamedTuple):
    score: float
    commands: tuple[Result, ...]


def _likeliest_cuts(marks: list[Mark], whole: Result) -> list[Mark]:
    """Parsing the parts is slow, so there are none unless one of them could win."""

    def at_best(cut: Mark) -> float:
        sides = whole.text[: cut.start], whole.text[cut.end :]
        return cut.weight + _term_for_lengths(sides) + _term_for_whole(whole)

    cuts = [mark for mark in marks if mark.kind == CUT]
    if not any(at_best(cut) > 0 for cut in cuts):
        return []
    if len(cuts) > _MOST_CUTS:
        cuts = sorted(cuts, key=lambda cut: cut.weight)[-_MOST_CUTS:]
    return sorted(cuts, key=lambda cut: (cut.end, cut.start))


def _term_for_lengths(parts: Sequence[str]) -> float:
    return _SHORTNESS / max(min(len(words_of(part)) for part in parts), 1)


def _term_for_whole(whole: Result) -> float:
    confidence = min(max(whole.confidence, _LEAST_WHOLE), _MOST_WHOLE)
    return _WHOLE_WEIGHT * math.log(confidence / (1 - confidence))


def _parts(cuts: list[Mark], length: int) -> list[Span]:
    """The spans from one cut to a later one, where the ends of the text count as cuts."""
    starts = [0, *(cut.end for cut in cuts)]
    ends = [*(cut.start for cut in cuts), length]
    spans = (
        (start, end)
        for number, start in enumerate(starts)
        for end in ends[number : number + _LONGEST_PART]
        if start < end and (start, end) != (0, length)
    )
    return list(dict.fromkeys(spans))


def _splits(cuts: list[Mark], parts: Mapping[Span, Result], length: int) -> Iterator[_Split]:
    """Every choice of cuts between which there are only commands, each unlike the one before."""
    commands = {
        span: result
        for span, result in parts.items()
        if result.meaning and result.confidence >= _LEAST_PART
    }

    def extended(split: _Split, start: int) -> Iterator[_Split]:
        for cut in [*cuts, None]:
            command = commands.get((start, cut.start if cut else length))
            if command and not (split.commands and _repeats(split.commands[-1], command)):
                score = split.score + _PART_WEIGHT * math.log(command.confidence)
                if cut:
                    longer = _Split(score + cut.weight, (*split.commands, command))
                    yield from extended(longer, cut.end)
                else:
                    yield _Split(score, (*split.commands, command))

    return extended(_Split(0.0, ()), 0)


def _repeats(one: Result, other: Result) -> bool:
    return not set(outline(one.meaning)).isdisjoint(outline(other.meaning))


def _is_mergeable(meaning: Meaning) -> bool:
    """Whether these could be one command: "open the radio and play jazz" fills two of its slots."""
    slots = [label for root in meaning for label in {child.label for child in root.children}]
    return len({root.label for root in meaning}) == 1 and len(set(slots)) == len(slots)


def _weighed_against(whole: Result, split: _Split, nbest: int) -> Result:
    """The likelier of the two, with a confidence that allows for the other."""
    meaning = Meaning(itertools.chain.from_iterable(part.meaning for part in split.commands))
    sureness = math.prod(part.confidence for part in split.commands)
    if meaning.matches(whole.meaning):
        whole.confidence = max(whole.confidence, sureness)
        return whole
    score = split.score + _SAME_LABEL * (len({root.label for root in meaning}) < len(meaning))
    score += _MERGEABLE * _is_mergeable(meaning)
    score += _term_for_lengths([part.text for part in split.commands])
    odds = math.exp(score + _term_for_whole(whole))
    share = odds / (1 + odds)
    readings = [Alternative(meaning, sureness * share)]
    readings += [
        Alternative(own, confidence * (1 - share))
        for own, confidence in [(whole.meaning, whole.confidence), *whole.alternatives]
        if not own.matches(meaning) and (own or confidence)
    ]
    if odds < _CLEARLY_BETTER:
        whole.confidence *= 1 - share
        others = (other for other in readings if other.meaning is not whole.meaning)
        ranked = sorted(others, key=lambda other: -other.confidence)[: nbest - 1]
        whole.alternatives = capped(ranked, whole.confidence)
        return whole
    spans = [(start, end) for part in split.commands for start, end, _ in part.unexplained]
    return Result(
        whole.text,
        meaning,
        readings[0].confidence,
        capped(readings[1:nbest], readings[0].confidence),
        unexplained=stretches(whole.text, spans),
    )
