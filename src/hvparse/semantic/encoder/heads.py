"""The heads on an encoder, and their training together with it.

With h[piece] the encoder's last states, and a word's outputs the mean of its pieces':

    emissions[piece, unit, part] = W h[piece] + b + [part is OPENS] V mean(h)
    root_logits[class] = scale[class] cos(mean(h), prototype[class]) + bias[class]

The emissions learn from the CRF's loss, and the root logits from cross-entropy. Each prototype
starts as the mean sentence vector of its class, as in weight imprinting (Qi et al. 2018), so a
few epochs are enough, and they undo little of what the encoder knew.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn.functional import normalize

from hvparse.lattice.moves import OPENS, PARTS
from hvparse.ml.encoder.finetuning import FineTuner, WithHead
from hvparse.ml.encoder.pieces import Pieces
from hvparse.ml.encoder.pretrained import Pretrained
from hvparse.ml.vectors.making import unit_rows
from hvparse.runtime.kernel import Floats
from hvparse.semantic.crf.loss import Loss

_COSINE_SCALE = 12.0
_MOST_FOR_PROTOTYPE = 30  # Examples.
_EXAMPLES_PER_NAME = 8  # In each batch.
_FIRST_LOG_ODDS = 4.0  # Of an independent label, on its mean example; and against, on the others.
_LEAST_GAP = 0.2  # Between those two cosines.


class Labelled(NamedTuple):
    pieces: Pieces
    targets: Floats
    """[class]: the probability of each root. Empty if the model has no root classifier."""


class _CosineClassifier(NamedTuple):
    prototypes: Floats
    """[class, width]"""
    scales: Floats
    biases: Floats


class _Heads(torch.nn.Module):  # type: ignore[misc]
    """Gives each piece its emissions, and then its text's root logits."""

    def __init__(self, width: int, units: int, roots: _CosineClassifier) -> None:
        super().__init__()
        self.by_piece = torch.nn.Parameter(torch.zeros(width, units * PARTS))
        self.by_sentence = torch.nn.Parameter(torch.zeros(width, units * PARTS))
        self.emission_bias = torch.nn.Parameter(torch.zeros(units * PARTS))
        self.register_buffer("opens", (torch.arange(units * PARTS) % PARTS == OPENS).float())
        self.prototypes = torch.nn.Parameter(torch.tensor(roots.prototypes).float())
        self.root_bias = torch.nn.Parameter(torch.tensor(roots.biases).float())
        self.register_buffer("root_scales", torch.tensor(roots.scales).float())

    def forward(self, states: Any, means: Any) -> Any:
        outputs = []
        if self.opens.numel():
            whole_text = means @ self.by_sentence * self.opens
            outputs.append(states @ self.by_piece + whole_text + self.emission_bias)
        if self.root_bias.numel():
            cosines = normalize(means, dim=-1) @ normalize(self.prototypes, dim=-1).T
            logits = self.root_scales * cosines + self.root_bias
            outputs.append(logits.expand(-1, states.shape[1], -1))
        return torch.cat(outputs, dim=-1)


class EncoderLearner:
    """A learner for `CrfTrainer.fit`. PyTorch keeps the gradients, so `backward` returns none."""

    def __init__(
        self,
        pretrained: Pretrained,
        units: int,
        examples: Sequence[Labelled],
        names: Sequence[Labelled],
        exclusive: bool,
        random: np.random.Generator,
    ) -> None:
        """With no `units` it learns only roots. The labels' `names` are examples of roots too."""
        self._emission_columns = units * PARTS
        self._names = names
        self._exclusive = exclusive
        self._random = random
        roots = _imprinted(pretrained, [*names, *examples], exclusive)
        heads = _Heads(pretrained.width, units, roots)
        self.tuner = FineTuner(pretrained, WithHead(pretrained.model, heads))

    def backward(self, inputs: Sequence[Labelled], first: int, last: int, loss: Loss) -> None:
        examples = inputs[first:last]
        count = min(-(-len(examples) // _EXAMPLES_PER_NAME), len(self._names))
        chosen = self._random.choice(len(self._names), count, replace=False)
        batch = [*examples, *(self._names[at] for at in chosen)]
        lengths = np.array([len(each.pieces.pooling) for each in batch])
        starts = np.append(0, lengths.cumsum())
        split = self._emission_columns

        def gradients_of(outputs: Floats) -> Floats:
            gradients = np.zeros_like(outputs)
            if split:
                words = starts[len(examples)]
                emissions = np.ascontiguousarray(outputs[:words, :split]).reshape(words, -1, PARTS)
                gradients[:words, :split] = loss.gradients(emissions).reshape(words, split)
            for each, start, end in zip(batch, starts, starts[1:], strict=False):
                if end > start:
                    logits = torch.from_numpy(outputs[start:end, split:].mean(axis=0))
                    predicted = logits.softmax(0) if self._exclusive else logits.sigmoid()
                    gradients[start:end, split:] = (predicted.numpy() - each.targets) / (
                        end - start
                    )
            return gradients

        self.tuner.backward([each.pieces for each in batch], gradients_of)

    def step(self, gradients: Sequence[None], rate_scale: float) -> None:
        self.tuner.step(rate_scale)


def _imprinted(
    pretrained: Pretrained, examples: Sequence[Labelled], exclusive: bool
) -> _CosineClassifier:
    """The classifier to start from, made of the first examples of each class."""
    targets = np.stack([each.targets for each in examples]) > 0
    used = np.flatnonzero((targets & (targets.cumsum(axis=0) <= _MOST_FOR_PROTOTYPE)).any(axis=1))
    targets = targets[used]
    windows = [examples[at].pieces.windows[0] for at in used.tolist()]
    vectors = unit_rows(pretrained.sentence_vectors(windows))
    inside = targets.T @ vectors / np.maximum(targets.sum(axis=0), 1)[:, None]
    if exclusive:
        classes = len(inside)
        return _CosineClassifier(
            unit_rows(inside), np.full(classes, _COSINE_SCALE), np.zeros(classes)
        )

    # An independent label has no rival to beat, so its threshold lies between the two means.
    outside = ~targets.T @ vectors / np.maximum((~targets).sum(axis=0), 1)[:, None]
    prototypes = unit_rows(inside - outside)
    gaps = np.maximum(np.linalg.norm(inside - outside, axis=1), _LEAST_GAP)
    scales = 2 * _FIRST_LOG_ODDS / gaps
    thresholds = (prototypes * (inside + outside)).sum(axis=1) / 2
    return _CosineClassifier(prototypes, scales, -scales * thresholds)
