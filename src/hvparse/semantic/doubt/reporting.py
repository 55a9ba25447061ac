"""Writing doubts into a result."""

from collections.abc import Sequence

from hvparse.text.tokens import Span
from hvparse.trees.examples import Alternative, Result, Stretch
from hvparse.trees.meaning import Meaning

_INCOMPLETE = 0.25  # On the confidence of a meaning that lacks some of the commands.


def limited(result: Result, max_roots: int) -> Result:
    """With only its first roots. The words of the others are unexplained."""
    alternatives = tuple(other for other in result.alternatives if len(other.meaning) <= max_roots)
    if len(result.meaning) <= max_roots:
        result.alternatives = alternatives
        return result
    kept = Meaning(result.meaning[:max_roots])
    spans = [(stretch.start, stretch.end) for stretch in result.unexplained]
    for root in result.meaning[max_roots:]:
        if root.start is not None and root.end is not None:
            spans.append((root.start, root.end))
    confidence = result.confidence * _INCOMPLETE
    others = tuple(
        Alternative(meaning, min(own, confidence))
        for meaning, own in alternatives
        if not meaning.matches(kept)
    )
    return Result(result.text, kept, confidence, others, unexplained=stretches(result.text, spans))


def scale_confidences(result: Result, factor: float) -> None:
    """No alternative is left surer than the result."""
    result.confidence *= factor
    if result.alternatives:
        result.alternatives = capped(result.alternatives, result.confidence)


def stretches(text: str, spans: Sequence[Span]) -> tuple[Stretch, ...]:
    """In order, with those that overlap or touch joined."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and not text[joined[-1][1] : start].strip():
            joined[-1] = joined[-1][0], max(joined[-1][1], end)
        else:
            joined.append((start, end))
    return tuple([Stretch(start, end, text[start:end]) for start, end in joined])


def capped(alternatives: Sequence[Alternative], most: float) -> tuple[Alternative, ...]:
    return tuple(
        [
            each if each.confidence <= most else Alternative(each.meaning, most)
            for each in alternatives
        ]
    )
