"""A short look at training data, for the faults that no model can mend."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from hvparse.errors import excerpt
from hvparse.formats.material import gather
from hvparse.runtime.progress import Progress, Warnings
from hvparse.text.tokens import words_of
from hvparse.trees.examples import Example, Examples
from hvparse.trees.meaning import Outline, outline

RARE = 3
"""A label is rare with fewer examples than this."""
_MOST_NAMED = 8
_MOST_QUOTED = 3


@dataclass(frozen=True)
class DataCheck:
    """Texts count as equal when their words are, as they do for a parser."""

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
    alike: dict[tuple[str, ...], list[Example]] = {}
    for example in training:
        alike.setdefault(tuple(words_of(example.text)), []).append(example)
    conflicts = []
    for group in (group for group in alike.values() if len(group) > 1):
        meanings: dict[tuple[Outline, ...], Example] = {}
        for example in group:
            meanings.setdefault(outline(example.meaning, ordered=ordered), example)
        first, *others = meanings.values()
        conflicts += [(first, other) for other in others[:1]]
    labels = _labels(training)
    held_out = held_out or []
    return DataCheck(
        len(training),
        len(held_out),
        Counter(label for e in training for label in dict.fromkeys(r.label for r in e.meaning)),
        labels,
        sorted({*_labels(held_out), *schema.shapes} - labels.keys()),
        conflicts,
        [example for example in held_out if tuple(words_of(example.text)) in alike],
    )


def _labels(examples: Sequence[Example]) -> Counter[str]:
    each = (dict.fromkeys(concept.label for _, concept in e.meaning.walk()) for e in examples)
    return Counter(label for labels in each for label in labels)


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
