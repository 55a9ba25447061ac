"""Hides the words of a listed name that training never had, so that the catalog decides.

In "turn on the night light", the scorers would otherwise go by "light", and not by the catalog.
"""

from collections import Counter
from collections.abc import Sequence

from hvparse.semantic.data.annotation import Annotation
from hvparse.semantic.data.gazetteer import Gazetteer
from hvparse.semantic.data.sentences import Sentences

HIDDEN_WORD = "…"
# A label's names are trusted if training took this share of their uses as values. A long list of
# song titles, which holds many everyday phrases, is not.
_TRUSTED = 0.95


def learn_trusted_names(
    annotations: Sequence[Annotation], catalog: Gazetteer
) -> dict[str, list[str]]:
    """For each label whose names are trusted: those that training has."""
    uses: Counter[str] = Counter()
    taken: Counter[str] = Counter()
    seen: dict[str, set[str]] = {label: set() for label in catalog.labels}
    for annotation in annotations if catalog.labels else ():
        words = annotation.tokens.words
        copies = [span for node in annotation.nodes for span in node.copies]
        for first, last in catalog.spans(words):
            for label in catalog.meanings[tuple(words[first:last])]:
                uses[label] += 1
                taken[label] += any(start < last and first < end for start, end in copies)
                seen[label].add(" ".join(words[first:last]))
    trusted = (label for label, count in uses.items() if taken[label] >= _TRUSTED * count)
    return {label: sorted(seen[label]) for label in sorted(trusted)}


class NewNames:
    def __init__(self, trusted: dict[str, list[str]], catalog: Gazetteer) -> None:
        self._catalog = catalog
        self._labels = {at for at, label in enumerate(catalog.labels) if label in trusted}
        self._seen = {name for names in trusted.values() for name in names}

    def places(self, sentences: Sentences) -> list[int]:
        """The words of a batch that belong to new names."""
        matches = self._catalog.find_names(sentences).tolist()
        words = sentences.literal_spelling.split("\n") if matches else []
        return [
            place
            for first, last, label in matches
            if label in self._labels and " ".join(words[first:last]) not in self._seen
            for place in range(first, last)
        ]
