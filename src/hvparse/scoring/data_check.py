"""A short look at training data, for the faults that no model can mend."""

import functools
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from hvparse.errors import excerpt
from hvparse.formats.material import gather
from hvparse.runtime.progress import Progress, Warnings
from hvparse.text.tokens import words_of
from hvparse.trees.examples import Example, Examples
from hvparse.trees.meaning import outline

RARE = 3
"""A label is rare with fewer examples than this."""
_MOST_NAMED = 8
_MOST_QUOTED = 3


@dataclass(frozen=True)
class DataCheck:
    """Texts count as equal when their words, contexts, prompts and hypotheses are."""

    examples: int
    dev_examples: int
    roots: Counter[str]
    """How many examples have each root label."""
    labels: Counter[str]
    """The same for every label."""
    untrained: list[str]
    """Labels of the dev examples, and declared tools, that no training example has."""
    conflicts: list[tuple[Example, Example]]
    """For each text with several meanings, two examples that disagree."""
    overlap: list[Example]
    """The dev examples whose texts are also trained on."""

    @property
    def rare(self) -> dict[str, int]:
        return {label: count for label, count in self.labels.most_common()[::-1] if count < RARE}

    def report(self, progress: Progress) -> None:
        dev = f", and {self.dev_examples:,} for dev" if self.dev_examples else ""
        progress.note(
            f"Examples: {self.examples:,}{dev}. Root labels: {len(self.roots):,}. "
            f"Other labels: {len(self.labels) - len(self.roots):,}."
        )
        if rare := [f"{label} ({count})" for label, count in self.rare.items()]:
            progress.warn(f"rare labels, with under {RARE} examples each: {_some(rare)}; add more")
        if self.untrained:
            progress.warn(f"no training example has {_some(self.untrained)}; add some")
        if self.conflicts:
            quoted = [
                f"\n  {excerpt(a.text)} is {excerpt(str(a.meaning))} at {a.source}, "
                f"and {excerpt(str(b.meaning))} at {b.source}"
                for a, b in self.conflicts[:_MOST_QUOTED]
            ]
            heading = f"texts with more than one meaning: {len(self.conflicts):,}, such as"
            progress.warn(heading + "".join(quoted))
        if self.overlap:
            progress.warn(
                f"{len(self.overlap):,} of {self.dev_examples:,} dev texts are also trained on, "
                f"which flatters dev scores; the first is {self.overlap[0].source}: "
                f"{excerpt(self.overlap[0].text)}"
            )


def check(examples: Examples, dev: Examples | None = None, *, ordered: bool = False) -> DataCheck:
    """Count labels, and find texts with two meanings and texts on both sides of the split."""
    # Training has the catalog, so it is the one to warn of lists that templates leave open.
    training, held_out, _, schema = gather(examples, dev, progress=Warnings())
    alike: dict[Hashable, list[Example]] = {}
    for example in training:
        alike.setdefault(_input_of(example), []).append(example)
    found = (_conflict(group, ordered) for group in alike.values() if len(group) > 1)
    conflicts = [pair for pair in found if pair]
    labels = _labels(training)
    held_out = held_out or []
    return DataCheck(
        len(training),
        len(held_out),
        Counter(label for e in training for label in dict.fromkeys(r.label for r in e.meaning)),
        labels,
        sorted({*_labels(held_out), *schema.shapes} - labels.keys()),
        conflicts,
        [example for example in held_out if _input_of(example) in alike],
    )


def _input_of(example: Example) -> Hashable:
    heard = tuple(hypothesis.text for hypothesis in example.hypotheses[1:])
    return tuple(words_of(example.text)), str(example.context or ""), example.prompt or "", heard


def _conflict(group: list[Example], ordered: bool) -> tuple[Example, Example] | None:
    """Two examples of one input that disagree. Said at different times, their values may differ."""
    first, *others = group
    for other in others:
        shape = functools.partial(outline, ordered=ordered, values=first.now == other.now)
        if shape(first.meaning) != shape(other.meaning):
            return first, other
    return None


def _labels(examples: Sequence[Example]) -> Counter[str]:
    each = (dict.fromkeys(concept.label for _, concept in e.meaning.walk()) for e in examples)
    return Counter(label for labels in each for label in labels)


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
