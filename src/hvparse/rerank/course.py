"""Train one expert until held-out lists stop gaining."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hvparse.rerank.features import COLLINS_FEATURES, DOMAINS, TREE_FEATURES
from hvparse.rerank.hidden import HiddenModel
from hvparse.rerank.lessons import Expert, FirstStage, Learner, Lesson
from hvparse.rerank.linear import LinearModel
from hvparse.rerank.mixing import fit_mixture
from hvparse.rerank.spans import SpanLearner
from hvparse.rerank.sparse import SparseLearner
from hvparse.runtime.kernel import Floats, Ints

_PATIENCE = 2  # Passes with no gain before training stops.


class Outcome(NamedTuple):
    expert: Expert
    passes: int
    scores: list[Floats]  # For each held-out list.


@dataclass(frozen=True)
class Course:
    """What every expert is trained on."""

    lessons: Sequence[Lesson]  # The training lists, then any dev lists.
    training_count: int
    first_stage: FirstStage
    splits: Sequence[tuple[Ints, Ints]]  # Positions to train on, and positions held out.
    base: dict[int, Floats]  # The first stage's evidence on each held-out list.
    values: int | None
    seed: int

    def teach(self, name: str) -> Outcome:
        """The expert learns from every training list; its scores are of lists that it had not."""
        random = np.random.default_rng([self.seed, *name.encode()])
        learner = self._learner(name)
        outcomes = [self._stop_early(learner, kept, held, random) for kept, held in self.splits]
        kept, held = self.splits[0]
        if held[0] >= self.training_count:
            return outcomes[0]
        passes = math.ceil(np.mean([outcome.passes for outcome in outcomes]))
        if len(outcomes) > 1:  # There are few lists, so starting again is cheap.
            learner.restart(random)
        for _ in range(passes):
            # With many, the learner only catches up on what it was denied, among as many others.
            others = kept if len(outcomes) > 1 else random.permutation(kept)[: len(held)]
            learner.learn(random.permutation(np.concatenate([held, others])))
        scores = [own for outcome in outcomes for own in outcome.scores]
        return Outcome(learner.expert(), passes, scores)

    def _learner(self, name: str) -> Learner:
        shared = self.lessons, self.training_count, self.first_stage
        if name == "spans":
            return SpanLearner(*shared)
        if name not in DOMAINS:
            families = COLLINS_FEATURES if name == "collins" else TREE_FEATURES
            return SparseLearner(LinearModel(families), *shared)
        domain = DOMAINS[name]
        if self.values is not None:
            classes = domain.classes[:1] if self.values == 1 else domain.classes
            domain = domain._replace(classes=classes, values=self.values, tag_values=self.values)
        return SparseLearner(HiddenModel(domain), *shared)

    def _stop_early(
        self, learner: Learner, kept: Ints, held: Ints, random: np.random.Generator
    ) -> Outcome:
        learner.restart(random)
        errors = [self.lessons[position].errors for position in held]
        lowest = math.inf
        for passes in range(1, learner.most_passes + 1):
            learner.learn(random.permutation(kept))
            scores = learner.score(held)
            pairs = zip(held, scores, strict=True)
            evidence = [np.column_stack([self.base[position], own]) for position, own in pairs]
            loss = fit_mixture(evidence, errors).loss
            if loss < lowest:
                lowest, best = loss, Outcome(learner.expert(), passes, scores)
            elif passes == best.passes + _PATIENCE:
                break
        return best
