"""Values of a tool's enums that a text says, and that its parse left out."""

from collections.abc import Collection

from hvparse.semantic.doubt.reporting import scale_confidences, stretches
from hvparse.text.tokens import Span, tokenize, words_of
from hvparse.trees.examples import Result
from hvparse.trees.objects import walk_shape
from hvparse.trees.schema import Schema

_DROPPED = 0.4  # On the confidence, as for a number or a date that no slot took.


class EnumCheck:
    """An argument with few examples or none may lose its value, though the schema lists it."""

    def __init__(self, schema: Schema, training_words: Collection[str]) -> None:
        self._options: dict[tuple[str, str], dict[str, list[str]]] = {}
        """By tool and first word: each value of its enums, with its words."""
        for tool, shape in schema.shapes.items():
            for _, inner in walk_shape((), shape):
                for option in inner.get("enum", ()):
                    if isinstance(option, str) and (words := words_of(option)):
                        self._options.setdefault((tool, words[0]), {})[option] = words
        self._training_words = frozenset(training_words if self._options else ())

    def doubt_dropped(self, result: Result) -> None:
        """List each such value as unexplained, and lower the confidence."""
        if self._options and (dropped := self._dropped(result)):
            known = [(stretch.start, stretch.end) for stretch in result.unexplained]
            result.unexplained = stretches(result.spanned_text, known + dropped)
            scale_confidences(result, _DROPPED)

    def _dropped(self, result: Result) -> list[Span]:
        words, starts, ends = tokenize(result.spanned_text)
        values = [concept for _, concept in result.meaning.walk() if concept.value is not None]
        dropped = []
        for root in result.meaning:
            for at, word in enumerate(words):
                for option, own in self._options.get((root.label, word), {}).items():
                    if words[at : at + len(own)] != own:
                        continue
                    start = starts[at]
                    end = ends[at + len(own) - 1]
                    is_taken = any(
                        v.value == option or ((v.start or 0) < end and start < (v.end or 0))
                        for v in values
                    )
                    # A value such as "on" is also an everyday word, if training had it as one.
                    is_everyday = self._training_words.issuperset(own) and not any(
                        each.start < end and start < each.end for each in result.unexplained
                    )
                    if not is_taken and not is_everyday:
                        dropped.append((start, end))
        return dropped
