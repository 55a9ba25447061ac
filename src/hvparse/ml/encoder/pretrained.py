"""Opening a pretrained encoder, and its sentence vectors: the mean of its pieces' last states."""

import contextlib
import json
import logging
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
import transformers

from hvparse.errors import InputError, excerpt
from hvparse.ml.encoder.pieces import LONGEST_WINDOW, WORD_START_MARKS, PieceCutter
from hvparse.ml.vectors.table import CONTINUATION
from hvparse.runtime.kernel import Floats

_PIECES_PER_BATCH = 1024


class Pretrained:
    """An encoder by its name on a model hub, or its folder. No code of its own is ever run."""

    def __init__(self, name: str, layers: int | None = None) -> None:
        self.name = name
        try:
            with hushed():
                model = _open_model(name, layers)
                tokenizer = transformers.AutoTokenizer.from_pretrained(
                    name, trust_remote_code=False
                ).backend_tokenizer
        except InputError:
            raise
        except (OSError, ValueError, AttributeError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise InputError(
                f"cannot open the encoder {excerpt(name)} ({cause}); "
                "give the name of a text encoder on Hugging Face, or a folder that holds one"
            ) from error
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.model = model.get_encoder() if model.config.is_encoder_decoder else model
        self.model.to(self.device)
        self.width: int = model.config.hidden_size
        self.vocabulary: dict[str, int] = tokenizer.get_vocab()

        # Some models keep their first two positions for padding.
        window = getattr(model.config, "max_position_embeddings", LONGEST_WINDOW) - 2
        truncation = {"max_length": window, "strategy": "LongestFirst", "stride": 0}
        settings = json.loads(tokenizer.to_str()) | {"padding": None, "truncation": truncation}
        self.tokenizer = json.dumps(settings, ensure_ascii=False, separators=(",", ":"))
        self.cutter = PieceCutter(self.tokenizer)

    def wordpiece_vocabulary(self) -> Iterator[tuple[str, int]]:
        """The pieces in order, with their numbers. Those that continue a word start with ##."""
        ranked = sorted(self.vocabulary, key=self.vocabulary.__getitem__)
        marks = tuple(WORD_START_MARKS)
        marks_starts = sum(piece.startswith(marks) for piece in ranked) > len(ranked) / 10
        for piece in ranked:
            spelling = piece
            if marks_starts:
                spelling = piece[1:] if piece.startswith(marks) else CONTINUATION + piece
            yield spelling, self.vocabulary[piece]

    def input_embeddings(self, pieces: Sequence[int]) -> Floats:
        return np.asarray(self.model.get_input_embeddings().weight.detach()[pieces].cpu().numpy())

    def sentence_vectors(self, windows: Sequence[list[int]]) -> Floats:
        """[window, width], with no fine-tuning."""
        pooled = MeanPooled(self.model).eval()
        vectors = np.empty((len(windows), self.width), np.float32)
        with torch.inference_mode():
            for batch in batches_of_one_length(windows):
                pieces = torch.tensor([windows[at] for at in batch], device=self.device)
                vectors[batch] = pooled(pieces).cpu().numpy()
        return vectors


class MeanPooled(torch.nn.Module):  # type: ignore[misc]
    """From pieces [text, piece] to sentence vectors [text, width] (Reimers and Gurevych 2019)."""

    def __init__(self, encoder: Any) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, pieces: Any) -> Any:
        return self.encoder(input_ids=pieces)[0].mean(dim=1)


def batches_of_one_length(windows: Sequence[Sequence[int]]) -> list[list[int]]:
    """The windows' numbers, in batches that need no padding."""
    by_length = defaultdict(list)
    for number, window in enumerate(windows):
        by_length[len(window)].append(number)
    batches = []
    for length, numbers in by_length.items():
        size = max(_PIECES_PER_BATCH // length, 1)
        batches += [numbers[first : first + size] for first in range(0, len(numbers), size)]
    return batches


@contextlib.contextmanager
def hushed() -> Iterator[None]:
    """The libraries advise at length on things that are no concern of a user's."""
    level = logging.root.manager.disable
    had_bars = transformers.logging.is_progress_bar_enabled()
    handlers = logging.root.handlers[:]
    with warnings.catch_warnings(action="ignore"):
        logging.disable(logging.WARNING)
        transformers.logging.disable_progress_bar()
        try:
            yield
        finally:
            logging.disable(level)
            logging.root.handlers[:] = handlers
            if had_bars:
                transformers.logging.enable_progress_bar()


def _open_model(name: str, layers: int | None) -> Any:
    config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    if layers is not None:
        if not 1 <= layers <= config.num_hidden_layers:
            raise InputError(f"{excerpt(name)} has {config.num_hidden_layers} layers; keep no more")
        config.num_hidden_layers = layers
    return transformers.AutoModel.from_pretrained(
        name,
        config=config,
        dtype=torch.float32,
        attn_implementation="eager",
        trust_remote_code=False,
    )
