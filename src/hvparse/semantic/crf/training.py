"""Training the CRF's scorers on the constraints of a corpus."""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

import numpy as np

from hvparse.lattice.moves import PARTS
from hvparse.runtime.crew import crew
from hvparse.runtime.kernel import Flags, Floats, Ints
from hvparse.runtime.pool import ordered_map
from hvparse.runtime.progress import Progress
from hvparse.semantic.crf.configs import Schedule, config_for
from hvparse.semantic.crf.linear_training import LinearLearner
from hvparse.semantic.crf.loss import Cells, Loss, LossConfig, loss_gradients, weigh_cells
from hvparse.semantic.crf.model import Crf
from hvparse.semantic.crf.network_training import NetworkLearner
from hvparse.semantic.crf.transitions import TransitionFeatures, TransitionLearner
from hvparse.semantic.data.training_set import TrainingSet
from hvparse.semantic.features.training_features import TrainingFeatures

_BEAM = 5.5
_SHARD = 32  # Sentences that one thread studies at a time. The model must not depend on `jobs`.
_FEW_CHOICES = 0.1  # Of examples. Below this, the HVS model's alignments will do.


View = TypeVar("View", contravariant=True)
Lesson = TypeVar("Lesson")


class Learner(Protocol[View, Lesson]):
    def backward(self, view: View, first: int, last: int, loss: Loss, /) -> Lesson:
        """Score these sentences of a pass. It changes no weight, so threads can share a batch."""

    def learn(self, lessons: Sequence[Lesson], rate_scale: float, /) -> None:
        """Take one step. The `pace` falls from one to zero."""


class CrfTrainer:
    """Trains on the `chosen` examples of a course, starting from a guess at their alignments."""

    def __init__(
        self, training_set: TrainingSet, chosen: Flags, guess: Floats, jobs: int, progress: Progress
    ) -> None:
        self._training_set, self._chosen, self._progress = (
            training_set,
            np.flatnonzero(chosen),
            progress,
        )
        self._jobs = jobs
        self.random = np.random.default_rng(training_set.seed)
        self._recipe = config_for(len(self._chosen), training_set.inventory.stacks.depths.max())
        self.evidence = TrainingFeatures(training_set, chosen, self._recipe.embedded)
        corpus = training_set.corpus
        self._cells = Cells(
            corpus.word_starts, corpus.cell_starts, corpus.cell_steps, training_set.cell_states
        )
        self._transition_features = TransitionFeatures(
            training_set.inventory, training_set.stack_counts(chosen)
        )
        self._has_choices = np.diff(corpus.cell_starts) > 2 * np.diff(corpus.word_starts)
        # A relaxed graph lets concepts go unsaid, and the CRF would learn to leave them so.
        self._has_choices &= [
            not example.constraint.shape.relaxed for example in training_set.examples
        ]
        self.wanted = guess.copy()
        """[cell]: its probability, given its example's meaning."""
        self._weights = np.zeros(len(guess))

    def crf(self) -> Crf:
        """The linear scorer settles the alignments, so that the network agrees with it on them."""
        evidence, units, recipe = self.evidence, self._training_set.units, self._recipe
        share, transitions = recipe.linear_share, [self.new_transitions(), self.new_transitions()]
        linear = LinearLearner(evidence.keys, units.shared, units.count, recipe.manner)
        if share or self._has_choices[self._chosen].mean() > _FEW_CHOICES:
            view = functools.partial(evidence.with_dropout, dropout=recipe.linear_dropout)
            self.fit(linear, transitions[0], recipe.weighing, view)
        network = NetworkLearner(evidence.common_count, units.count, recipe.size, self.random)
        view = functools.partial(evidence.with_dropout, dropout=recipe.network_dropout)
        self.fit(network, transitions[1], recipe.teaching, view)
        kept = evidence.worth_keeping(linear.voters())
        return Crf(
            evidence.keys[kept],
            evidence.known_values,
            evidence.listings,
            linear.model(kept, share),
            *network.model(1 - share),
            share * transitions[0].scores + (1 - share) * transitions[1].scores,
        )

    def new_transitions(self) -> TransitionLearner:
        return TransitionLearner(self._transition_features)

    def fit(
        self,
        learner: Learner[View, Lesson],
        transitions: TransitionLearner,
        schedule: Schedule,
        view: Callable[[Ints, np.random.Generator], View],
        shuffle: Callable[[int, np.random.Generator], Ints] | None = None,
    ) -> None:
        """Each pass takes a `view` of the examples in a new order, which suits the batch size."""
        count = len(self._chosen)
        batch, epochs = schedule.batch_for(count), schedule.epochs_for(count)

        def prepare(random: np.random.Generator) -> tuple[View, Ints]:
            order = shuffle(batch, random) if shuffle else random.permutation(count)
            return view(order, random), self._chosen[order]

        def backward(seen: View, examples: Ints, done: int, shard: slice) -> tuple[Lesson, Floats]:
            own, transition_gradients = examples[shard], np.zeros_like(transitions.scores)
            realign = schedule.realign and done > 0
            loss = functools.partial(
                self._gradients, own, transitions.scores, transition_gradients, realign, loss_config
            )
            return learner.backward(seen, shard.start, shard.stop, loss), transition_gradients

        loss_config, threads = self._loss_config(schedule), min(self._jobs, -(-batch // _SHARD))
        prepared = ordered_map(prepare, self.random.spawn(epochs), min(threads, 2))
        tracked = self._progress.track(prepared, schedule.task, epochs)
        with crew(threads) as share_out:
            for done, (seen, examples) in enumerate(tracked):
                for first, last in _runs(0, len(examples), batch):
                    shards = list(itertools.starmap(slice, _runs(first, last, _SHARD)))
                    studied = share_out(functools.partial(backward, seen, examples, done), shards)
                    lessons, transition_gradients = zip(*studied, strict=True)
                    left = 1 - (done + first / len(examples)) / epochs
                    rate_scale = schedule.rate_scale * min(1.0, 1.5 * left)
                    learner.learn(lessons, rate_scale)
                    transitions.learn(functools.reduce(np.add, transition_gradients), rate_scale)

    def _loss_config(self, schedule: Schedule) -> LossConfig:
        parts = np.array(
            [] if self._training_set.output_constraints.fillers else schedule.idle_for_roots,
            np.int64,
        )
        idle = self._training_set.units.roots[:, None] * PARTS + parts
        return LossConfig(_BEAM, schedule.prefix_loss_weight, idle.ravel())

    def _gradients(
        self,
        examples: Ints,
        transitions: Floats,
        transition_gradients: Floats,
        realign: bool,
        loss_config: LossConfig,
        emissions: Floats,
    ) -> Floats:
        training_set, scored = self._training_set, (examples, transitions, emissions)
        if realign and (open_ended := examples[self._has_choices[examples]]).size:
            weigh_cells(training_set.lattice.states, self._cells, *scored, self._weights)
            training_set.corpus.expect_in(open_ended, self._weights, self.wanted)
        return loss_gradients(
            training_set.lattice,
            self._cells,
            self.wanted,
            *scored,
            loss_config,
            transition_gradients,
        )


def _runs(first: int, last: int, size: int) -> list[tuple[int, int]]:
    return [(start, min(start + size, last)) for start in range(first, last, size)]
