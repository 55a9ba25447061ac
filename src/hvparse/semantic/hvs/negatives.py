"""Negative examples: words that a concept is unlikely to emit, read off the annotations.

From Jurčíček, Švec, Zahradil and Jelínek, "Use of negative examples in training the HVS semantic
model". They change only the emission probabilities that EM starts from; see `em.epsilon_start`.
"""

import functools
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence

import numpy as np

from hvparse.errors import InputError, excerpt
from hvparse.runtime.kernel import Flags, Ints
from hvparse.runtime.progress import Progress
from hvparse.scoring.meanings import MeaningScores
from hvparse.semantic.data.symbols import OUT_OF_SCOPE, Kind
from hvparse.semantic.hvs.em import Estimator
from hvparse.trees.meaning import comparable, from_literal

# Each trial trains a model, so only the concepts whose own errors grew most get one.
_MOST_SUSPECTS = 5


class NegativeExtractor:
    """In an utterance with a dominating concept, every word counts against each absent target.

    Unless they are named, a target's dominating concepts are those that stand above it somewhere
    in the corpus. Other utterances would not annotate the target even if they mentioned it.
    """

    def __init__(self, estimator: Estimator, dominating: Collection[str] | None) -> None:
        self._estimator = estimator
        hidden_leaves: set[str] = set()
        for spoken, _ in estimator.examples:
            for node, pins in enumerate(spoken.pins):
                if not (pins or node in spoken.parents or spoken.symbols[node] == OUT_OF_SCOPE):
                    hidden_leaves.add(spoken.symbols[node].label)
        self._above: dict[str, set[str]] = {}
        for top, path in zip(
            estimator.inventory.tops, estimator.inventory.label_paths, strict=True
        ):
            if top.kind != Kind.NOTHING:
                self._above.setdefault(top.label, set()).update(dominating or path[:-1])
        self.require_known(dominating or ())
        self.candidates = sorted(label for label in hidden_leaves if self._above[label])
        """The leaf concepts whose words are hidden; a pinned concept has nothing to gain."""

    @functools.cached_property
    def _examples_with(self) -> dict[tuple[str, ...], list[int]]:
        """The examples that hold each label, and each evoked label with a particular value."""
        holders: dict[tuple[str, ...], list[int]] = defaultdict(list)
        evoked = {top.label for top in self._estimator.inventory.symbols if top.kind == Kind.EVOKED}
        for number, (spoken, _) in enumerate(self._estimator.examples):
            for node in spoken.annotation.nodes[1:]:
                holders[node.concept.label,].append(number)
                if node.concept.label in evoked and node.concept.value is not None:
                    holders[node.concept.label, comparable(node.concept.value)].append(number)
        return holders

    def require_known(self, labels: Collection[str]) -> None:
        if unknown := [label for label in labels if label not in self._above]:
            known = ", ".join(sorted(self._above))
            raise InputError(
                f"no example has the concept {excerpt(unknown[0])}; choose from {known}"
            )

    def extract(self, targets: Collection[str], training: Flags) -> Ints:
        """[pair, (symbol, word)]: the negative examples. An evoked value is a concept."""
        estimator = self._estimator
        pairs = [np.empty((0, 2), np.int64)]
        for number, (label, kind, literal) in enumerate(estimator.inventory.symbols):
            if label in targets and kind != Kind.NOTHING:
                sources = np.zeros_like(training)
                for dominator in self._above[label]:
                    sources[self._examples_with[dominator,]] = True
                target = (
                    (label, comparable(from_literal(literal))) if kind == Kind.EVOKED else (label,)
                )
                sources[self._examples_with[target]] = False
                words = np.unique(estimator.words[(sources & training)[estimator.example_of_word]])
                pairs.append(np.column_stack([np.full(len(words), number), words]))
        return np.concatenate(pairs)


def choose_targets(
    candidates: Sequence[str],
    held_out_scores: Callable[[Sequence[str]], MeaningScores],
    progress: Progress,
) -> list[str]:
    """Start from every candidate, and drop those that lower held-out concept accuracy."""
    targets = list(candidates)
    best = held_out_scores(candidates)
    baseline = held_out_scores([])
    with_all = _errors_by_label(best)
    with_none = _errors_by_label(baseline)
    suspects = [label for label, _ in (with_all - with_none).most_common() if label in candidates]
    for suspect in progress.track(suspects[:_MOST_SUSPECTS], "Choosing negative examples"):
        others = [label for label in targets if label != suspect]
        scores = held_out_scores(others) if others else baseline
        if scores.concept_accuracy.percent > best.concept_accuracy.percent:
            targets = others
            best = scores
    if baseline.concept_accuracy.percent > best.concept_accuracy.percent:
        targets = []
        best = baseline
    progress.note(
        f"Negative examples for {len(targets)} of {len(candidates)} leaf concepts: held-out "
        f"concept accuracy {best.concept_accuracy.percent:.1f}, "
        f"against {baseline.concept_accuracy.percent:.1f} with none."
    )
    return targets


def _errors_by_label(scores: MeaningScores) -> Counter[str]:
    """How often each label was missed or made up."""
    errors: Counter[str] = Counter()
    for pair, exact in zip(scores.pairs, scores.exact_match.numerators, strict=True):
        if not exact:
            gold, test = (Counter(c.label for _, c in side.meaning.walk()) for side in pair)
            errors.update((gold - test) + (test - gold))
    return errors
