"""Parsing a text as several commands, where its parts are clearly better than the whole.

The text before a part is overwritten with spaces, so that the part's offsets hold for the text.
"""

import functools
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from hvparse.semantic.doubt.checker import CheckedResults, Finding
from hvparse.semantic.doubt.findings import CUT
from hvparse.semantic.doubt.reporting import capped, stretches
from hvparse.semantic.doubt.rewording import Parse
from hvparse.text.tokens import Span, words_of
from hvparse.trees.examples import Alternative, Result
from hvparse.trees.meaning import Meaning, outline
from hvparse.trees.utterance import Utterance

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
_LEAST_WHOLE = 0.02
_MOST_WHOLE = 0.98


def split_commands(
    parse: Parse, utterances: Sequence[Utterance], checked: CheckedResults, nbest: int
) -> None:
    """Replace a text's result by the commands between some of its cuts, if that is likelier."""
    results, findings, _ = checked
    cuts = {
        number: found
        for number, own in findings.items()
        if (found := _likeliest_cuts(own, results[number]))
    }
    if not cuts:
        return
    # Most cuts fail because what follows them is no command, so those parts are parsed first.
    spans = {number: _parts(own, len(results[number].text)) for number, own in cuts.items()}
    last_spans = {
        number: [(start, end) for start, end in own if end == len(results[number].text)]
        for number, own in spans.items()
    }
    parts = _parsed_spans(parse, utterances, last_spans)
    other_spans = {}
    for number, last_parts in parts.items():
        latest = max((span[0] for span, part in last_parts.items() if _is_command(part)), default=0)
        other_spans[number] = [(start, end) for start, end in spans[number] if end <= latest]
    for number, others in _parsed_spans(parse, utterances, other_spans).items():
        if not others:
            continue
        own = cuts[number]
        by_span = parts[number] | others
        whole = results[number]
        splits = _splits(own, by_span, len(whole.text))
        needed = [split for split in splits if _needs_every_cut(split, by_span, len(whole.text))]
        if needed:
            best = max(needed, key=functools.partial(_log_odds, whole=whole))
            results[number] = _weighed_against(whole, best, nbest)


def _parsed_spans(
    parse: Parse, utterances: Sequence[Utterance], spans: Mapping[int, Sequence[Span]]
) -> dict[int, dict[Span, Result]]:
    """By a text's number: the result of each of its `spans`."""
    parts = [
        utterances[number]._replace(text=" " * start + utterances[number].text[start:end])
        for number, own in spans.items()
        for start, end in own
    ]
    parsed = iter(parse(parts).results if parts else ())
    return {number: dict(zip(own, parsed, strict=False)) for number, own in spans.items()}


def _is_command(part: Result) -> bool:
    return bool(part.meaning) and part.confidence >= _LEAST_PART


class _Split(NamedTuple):
    cuts: tuple[Finding, ...]
    commands: tuple[Result, ...]

    @property
    def meaning(self) -> Meaning:
        return Meaning(itertools.chain.from_iterable(part.meaning for part in self.commands))


def _likeliest_cuts(findings: list[Finding], whole: Result) -> list[Finding]:
    """Parsing the parts is slow, so there are none unless one of them could win."""
    cuts = [finding for finding in findings if finding.kind == CUT]
    for_whole = _term_for_whole(whole)

    def could_win(cut: Finding) -> bool:
        if cut.weight + for_whole <= 0:  # The lengths can only lower it.
            return False
        sides = whole.text[: cut.start], whole.text[cut.end :]
        return cut.weight + _term_for_lengths(sides) + for_whole > 0

    if not any(map(could_win, cuts)):
        return []
    if len(cuts) > _MOST_CUTS:
        cuts = sorted(cuts, key=lambda cut: cut.weight)[-_MOST_CUTS:]
    return sorted(cuts, key=lambda cut: (cut.end, cut.start))


def _term_for_lengths(parts: Sequence[str]) -> float:
    return _SHORTNESS / max(min(len(words_of(part)) for part in parts), 1)


def _term_for_whole(whole: Result) -> float:
    confidence = min(max(whole.confidence, _LEAST_WHOLE), _MOST_WHOLE)
    return _WHOLE_WEIGHT * math.log(confidence / (1 - confidence))


def _parts(cuts: list[Finding], length: int) -> list[Span]:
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


def _splits(cuts: list[Finding], parts: Mapping[Span, Result], length: int) -> Iterator[_Split]:
    """Every choice of cuts between which there are only commands, each unlike the one before."""
    commands = {span: part for span, part in parts.items() if _is_command(part)}

    def extended(split: _Split, start: int) -> Iterator[_Split]:
        for cut in [*cuts, None]:
            command = commands.get((start, cut.start if cut else length))
            if command and not (split.commands and _repeats(split.commands[-1], command)):
                if cut:
                    longer = _Split((*split.cuts, cut), (*split.commands, command))
                    yield from extended(longer, cut.end)
                else:
                    yield _Split(split.cuts, (*split.commands, command))

    return extended(_Split((), ()), 0)


def _log_odds(split: _Split, whole: Result) -> float:
    meaning = split.meaning
    return (
        sum(cut.weight for cut in split.cuts)
        + _PART_WEIGHT * sum(math.log(part.confidence) for part in split.commands)
        + _SAME_LABEL * (len({root.label for root in meaning}) < len(meaning))
        + _MERGEABLE * _is_mergeable(meaning)
        + _term_for_lengths([part.text for part in split.commands])
        + _term_for_whole(whole)
    )


def _needs_every_cut(split: _Split, parts: Mapping[Span, Result], length: int) -> bool:
    """Whether each two neighbouring commands are clearly better than their text parsed whole."""
    starts = [0, *(cut.end for cut in split.cuts)]
    ends = [*(cut.start for cut in split.cuts), length]
    for at, cut in enumerate(split.cuts):
        both = parts.get((starts[at], ends[at + 1]))
        pair = _Split((cut,), split.commands[at : at + 2])
        if both and math.exp(_log_odds(pair, both)) < _CLEARLY_BETTER:
            return False
    return True


def _repeats(one: Result, other: Result) -> bool:
    return not set(outline(one.meaning)).isdisjoint(outline(other.meaning))


def _is_mergeable(meaning: Meaning) -> bool:
    """Whether these could be one command: "open the radio and play jazz" fills two of its slots."""
    slots = [label for root in meaning for label in {child.label for child in root.children}]
    return len({root.label for root in meaning}) == 1 and len(set(slots)) == len(slots)


def _weighed_against(whole: Result, split: _Split, nbest: int) -> Result:
    """The likelier of the two, with a confidence that allows for the other."""
    meaning = split.meaning
    sureness = math.prod(part.confidence for part in split.commands)
    if meaning.matches(whole.meaning):
        if sureness > whole.confidence:
            left = (1 - sureness) / (1 - whole.confidence)  # The alternatives share what remains.
            whole.confidence = sureness
            whole.alternatives = tuple(
                Alternative(own, confidence * left) for own, confidence in whole.alternatives
            )
        return whole
    odds = math.exp(_log_odds(split, whole))
    share = odds / (1 + odds)
    candidates = [Alternative(meaning, sureness * share)]
    candidates += [
        Alternative(own, confidence * (1 - share))
        for own, confidence in [(whole.meaning, whole.confidence), *whole.alternatives]
        if not own.matches(meaning) and (own or confidence)
    ]
    if odds < _CLEARLY_BETTER:
        whole.confidence *= 1 - share
        others = (other for other in candidates if other.meaning is not whole.meaning)
        ranked = sorted(others, key=lambda other: -other.confidence)[: nbest - 1]
        whole.alternatives = capped(ranked, whole.confidence)
        return whole
    spans = [(start, end) for part in split.commands for start, end, _ in part.unexplained]
    return Result(
        whole.text,
        meaning,
        candidates[0].confidence,
        capped(candidates[1:nbest], candidates[0].confidence),
        unexplained=stretches(whole.text, spans),
    )
