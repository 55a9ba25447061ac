"""Training one expert, with early stopping on held-out lists."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hvparse.rerank.examples import Expert, FirstStage, RankingExample, Trainer
from hvparse.rerank.features import COLLINS_FEATURES, DOMAINS, TREE_FEATURES
from hvparse.rerank.hidden import HiddenModel
from hvparse.rerank.linear import LinearModel
from hvparse.rerank.mixing import fit_mixture
from hvparse.rerank.span_training import SpanTrainer
from hvparse.rerank.sparse import SparseExpert, SparseTrainer
from hvparse.rerank.usage import ValueUsage, survey_usage
from hvparse.runtime.kernel import Floats, Ints
from hvparse.runtime.parallel import thread_count
from hvparse.runtime.progress import Progress

if TYPE_CHECKING:
    from hvparse.ml.encoder.pretrained import Pretrained

_PATIENCE = 2  # Epochs with no gain before training stops.


class FittedExpert(NamedTuple):
    expert: Expert
    epochs: int
    scores: list[Floats]
    """For each held-out list, from before the expert was trained on it."""
    usage: list[ValueUsage] | None = None
    """Of its hidden values, if it has any."""


@dataclass(frozen=True)
class ExpertTraining:
    """The data and settings that all the experts share."""

    examples: Sequence[RankingExample]  # The training lists, then any dev lists.
    training_count: int
    first_stage: FirstStage
    splits: Sequence[tuple[Ints, Ints]]  # Positions to train on, and positions held out.
    base: dict[int, Floats]  # The first stage's columns, for each held-out list.
    values: int | None
    seed: int

    def fit(self, name: str) -> FittedExpert:
        """Train the expert of this name on every training list."""
        return self._fit(name, self._trainer(name))

    def fine_tune(
        self, encoder: "Pretrained", jobs: int | None, progress: Progress
    ) -> FittedExpert:
        """Train the expert that reads an encoder, on every training list."""
        from hvparse.ml.encoder.finetuning import seeded
        from hvparse.rerank.encoder_training import EncoderSpanTrainer

        data = self.examples, self.training_count, self.first_stage
        with seeded(self.seed, thread_count(jobs)):
            return self._fit("encoder", EncoderSpanTrainer(*data, encoder, progress))

    def _fit(self, name: str, trainer: Trainer) -> FittedExpert:
        random = np.random.default_rng([self.seed, *name.encode()])
        fits = [self._stop_early(trainer, kept, held, random) for kept, held in self.splits]
        _, held_out = self.splits[0]
        has_dev = held_out[0] >= self.training_count
        fitted = fits[0] if has_dev else self._refit(trainer, fits, random)
        if name in DOMAINS and isinstance(fitted.expert, SparseExpert):
            training = self.examples[: self.training_count]
            return fitted._replace(usage=survey_usage(fitted.expert, training, self.first_stage))
        return fitted

    def _trainer(self, name: str) -> Trainer:
        if name == "spans":
            return SpanTrainer(self.examples, self.training_count, self.first_stage)
        model: HiddenModel | LinearModel
        if name in DOMAINS:
            domain = DOMAINS[name]
            if self.values is not None:
                classes = domain.classes[:1] if self.values == 1 else domain.classes
                domain = domain._replace(
                    classes=classes, values=self.values, tag_values=self.values
                )
            model = HiddenModel(domain)
        else:
            model = LinearModel(COLLINS_FEATURES if name == "collins" else TREE_FEATURES)
        return SparseTrainer(model, self.examples, self.training_count, self.first_stage)

    def _stop_early(
        self, trainer: Trainer, kept: Ints, held: Ints, random: np.random.Generator
    ) -> FittedExpert:
        """The expert from the epoch at which it mixed best with the first stage."""
        trainer.restart(random)
        errors = [self.examples[position].errors for position in held]
        lowest = math.inf
        for epoch in range(1, trainer.max_epochs + 1):
            trainer.fit_epoch(random.permutation(kept))
            if epoch < trainer.min_epochs:
                continue
            scores = trainer.score(held)
            pairs = zip(held, scores, strict=True)
            evidence = [np.column_stack([self.base[position], own]) for position, own in pairs]
            loss = fit_mixture(evidence, errors).loss
            if loss < lowest:
                lowest = loss
                best = FittedExpert(trainer.expert(), epoch, scores)
            elif epoch == best.epochs + _PATIENCE:
                break
        return best

    def _refit(
        self, trainer: Trainer, fits: Sequence[FittedExpert], random: np.random.Generator
    ) -> FittedExpert:
        """Train on the held-out lists too, for as many epochs as early stopping chose."""
        kept, held = self.splits[0]
        epochs = math.ceil(np.mean([fit.epochs for fit in fits]))
        if len(fits) > 1:  # There are few lists, so starting again is cheap.
            trainer.restart(random)
        for _ in range(epochs):
            # With many, training goes on: with the held-out lists, and as many of the others.
            others = kept if len(fits) > 1 else random.permutation(kept)[: len(held)]
            trainer.fit_epoch(random.permutation(np.concatenate([held, others])))
        return FittedExpert(trainer.expert(), epochs, [own for fit in fits for own in fit.scores])
