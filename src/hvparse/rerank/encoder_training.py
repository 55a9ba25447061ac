"""Training the span network together with the pretrained encoder that it reads."""

import copy
import dataclasses
from collections.abc import Sequence

import numpy as np

from hvparse.ml.encoder.export import quantised
from hvparse.ml.encoder.finetuning import FineTuner, bucketed_by_length
from hvparse.ml.encoder.layer_states import LayerStates
from hvparse.ml.encoder.pieces import Pieces, Words
from hvparse.ml.encoder.pretrained import Pretrained
from hvparse.ml.encoder.runtime import WordEncoder
from hvparse.rerank.examples import FirstStage, RankingExample
from hvparse.rerank.span_training import BATCH, NetworkConfig, SpanTrainer
from hvparse.rerank.spans import SpanExpert
from hvparse.runtime.kernel import Floats, Ints
from hvparse.runtime.progress import Progress

_CONFIG = NetworkConfig(width=256, rate=0.002, embedding_scale=0.15)
_MOST_EPOCHS = 10
_DECAY = 0.6  # The last share of a schedule, over which the rate falls to zero.
_CATCH_UP_RATE_SCALE = 0.3


class EncoderSpanTrainer(SpanTrainer):
    """The rate decays, in place of averaging the weights, so the last epoch is the one to keep.

    Any further epochs, which catch up on held-out lists, repeat the schedule at a lower rate.
    """

    def __init__(
        self,
        examples: Sequence[RankingExample],
        training_count: int,
        first_stage: FirstStage,
        pretrained: Pretrained,
        progress: Progress,
    ) -> None:
        config = _CONFIG._replace(encoder_width=LayerStates(pretrained.model).width)
        super().__init__(examples, training_count, first_stage, config)
        self.min_epochs = self.max_epochs = min(self.max_epochs, _MOST_EPOCHS)
        self._pretrained = pretrained
        self._progress = progress
        self._lengths = np.array(
            [self._pieces(position).pooling.shape[1] for position in range(training_count)]
        )

    def _pieces(self, position: int) -> Pieces:
        words = self._examples[position].nbest.trees.words()
        return self._pretrained.cutter.cut(Words.spaced_out(words))

    def restart(self, random: np.random.Generator) -> None:
        super().restart(random)
        module = LayerStates(copy.deepcopy(self._pretrained.model))
        self._tuner = FineTuner(self._pretrained, module, mixed_precision=True)
        self._epochs = 0

    def fit_epoch(self, positions: Ints) -> None:
        self._exported: WordEncoder | None = None
        order = bucketed_by_length(positions, self._lengths, BATCH, self._random)
        starts = range(0, len(order), BATCH)
        is_catching_up, epoch = divmod(self._epochs, self.max_epochs)
        peak = _CATCH_UP_RATE_SCALE if is_catching_up else 1.0
        task = "Learning the held-out lists" if is_catching_up else "Fine-tuning the encoder"
        for start in self._progress.track(starts, f"{task}, {epoch + 1} of {self.max_epochs}"):
            remaining = 1 - (epoch + start / len(order)) / self.max_epochs
            self._tune(order[start : start + BATCH], peak * min(remaining / _DECAY, 1.0))
        self._epochs += 1

    def _tune(self, positions: Ints, rate_scale: float) -> None:
        def gradients_of(encoded: Floats) -> Floats:
            return self._step(positions, encoded, rate_scale)["encoded"]

        self._tuner.backward(list(map(self._pieces, positions)), gradients_of)
        self._tuner.step(rate_scale)

    def expert(self) -> SpanExpert:
        if self._exported is None:  # It takes seconds.
            network = self._tuner.export()
            network = dataclasses.replace(network, graph=quantised(network.graph))
            self._exported = WordEncoder(self._pretrained.name, network, self._config.encoder_width)
        return dataclasses.replace(self._expert_with(self._parameters), encoder=self._exported)
