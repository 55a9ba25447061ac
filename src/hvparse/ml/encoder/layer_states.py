"""An encoder that gives each piece its states in several layers.

Syntax is clearest in a transformer's middle layers (Hewitt and Manning 2019, "A structural probe
for finding syntax in word representations"), so the last alone would not do.
"""

import math
from typing import Any

import torch
from torch.nn.functional import layer_norm, pad

from hvparse.runtime.simd import WIDE

_DEPTHS = (1 / 3, 2 / 3, 1)


class LayerStates(torch.nn.Module):  # type: ignore[misc]
    """From pieces [text, piece] to the chosen layers' normalised states, side by side."""

    def __init__(self, encoder: Any) -> None:
        super().__init__()
        self.encoder = encoder
        count = encoder.config.num_hidden_layers
        self._layers = sorted({math.ceil(depth * count) for depth in _DEPTHS})
        self._layer_width = encoder.config.hidden_size
        used = len(self._layers) * self._layer_width
        self._padding = -used % WIDE  # Our layers work on whole SIMD vectors.
        self.width: int = used + self._padding

    def forward(self, pieces: Any, mask: Any = None) -> Any:
        outputs = self.encoder(input_ids=pieces, attention_mask=mask, output_hidden_states=True)
        states = outputs.hidden_states
        chosen = [layer_norm(states[layer], (self._layer_width,)) for layer in self._layers]
        return pad(torch.cat(chosen, dim=-1), (0, self._padding))
