"""Training the CRF's scorers on the constraints of a corpus, by mini-batch gradient descent."""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from hvparse.lattice.moves import PARTS
from hvparse.runtime.kernel import Flags, Floats, Ints
from hvparse.runtime.parallel import parallel_map, thread_pool
from hvparse.runtime.progress import Progress
from hvparse.semantic.crf.classifier import RootClassifier
from hvparse.semantic.crf.classifier_training import train_classifier
from hvparse.semantic.crf.configs import Schedule, config_for
from hvparse.semantic.crf.linear_training import LinearLearner
from hvparse.semantic.crf.loss import Cells, Loss, LossConfig, loss_gradients, weigh_cells
from hvparse.semantic.crf.model import Crf
from hvparse.semantic.crf.network_training import NetworkLearner
from hvparse.semantic.crf.selection import ExampleSelector
from hvparse.semantic.crf.shortlists import Shortlist, ShortlistSampler, needs_shortlists
from hvparse.semantic.crf.transitions import TransitionFeatures, TransitionLearner
from hvparse.semantic.data.symbols import Kind
from hvparse.semantic.data.training_set import TrainingSet
from hvparse.semantic.features.training_features import TrainingFeatures

_BEAM = 5.5
_SHARD = 32  # Sentences. It is fixed, as the model must not depend on `jobs`.
_FEW_AMBIGUOUS = 0.1  # Of examples. Below this, the HVS model's alignments will do.


Inputs = TypeVar("Inputs", contravariant=True)
Gradients = TypeVar("Gradients")


class Learner(Protocol[Inputs, Gradients]):
    """A scorer in training."""

    def backward(self, epoch: Inputs, first: int, last: int, loss: Loss, /) -> Gradients:
        """For sentences `first` to `last`. It changes no weight, so threads can share a batch."""

    def step(self, shards: Sequence[Gradients], rate_scale: float, /) -> None:
        """Update the weights. `rate_scale` falls from one to zero as training goes on."""


class _Shard(NamedTuple):
    """Sentences `first` to `last` of an epoch: the part of a batch that one thread takes."""

    first: int
    last: int
    examples: Ints
    shortlist: Shortlist
    loss_config: LossConfig


class CrfTrainer:
    """Trains on the `chosen` examples, starting from a guess at their cells' posteriors."""

    def __init__(
        self, training_set: TrainingSet, chosen: Flags, guess: Floats, jobs: int, progress: Progress
    ) -> None:
        self._training_set = training_set
        self._chosen = np.flatnonzero(chosen)
        self._progress = progress
        self._jobs = jobs
        self.random = np.random.default_rng(training_set.seed)
        depth = training_set.inventory.stacks.depths.max()
        self._config = config_for(len(self._chosen), depth, _has_roots_only(training_set))
        self.features = TrainingFeatures(training_set, chosen, self._config.inputs)
        corpus = training_set.corpus
        self._cells = Cells(
            corpus.word_starts, corpus.cell_starts, corpus.cell_steps, training_set.cell_states
        )
        self._transition_features = TransitionFeatures(
            training_set.inventory, training_set.stack_counts(chosen)
        )
        self._is_ambiguous = np.diff(corpus.cell_starts) > 2 * np.diff(corpus.word_starts)
        # A relaxed graph lets concepts go unsaid, and the CRF would learn to leave them so.
        self._is_ambiguous &= [
            not example.constraint.shape.relaxed for example in training_set.examples
        ]
        self.posteriors = guess.copy()
        """[cell]: its probability, given its example's meaning."""
        self._cell_weights = np.zeros(len(guess))

    def crf(self) -> Crf:
        """The linear scorer settles the alignments, so that the network agrees with it on them."""
        features = self.features
        config = self._config
        units = self._training_set.units
        share = config.linear_share
        classifier = self._classifier()

        linear = LinearLearner(features.keys, units.shared, units.count, config.linear)
        linear_transitions = self.new_transitions()
        if share or self._is_ambiguous[self._chosen].mean() > _FEW_AMBIGUOUS:
            inputs = functools.partial(features.with_dropout, dropout=config.linear_dropout)
            self.fit(linear, linear_transitions, config.linear_schedule, inputs)

        network = NetworkLearner(
            features.embedded_count,
            features.dense.shape[1],
            units.count,
            config.network,
            self.random,
        )
        network_transitions = self.new_transitions()
        sampler = None
        if config.may_shortlist and classifier and needs_shortlists(units, classifier):
            sampler = ShortlistSampler(self._training_set, self._chosen, features, classifier)
        if config.network.layers:
            inputs = functools.partial(features.with_dropout, dropout=config.network_dropout)
            self.fit(network, network_transitions, config.network_schedule, inputs, sampler=sampler)

        kept = features.worth_keeping(linear.used_features())
        embeddings, matrices = network.model(1 - share)
        return Crf(
            keys=features.keys[kept],
            known_values=features.known_values,
            listings=features.listings,
            extra_sources=list(features.extras),
            linear=linear.model(kept, share),
            embeddings=embeddings,
            network=matrices,
            transitions=share * linear_transitions.scores
            + (1 - share) * network_transitions.scores,
            vectors=self._training_set.vectors,
            classifier=classifier,
            classifier_weight=config.classifier_weight,
        )

    def _classifier(self) -> RootClassifier | None:
        training_set = self._training_set
        has_labels = bool(training_set.output_constraints.utterance_labels)
        if training_set.is_multi_label and not has_labels and self._config.network.layers:
            return None  # Where several roots have words of their own, it adds nothing.
        meanings = [training_set.spoken[at].annotation.example.meaning for at in self._chosen]
        return train_classifier(training_set, self.features, meanings)

    def new_transitions(self) -> TransitionLearner:
        return TransitionLearner(self._transition_features)

    def fit(
        self,
        learner: Learner[Inputs, Gradients],
        transitions: TransitionLearner,
        schedule: Schedule,
        inputs_for: Callable[[Ints, np.random.Generator], Inputs],
        shuffle: Callable[[int, np.random.Generator], Ints] | None = None,
        sampler: ShortlistSampler | None = None,
    ) -> None:
        """Each epoch gets `inputs_for` the examples in a new order.

        `shuffle` gives that order from the batch size, if a random one will not do. With a
        `sampler`, each shard of a batch is scored for the slots of a shortlist of roots.
        """
        count = len(self._chosen)
        batch_size = schedule.batch_size_for(count)
        epochs = schedule.epochs_for(count)
        threads = min(self._jobs, -(-batch_size // _SHARD))
        everything = Shortlist.of_all(self._training_set)
        usual_config = self._loss_config(schedule, everything)
        selector = None
        if schedule.hard_error:
            selector = ExampleSelector(self._cells.word_starts, schedule.hard_error)

        def prepare(random: np.random.Generator) -> tuple[Inputs, Ints]:
            order = shuffle(batch_size, random) if shuffle else random.permutation(count)
            if selector:
                order = order[selector.select(self._chosen[order], random)]
            return inputs_for(order, random), self._chosen[order]

        def shard_of(examples: Ints, first: int, last: int) -> _Shard:
            own = examples[first:last]
            if sampler is None:
                return _Shard(first, last, own, everything, usual_config)
            shortlist = sampler.draw(own, self.random)
            return _Shard(first, last, own, shortlist, self._loss_config(schedule, shortlist))

        def backward(inputs: Inputs, realign: bool, shard: _Shard) -> tuple[Gradients, Floats]:
            scores = transitions.scores + shard.shortlist.penalties
            of_transitions = np.zeros(scores.shape, np.float32)

            def gradients(emissions: Floats) -> Floats:
                if realign:
                    self._realign(shard, scores, emissions)
                of_emissions = loss_gradients(
                    shard.shortlist.lattice,
                    self._cells,
                    self.posteriors,
                    shard.examples,
                    scores,
                    emissions,
                    shard.loss_config,
                    of_transitions,
                )
                if selector:
                    selector.record(shard.examples, of_emissions)
                return of_emissions

            loss = Loss(gradients, shard.shortlist.units)
            return learner.backward(inputs, shard.first, shard.last, loss), of_transitions

        # A second thread prepares the next epoch, unless that depends on this one's errors.
        preparers = 1 if selector else min(threads, 2)
        prepared = parallel_map(prepare, self.random.spawn(epochs), preparers)
        tracked = self._progress.track(prepared, schedule.task, epochs)
        with thread_pool(threads) as share_out:
            for epoch, (inputs, examples) in enumerate(tracked):
                work = functools.partial(backward, inputs, schedule.realign and epoch > 0)
                for first, last in _runs(0, len(examples), batch_size):
                    shards = [shard_of(examples, *run) for run in _runs(first, last, _SHARD)]
                    of_scorer, of_transitions = zip(*share_out(work, shards), strict=True)
                    left = 1 - (epoch + first / len(examples)) / epochs
                    rate_scale = schedule.rate_scale * min(1.0, 1.5 * left)
                    learner.step(of_scorer, rate_scale)
                    transitions.step(functools.reduce(np.add, of_transitions), rate_scale)

    def _loss_config(self, schedule: Schedule, shortlist: Shortlist) -> LossConfig:
        has_fillers = self._training_set.output_constraints.fillers
        parts = np.array([] if has_fillers else schedule.frozen_root_parts, np.int64)
        frozen = shortlist.root_units[:, None] * PARTS + parts
        return LossConfig(_BEAM, schedule.prefix_loss_weight, frozen.ravel())

    def _realign(self, shard: _Shard, transitions: Floats, emissions: Floats) -> None:
        """Bring the `posteriors` of its examples up to date with these scores."""
        examples = shard.examples
        if (ambiguous := examples[self._is_ambiguous[examples]]).size:
            states = shard.shortlist.lattice.states
            weigh_cells(states, self._cells, examples, transitions, emissions, self._cell_weights)
            self._training_set.corpus.fill_posteriors(
                ambiguous, self._cell_weights, self.posteriors
            )


def _has_roots_only(training_set: TrainingSet) -> bool:
    """Whether the lattice has nothing to find but one bare root for each text."""
    return all(
        len(spoken.symbols) == 2
        and spoken.symbols[1].kind in (Kind.PLAIN, Kind.NOTHING)
        and not spoken.symbols[1].literal
        and not spoken.pins[1]
        for spoken in training_set.spoken
    )


def _runs(first: int, last: int, size: int) -> list[tuple[int, int]]:
    """Where each run of this `size` starts and ends. The last may be shorter."""
    return [(start, min(start + size, last)) for start in range(first, last, size)]
