"""Fine-tuning an encoder and a head on top of it, on gradients that the caller works out.

AdamW (Loshchilov and Hutter 2019), with a linear warm-up and clipping of the gradient's norm.
The input embeddings are frozen, so that pieces that training lacked stay comparable to the rest.
"""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence

from hvparse.ml.encoder.export import exported
from hvparse.ml.encoder.pieces import Pieces
from hvparse.ml.encoder.pretrained import Pretrained
from hvparse.ml.encoder.runtime import OnnxEncoder
from hvparse.runtime.kernel import Floats

_ENCODER_LEARNING_RATE = 1.5e-4  # For an encoder of the usual width; wider ones need less.
_USUAL_WIDTH = 384
_HEAD_LEARNING_RATE = 2e-3
_WARM_UP_STEPS = 40
_MAX_GRADIENT_NORM = 10.0
_DROPOUT = 0.1


class FineTuner:
    def __init__(self, pretrained: Pretrained, head: Any) -> None:
        """`head(states, means)` gives outputs [text, piece, output].

        It takes the last states [text, piece, width], and their means [text, 1, width].
        """
        self._pretrained = pretrained
        encoder = pretrained.model
        encoder.get_input_embeddings().requires_grad_(False)
        self._module = _WithHead(encoder, head).to(pretrained.device)
        narrowness = min(1.0, _USUAL_WIDTH / pretrained.width)
        groups = [
            {
                "params": [weights for weights in encoder.parameters() if weights.requires_grad],
                "peak_lr": _ENCODER_LEARNING_RATE * narrowness**2,
            },
            {"params": list(head.parameters()), "peak_lr": _HEAD_LEARNING_RATE},
        ]
        self._optimiser = torch.optim.AdamW(groups, fused=True)
        self._steps = 0

    def backward(self, batch: Sequence[Pieces], gradients_of: Callable[[Floats], Floats]) -> None:
        """`gradients_of` maps the batch's outputs [word, output] to the gradients of a loss."""
        device = self._pretrained.device
        windows = [torch.tensor(window) for pieces in batch for window in pieces.windows]
        padded = pad_sequence(windows, batch_first=True).to(device)
        mask = pad_sequence(list(map(torch.ones_like, windows)), batch_first=True).to(device)
        pooling = torch.block_diag(*(torch.from_numpy(pieces.pooling) for pieces in batch))
        outputs = pooling.to(device) @ self._module.train()(padded, mask)[mask.bool()]
        gradients = gradients_of(outputs.detach().cpu().numpy())
        outputs.backward(torch.from_numpy(gradients).to(device))

    def step(self, rate_scale: float) -> None:
        torch.nn.utils.clip_grad_norm_(self._module.parameters(), _MAX_GRADIENT_NORM)
        self._steps += 1
        warm_up = min(1.0, self._steps / _WARM_UP_STEPS)
        for group in self._optimiser.param_groups:
            group["lr"] = group["peak_lr"] * rate_scale * warm_up
        self._optimiser.step()
        self._optimiser.zero_grad()

    def export(self) -> OnnxEncoder:
        return OnnxEncoder(self._pretrained.tokenizer.encode(), exported(self._module))


class _WithHead(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, encoder: Any, head: Any) -> None:
        super().__init__()
        self.encoder = encoder
        self.dropout = torch.nn.Dropout(_DROPOUT)
        self.head = head

    def forward(self, pieces: Any, mask: Any = None) -> Any:
        states = self.dropout(self.encoder(input_ids=pieces, attention_mask=mask)[0])
        if mask is None:
            means = states.mean(1, keepdim=True)
        else:
            means = (mask / mask.sum(1, keepdim=True))[:, None] @ states
        return self.head(states, means)


@contextlib.contextmanager
def seeded(seed: int, threads: int) -> Iterator[None]:
    """Leaves the caller's own PyTorch settings as they were."""
    before = torch.get_num_threads()
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        torch.set_num_threads(threads)
        try:
            yield
        finally:
            torch.set_num_threads(before)
