"""Make the English word vectors. It takes about three CPU minutes, and needs the extra `encoder`.

uv run --extra encoder python scripts/make_vectors.py /usr/share/wordnet

The sum of a text's vectors is fitted to point where a teacher's sentence vector does, as in
Tokenlearn (Tulkens and van Dongen 2024). With t(text) the teacher's vector, centred and projected
on its first principal components, Adam maximises

    sum over texts of cos(t(text), sum over its pieces of exp(log_weight[piece]) * direction[piece])

from direction[piece] = t(piece). WordNet 3.0 is as Debian's wordnet-base installs it.
"""

import argparse
import functools
import json
import random
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch
from huggingface_hub import hf_hub_download
from tokenizers.models import WordPiece
from vector_corpus import made_texts, wordnet_texts

from hvparse.ml.encoder.export import exported, quantised
from hvparse.ml.encoder.pretrained import MeanPooled, Pretrained, batches_of_one_length
from hvparse.ml.encoder.runtime import open_session
from hvparse.ml.vectors.english import TABLE
from hvparse.ml.vectors.making import (
    DIMENSIONS,
    frequency_weights,
    principal_axes,
    unit_rows,
)
from hvparse.ml.vectors.table import CONTINUATION, WordVectors
from hvparse.runtime.kernel import Floats
from hvparse.text.tokens import words_of

TEACHER = "sentence-transformers/all-MiniLM-L6-v2"
WEB_VOCABULARY = "openai-community/gpt2"
DEFINITIONS = 30_000
MADE_TEXTS = 100_000
EPOCHS = 3
BATCH = 2048
DIRECTION_LEARNING_RATE = 0.004
WEIGHT_LEARNING_RATE = 0.02


def teacher_pieces(teacher: Pretrained) -> list[str]:
    every = sorted(teacher.vocabulary, key=teacher.vocabulary.__getitem__)
    return [piece for piece in every if re.fullmatch(r"(##)?[a-z0-9]+|[$%&@#+£€°]", piece)]


def web_words() -> list[str]:
    """Commonest first. The teacher's vocabulary is from books, and lacks "refund" and "wifi"."""
    tokenizer = json.loads(Path(hf_hub_download(WEB_VOCABULARY, "tokenizer.json")).read_bytes())
    numbers = tokenizer["model"]["vocab"]
    every = sorted(numbers, key=numbers.get)
    return [piece[1:].lower() for piece in every if re.fullmatch("Ġ[A-Za-z]{4,}", piece)]


def teacher_vectors(teacher: Pretrained, pieces: Sequence[str], texts: Sequence[str]) -> Floats:
    """[piece + text, width]. With 8-bit weights it is twice as fast, and the noise averages out."""
    cutter = teacher.cutter
    numbers = teacher.vocabulary
    windows = [
        cutter.framed([numbers[piece]]) if piece in numbers else cutter.first_window(piece)
        for piece in pieces
    ]
    windows += map(cutter.first_window, texts)
    session = open_session(quantised(exported(MeanPooled(teacher.model))))
    vectors = np.empty((len(windows), teacher.width), np.float16)
    for batch in batches_of_one_length(windows):
        (vectors[batch],) = session.run(None, {"pieces": np.array([windows[at] for at in batch])})
    return vectors


def rows_of_texts(pieces: Sequence[str], texts: Sequence[str]) -> list[list[int]]:
    numbers = {piece: row for row, piece in enumerate([*pieces, "[UNK]"])}
    cutter = WordPiece(numbers, unk_token="[UNK]")

    @functools.cache
    def rows_of(word: str) -> list[int]:
        found = (piece.id for run in re.findall(r"\w+|\S", word) for piece in cutter.tokenize(run))
        return [row for row in found if row < len(pieces)]

    return [[row for word in words_of(text) for row in rows_of(word)] for text in texts]


def fit(start: Floats, weights: Floats, texts: Sequence[list[int]], targets: Floats) -> Floats:
    directions = torch.tensor(start, requires_grad=True)
    log_weights = torch.tensor(np.log(weights), dtype=torch.float32, requires_grad=True)
    groups = [
        {"params": [directions], "lr": DIRECTION_LEARNING_RATE},
        {"params": [log_weights], "lr": WEIGHT_LEARNING_RATE},
    ]
    optimiser = torch.optim.Adam(groups, fused=True)
    steps = len(texts) // BATCH
    decay = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, steps * EPOCHS)
    for epoch in range(EPOCHS):
        order = np.random.default_rng(epoch).permutation(len(texts))
        for batch in order[: steps * BATCH].reshape(steps, BATCH):
            rows = torch.tensor([row for at in batch for row in texts[at]])
            starts = torch.tensor(np.cumsum([0, *(len(texts[at]) for at in batch[:-1])]))
            sums = torch.nn.functional.embedding_bag(
                rows, directions, starts, mode="sum", per_sample_weights=log_weights.exp()[rows]
            )
            cosines = torch.cosine_similarity(sums, torch.from_numpy(targets[batch]))
            optimiser.zero_grad()
            (-cosines.sum()).backward()
            optimiser.step()
            decay.step()
        print(f"Epoch {epoch + 1}: cosine {cosines.mean().item():.3f}")
    return (directions * log_weights.exp()[:, None]).detach().numpy()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wordnet", type=Path, help="the folder that holds data.noun")
    parser.add_argument("--cache", type=Path, help="a .npy file to keep the teacher's vectors in")
    given = parser.parse_args()

    teacher = Pretrained(TEACHER)
    own = teacher_pieces(teacher)
    web = web_words()
    pieces = list(dict.fromkeys(own + web))
    words = [word for word in dict.fromkeys(web + own) if word.isalpha()]
    examples, definitions = wordnet_texts(given.wordnet)
    random.Random(0).shuffle(definitions)
    texts = examples + definitions[:DEFINITIONS] + made_texts(given.wordnet, words, MADE_TEXTS, 0)

    if given.cache and given.cache.exists():
        encoded = np.load(given.cache)
    else:
        encoded = teacher_vectors(teacher, pieces, texts)
        if given.cache:
            np.save(given.cache, encoded)
    alone, targets = np.split(unit_rows(encoded.astype(np.float32)), [len(pieces)])
    alone -= alone.mean(axis=0)
    targets -= targets.mean(axis=0)
    axes = principal_axes(targets, DIMENSIONS)

    rows = rows_of_texts(pieces, texts)
    counts = np.bincount([row for text in rows for row in text], minlength=len(pieces))
    weights = frequency_weights(counts / counts.sum())
    weights[[piece.startswith(CONTINUATION) for piece in pieces]] /= 2
    vectors = fit(unit_rows(alone @ axes), weights, rows, unit_rows(targets @ axes))
    table = WordVectors.quantised("English", pieces, vectors)
    TABLE.write_bytes(safetensors.numpy.save(table.to_arrays()))


if __name__ == "__main__":
    main()
