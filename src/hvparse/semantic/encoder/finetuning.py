"""The head that turns an encoder's states into emissions, and its training on the CRF's loss.

With h[piece] the encoder's last states, and a word's emissions the mean of its pieces':

    emissions[piece, unit, part] = W h[piece] + b + [part is OPENS] V mean(h)

so that a concept is scored once, where it opens, on the whole text.
"""

from collections.abc import Sequence
from typing import Any

import torch

from hvparse.lattice.moves import OPENS, PARTS
from hvparse.ml.encoder.finetuning import FineTuner
from hvparse.ml.encoder.pieces import Pieces
from hvparse.ml.encoder.pretrained import Pretrained
from hvparse.runtime.kernel import Floats
from hvparse.semantic.crf.loss import Loss


class _EmissionHead(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, width: int, units: int) -> None:
        super().__init__()
        self.by_piece = torch.nn.Linear(width, units * PARTS)
        self.by_sentence = torch.nn.Linear(width, units * PARTS, bias=False)
        for weights in self.parameters():
            torch.nn.init.zeros_(weights)
        self.register_buffer("opens", (torch.arange(units * PARTS) % PARTS == OPENS).float())

    def forward(self, states: Any, means: Any) -> Any:
        return self.by_piece(states) + self.by_sentence(means) * self.opens


class EncoderLearner:
    """A learner for `CrfTrainer.fit`. PyTorch keeps the gradients, so `backward` returns none."""

    def __init__(self, pretrained: Pretrained, units: int) -> None:
        self.tuner = FineTuner(pretrained, _EmissionHead(pretrained.width, units))

    def backward(self, view: Sequence[Pieces], first: int, last: int, loss: Loss) -> None:
        def gradients_of(outputs: Floats) -> Floats:
            return loss(outputs.reshape(len(outputs), -1, PARTS)).reshape(outputs.shape)

        self.tuner.backward(view[first:last], gradients_of)

    def step(self, gradients: Sequence[None], rate_scale: float) -> None:
        self.tuner.step(rate_scale)
