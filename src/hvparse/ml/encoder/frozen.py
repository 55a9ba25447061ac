"""Exporting an encoder as it is, to give each word its states in several layers.

Syntax is clearest in a transformer's middle layers (Hewitt and Manning 2019, "A structural probe
for finding syntax in word representations"), so the last alone would not do.
"""

import math
from typing import Any

import torch
from torch.nn.functional import layer_norm, pad

from hvparse.ml.encoder.export import exported, quantised
from hvparse.ml.encoder.pretrained import Pretrained
from hvparse.ml.encoder.runtime import FrozenEncoder, OnnxEncoder
from hvparse.runtime.simd import WIDE

_DEPTHS = (1 / 3, 2 / 3, 1)


def frozen(pretrained: Pretrained) -> FrozenEncoder:
    module = _LayerStates(pretrained)
    network = OnnxEncoder(pretrained.tokenizer.encode(), quantised(exported(module)))
    return FrozenEncoder(pretrained.name, network, module.width)


class _LayerStates(torch.nn.Module):  # type: ignore[misc]
    """From pieces [text, piece] to the chosen layers' normalised states, side by side."""

    def __init__(self, pretrained: Pretrained) -> None:
        super().__init__()
        self.encoder = pretrained.model
        count = self.encoder.config.num_hidden_layers
        self._layers = sorted({math.ceil(depth * count) for depth in _DEPTHS})
        self._layer_width = pretrained.width
        used = len(self._layers) * pretrained.width
        self._padding = -used % WIDE  # Our layers work on whole SIMD vectors.
        self.width = used + self._padding

    def forward(self, pieces: Any) -> Any:
        states = self.encoder(input_ids=pieces, output_hidden_states=True).hidden_states
        chosen = [layer_norm(states[layer], (self._layer_width,)) for layer in self._layers]
        return pad(torch.cat(chosen, dim=-1), (0, self._padding))
