"""Fine-tuning an encoder on the gradients of the CRF's loss, and exporting it."""

import contextlib
import io
import logging
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import onnx
import torch
import transformers
from onnxruntime.quantization import QuantType, quantize_dynamic
from tokenizers import Tokenizer

from hvparse.errors import InputError, excerpt
from hvparse.lattice.moves import OPENS, PARTS
from hvparse.semantic.crf.loss import Loss
from hvparse.semantic.encoder.pieces import LONGEST_WINDOW, Pieces

_RATE = 1.5e-4  # For an encoder of the usual width; wider ones need less.
_USUAL_WIDTH = 384
_RATE_OF_HEAD = 2e-3
_DROPOUT = 0.1


class _Scorer(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, encoder: Any, units: int) -> None:
        super().__init__()
        self.encoder, self.dropout = encoder, torch.nn.Dropout(_DROPOUT)
        width = encoder.config.hidden_size
        self.by_piece = torch.nn.Linear(width, units * PARTS)
        self.by_sentence = torch.nn.Linear(width, units * PARTS, bias=False)
        for weights in (*self.by_piece.parameters(), self.by_sentence.weight):
            torch.nn.init.zeros_(weights)
        self.register_buffer("opens", (torch.arange(units * PARTS) % PARTS == OPENS).float())

    def forward(self, pieces: Any, mask: Any = None) -> Any:
        states = self.dropout(self.encoder(input_ids=pieces, attention_mask=mask)[0])
        if mask is None:
            gist = states.mean(1, keepdim=True)
        else:
            gist = (mask / mask.sum(1, keepdim=True))[:, None] @ states
        return self.by_piece(states) + self.by_sentence(gist) * self.opens


class Pretrained:
    """An encoder by its name on a model hub, or its folder. No code of its own is ever run."""

    def __init__(self, name: str, layers: int | None) -> None:
        self.name = name
        try:
            with _hushed():
                config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
                tokenizer = transformers.AutoTokenizer.from_pretrained(
                    name, trust_remote_code=False
                )
                if layers is not None:
                    if not 1 <= layers <= config.num_hidden_layers:
                        raise InputError(
                            f"{excerpt(name)} has {config.num_hidden_layers} layers; keep no more"
                        )
                    config.num_hidden_layers = layers
                model = transformers.AutoModel.from_pretrained(
                    name,
                    config=config,
                    dtype=torch.float32,
                    attn_implementation="eager",
                    trust_remote_code=False,
                )
                self.tokenizer = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        except InputError:
            raise
        except (OSError, ValueError, AttributeError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise InputError(
                f"cannot open the encoder {excerpt(name)} ({cause}); "
                "give the name of a text encoder on Hugging Face, or a folder that holds one"
            ) from error
        self.model = model.get_encoder() if config.is_encoder_decoder else model
        # Some models keep their first two positions for padding.
        window = getattr(config, "max_position_embeddings", LONGEST_WINDOW) - 2
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(min(window, LONGEST_WINDOW))


class EncoderLearner:
    """AdamW. The pieces' own vectors stay as they are, so that unseen ones stay comparable."""

    def __init__(self, pretrained: Pretrained, units: int) -> None:
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        encoder = pretrained.model
        encoder.get_input_embeddings().requires_grad_(False)
        self._scorer = scorer = _Scorer(encoder, units).to(self._device)
        rate = _RATE * min(1.0, _USUAL_WIDTH / encoder.config.hidden_size) ** 2
        head = [*scorer.by_piece.parameters(), scorer.by_sentence.weight]
        groups = [[p for p in encoder.parameters() if p.requires_grad], head]
        self._rates = rate, _RATE_OF_HEAD
        self._optimiser = torch.optim.AdamW([{"params": group} for group in groups], fused=True)
        self._steps = 0

    def backward(self, view: Sequence[Pieces], first: int, last: int, loss: Loss) -> None:
        batch, scorer = view[first:last], self._scorer.train()
        windows = [torch.tensor(window) for pieces in batch for window in pieces.windows]
        padded, mask = (
            torch.nn.utils.rnn.pad_sequence(rows, batch_first=True).to(self._device)
            for rows in (windows, list(map(torch.ones_like, windows)))
        )
        pooling = torch.block_diag(*(torch.from_numpy(pieces.pooling) for pieces in batch))
        scores = pooling.to(self._device) @ scorer(padded, mask)[mask.bool()]
        gradients = loss(scores.detach().cpu().numpy().reshape(len(scores), -1, PARTS))
        scores.backward(torch.from_numpy(gradients.reshape(len(gradients), -1)).to(self._device))

    def learn(self, lessons: Sequence[None], rate_scale: float) -> None:
        torch.nn.utils.clip_grad_norm_(self._scorer.parameters(), 10.0)
        self._steps += 1
        for group, rate in zip(self._optimiser.param_groups, self._rates, strict=True):
            group["lr"] = rate * rate_scale * min(1.0, self._steps / 40)
        self._optimiser.step()
        self._optimiser.zero_grad()

    def graph(self) -> bytes:
        graph = io.BytesIO()
        with _hushed():
            torch.onnx.export(
                self._scorer.eval().cpu(),
                (torch.ones((1, 5), dtype=torch.int64),),
                graph,  # type: ignore[arg-type, unused-ignore]
                input_names=["pieces"],
                dynamic_axes={"pieces": {1: "length"}},
                opset_version=17,
                dynamo=False,  # The newer exporter takes ten times as long.
            )
        self._scorer.to(self._device)
        return graph.getvalue()


def quantised(graph: bytes) -> bytes:
    """With weights of 7 bits in a byte: all 8 can overflow on processors without VNNI."""
    with tempfile.TemporaryDirectory() as folder, _hushed():
        path = Path(folder, "quantised.onnx")
        model = onnx.load_from_string(graph)
        quantize_dynamic(
            model, path, weight_type=QuantType.QInt8, per_channel=True, reduce_range=True
        )
        return path.read_bytes()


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


@contextlib.contextmanager
def _hushed() -> Iterator[None]:
    """The libraries advise at length on things that are no concern of a user's."""
    level, bars = logging.root.manager.disable, transformers.logging.is_progress_bar_enabled()
    handlers = logging.root.handlers[:]
    with warnings.catch_warnings(action="ignore"):
        logging.disable(logging.WARNING)
        transformers.logging.disable_progress_bar()
        try:
            yield
        finally:
            logging.disable(level)
            logging.root.handlers[:] = handlers
            if bars:
                transformers.logging.enable_progress_bar()
