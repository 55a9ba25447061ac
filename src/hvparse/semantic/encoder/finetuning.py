"""Fine-tuning an encoder on a CRF trainer's examples: the schedules, batches and augmentation."""

import dataclasses
from collections import defaultdict

import numpy as np

from hvparse.lattice.moves import HOLDS
from hvparse.ml.encoder.finetuning import bucketed_by_length
from hvparse.ml.encoder.pretrained import Pretrained
from hvparse.runtime.kernel import Flags, Floats, Ints
from hvparse.semantic.crf.classifier_training import descriptions, root_labels, root_targets
from hvparse.semantic.crf.configs import LARGE, Schedule
from hvparse.semantic.crf.model import Crf
from hvparse.semantic.crf.training import CrfTrainer
from hvparse.semantic.data.sentences import Sentences
from hvparse.semantic.data.training_set import TrainingSet
from hvparse.semantic.encoder.heads import EncoderLearner, Labelled
from hvparse.semantic.encoder.runtime import Encoder, encoder_inputs

_SCHEDULE = Schedule(
    task="Fine-tuning the encoder",
    epoch_budget=400,
    epochs=(3, 30),
    batch_sizes={0: 8, LARGE: 32},
    frozen_root_parts=[HOLDS],
    prefix_loss_weight=0.0,
)
_ROOTS_ONLY_SCHEDULE = _SCHEDULE._replace(
    epoch_budget=140, epochs=(2, 10), batch_sizes={0: 24, LARGE: 32}, fewest_steps=0, rate_scale=0.7
)
_CATCH_UP_EPOCHS = 3
_CATCH_UP_RATE_SCALE = 0.4
_SHARE = 0.7
_ROOT_SHARE = 0.7
_MULTI_LABEL_ROOT_SHARE = 0.5
_SWAP_PROBABILITY = 0.3


class EncoderTrainer:
    """Learns the same outputs as `crf` has: emissions, root logits, or both."""

    def __init__(
        self,
        pretrained: Pretrained,
        training_set: TrainingSet,
        crf: Crf,
        trainer: CrfTrainer,
        chosen: Flags,
    ) -> None:
        """`trainer` made `crf` from the `chosen` examples."""
        self._pretrained = pretrained
        self._labels = crf.classifier.labels if crf.classifier else []
        self._exclusive = not training_set.is_multi_label
        self._has_emissions = bool(len(crf.network.layers)) or not self._labels
        self._schedule = _SCHEDULE if self._has_emissions else _ROOTS_ONLY_SCHEDULE
        self._transitions = trainer.new_transitions()

        meanings = (spoken.annotation.example.meaning for spoken in training_set.spoken)
        self._targets = root_targets(
            list(map(root_labels, meanings)), self._labels, self._exclusive
        )
        names = []
        for part in descriptions(training_set, self._labels):
            targets = root_targets(part.labels, self._labels, self._exclusive)
            names += self._labelled(part.sentences, targets)
        self._learner = EncoderLearner(
            pretrained,
            units=training_set.units.count if self._has_emissions else 0,
            examples=self._labelled(trainer.features.sentences, self._targets_of(chosen)),
            names=names,
            exclusive=self._exclusive,
            random=trainer.random,
        )

    def fit(self, trainer: CrfTrainer, chosen: Flags, missed: Flags | None = None) -> None:
        """On its `chosen` examples; or briefly on the `missed` ones, among as many others."""
        schedule = self._schedule
        if missed is not None:
            schedule = schedule._replace(
                task="Learning the held-out examples",
                epochs=(_CATCH_UP_EPOCHS, _CATCH_UP_EPOCHS),
                fewest_steps=0,
                rate_scale=schedule.rate_scale * _CATCH_UP_RATE_SCALE,
            )
        sentences = trainer.features.sentences
        targets = self._targets_of(chosen)
        lengths = np.array([e.pieces.pooling.shape[1] for e in self._labelled(sentences, targets)])

        def inputs_for(order: Ints, random: np.random.Generator) -> list[Labelled]:
            swapped = _with_values_swapped(sentences, trainer.features.values, random)
            examples = self._labelled(swapped, targets)
            return [examples[number] for number in order]

        def shuffle(batch_size: int, random: np.random.Generator) -> Ints:
            order = random.permutation(len(lengths))
            if missed is not None:
                is_missed = missed[chosen]
                others = order[~is_missed[order]][: is_missed.sum()]
                order = random.permutation(np.concatenate([np.flatnonzero(is_missed), others]))
            return bucketed_by_length(order, lengths, batch_size, random)

        trainer.fit(self._learner, self._transitions, schedule, inputs_for, shuffle)

    def export(self) -> Encoder:
        root_share = _ROOT_SHARE if self._exclusive else _MULTI_LABEL_ROOT_SHARE
        return Encoder(
            name=self._pretrained.name,
            network=self._learner.tuner.export(),
            quantised=False,
            transitions=self._transitions.scores.copy(),
            share=_SHARE if self._has_emissions else 0.0,
            root_share=root_share if self._labels else 0.0,
        )

    def _targets_of(self, chosen: Flags) -> Floats:
        return self._targets[np.flatnonzero(chosen)]

    def _labelled(self, sentences: Sentences, targets: Floats) -> list[Labelled]:
        pieces = map(self._pretrained.cutter.cut, encoder_inputs(sentences))
        return list(map(Labelled, pieces, targets))


def _with_values_swapped(
    sentences: Sentences, values: Ints, random: np.random.Generator
) -> Sentences:
    """A value gives way to one of its label and length, which leaves the alignment true."""
    alike = defaultdict(list)
    for first, last, label in values.tolist():
        alike[label, last - first].append(first)
    words = sentences.literal_spelling.split("\n")
    swapped = words.copy()
    for (_, length), firsts in alike.items():
        for first, other in zip(firsts, random.permutation(firsts), strict=True):
            if random.random() < _SWAP_PROBABILITY:
                swapped[first : first + length] = words[other : other + length]
    return dataclasses.replace(sentences, literal_spelling="\n".join(swapped))
