"""Fine-tuning an encoder and any head on top of it, on gradients that the caller works out.

AdamW (Loshchilov and Hutter 2019), with a linear warm-up and clipping of the gradient's norm.
The input embeddings are frozen, so that pieces that training lacked stay comparable to the rest.
"""

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from llvmlite.binding import get_host_cpu_features  # type: ignore[import-untyped]
from torch.nn.utils.rnn import pad_sequence

from hvparse.ml.encoder.export import exported
from hvparse.ml.encoder.pieces import Pieces
from hvparse.ml.encoder.pretrained import Pretrained
from hvparse.ml.encoder.runtime import OnnxEncoder
from hvparse.runtime.kernel import Floats, Ints

_ENCODER_LEARNING_RATE = 1.5e-4  # For an encoder of the usual width; wider ones need less.
_USUAL_WIDTH = 384
_HEAD_LEARNING_RATE = 2e-3
_WARM_UP_STEPS = 40
_MAX_GRADIENT_NORM = 10.0
_DROPOUT = 0.1
_MOST_PADDED_PIECES = 2048
# PyTorch keeps a bfloat16 kernel for each shape of batch, which comes to gigabytes and saves no
# time. Only the environment can limit that.
_KERNEL_CACHES = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "64", "LRU_CACHE_CAPACITY": "1"}


class FineTuner:
    def __init__(self, pretrained: Pretrained, module: Any, mixed_precision: bool = False) -> None:
        """`module(pieces, mask)` gives outputs [text, piece, output], through its `encoder`.

        With `mixed_precision`, products are in bfloat16 on hardware that has it.
        """
        self._pretrained = pretrained
        self._in_bfloat16 = mixed_precision and _has_bfloat16(pretrained.device)
        if self._in_bfloat16:
            for name, capacity in _KERNEL_CACHES.items():
                os.environ.setdefault(name, capacity)
        self._module = module.to(pretrained.device)
        encoder = module.encoder
        encoder.get_input_embeddings().requires_grad_(False)
        head = [each for name, each in module.named_parameters() if not name.startswith("encoder.")]
        narrowness = min(1.0, _USUAL_WIDTH / pretrained.width)
        groups = [
            {
                "params": [weights for weights in encoder.parameters() if weights.requires_grad],
                "peak_lr": _ENCODER_LEARNING_RATE * narrowness**2,
            },
            {"params": head, "peak_lr": _HEAD_LEARNING_RATE},
        ]
        self._optimiser = torch.optim.AdamW(groups, fused=True)
        self._steps = 0

    def backward(self, batch: Sequence[Pieces], gradients_of: Callable[[Floats], Floats]) -> None:
        """`gradients_of` maps the batch's outputs [word, output] to the gradients of a loss."""
        device = self._pretrained.device
        windows = [torch.tensor(window) for pieces in batch for window in pieces.windows]
        pooling = torch.block_diag(*(torch.from_numpy(pieces.pooling) for pieces in batch))
        with torch.autocast(device.type, torch.bfloat16, enabled=self._in_bfloat16):
            outputs = (pooling.to(device) @ self._forward(windows)).float()
        gradients = gradients_of(outputs.detach().cpu().numpy())
        outputs.backward(torch.from_numpy(gradients).to(device))

    def _forward(self, windows: list[Any]) -> Any:
        """[piece, output]. Padding a whole batch to one very long text would take gigabytes."""
        half = len(windows) // 2
        if half and len(windows) * max(map(len, windows)) > _MOST_PADDED_PIECES:
            return torch.cat([self._forward(windows[:half]), self._forward(windows[half:])])
        device = self._pretrained.device
        padded = pad_sequence(windows, batch_first=True).to(device)
        mask = pad_sequence(list(map(torch.ones_like, windows)), batch_first=True).to(device)
        return self._module.train()(padded, mask)[mask.bool()]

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


def _has_bfloat16(device: Any) -> bool:
    """Emulated, it is slower than full precision."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(get_host_cpu_features().get("avx512bf16"))


class WithHead(torch.nn.Module):  # type: ignore[misc]
    """`head` takes the last states [text, piece, width], and their means [text, 1, width]."""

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


def bucketed_by_length(
    order: Ints, lengths: Ints, batch_size: int, random: np.random.Generator
) -> Ints:
    """Texts of about one length share a batch, as padding costs as much as text."""
    buckets = np.arange(len(order)) // (batch_size * batch_size // 2)
    order = order[np.lexsort((lengths[order], buckets))]
    whole = len(order) // batch_size * batch_size
    batches = random.permutation(order[:whole].reshape(-1, batch_size))
    return np.concatenate([*batches, order[whole:]])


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
